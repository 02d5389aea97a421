"""The torcs engine and the vector environment, beside TORCS's own robot in the same run.

Run: python benchmarks/engines.py [LAPS]
"""

import sys
import tempfile
import time

import gymnasium
import numpy as np

import hotlap
import hotlap.gym
from hotlap.engines.torcs.game import time_robot
from hotlap.engines.torcs.program import require_program

CARS, STEPS = 1024, 3000


def baseline_rate(track, cars=1):
    race = require_program(None), hotlap.load_track(track), 40 // cars, cars
    return max(time_robot(*race).rate for _ in "123")


def vector_steps_per_s(track, opponents=(), workers=1):
    """By CPU time on one thread, and by the clock on more."""
    how = {"track": track, "start": "random", "opponents": opponents, "workers": workers}
    env = gymnasium.make_vec("Hotlap-v0", CARS, **how)
    clock = time.process_time if workers == 1 else time.perf_counter
    actions = np.random.default_rng(0).uniform([-0.3, 0, 0], [0.3, 1, 0.1], (STEPS, CARS, 3))
    env.reset(seed=0)
    env.step(actions[0])
    start_s = clock()
    for action in actions:
        env.step(action)
    return CARS * STEPS / (clock() - start_s)


if __name__ == "__main__":
    for cars in (1, 4):
        one, two = (vector_steps_per_s("g-track-1", ["brisk"] * (cars - 1), n) for n in (1, 2))
        ratio = one * 0.02 / baseline_rate("g-track-1", cars)
        print(f"Vector environment, {cars} in a race: {one:,.0f} steps a CPU-second, ", end="")
        print(f"{ratio:.1f} times TORCS; {two / one:.2f} times that on two threads")

    with tempfile.TemporaryDirectory() as folder:
        options = {"track": "a-speedway", "engine": "torcs", "seed": 0}
        hotlap.evolve(**options, laps=1, population=2, polish=0, out=f"{folder}/warm")
        run = hotlap.evolve(
            **options, laps=int([*sys.argv, 2000][1]), polish=0, out=f"{folder}/run"
        )
        laps_s = np.genfromtxt(run.folder / "laps.csv", delimiter=",", names=True)["lap_time_s"]
    ratio = run.simulated_s / run.cpu_s / baseline_rate("a-speedway")
    print(f"Online in TORCS: {run.cpu_s:.0f} s of CPU in both processes, {ratio:.2f} times TORCS")
    print(f"First and last 100 laps: {laps_s[:100].mean():.1f} and {laps_s[-100:].mean():.1f} s")
    print(f"Champion: {run.lap_time_s} s")
