"""A learner's rounds, for a caller that chooses who is tried and when to breed."""

import numpy as np

from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import Wiring
from hotlap.optimise.online.learner import Learner
from hotlap.optimise.online.scores import add_score, forget


class Rounds:
    """Scores and breeds a learner's genomes, by their rows. Scores must be positive."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._population = learner, learner._population
        self._scores = learner._scores

    @property
    def untried(self) -> list[int]:
        return self._scores.untried.tolist()

    def draw(self, rows: list[int], count: int) -> list[int]:
        return self._learner._rng.permutation(rows)[:count].tolist()

    def wiring(self, row: int) -> Wiring:
        return self._learner._wiring(row)

    def genome(self, row: int) -> Genome:
        return self._population.genome(row)

    def rate(self, row: int, score: float) -> None:
        """Score a genome's one trial of this round so far."""
        if self._scores.evaluations[row]:
            self._scores.mean[row] = score
        else:
            add_score(self._scores, row, score)
            self._learner._evaluations += 1

    def adopt(self, genome: Genome, score: float) -> None:
        """Put a genome from an earlier round in the place of the worst."""
        row = int(self._scores.mean.argmin())
        self._population.replace(row, genome)
        self._learner._forget(np.array([row]))
        add_score(self._scores, row, score)

    def breed(self, parents: int) -> None:
        """Renew the population from its best few alone."""
        scores = self._scores
        others = np.argsort(-scores.mean, kind="stable")[parents:]
        forget(scores, others)
        if not scores.real_time:
            self._learner._breed()
            return
        # rtNEAT only replaces genomes that have a score.
        for row in scores.untried.tolist():
            add_score(scores, row, 0.0)
        for _ in range(max(len(others), 1)):
            self._learner._breed()
