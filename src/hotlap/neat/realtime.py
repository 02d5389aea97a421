"""rtNEAT: one genome is replaced at a time."""

import numpy as np

from hotlap.compiled.kernel import kernel
from hotlap.compiled.random import uniform
from hotlap.compiled.records import Array
from hotlap.neat.offspring import BRED, Parents, breed, move_rows
from hotlap.neat.population import Population, shares

_ONE_CHILD = np.array([BRED])


@kernel
def _spin_wheel(breeders: Array, weights: Array) -> int:
    total = 0.0
    for weight in weights:
        total += weight
    mark = uniform(breeders[0]) * total
    for index in range(len(weights) - 1):
        mark -= weights[index]
        if mark < 0:
            return index
    return len(weights) - 1


class RealTime(Population):
    """Only evaluated genomes breed or are removed, and the best of them is never removed."""

    SPLIT_WEIGHT_SHARE = 0.3

    def evolve(self, fitness: Array, evaluated: Array) -> Array:
        eligible = np.flatnonzero(evaluated)
        if len(eligible) < 2:
            return eligible[:0]
        weights = shares(fitness, evaluated)
        shared = weights[eligible] / np.bincount(self.species_of)[self.species_of[eligible]]
        shared[fitness[eligible].argmax()] = np.inf
        worst = eligible[shared.argmin()]

        _, ranking, starts, sizes = self._rank(fitness, eligible[eligible != worst])
        species = _spin_wheel(self.pool.breeders, np.add.reduceat(weights[ranking], starts) / sizes)
        counts = ((sizes - 1) * self.settings.survival_share).astype(np.intp) + 1
        breed(self.pool, Parents(fitness, ranking, starts, counts), np.array([species]), _ONE_CHILD)

        self.species_of[worst] = self._assign_species(np.array([self.size]), self._founders())[0]
        move_rows(self.pool, self.size, worst, 1)
        self._drop_empty_species()
        self.serials[worst] = self.births
        self.births += 1
        if self.settings.target_species is not None and self.births % max(self.size // 10, 1) == 0:
            self._steer_threshold()
            self._regroup()
        return np.array([worst])
