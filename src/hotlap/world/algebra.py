"""Linear algebra that rounds alike on every processor.

BLAS orders its sums to suit the processor, and on Bullet a last bit can move a lap by seconds.
"""

import numpy as np
from numpy.typing import ArrayLike

from hotlap.world.tracks.track import Floats


def weighted_sum(weights: ArrayLike, rows: ArrayLike) -> Floats:
    """`weights @ rows`, for one row of weights."""
    return (np.transpose(np.asarray(rows, float)) * weights).sum(axis=-1).T


def solve(system: Floats, values: ArrayLike) -> Floats:
    """Solve a small system that is positive definite, and so needs no pivots."""
    table = np.column_stack([system, np.asarray(values, float)])
    for k, row in enumerate(table):
        pivot = row / row[k]
        table -= table[:, k, None] * pivot
        table[k] = pivot
    return table[:, -1]


def least_solution(system: Floats, values: ArrayLike) -> Floats:
    """The shortest solution of a system with fewer equations than unknowns."""
    return weighted_sum(solve((system[:, None] * system).sum(axis=2), values), system)
