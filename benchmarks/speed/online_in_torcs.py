"""The online paper's own run, in real TORCS, beside the game with only its robot."""

import numpy as np

import hotlap
from benchmarks.game import torcs_rate

TRACK, LAPS = "a-speedway", 2000


def measure(place):
    options = {"track": TRACK, "engine": "torcs", "polish": 0, "seed": 0}
    hotlap.evolve(**options, laps=1, population=2, out=place.scratch / "in-torcs-warm")
    run = hotlap.evolve(**options, laps=LAPS, out=place.scratch / "in-torcs")
    laps_s = np.genfromtxt(run.folder / "laps.csv", delimiter=",", names=True)["lap_time_s"]
    figures = {"cpu_s": run.cpu_s, "ratio": run.simulated_s / run.cpu_s / torcs_rate(TRACK)}
    return figures | {"first_s": laps_s[:100].mean(), "last_s": laps_s[-100:].mean()}


def present(data):
    return {
        "result": f"An online run of {LAPS:,} laps of `{TRACK}` in real TORCS takes "
        f"{data['cpu_s']:.0f} s of CPU in both processes, which is {data['ratio']:.2f} times the "
        f"rate of TORCS with its own robot.\nIts mean lap falls from {data['first_s']:.1f} s over "
        f"the first 100 to {data['last_s']:.1f} s over the last 100."
    }
