"""The overtaking paper's Tables 3, 4 and 5 for the shipped drivers, and the speed of races.

Run: python benchmarks/racing.py [distances|overtakes|points|speed ...]
"""

import sys
import time

import hotlap
from hotlap.engines.torcs.baseline import time_robot
from hotlap.engines.torcs.program import require_program

TRACKS = ("c-speedway", "e-track-6", "wheel-2")
FIELD = ("turn-speeds", "free-distance", "rules", "sample-fast", "sample-slow", "sample")
TESTED = ("mix", "overtaker", "driver", "longest-beam", "all-senses")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def distances():
    for name in (*TESTED[2:], *FIELD):
        drives = (hotlap.drive(name, track=t, engine="torcs", ticks=10_000) for t in TRACKS)
        row(f"`{name}`", *(f"{drive.distance_m:,.0f}" for drive in drives))


def overtakes():
    for engine, trials in (("sim", 1000), ("torcs", 200)):
        for name in TESTED[1:]:
            r = hotlap.overtake(name, track="wheel-1", engine=engine, trials=trials)
            spreads = r.overtaking_ticks, r.ticks_in_contact, r.ticks_off_track
            row(f"`{name}`", engine, *(f"{s.mean:.0f}" for s in spreads), f"{r.success_rate:.1%}")


def points():
    rules = {"track": TRACKS, "races": 10, "laps": 3, "grid": "shuffled-but-last", "seed": 0}
    for engine in ("sim", "torcs"):
        for name in TESTED:
            table = hotlap.race([*FIELD, name], engine=engine, **rules).standings
            (medians,) = (each.median_points.values() for each in table if each.driver == name)
            row(f"`{name}`", engine, *(f"{points:g}" for points in (*medians, sum(medians))))


def speed():
    track, field = hotlap.load_track("g-track-1"), ["mix", *FIELD]
    torcs = max(time_robot(require_program(None), track, 10, cars=7).rate for _ in range(3))
    for races in (8, 256):
        start_s = time.process_time()
        result = hotlap.race(field, track=track, races=races, laps=10, grid="shuffled", seed=0)
        cpu_s = time.process_time() - start_s
    rate = sum(max(f.time_s or 0 for f in race.finishes) for race in result.races) / cpu_s
    print(f"Seven cars: TORCS {torcs:.0f}, a batch {rate:,.0f}: {rate / torcs:.1f} times")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["distances", "overtakes", "points", "speed"]:
        globals()[part]()
