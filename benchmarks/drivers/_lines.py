"""What the benchmarks of the method `fastest` share."""

import hotlap
from benchmarks.game import CAR, best_robot_s, judged, marked
from benchmarks.markdown import number, ratio, table

PAPERS_TRACKS = (
    *("a-speedway", "g-track-1", "ruudskogen", "wheel-1"),
    *("c-speedway", "e-track-6", "wheel-2", "dirt-3"),
)
MORE_TRACKS = (
    *("aalborg", "alpine-1", "brondehach", "corkscrew", "dirt-2"),
    *("e-track-3", "forza", "michigan", "mixed-2", "street-1"),
)


def searched(tracks, folder, **settings):
    """For each track, a search's champion in real TORCS and the best robot's lap.

    The runs are in folders that are numbered from 0.
    """
    drives = []
    for k, track in enumerate(tracks):
        out = folder / str(k)
        run = hotlap.evolve(track, car=CAR, method="fastest", seed=0, out=out, **settings)
        drives.append({"track": track, "robot_s": best_robot_s(track)} | judged(run.champion))
    return drives


def beside_robots(drives):
    rows = [
        [
            *(f"`{each['track']}`", number(each["robot_s"]), marked(each)),
            number(ratio(each["lap_s"], each["robot_s"]), 3),
        ]
        for each in drives
    ]
    return table(["Track", "Best robot (s)", "Champion (s)", "Ratio"], rows)
