"""Which of an engine's cars is which car of which race."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from hotlap.compiled.records import Array
from hotlap.compiled.vectors import REGISTER_LANES

BATCH_LANES = REGISTER_LANES

Item = TypeVar("Item")


def lanes_for(races: int) -> int:
    """One race goes faster in narrow vectors, across each car's wheels. The results are equal."""
    return 1 if races == 1 else BATCH_LANES


def seating(races: int, size: int) -> Array:
    """The engine's index of each car, with a row per race. Spare rows fill the last blocks."""
    lanes = lanes_for(races)
    indices = np.arange(-(-races // lanes) * lanes * size)
    return indices.reshape(-1, size, lanes).swapaxes(1, 2).reshape(-1, size)


def seated(grids: Sequence[Sequence[Item]]) -> list[Item]:
    """Each race's items in the engine's order. Spare races repeat the last."""
    size = len(grids[0])
    races, places = np.divmod(seating(len(grids), size).argsort(axis=None), size)
    return [grids[min(r, len(grids) - 1)][k] for r, k in zip(races, places, strict=True)]
