"""A network's record: how long each stretch of the lap usually takes it, mishaps included."""

import math
import operator
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field

STRETCHES = 64
_GUESS_PASSES = 0.3  # What a new ghost's guess at each stretch counts for.

PerStretch = Annotated[
    list[Annotated[float, Field(gt=0)]], Field(min_length=STRETCHES, max_length=STRETCHES)
]
# The stretches that a car went through, each with the share of it that was covered.
Passage = list[tuple[int, float]]


def passage_between(start_laps: float, end_laps: float) -> Passage:
    start, end = start_laps * STRETCHES, end_laps * STRETCHES
    return [
        (at % STRETCHES, min(end, at + 1) - max(start, at))
        for at in range(math.floor(start), math.floor(end) + 1)
    ]


@dataclass
class Ghost:
    totals_s: PerStretch
    passes: PerStretch

    @classmethod
    def guessing(cls, times_s: list[float]) -> Self:
        return cls([_GUESS_PASSES * time_s for time_s in times_s], [_GUESS_PASSES] * STRETCHES)

    @property
    def times_s(self) -> list[float]:
        return list(map(operator.truediv, self.totals_s, self.passes))

    @property
    def lap_s(self) -> float:
        return sum(self.times_s)

    @property
    def laps(self) -> float:
        return sum(self.passes) / STRETCHES - _GUESS_PASSES

    def _parts_s(self, passage: Passage) -> list[float]:
        return [self.totals_s[at] / self.passes[at] * share for at, share in passage]

    def usual_s(self, passage: Passage) -> float:
        return sum(self._parts_s(passage))

    def add(self, passage: Passage, time_s: float) -> None:
        """Each stretch takes its usual share of the time. A car that stood still is in one."""
        parts_s = self._parts_s(passage)
        usual_s = sum(parts_s)
        for (at, share), part_s in zip(passage, parts_s, strict=True):
            self.totals_s[at] += time_s * (part_s / usual_s if usual_s else 1.0)
            self.passes[at] += share
