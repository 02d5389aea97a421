"""Wrecks and damage in the same seven-car races on the simulator and in real TORCS.

Run: python benchmarks/wrecks.py [TRACK [RACES]]
"""

import sys

import numpy as np

import hotlap

FIELD = ["brisk", "driver", "free-distance", "sample-fast", "longest-beam", "turn-speeds", "rules"]
LAPS = 2

track = sys.argv[1] if len(sys.argv) > 1 else "e-track-6"
races = int(sys.argv[2]) if len(sys.argv) > 2 else 100
print("| Engine | Wrecks in a race | Damage to a car |\n|---|---|---|")
for engine in ("sim", "torcs"):
    result = hotlap.race(
        FIELD, track=track, engine=engine, laps=LAPS, races=races, grid="shuffled", seed=0
    )
    wrecks = [sum(f.stopped == "wrecked" for f in race.finishes) for race in result.races]
    damage = [np.mean([f.damage for f in race.finishes]) for race in result.races]
    errors = np.std([wrecks, damage], axis=1, ddof=1) / races**0.5
    print(
        f"| `{engine}` | {np.mean(wrecks):.2f} ± {errors[0]:.2f} "
        f"| {np.mean(damage):,.0f} ± {errors[1]:.0f} |"
    )
