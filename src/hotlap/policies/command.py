"""What a driver does in one tick."""

from typing import NamedTuple

from hotlap.compiled.kernel import inline


class Command(NamedTuple):
    pedal: float  # +1 is full throttle, -1 full brake.
    steer: float  # +1 is full left.
    clutch: float
    gear: int


@inline
def within(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)
