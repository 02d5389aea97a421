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


def baseline_rate(track):
    return max(time_robot(require_program(None), hotlap.load_track(track), 40).rate for _ in "123")


def vector_steps_per_s(track):
    env = gymnasium.make_vec("Hotlap-v0", CARS, track=track, start="random")
    actions = np.random.default_rng(0).uniform([-0.3, 0, 0], [0.3, 1, 0.1], (STEPS, CARS, 3))
    env.reset(seed=0)
    env.step(actions[0])
    start_s = time.process_time()
    for action in actions:
        env.step(action)
    return CARS * STEPS / (time.process_time() - start_s)


if __name__ == "__main__":
    steps_per_s = vector_steps_per_s("g-track-1")
    ratio = steps_per_s * 0.02 / baseline_rate("g-track-1")
    print(f"Vector environment: {steps_per_s:,.0f} steps a CPU-second, {ratio:.1f} times TORCS")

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
