"""The networks that `adaptive` compares, and the ghost of each: how long every stretch of the lap
usually takes it, mishaps included."""

import math
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

from pydantic import Field, PositiveFloat

from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import Wiring, wire_genome

STRETCHES = 64
_GUESS_PASSES = 0.3  # What a new ghost's guess at each stretch counts for.

PerStretch = Annotated[list[PositiveFloat], Field(min_length=STRETCHES, max_length=STRETCHES)]
# The stretches that a car went through, each with the share of it that was covered.
Passage = list[tuple[int, float]]

# A trial is scored as if it had begun with some seconds at a poor pace, so short ones rank low.
_PRIOR_S, _PRIOR_PACE = 10.0, 0.7
_DOUBT = 0.03  # Of a lap time, after one lap.
# Leaving the road is the easiest way to be slow, and no way to keep a pace.
_RECOVERY_WEIGHT = 5.0

Row = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(ge=0)]


def passage_of(start_laps: float, end_laps: float) -> Passage:
    start, end = start_laps * STRETCHES, end_laps * STRETCHES
    stretches = range(math.floor(start), math.floor(end) + 1)
    return [(at % STRETCHES, min(end, at + 1) - max(start, at)) for at in stretches]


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


def _miss(over_target: float, recovering_share: float) -> float:
    """1 for a clean drive in just the target's time, and more for any other."""
    return max(over_target, 1 / over_target) * (1 + _RECOVERY_WEIGHT * recovering_share)


class Goal(NamedTuple):
    """How the leader stands to a target lap."""

    over_target: float
    recovering_share: float

    @property
    def leader_miss(self) -> float:
        return _miss(*self)


@dataclass
class Elite:
    genome: Genome
    ghost: Ghost
    time_s: Seconds = 0.0
    recovering_s: Seconds = 0.0

    @cached_property
    def wiring(self) -> Wiring:
        return wire_genome(self.genome)

    @property
    def recovering_share(self) -> float:
        return self.recovering_s / (self.time_s or 1.0)

    def cost(self, target_s: float | None) -> float:
        lap_s = self.ghost.lap_s
        own = _miss(lap_s / target_s, self.recovering_share) if target_s else lap_s
        return own * (1 + _DOUBT / math.sqrt(max(self.ghost.laps, 1)))


@dataclass
class Attempt:
    row: Row
    ghost: Ghost
    time_s: Seconds = 0.0
    leader_s: Seconds = 0.0  # What the same stretches usually take the leader.
    recovering_s: Seconds = 0.0

    def judged_s(self, goal: Goal | None) -> float:
        """Its time. With a goal, that is under the leader's only if it misses by less."""
        if goal is None or not (self.leader_s and self.time_s):
            return self.time_s
        over_target = goal.over_target * self.time_s / self.leader_s
        own = _miss(over_target, self.recovering_s / self.time_s)
        return self.leader_s * own / goal.leader_miss

    def pace(self, goal: Goal | None) -> float:
        """Over the leader's."""
        spent_s = self.judged_s(goal) + self.recovering_s
        return (self.leader_s + _PRIOR_PACE * _PRIOR_S) / (spent_s + _PRIOR_S)
