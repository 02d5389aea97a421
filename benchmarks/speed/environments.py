"""Gymnasium's vector environment, beside TORCS's own robots."""

import time

import gymnasium
import numpy as np

import hotlap.gym  # noqa: F401
from benchmarks.game import torcs_rate
from benchmarks.markdown import number, paragraphs, table
from hotlap.engines.sim.block import TICK_S

TRACK, ENVIRONMENTS, STEPS = "g-track-1", 1024, 3000


def steps_per_s(cars, workers):
    """By CPU time on one thread, and by the clock on more."""
    how = {"track": TRACK, "start": "random", "opponents": ["brisk"] * (cars - 1)}
    env = gymnasium.make_vec("Hotlap-v0", ENVIRONMENTS, **how, workers=workers)
    clock = time.process_time if workers == 1 else time.perf_counter
    bounds = [-0.3, 0, 0], [0.3, 1, 0.1]
    actions = np.random.default_rng(0).uniform(*bounds, (STEPS, ENVIRONMENTS, 3))
    env.reset(seed=0)
    env.step(actions[0])
    start_s = clock()
    for action in actions:
        env.step(action)
    return ENVIRONMENTS * STEPS / (clock() - start_s)


def measure(place):
    return {n: [steps_per_s(n, 1), steps_per_s(n, 2), torcs_rate(TRACK, n)] for n in (1, 4)}


def present(data):
    rows = [
        [cars, number(round(one, -4), 0), number(one * TICK_S / torcs, 0), number(two / one)]
        for cars, (one, two, torcs) in data.items()
    ]
    method = (
        f"{ENVIRONMENTS:,} environments take random actions on `{TRACK}`, against `brisk`. TORCS "
        "has as many `bt` robots as a race has cars."
    )
    head = "Cars in each race", "Steps in a CPU-second", "Times TORCS", "Two threads over one"
    return {"table": paragraphs(method, table(head, rows))}
