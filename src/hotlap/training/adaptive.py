"""The strategy `adaptive` in a car: each network races the ghost of the best one so far.

A trial lasts for as long as the network keeps up with that leader's ghost, so it is judged on the
same stretches of track, and a hopeless one is over in seconds. One that lasts joins the stable,
whose best drives between trials: to hand over a tidy car, and to make up for the time they lose.
With a target lap, a network that is too fast counts as one that is as much too slow.
"""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import Network, Wiring
from hotlap.optimise.online.rounds import Rounds
from hotlap.rollout.results import Stint
from hotlap.rollout.tally import Limits
from hotlap.training.archive import Attempt, Elite, Goal, Row
from hotlap.training.fitness import paper_fitness
from hotlap.training.ghost import STRETCHES, Ghost, Passage, passage_between
from hotlap.training.learning import Learning

# How long a network drives before it is looked at again.
_SHORT_TICKS, _TRIAL_TICKS, _LEAD_TICKS = 100, 250, 500
_OPENING_S = 10.0  # Of a trial: most of those that fail do so by then.
# A trial may fall behind by about one trip off the road, which good networks make too.
_MARGIN_S, _PACE_CAR_MARGIN_S = 4.0, 0.5
_PROOF_LAPS = 2.5
_PACE_CAR_M_S, _PACE_CAR_SLOWING = 16.0, 0.95
_STABLE_SIZE = 6
_TIDY_PACE, _MAX_TIDY_S = 0.6, 20.0
_MAX_LAGGING_S = 30.0
# Early gains pay for the longest, so early trials may cost more.
_EARLY_COST, _EARLY_LAPS = 10.0, 70.0
_PARENTS, _SAFEST, _TRIALS = 3, 20, 16
_ON_TARGET = 1.01  # With a leader this near, there is nothing to try for.
_LEADERLESS_PARENTS, _LEADERLESS_TRIALS = 5, 40


@dataclass
class AdaptiveState:
    queue: list[Row]
    attempt: Attempt | None = None
    stable: list[Elite] = field(default_factory=list)  # The leader first.
    pace_car_m_s: Annotated[float, Field(gt=0)] = _PACE_CAR_M_S  # It leads an empty stable.
    views: dict[int, list[float]] = field(default_factory=dict)  # Leaders' inputs, by stretch.
    debt_s: float = 0.0  # Time lost to trials, beyond their share.
    lost_m: float = 0.0  # Driven backwards, and not yet made good.
    tidying_s: float | None = None  # Since the last trial, while the car is not up to pace.
    lagging_s: float = 0.0  # At the wheel, since the leader was last up to pace.


def _recovering_s(stint: Stint) -> float:
    return stint.time_s * stint.ticks_recovering / max(stint.ticks, 1)


class AdaptiveLearning(Learning):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._rounds = Rounds(self.learner)
        self.state = AdaptiveState(self._rounds.untried)
        self._target_s = self.settings.target_lap

    def aim_for(self, target_s: float) -> None:
        self._target_s = target_s
        self._rank()

    @property
    def _goal(self) -> Goal | None:
        if not self._target_s:
            return None
        stable = self.state.stable
        return Goal(self._ghost.lap_s / self._target_s, stable[0].recovering_share if stable else 0)

    @property
    def _is_on_target(self) -> bool:
        goal = self._goal
        return goal is not None and goal.leader_miss <= _ON_TARGET

    def restore(self, state: AdaptiveState) -> None:
        own, rows = self._rounds.genome(0), [*state.queue]
        rows += [state.attempt.row] if state.attempt else []
        fits = 0 <= max(rows, default=-1) < self.settings.population
        fits &= all(len(view) == own.inputs for view in state.views.values())
        for genome in (each.genome for each in state.stable):
            fits &= (genome.inputs, genome.outputs) == (own.inputs, own.outputs)
            fits &= len(genome.links) <= self.settings.neat.max_links
        if not fits:
            raise InputError("the checkpoint's trials do not match its population")
        self.state = state

    @property
    def leaders(self) -> list[Genome]:
        return list(dict.fromkeys([*(each.genome for each in self.state.stable), *super().leaders]))

    @property
    def is_trying(self) -> bool:
        return self.state.attempt is not None or not self.state.stable

    @property
    def _length_m(self) -> float:
        # An SCR server never says it; this is the furthest that the car has been.
        return max(self.batch.engine.length_m, float(STRETCHES))

    @property
    def _ghost(self) -> Ghost:
        if self.state.stable:
            return self.state.stable[0].ghost
        return Ghost.guessing([self._length_m / STRETCHES / self.state.pace_car_m_s] * STRETCHES)

    @property
    def _leader(self) -> Wiring:
        return self.state.stable[0].wiring

    @property
    def _recovering(self) -> bool:
        return self.batch.is_recovering(self.car)

    def _hand_over(self, laps: int) -> Limits:
        state, recovering = self.state, self._recovering
        due = not state.stable or (
            state.tidying_s is None and state.debt_s <= 0 and not self._is_on_target
        )
        if due and not state.attempt and not recovering:
            state.attempt = Attempt(state.queue.pop(0), Ghost.guessing(self._ghost.times_s))
        if state.attempt:
            self.batch.set_table(self.car, self._rounds.wiring(state.attempt.row).weights)
            if state.attempt.time_s >= _OPENING_S:
                return Limits(_TRIAL_TICKS, laps)
            return Limits(_SHORT_TICKS, laps, recovery_ticks=math.inf if state.stable else 1)
        wiring = self._leader if state.stable else self._rounds.wiring(state.queue[0])
        self.batch.set_table(self.car, wiring.weights)
        if state.stable and state.tidying_s is None:
            return Limits(_LEAD_TICKS, laps)
        return Limits(_SHORT_TICKS, laps, until_recovered=recovering)

    def _passage(self, stint: Stint) -> Passage:
        """The new ground that a stint covered."""
        state, length_m = self.state, self._length_m
        gain_m = max(stint.distance_m - state.lost_m, 0.0)
        state.lost_m = max(state.lost_m - stint.distance_m, 0.0)
        end_m = float(self.batch.observations["station_m", self.car]) + state.lost_m
        return passage_between((end_m - gain_m) / length_m, end_m / length_m)

    def _score(self, stint: Stint) -> None:
        state, passage = self.state, self._passage(stint)
        usual_s = self._ghost.usual_s(passage)
        leading = bool(state.stable) and not state.attempt and state.tidying_s is None
        self._settle_debt(stint, 0.0 if leading or not state.stable else stint.time_s - usual_s)
        quick = usual_s >= _TIDY_PACE * stint.time_s
        up_to_pace = quick and not self._recovering
        if state.attempt:
            self._judge(state.attempt, stint, passage, usual_s)
            state.tidying_s = None if up_to_pace else 0.0
            return
        if leading:
            self._record_leader(stint, passage)
        else:
            tidying_s = (state.tidying_s or 0.0) + stint.time_s
            over = (up_to_pace and not stint.ticks_recovering) or tidying_s > _MAX_TIDY_S
            state.tidying_s = None if over else tidying_s
        self._watch_leader(stint, quick=quick)

    def _watch_leader(self, stint: Stint, *, quick: bool) -> None:
        """Some networks drive only at speed, and spin whenever they pull away. They are dropped."""
        state = self.state
        driven_s = stint.time_s - _recovering_s(stint)
        state.lagging_s = 0.0 if quick or not state.stable else state.lagging_s + driven_s
        if state.lagging_s > _MAX_LAGGING_S:
            del state.stable[0]
            state.lagging_s = state.tidying_s = 0.0

    def _settle_debt(self, stint: Stint, lost_s: float) -> None:
        early = _EARLY_COST * math.exp(-self.counters.laps / _EARLY_LAPS)
        allowed_s = self.settings.selection.trial_cost * (1 + early) * stint.time_s
        self.state.debt_s = max(self.state.debt_s + lost_s - allowed_s, 0.0)

    def _record_leader(self, stint: Stint, passage: Passage) -> None:
        leader = self.state.stable[0]
        leader.ghost.add(passage, stint.time_s)
        leader.time_s += stint.time_s
        leader.recovering_s += _recovering_s(stint)
        if not self._recovering:
            inputs = self.batch.network_of(self.car)[1][: self._leader.inputs]
            self.state.views[passage[-1][0]] = inputs.tolist()
        self._rank()

    def _judge(self, attempt: Attempt, stint: Stint, passage: Passage, usual_s: float) -> None:
        state = self.state
        # With no leader yet, most networks cannot drive at all.
        crashed = not state.stable and attempt.time_s < _OPENING_S and stint.ticks_recovering > 0
        attempt.ghost.add(passage, stint.time_s)
        attempt.time_s += stint.time_s
        attempt.leader_s += usual_s
        attempt.recovering_s += _recovering_s(stint)
        self._rounds.rate(attempt.row, self._fitness_at(attempt.pace(self._goal)))

        # The run's first trial, which is its seed's if it has one, starts from rest.
        lenient = state.stable or self.learner.evaluations == 1
        lag_s = attempt.judged_s(self._goal) - attempt.leader_s
        behind = lag_s > (_MARGIN_S if lenient else _PACE_CAR_MARGIN_S)
        proven = attempt.ghost.laps >= _PROOF_LAPS
        if proven:
            record = attempt.ghost, attempt.time_s, attempt.recovering_s
            state.stable.append(Elite(self._rounds.genome(attempt.row), *record))
            self._rank()
        if proven or behind or crashed:
            state.attempt = None
            if not state.queue or self._ghost is attempt.ghost:
                self._next_round()

    def _fitness_at(self, pace: float) -> float:
        """The paper's, for a clean slot at this share of the leader's speed."""
        speed_m_s = pace * self._length_m / self._ghost.lap_s
        return paper_fitness(Stint(1000, 20.0, 20.0 * speed_m_s, 0, 0, 0.0, (), None))

    def _rank(self) -> None:
        stable = self.state.stable
        stable.sort(key=lambda each: each.cost(self._target_s))
        del stable[_STABLE_SIZE:]

    def _next_round(self) -> None:
        state, rounds = self.state, self._rounds
        if state.stable:
            rounds.adopt(state.stable[0].genome, self._fitness_at(1.0))
            rounds.breed(_PARENTS)
            state.queue = rounds.draw(self._safest(rounds.untried)[:_SAFEST], _TRIALS)
        else:
            state.pace_car_m_s *= _PACE_CAR_SLOWING
            rounds.breed(_LEADERLESS_PARENTS)
            state.queue = rounds.draw(rounds.untried, _LEADERLESS_TRIALS)

    def _safest(self, rows: list[int]) -> list[int]:
        """First those that would steer most like the leader, on what it saw. Its copies last."""
        if not self.state.views:
            return rows
        views = np.array([view for _, view in sorted(self.state.views.items())])
        usual = Network(self._leader).evaluate(views)

        def steering_gap(row: int) -> float:
            gaps = abs(Network(self._rounds.wiring(row)).evaluate(views) - usual)
            return float(gaps[:, 0].mean()) if gaps.any() else math.inf

        return sorted(rows, key=steering_gap)
