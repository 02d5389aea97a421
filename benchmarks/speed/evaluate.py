"""The rate of `evaluate` on one core, over that of a plain batch of the same networks."""

import time

import numpy as np

import hotlap
from benchmarks.game import CAR
from benchmarks.markdown import names, paragraphs, table
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

NETWORKS, TICKS, ROUNDS = 1000, 5000, 3
TRACKS, STEPS = ("g-track-1", "wheel-1", "ruudskogen"), (0.05, 0.5)


def of_batch(drivers, track, car):
    """As `hotlap bench` does it: only the driving is timed, and every lane is always busy."""
    simulated_s = cpu_s = 0
    for each in track:
        cars = [car] * NETWORKS
        batch = Batch(Simulator(each, cars, wear=NO_WEAR), drivers, cars)
        batch.reset([np.random.default_rng(0).uniform(0, each.length_m, NETWORKS)])
        start_s = time.process_time()
        simulated_s += batch.run(Limits(TICKS), workers=1).time_s.sum()
        cpu_s += time.process_time() - start_s
    return simulated_s / cpu_s


def of_evaluate(*candidates, **where):
    """The whole call, for two laps."""
    start_s = time.process_time()
    results = hotlap.evaluate(*candidates, **where, workers=1)
    return results.time_s.sum() / (time.process_time() - start_s)


def measure(place):
    where = {"track": list(map(hotlap.load_track, TRACKS)), "car": hotlap.load_car(CAR)}
    driver, shares = hotlap.load_driver("driver"), {}
    for step in STEPS:
        steps = step * np.random.default_rng(0).normal(size=(NETWORKS, len(driver.parameters)))
        rows = driver.parameters + steps
        drivers = list(map(driver.with_parameters, rows))
        calls = (of_batch, drivers), (of_evaluate, driver, rows), (of_evaluate, drivers)
        rounds = [[call(*given, **where) for call, *given in calls] for _ in range(ROUNDS)]
        batch, *others = np.max(rounds, axis=0)
        shares[step] = others / batch
    return shares


def present(data):
    rows = [[step, *(f"{share:.0%}" for share in shares)] for step, shares in data.items()]
    method = (
        f"One call scores {NETWORKS:,} variants of `driver` over two laps of {names(TRACKS)}, on "
        "one core. The table gives the whole call's rate as a share of that of a plain batch of "
        "the same networks, whose lanes are never idle."
    )
    head = "Deviation of the weights", "Given as rows of parameters", "Given as a list of drivers"
    return {"table": paragraphs(method, table(head, rows))}
