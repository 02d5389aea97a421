"""Champions of default runs on the simulator, and their second laps in real TORCS.

Run: python benchmarks/transfer.py [TRACK...]
"""

import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import hotlap

SEEDS = range(5)


def second_laps_s(track, seed):
    with tempfile.TemporaryDirectory() as folder:
        run = hotlap.evolve(track, seed=seed, out=folder)
        real = hotlap.drive(run.champion, engine="torcs")
    return run.lap_time_s, real.lap_times_s[1] if real.completed else None


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for track in sys.argv[1:] or ["a-speedway", "g-track-1", "ruudskogen"]:
            pairs = list(pool.map(second_laps_s, [track] * len(SEEDS), SEEDS))
            for engine, laps_s in zip(("sim", "torcs"), zip(*pairs, strict=True), strict=True):
                finished = [lap_s for lap_s in laps_s if lap_s]
                mean_s = statistics.mean(finished or [float("nan")])
                print(f"{track} on {engine}: {len(finished)} finish, mean {mean_s:.2f} s, {laps_s}")
