"""`ace` in real TORCS after it has been adapted to a track."""

import hotlap
from benchmarks.drivers._ace import ASPHALT, LAPS, race_cells, raced
from benchmarks.game import CAR, NOT_CLEAN, best_robot_s, judged, marked
from benchmarks.markdown import number, paragraphs, ratio, table


def on_track(driver, track, folder):
    run = hotlap.evolve(track, from_driver=driver, car=CAR, engine="torcs", seed=0, out=folder)
    laps = {"track": track, "robot_s": best_robot_s(track), "race": raced(run.champion, track)}
    return laps | judged(run.champion, laps=LAPS)


def measure(place, tracks=ASPHALT[:6], driver="ace"):
    return [on_track(driver, each, place.scratch / f"adapted-{k}") for k, each in enumerate(tracks)]


def present(data):
    rows = [
        [
            *(f"`{each['track']}`", marked(each), number(ratio(each["lap_s"], each["robot_s"]), 3)),
            *race_cells(each["race"]),
        ]
        for each in data
    ]
    method = (
        "Each driver is adapted with default settings and seed 0, and then drives and races in "
        f"real TORCS as `ace` does above. {NOT_CLEAN}"
    )
    head = "Track", "Second lap (s)", "Ratio to the best robot", "Place in the race"
    return {"table": paragraphs(method, table([*head, "Damage in the race"], rows))}
