"""Default champions over ten laps of real TORCS, beside `brisk`: a Markdown table.

python benchmarks/champions.py [TRACK ...] [--strategy NAME] [--polish N] [--seeds 0 1 ...]
python benchmarks/champions.py hotlap-fast --targets 45 55 70 --seeds 0 1 2 3 4 5 6 7
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean
from tempfile import TemporaryDirectory

import hotlap

TRACKS = "hotlap-fast", "a-speedway", "g-track-1", "ruudskogen", "wheel-1"
LAPS = 10


def evolved(track, settings, seed):
    """A run's result, and its champion's drive in the game."""
    with TemporaryDirectory() as folder:
        run = hotlap.evolve(track, seed=seed, workers=1, out=folder, **settings)
        return run, hotlap.drive(run.champion, engine="torcs", laps=LAPS)


def is_clean(drive):
    return drive.completed and not (drive.ticks_off_track or drive.damage)


def second_lap_s(drive):
    return drive.lap_times_s[1] if len(drive.lap_times_s) > 1 else float("nan")


def row(track, target_s, pairs):
    runs, drives = zip(*pairs, strict=True)
    if target_s:
        misses = [max(abs(s / target_s - 1) for s in d.lap_times_s[1:] or [0]) for d in drives]
        held = sum(miss <= 0.03 and d.completed for miss, d in zip(misses, drives, strict=True))
        beside = f"{held} within 3% of {target_s:g} s; worst {max(misses):.1%}"
    else:
        beside = f"{second_lap_s(hotlap.drive('brisk', track=track, engine='torcs')):.2f}"
    return [
        track,
        sum(run.clean for run in runs),
        sum(drive.completed for drive in drives),
        sum(map(is_clean, drives)),
        f"{fmean(map(second_lap_s, drives)):.2f}",
        beside,
        f"{fmean(run.cpu_s for run in runs):.1f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", nargs="*", default=TRACKS)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(6))
    parser.add_argument("--targets", nargs="+", type=float, default=[None])
    parser.add_argument("--strategy")
    parser.add_argument("--polish", type=int)
    given = parser.parse_args()
    print(
        "| Track | Clean on sim | Finished | Clean | Second lap (s) | brisk, or target | CPU (s) |"
    )
    print("|---" * 7 + "|")
    with ProcessPoolExecutor() as pool:
        cells = [(track, target_s) for track in given.tracks for target_s in given.targets]
        common = {"strategy": given.strategy, "polish": given.polish}
        results = [
            pool.map(partial(evolved, track, common | {"target_lap": target_s}), given.seeds)
            for track, target_s in cells
        ]
        for cell, pairs in zip(cells, results, strict=True):
            print("|", " | ".join(map(str, row(*cell, pairs))), "|", flush=True)
