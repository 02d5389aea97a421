"""A default champion for each of TORCS's own tracks, over ten laps of the game."""

import hotlap
from benchmarks.game import in_parallel, is_clean, judged, stock_tracks
from benchmarks.markdown import names, paragraphs, table

LAPS = 10


def evolved(track, folder):
    run = hotlap.evolve(track, seed=0, workers=1, out=folder)
    brisk_s = judged("brisk", track=track)["lap_s"]
    return {"track": track, "brisk_s": brisk_s} | judged(run.champion, laps=LAPS)


def measure(place, tracks=None):
    tracks = tracks or stock_tracks()
    return in_parallel(evolved, tracks, [place.scratch / f"stock-{name}" for name in tracks])


def is_faster(drive):
    return drive["lap_s"] and drive["lap_s"] < (drive["brisk_s"] or float("inf"))


def present(data):
    tests = {
        "Finishes": lambda drive: drive["completed"],
        "Is clean": is_clean,
        "Laps faster than `brisk`": is_faster,
    }
    rows = []
    for title, test in tests.items():
        failed = [drive["track"] for drive in data if not test(drive)]
        rows.append([title, len(data) - len(failed), names(failed) if failed else ""])
    method = (
        f"One champion evolves for each of the {len(data)} stock tracks, on the simulator with "
        f"default settings and seed 0. It then drives {LAPS} laps of real TORCS."
    )
    return {"table": paragraphs(method, table(["The champion", "Tracks", "Exceptions"], rows))}
