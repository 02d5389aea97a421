"""Products of small matrices, for dense networks."""

from typing import Any

import numpy as np

from hotlap.compiled.hints import plain_index
from hotlap.compiled.kernel import subroutine
from hotlap.compiled.memory import PAIR_LANES, load_pair, row, set_row, store
from hotlap.compiled.records import Array

ROWS_AT_ONCE = 8  # So many sums under way keep both of a processor's multipliers busy.
COLUMNS_AT_ONCE = 32  # Two of the widest registers.


@subroutine
def weighted_sums(weights: Array, values: Any, first: int, count: int, to: int) -> None:
    """Set the rows of a field from `to` on, one for each row of `weights`, to the weighted sums of
    `count` rows from `first` on. All lanes share the weights, whose rows must be a multiple of
    `ROWS_AT_ONCE`."""
    for at in range(0, len(weights), ROWS_AT_ONCE):
        own, x = weights[at : at + ROWS_AT_ONCE], row(values, first)
        a, b, c, d = x * own[0, 0], x * own[1, 0], x * own[2, 0], x * own[3, 0]
        e, f, g, h = x * own[4, 0], x * own[5, 0], x * own[6, 0], x * own[7, 0]
        for index in range(1, count):
            x, k = row(values, first + index), plain_index(index)
            a, b, c, d = a + x * own[0, k], b + x * own[1, k], c + x * own[2, k], d + x * own[3, k]
            e, f, g, h = e + x * own[4, k], f + x * own[5, k], g + x * own[6, k], h + x * own[7, k]
        for index, total in enumerate((a, b, c, d, e, f, g, h)):
            set_row(values, to + at + index, total)


@subroutine
def add_product(total: Array, left: Array, right: Array) -> None:
    """`total += left @ right`. Only `left` may have any layout. Its rows must be a multiple of 4,
    and the columns of the others a multiple of `COLUMNS_AT_ONCE`."""
    columns = total.shape[1]
    for top in range(0, len(total), 4):
        for column in range(0, columns, PAIR_LANES):
            at, own = top * columns + column, left[top : top + 4]
            a, b = load_pair(total, at), load_pair(total, at + columns)
            c, d = load_pair(total, at + 2 * columns), load_pair(total, at + 3 * columns)
            for index in range(left.shape[1]):
                x, k = load_pair(right, index * columns + column), np.uintp(index)
                a, b, c, d = (
                    a + x * own[0, k],
                    b + x * own[1, k],
                    c + x * own[2, k],
                    d + x * own[3, k],
                )
            for below, sums in enumerate((a, b, c, d)):
                store(total, at + below * columns, sums)
