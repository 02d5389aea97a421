"""The speed of a batch of seven-car races, against seven robots in TORCS."""

import time

import hotlap
from benchmarks.game import torcs_rate

FIELD = ("mix", "turn-speeds", "free-distance", "rules", "sample-fast", "sample-slow", "sample")
TRACK, RACES, LAPS = "g-track-1", 256, 10


def measure(place):
    track = hotlap.load_track(TRACK)
    for races in (8, RACES):  # The first loads the kernels.
        start_s = time.process_time()
        result = hotlap.race(FIELD, track=track, races=races, laps=LAPS, grid="shuffled", seed=0)
        cpu_s = time.process_time() - start_s
    rate = sum(max(f.time_s or 0 for f in race.finishes) for race in result.races) / cpu_s
    return {"rate": rate, "torcs": torcs_rate(TRACK, len(FIELD))}


def present(data):
    return {
        "result": f"A batch of {RACES} races, each with {len(FIELD)} cars and {LAPS} laps of "
        f"`{TRACK}`,\nruns at {data['rate'] / data['torcs']:.0f} times the rate of TORCS with as "
        "many `bt` robots."
    }
