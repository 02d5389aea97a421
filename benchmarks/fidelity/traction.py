"""First laps of an SCR client with a common traction control, on the simulator and in TORCS.

The rule turns on single ticks, so a lap changes with the least thing. Each is therefore driven with
the car's own fuel and then with slightly smaller loads.
"""

from statistics import fmean

from scr_clients import traction_lap_s

import hotlap
from benchmarks.game import CAR
from benchmarks.markdown import number, paragraphs, span, table

TRACK, LOADS, STEP_L = "g-track-1", 12, 0.1


def measure(place, car=CAR):
    loads_l = [hotlap.load_car(car).fuel_l - STEP_L * k for k in range(LOADS)]
    where = "--track", TRACK, "--car", car
    return {
        engine: [traction_lap_s("--engine", engine, *where, "--fuel", load) for load in loads_l]
        for engine in ("sim", "torcs")
    }


def present(data):
    rows = [
        [f"`{engine}`", number(laps_s[0]), number(fmean(laps_s)), span(laps_s, 1)]
        for engine, laps_s in data.items()
    ]
    method = (
        f"These are its first laps of `{TRACK}`, in seconds, with {LOADS} loads of fuel that are "
        f"{STEP_L} litres apart."
    )
    head = "Engine", "With a full tank", "Mean", "Least to most"
    return {"table": paragraphs(method, table(head, rows))}
