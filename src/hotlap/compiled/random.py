"""A random stream whose whole state is one integer in a record (SplitMix64, by Steele et al.)."""

from typing import Annotated, Any

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Record

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_SHIFTS = np.uint64(30), np.uint64(27), np.uint64(31), np.uint64(11)


class RandomStream(Record):
    random_state: Annotated[np.uint64, np.uint64]


@inline
def _scrambled(bits: Any) -> Any:
    bits = (bits ^ (bits >> _SHIFTS[0])) * _MIXERS[0]
    bits = (bits ^ (bits >> _SHIFTS[1])) * _MIXERS[1]
    return bits ^ (bits >> _SHIFTS[2])


@inline
def nth_bits(seed: Any, number: Any) -> Any:
    """A numbered draw of 64 bits from a seed's stream. Both are uint64, or arrays of it."""
    return _scrambled(seed + _INCREMENT * number + _INCREMENT)


@inline
def uniform(stream: RandomStream) -> float:
    """A draw from [0, 1)."""
    stream.random_state += _INCREMENT
    return float(_scrambled(stream.random_state) >> _SHIFTS[3]) * 2.0**-53


@inline
def signed(stream: RandomStream) -> float:
    """A draw from [-1, 1)."""
    return 2.0 * uniform(stream) - 1.0


@inline
def below(stream: RandomStream, count: int) -> int:
    """A draw from 0 to `count` - 1."""
    return int(uniform(stream) * count)
