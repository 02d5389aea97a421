"""What is known of each genome's fitness."""

from dataclasses import dataclass

import numpy as np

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
        freedom = np.maximum(self.evaluations - 1, 0)
        if freedom.any():
            pooled = self.squares.sum() / freedom.sum()
        else:
            pooled = self.mean[self.evaluations > 0].var() if self.evaluations.any() else 0.0
        return np.sqrt(np.where(freedom > 0, self.squares / np.maximum(freedom, 1), pooled))


def no_scores(size: int, *, real_time: bool) -> Scores:
    counts = np.zeros(size, np.int64)
    return Scores(np.full(size, -np.inf), counts, np.zeros(size), counts.copy(), real_time)


def add_score(scores: Scores, row: int, score: float) -> None:
    """The running mean of Algorithm 1, and Welford's update of the squares."""
    count = int(scores.evaluations[row]) + 1
    before = float(scores.mean[row]) if count > 1 else score
    scores.mean[row] = after = before + (score - before) / count
    scores.squares[row] += (score - before) * (score - after)
    scores.evaluations[row] = count
    scores.slots += 1


def forget(scores: Scores, rows: Array) -> None:
    scores.mean[rows] = -np.inf
    scores.evaluations[rows] = scores.squares[rows] = scores.pending[rows] = 0
    scores.slots = 0
