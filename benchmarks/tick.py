"""Where a tick of the batch goes: each part alone, on blocks taken from a real run.

Run: python benchmarks/tick.py [TRACK]
"""

import sys
import time

import numpy as np

import hotlap
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

CARS, TICKS = 128, 40  # Few enough cars for the processor's cache, as a rollout's one block is.


def least_ns(work, ticks):
    times_s = []
    for _ in range(200):
        batch.run(Limits(TICKS), workers=1)
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return 1e9 * np.quantile(times_s, 0.1) / (ticks * CARS)


if __name__ == "__main__":
    track = hotlap.load_track([*sys.argv, "g-track-1"][1])
    cars, driver = [hotlap.load_car("car1-trb1")] * CARS, hotlap.load_driver("driver")
    batch = Batch(sim := Simulator(track, cars, wear=NO_WEAR), [driver] * CARS, cars)
    batch.reset([np.random.default_rng(0).uniform(0, track.length_m, CARS)])
    whole_ns = least_ns(lambda: batch.advance(TICKS), TICKS)
    physics_ns = least_ns(lambda: [sim.step() for _ in range(5)], 5)
    sensors_ns = least_ns(lambda: [sim.sense() for _ in range(5)], 5)
    print(f"A whole tick: {whole_ns:.0f} ns for a car")
    print(f"Alone, with a call from Python: physics {physics_ns:.0f}, sensors {sensors_ns:.0f}")
