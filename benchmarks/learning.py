"""Champions' second laps on the simulator in the paper's eight configurations.

Needs TORCS's files. Run: python benchmarks/learning.py
"""

import itertools
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import hotlap

TRACKS = ("a-speedway", "g-track-1", "ruudskogen")
STRATEGIES = ("epsilon-greedy", "epsilon-greedy-improved", "softmax", "interval")
SEEDS = range(5)


def champion_lap_s(job):
    algorithm, strategy, track, seed = job
    with tempfile.TemporaryDirectory() as folder:
        return hotlap.evolve(
            track, algorithm=algorithm, strategy=strategy, seed=seed, out=folder
        ).lap_time_s


def cell(laps_s):
    finished = [lap_s for lap_s in laps_s if lap_s is not None]
    note = "" if finished == laps_s else f" ({len(laps_s) - len(finished)} did not finish)"
    return f"{statistics.mean(finished or [float('nan')]):.2f}{note}"


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for pair in itertools.product(("neat", "rtneat"), STRATEGIES):
            laps_s = [
                pool.map(champion_lap_s, [(*pair, track, seed) for seed in SEEDS])
                for track in TRACKS
            ]
            print("|", " | ".join([*pair, *(cell(list(each)) for each in laps_s)]), "|", flush=True)
