"""New networks from highly ranked ones, in the same way online and offline."""

import math

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.random import RandomStream, below, uniform
from hotlap.compiled.records import Array
from hotlap.peons.brain import WEIGHTS
from hotlap.peons.world import PEONS

_PARENTS = 6  # The best fifth.
_MUTANT_SHARE, _NOISE = 0.5, 0.3


@inline
def _gaussian(stream: RandomStream) -> float:
    return math.sqrt(-2.0 * math.log(1.0 - uniform(stream))) * math.cos(math.tau * uniform(stream))


@inline
def _parent(stream: RandomStream, fitness: Array) -> int:
    """One of the best, by counting ranks: a kernel cannot allocate a sorted copy."""
    rank = below(stream, _PARENTS)
    for peon in range(PEONS):
        ahead = 0
        for other in range(PEONS):
            is_level = (fitness[other] == fitness[peon]) & (other < peon)
            ahead += (fitness[other] > fitness[peon]) | is_level
        if ahead == rank:
            return peon
    return 0


@inline
def bear(stream: RandomStream, fitness: Array, parents: Array, children: Array, seat: int) -> None:
    """A mutant of one parent, or a single-point crossover of two."""
    first = _parent(stream, fitness)
    if uniform(stream) < _MUTANT_SHARE:
        for weight in range(WEIGHTS):
            children[weight, seat] = parents[weight, first] + _NOISE * _gaussian(stream)
    else:
        second, cut = _parent(stream, fitness), 1 + below(stream, WEIGHTS - 1)
        for weight in range(WEIGHTS):
            children[weight, seat] = parents[weight, first if weight < cut else second]


@kernel
def bear_generation(streams: Array, fitness: Array, parents: Array, children: Array) -> None:
    for seat in range(PEONS):
        bear(streams[0], fitness, parents, children, seat)
