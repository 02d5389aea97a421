"""The driving half of the strategy `adaptive`; `online.strategies.Adaptive` picks who is tried.

A slot is scored against what its stretch of track usually yields. A trial ends as soon as the car
needs recovery, and the next starts only from a tidy car. Slots lengthen with the generations.
Between trials the best network so far drives, which keeps their cost to a share of the time.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from hotlap.driving.stints import Limits
from hotlap.driving.tally import Stint
from hotlap.neat.genome import Genome
from hotlap.neat.network import Wiring, wire_genome
from hotlap.online.learner import checked_score, tell_for_winner, wiring_of
from hotlap.training.learning import Learning

_STRETCHES = 64
_STRETCH_RATE = 0.1
_STABLE_SIZE = 4
_NEWCOMER_SLOTS = 2  # What a newcomer's score in its trials counts for, since it won them.
_DOUBT = 0.1  # Of a veteran's score, after one slot.
_GROWTH_GENERATIONS = 30


@dataclass
class Veteran:
    """A network that led its population, with its record since."""

    genome: Genome
    score: float
    slots: Annotated[int, Field(ge=1)] = _NEWCOMER_SLOTS
    speed_m_s: float = 0.0

    @property
    def trusted_score(self) -> float:
        return self.score - _DOUBT * abs(self.score) / math.sqrt(self.slots)


@dataclass
class AdaptiveState:
    # The share of a good lap's time that each equal stretch of it takes.
    time_shares: Annotated[list[float], Field(min_length=_STRETCHES, max_length=_STRETCHES)] = (
        field(default_factory=lambda: [1 / _STRETCHES] * _STRETCHES)
    )
    stable: list[Veteran] = field(default_factory=list)
    role: Literal["trial", "tidy", "lead"] = "trial"
    debt_s: float = 0.0  # Time lost to trials, beyond their share.


class AdaptiveLearning(Learning):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state = AdaptiveState()
        self._wirings: dict[int, tuple[Genome, Wiring]] = {}
        self._start_m, self._ticks = 0.0, 0

    @property
    def leaders(self) -> list[Genome]:
        return list(dict.fromkeys([*(each.genome for each in self.state.stable), *super().leaders]))

    def _hand_over(self, laps: int) -> Limits:
        state = self.state
        self._start_m = float(self.crew.engine.frames["station_m"][self.car])
        growth = min(0.5 + self.learner.generation / _GROWTH_GENERATIONS, 1.5)
        self._ticks = int(growth * self.settings.slot)
        if state.role == "trial":
            self._ticket = self.learner.ask()
            self.crew.set_network(self.car, wiring_of(self._ticket))
            return Limits(self._ticks, laps, recovery_ticks=1)
        if state.stable:
            self.crew.set_network(self.car, self._wiring(state.stable[0].genome))
        else:
            self.crew.set_network(self.car, self._wiring(self.learner.champion))
        return Limits(self._ticks, laps, until_recovered=state.role == "tidy")

    def _wiring(self, genome: Genome) -> Wiring:
        if id(genome) not in self._wirings:
            self._wirings = {id(genome): (genome, wire_genome(genome))}
        return self._wirings[id(genome)][1]

    def _coverage(self, stint: Stint) -> np.ndarray:
        """How many times the stint passed through each stretch."""
        per_m = _STRETCHES / self.crew.engine.length_m
        start, end = self._start_m * per_m, (self._start_m + max(stint.distance_m, 0.0)) * per_m
        laps, rests = np.divmod([[start], [end]], _STRETCHES)
        before, after = laps + (rests - np.arange(_STRETCHES)).clip(0, 1)
        return after - before

    def _score(self, stint: Stint) -> None:
        state, covered = self.state, self._coverage(stint)
        # The metres of an average stretch that take as long as the ones that it drove.
        worth_m = float(covered @ state.time_shares) * self.crew.engine.length_m
        leader = state.stable[0] if state.stable else None
        if state.role == "trial":
            self._judge_trial(self._standard_score(stint, worth_m))
        elif state.role == "lead" and leader:
            self._judge_leader(leader, stint, worth_m, covered)
        if leader and leader.speed_m_s > 0 and state.role != "lead":
            state.debt_s += stint.time_s - worth_m / leader.speed_m_s
        allowed_s = self.settings.selection.trial_cost * stint.time_s
        state.debt_s = max(state.debt_s - allowed_s, 0.0)
        untried = bool(state.stable) and state.stable[0].slots == _NEWCOMER_SLOTS
        if self.crew.seats["recovery"]["mode"][self.car]:
            state.role = "tidy"
        else:
            state.role = "lead" if state.debt_s > 0 or untried else "trial"

    def _standard_score(self, stint: Stint, worth_m: float) -> float:
        """The fitness of a usual slot at this pace. The rest of one cut short gains nothing."""
        slot, scale = self.settings.slot, self.settings.slot / self._ticks
        usual = replace(
            stint,
            ticks=slot,
            time_s=stint.time_s * slot / max(stint.ticks, 1) or 1e-3,
            distance_m=worth_m * scale,
            ticks_off_track=round(stint.ticks_off_track * scale),
            ticks_recovering=round(stint.ticks_recovering * scale),
            damage=stint.damage * scale,
        )
        return checked_score(self.fitness(usual))

    def _judge_trial(self, score: float) -> None:
        assert self._ticket
        winner, stable = tell_for_winner(self.learner, self._ticket, score), self.state.stable
        if winner and all(winner[0] != each.genome for each in stable):
            stable.append(Veteran(*winner))
            self._rank()

    def _judge_leader(
        self, leader: Veteran, stint: Stint, worth_m: float, covered: np.ndarray
    ) -> None:
        speed_m_s = worth_m / max(stint.time_s, 1e-3)
        leader.slots += 1
        leader.score += (self._standard_score(stint, worth_m) - leader.score) / leader.slots
        leader.speed_m_s += (speed_m_s - leader.speed_m_s) / (leader.slots - _NEWCOMER_SLOTS)
        if not stint.ticks_recovering and min(speed_m_s, leader.speed_m_s) > 0:
            slowness = leader.speed_m_s / speed_m_s
            shares = self.state.time_shares * slowness ** (_STRETCH_RATE * covered.clip(max=1))
            self.state.time_shares = (shares / shares.sum()).tolist()
        self._rank()

    def _rank(self) -> None:
        stable = self.state.stable
        stable.sort(key=lambda each: -each.trusted_score)
        del stable[_STABLE_SIZE:]
