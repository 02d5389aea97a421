"""Circuits that are drawn as several pieces, end to end."""

from collections.abc import Iterator

import numpy as np

from hotlap.errors import InputError
from hotlap.world.tracks.track import Floats

_MOST_STEPS = 20_000

Loop = list[tuple[int, bool]]  # Each piece's number, and whether it is driven backwards.


def _onwards(ends_m: Floats, reach_m: float, *, either_way: bool) -> list[list[int]]:
    """For each piece, and then for each piece backwards, those that start where it ends."""
    ways_m = np.concatenate([ends_m, ends_m[:, ::-1]]) if either_way else ends_m
    onwards = []
    for way, (_, end_m) in enumerate(ways_m):
        gaps_m = np.linalg.norm(ways_m[:, 0] - end_m, axis=1)
        gaps_m[(way + len(ends_m)) % (2 * len(ends_m)) :][:1] = np.inf  # Its own way back.
        # Past a very short piece, the one after it is within reach too.
        near = np.flatnonzero(gaps_m <= min(reach_m, 2 * gaps_m.min() + 0.1))
        onwards.append(near[gaps_m[near].argsort(kind="stable")].tolist())
    return onwards


def loops(ends_m: Floats, reach_m: float, *, either_way: bool = False) -> Iterator[Loop]:
    """Every closed chain of pieces, given the start and the end of each."""
    count, steps = len(ends_m), 0
    onwards = _onwards(ends_m, reach_m, either_way=either_way)
    for first in range(count):
        chain, used, choices = [first], {first}, [iter(onwards[first])]
        while chain:
            way = next(choices[-1], None)
            if way is None:
                used.remove(chain.pop() % count)
                choices.pop()
            elif way == first:
                yield [(each % count, each >= count) for each in chain]
            elif way % count > first and way % count not in used:
                chain.append(way)
                used.add(way % count)
                choices.append(iter(onwards[way]))
            if (steps := steps + 1) > _MOST_STEPS + count**2:
                raise InputError("its lines join in too many ways; keep only those of one lap")
