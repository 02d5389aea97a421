"""First laps of an SCR client with a common traction control, on the simulator and in real TORCS.

The rule turns on single ticks, so a lap changes with the least thing. Each is therefore driven with
the car's own fuel and then with slightly smaller loads.

Run: PYTHONPATH=tests python benchmarks/traction.py [TRACK [CAR]]
"""

import sys

import numpy as np
from scr_clients import traction_lap_s

import hotlap

LOADS = 12

track, car = [*sys.argv, "g-track-1"][1], [*sys.argv[2:], "car1-trb1"][0]
loads_l = hotlap.load_car(car).fuel_l - 0.1 * np.arange(LOADS)
print("| Engine | Own fuel | Mean | Least to most |\n|---|---|---|---|")
for engine in ("sim", "torcs"):
    options = "--engine", engine, "--track", track, "--car", car
    laps_s = [traction_lap_s(*options, "--fuel", load_l) for load_l in loads_l]
    spread = f"{min(laps_s):.1f} to {max(laps_s):.1f}"
    print(f"| `{engine}` | {laps_s[0]:.2f} | {np.mean(laps_s):.2f} | {spread} |")
