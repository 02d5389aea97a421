"""The rate of `evaluate` on one core, over that of a plain batch of the same networks.

Run: python benchmarks/evaluate.py
"""

import time

import numpy as np

import hotlap
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

NETWORKS, TICKS, ROUNDS = 1000, 5000, 3
TRACKS = [hotlap.load_track(name) for name in ("g-track-1", "wheel-1", "ruudskogen")]
CAR, DRIVER = hotlap.load_car("car1-trb1"), hotlap.load_driver("driver")


def of_batch(drivers):
    """As `hotlap bench` does it: only the driving is timed, and every lane is always busy."""
    simulated_s = cpu_s = 0
    for track in TRACKS:
        cars = [CAR] * NETWORKS
        batch = Batch(Simulator(track, cars, wear=NO_WEAR), drivers, cars)
        batch.reset([np.random.default_rng(0).uniform(0, track.length_m, NETWORKS)])
        start_s = time.process_time()
        simulated_s += batch.run(Limits(TICKS), workers=1).time_s.sum()
        cpu_s += time.process_time() - start_s
    return simulated_s / cpu_s


def of_evaluate(*candidates):
    """The whole call, for two laps."""
    start_s = time.process_time()
    results = hotlap.evaluate(*candidates, track=TRACKS, car=CAR, workers=1)
    return results.time_s.sum() / (time.process_time() - start_s)


if __name__ == "__main__":
    for step in (0.05, 0.5):
        steps = step * np.random.default_rng(0).normal(size=(NETWORKS, len(DRIVER.parameters)))
        candidates = DRIVER.parameters + steps
        drivers = list(map(DRIVER.with_parameters, candidates))
        rounds = [
            (of_batch(drivers), of_evaluate(DRIVER, candidates), of_evaluate(drivers))
            for _ in range(ROUNDS)
        ]
        batch, rows, listed = np.max(rounds, axis=0)
        print(
            f"Steps of {step}: a batch makes {batch:,.0f} s a second; rows of parameters "
            f"{rows / batch:.0%} of that, and a list of drivers {listed / batch:.0%}"
        )
