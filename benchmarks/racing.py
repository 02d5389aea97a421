"""The speed of a batch of seven-car races, against seven robots in TORCS.

Run: python benchmarks/racing.py
"""

import time

import hotlap
from hotlap.engines.torcs.game import time_robot
from hotlap.engines.torcs.program import require_program

FIELD = ("mix", "turn-speeds", "free-distance", "rules", "sample-fast", "sample-slow", "sample")

if __name__ == "__main__":
    track = hotlap.load_track("g-track-1")
    torcs = max(time_robot(require_program(None), track, 10, cars=7).rate for _ in range(3))
    for races in (8, 256):  # The first loads the kernels.
        start_s = time.process_time()
        result = hotlap.race(FIELD, track=track, races=races, laps=10, grid="shuffled", seed=0)
        cpu_s = time.process_time() - start_s
    rate = sum(max(f.time_s or 0 for f in race.finishes) for race in result.races) / cpu_s
    print(f"Seven cars: TORCS {torcs:.0f}, a batch {rate:,.0f}: {rate / torcs:.1f} times")
