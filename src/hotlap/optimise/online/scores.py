"""What is known of each genome's fitness."""

import math
from dataclasses import dataclass

import numpy as np

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array


@dataclass
class Scores:
    """What a strategy reads. Arrays have one entry per genome; a strategy must not change them."""

    mean: Array  # Minus infinity until a genome's first score.
    evaluations: Array
    squares: Array  # The sum of squared distances from the mean.
    pending: Array  # Tickets that are out and not yet told.
    real_time: bool  # Whether breeding replaces one genome, not all.
    slots: int = 0  # Scores told since the last breeding.

    @property
    def best(self) -> int:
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
