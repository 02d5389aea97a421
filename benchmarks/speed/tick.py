"""Where a tick of the batch goes: each part alone, on blocks taken from a real run."""

import time

import numpy as np

import hotlap
from benchmarks.game import CAR
from benchmarks.markdown import number, paragraphs, table
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

CARS, TICKS = 128, 40  # Few enough cars for the processor's cache, as a rollout's one block is.
CALLS = 5


def parts_ns(track):
    cars, driver = [hotlap.load_car(CAR)] * CARS, hotlap.load_driver("driver")
    batch = Batch(sim := Simulator(track, cars, wear=NO_WEAR), [driver] * CARS, cars)
    batch.reset([np.random.default_rng(0).uniform(0, track.length_m, CARS)])

    def least_ns(work, ticks):
        times_s = []
        for _ in range(200):
            batch.run(Limits(TICKS), workers=1)
            start_s = time.perf_counter()
            work()
            times_s.append(time.perf_counter() - start_s)
        return 1e9 * np.quantile(times_s, 0.1) / (ticks * CARS)

    return [
        least_ns(lambda: batch.advance(TICKS), TICKS),
        least_ns(lambda: [sim.step() for _ in range(CALLS)], CALLS),
        least_ns(lambda: [sim.sense() for _ in range(CALLS)], CALLS),
    ]


def measure(place, tracks=("g-track-1", "wheel-1")):
    return {name: parts_ns(hotlap.load_track(name)) for name in tracks}


def present(data):
    rows = [[f"`{name}`", *(number(ns, 0) for ns in parts)] for name, parts in data.items()]
    method = (
        f"These are nanoseconds for one car's tick, in a batch of {CARS}. The parts are timed "
        "alone, and include a call from Python."
    )
    return {"table": paragraphs(method, table(["Track", "Whole tick", "Physics", "Sensors"], rows))}
