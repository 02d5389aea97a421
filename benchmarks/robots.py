"""The method `fastest` beside TORCS's robots: python benchmarks/robots.py ROBOT_LAPS.csv TRACK...

The CSV has the columns `track`, `car` and `best_lap_s`. Each champion drives again in real TORCS.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import hotlap

CAR = "car1-trb1"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("robot_laps", type=Path)
parser.add_argument("tracks", nargs="+")
parser.add_argument("--minutes", type=float, default=2)
parser.add_argument("--engine", default="torcs")
parser.add_argument("--tune-setup", action="store_true")
parser.add_argument("--out", type=Path, help="keep the runs here")
options = parser.parse_args()
rows = list(csv.DictReader(options.robot_laps.read_text().splitlines()))

print("| Track | Best robot | Champion | Ratio | Ticks off | Damage |\n|---|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as spare:
    for track in options.tracks:
        robot_s = min(
            float(r["best_lap_s"]) for r in rows if (r["track"], r["car"]) == (track, CAR)
        )
        run = hotlap.evolve(
            track,
            car=CAR,
            method="fastest",
            engine=options.engine,
            minutes=options.minutes,
            tune_setup=options.tune_setup,
            seed=0,
            out=(options.out or Path(spare)) / track,
        )
        proof = hotlap.drive(run.champion, engine="torcs")
        lap_s = proof.lap_times_s[-1] if proof.completed else float("nan")
        print(
            f"| `{track}` | {robot_s:.2f} | {lap_s:.2f} | {lap_s / robot_s:.3f} "
            f"| {proof.ticks_off_track} | {proof.damage:.0f} |",
            flush=True,
        )
