"""What is known of each genome's fitness, and the evaluation strategies that choose by it: the four
of Cardamone, Loiacono and Lanzi (2010), and two more.

In their compiled parts a `draw` is uniform in 0..1, and -1 stands for no genome.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated, Protocol, runtime_checkable

import numpy as np
from pydantic import Field

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array
from hotlap.errors import InputError, did_you_mean
from hotlap.plugins import UNNAMED, import_object
from hotlap.validation import Model

_NORMAL = NormalDist()
_LEADER_EVALUATIONS = (8, 5, 4, 3, 3, 2, 2, 2, 2, 2)  # By rank.


@dataclass
class Scores:
    """What a strategy reads. Arrays have one entry per genome; a strategy must not change them."""

    mean: Array  # Each genome's mean score, or minus infinity until its first.
    evaluations: Array  # How many scores each has had.
    squares: Array  # The sum of squared distances from the mean.
    pending: Array  # Tickets that are out and not yet told.
    real_time: bool  # Whether breeding replaces one genome, not all.
    slots: int = 0  # Scores told since the last breeding.

    @property
    def best(self) -> int:
        """The index of the genome with the highest mean score."""
        return int(self.mean.argmax())

    @property
    def untried(self) -> Array:
        """The genomes that have not been handed out yet."""
        return ((self.evaluations | self.pending) == 0).nonzero()[0]

    @property
    def deviation(self) -> Array:
        """Each genome's standard deviation; the pooled one for those with under two scores."""
        deviation = np.empty(len(self.mean))
        _fill_deviations(self.mean, self.evaluations, self.squares, deviation)
        return deviation


@inline
def _variance_of_means(mean: Array, evaluations: Array) -> float:
    count, centre, squares = 0, 0.0, 0.0
    for row in range(len(mean)):
        if evaluations[row]:
            count += 1
            gap = mean[row] - centre
            centre += gap / count
            squares += gap * (mean[row] - centre)
    return squares / max(count, 1)


@kernel
def _fill_deviations(mean: Array, evaluations: Array, squares: Array, deviation: Array) -> None:
    freedom, total = 0, 0.0
    for row in range(len(mean)):
        freedom += max(evaluations[row] - 1, 0)
        total += squares[row]
    pooled = total / freedom if freedom else _variance_of_means(mean, evaluations)
    for row in range(len(mean)):
        own = evaluations[row] - 1
        deviation[row] = math.sqrt(squares[row] / own if own > 0 else pooled)


def no_scores(size: int, *, real_time: bool) -> Scores:
    counts = np.zeros(size, np.int64)
    return Scores(np.full(size, -np.inf), counts, np.zeros(size), counts.copy(), real_time)


@kernel
def _update(mean: Array, evaluations: Array, squares: Array, row: int, score: float) -> None:
    """The running mean of Algorithm 1, and Welford's update of the squares."""
    evaluations[row] += 1
    before = mean[row] if evaluations[row] > 1 else score
    mean[row] = after = before + (score - before) / evaluations[row]
    squares[row] += (score - before) * (score - after)


def add_score(scores: Scores, row: int, score: float) -> None:
    _update(scores.mean, scores.evaluations, scores.squares, row, float(score))
    scores.slots += 1


def forget(scores: Scores, rows: Array) -> None:
    scores.mean[rows] = -np.inf
    scores.evaluations[rows] = scores.squares[rows] = scores.pending[rows] = 0
    scores.slots = 0


@runtime_checkable
class Strategy(Protocol):
    """Chooses which genome a `Learner` evaluates next, and when it breeds.

    Keep no state of your own and draw only from `rng`, and a resumed run will be exact.
    """

    def select(self, scores: Scores, rng: np.random.Generator) -> int:
        """The index, in the arrays of `scores`, of the genome to evaluate next."""

    def finished(self, scores: Scores) -> bool:
        """Whether it is time to breed. Asked after each score."""


class SelectionSettings(Model):
    """The built-in strategies' parameters; the defaults are the paper's."""

    # The paper's k. Unset, it is three times the population for NEAT and 5 for rtNEAT.
    slots_per_round: Annotated[int, Field(ge=1)] | None = None
    epsilon: Annotated[float, Field(gt=0, le=1)] = 0.25
    good_fitness: float = 2100.0
    champion_evaluations: Annotated[int, Field(ge=1)] = 5
    temperature: Annotated[float, Field(gt=0)] = 50.0
    confidence: Annotated[float, Field(ge=0, le=0.999999)] = 0.8
    # The share of its time that `adaptive` may lose to trials, when it drives a car.
    trial_cost: Annotated[float, Field(gt=0, le=1)] = 0.03


@kernel
def any_untried(evaluations: Array, pending: Array, draw: float) -> int:
    count = 0
    for row in range(len(pending)):
        count += evaluations[row] + pending[row] == 0
    left = int(draw * count)
    for row in range(len(pending)):
        left -= evaluations[row] + pending[row] == 0
        if left < 0:
            return row
    return -1


@kernel
def least_count(evaluations: Array) -> int:
    least = evaluations[0]
    for count in evaluations:
        least = min(least, count)
    return least


@kernel
def by_softmax(mean: Array, best: int, temperature: float, draw: float) -> int:
    total = 0.0
    for score in mean:
        total += math.exp((score - mean[best]) / temperature)
    mark = draw * total
    for row in range(len(mean)):
        mark -= math.exp((mean[row] - mean[best]) / temperature)
        if mark < 0:
            return row
    return best


@kernel
def by_upper_bound(mean: Array, evaluations: Array, deviation: Array, z: float) -> int:
    chosen, highest = 0, -math.inf
    for row in range(len(mean)):
        bound = mean[row] + z * deviation[row] / math.sqrt(max(evaluations[row], 1))
        if bound > highest:
            chosen, highest = row, bound
    return chosen


def _all_scored(scores: Scores) -> bool:
    return least_count(scores.evaluations) > 0


@dataclass(frozen=True)
class _Builtin:
    settings: SelectionSettings

    def finished(self, scores: Scores) -> bool:
        usual = 5 if scores.real_time else 3 * len(scores.mean)
        return scores.slots >= (self.settings.slots_per_round or usual)


class Once(_Builtin):
    """Evaluate each genome once: ordinary NEAT or rtNEAT."""

    def select(self, scores: Scores, rng: np.random.Generator) -> int:
        return int((scores.evaluations + scores.pending).argmin())

    def finished(self, scores: Scores) -> bool:
        if scores.real_time:
            return len(scores.untried) == 0
        return _all_scored(scores)


class EpsilonGreedy(_Builtin):
    def select(self, scores: Scores, rng: np.random.Generator) -> int:
        best = scores.best
        if rng.random() < self.settings.epsilon or not scores.evaluations[best]:
            return int(rng.random() * len(scores.mean))
        return best


class EpsilonGreedyImproved(_Builtin):
    """Algorithm 2: explore only the untried, and exploit only a champion that is good."""

    def select(self, scores: Scores, rng: np.random.Generator) -> int:
        best = scores.best
        if scores.mean[best] > self.settings.good_fitness and rng.random() >= self.settings.epsilon:
            return best
        untried = any_untried(scores.evaluations, scores.pending, rng.random())
        return best if untried < 0 else untried

    def finished(self, scores: Scores) -> bool:
        if not _all_scored(scores):
            return False
        best = scores.best
        settled = scores.evaluations[best] >= self.settings.champion_evaluations
        return bool(settled or scores.mean[best] <= self.settings.good_fitness)


class _EachOnceFirst(_Builtin):
    def select(self, scores: Scores, rng: np.random.Generator) -> int:
        if (untried := any_untried(scores.evaluations, scores.pending, rng.random())) >= 0:
            return untried
        best = scores.best
        if not scores.evaluations[best]:
            return int(scores.pending.argmin())
        return self.choose(scores, best, rng)

    def choose(self, scores: Scores, best: int, rng: np.random.Generator) -> int:
        return best


class Softmax(_EachOnceFirst):
    def choose(self, scores: Scores, best: int, rng: np.random.Generator) -> int:
        return by_softmax(scores.mean, best, self.settings.temperature, rng.random())


class Interval(_EachOnceFirst):
    """Algorithm 3: the highest upper bound of a confidence interval."""

    def choose(self, scores: Scores, best: int, rng: np.random.Generator) -> int:
        z = _NORMAL.inv_cdf((1 + self.settings.confidence) / 2)
        return by_upper_bound(scores.mean, scores.evaluations, scores.deviation, z)


class Adaptive(_EachOnceFirst):
    """Evaluate each genome once, and then the leaders until their places are earned."""

    def _doubted(self, scores: Scores) -> np.ndarray:
        leaders = np.argsort(-scores.mean, kind="stable")[: len(_LEADER_EVALUATIONS)]
        return leaders[scores.evaluations[leaders] < _LEADER_EVALUATIONS[: len(leaders)]]

    def choose(self, scores: Scores, best: int, rng: np.random.Generator) -> int:
        return int(next(iter(self._doubted(scores)), best))

    def finished(self, scores: Scores) -> bool:
        return _all_scored(scores) and not len(self._doubted(scores))


STRATEGIES: dict[str, Callable[[SelectionSettings], Strategy]] = {
    "epsilon-greedy": EpsilonGreedy,
    "epsilon-greedy-improved": EpsilonGreedyImproved,
    "softmax": Softmax,
    "interval": Interval,
    "adaptive": Adaptive,
    "once": Once,
}


def find_strategy(strategy: str | Strategy, settings: SelectionSettings) -> Strategy:
    if isinstance(strategy, str) and strategy in STRATEGIES:
        return STRATEGIES[strategy](settings)
    if isinstance(strategy, str) and ":" not in strategy and strategy != UNNAMED:
        advice = f"; use {', '.join(STRATEGIES)} or module:object"
        known = did_you_mean(strategy, STRATEGIES) or advice
        raise InputError(f"unknown strategy {strategy!r:.80}{known}")
    found = import_object(strategy, "strategy") if isinstance(strategy, str) else strategy
    if isinstance(found, type) or not isinstance(found, Strategy):
        raise InputError("strategy: it must be an object with methods `select` and `finished`")
    return found
