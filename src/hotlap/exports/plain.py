"""The vectors' functions for one lane, in plain Python, which an exported client runs."""

import math
from typing import Any


def where(condition: bool, yes: float, no: float) -> float:
    return yes if condition else no


def minimum(a: float, b: float) -> float:
    return a if a < b else b


def maximum(a: float, b: float) -> float:
    return a if a > b else b


def floor(x: float) -> float:
    return x - x % 1


def row(field: list[float], index: int) -> float:
    return field[index]


def pick(table: list[list[float]], index: float, column: int) -> float:
    return table[int(minimum(maximum(index, 0), len(table) - 1))][column]


def same(x: Any) -> Any:
    return x


STAND_INS = {
    **{function.__name__: function for function in (where, minimum, maximum, floor, row, pick)},
    **dict.fromkeys(("any_lane", "precise", "rounded", "quarters"), same),
    "sqrt": math.sqrt,
    "copysign": math.copysign,
}
