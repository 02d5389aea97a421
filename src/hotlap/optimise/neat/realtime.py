"""rtNEAT: one genome is replaced at a time."""

import numpy as np

from hotlap.compiled.kernel import kernel
from hotlap.compiled.random import uniform
from hotlap.compiled.records import Array
from hotlap.optimise.neat.population import Population
from hotlap.optimise.neat.reproduction import BRED, Parents, breed, move_rows, shares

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


@kernel
def _worst(rows: Array, fitness: Array, weights: Array, species_of: Array, sizes: Array) -> int:
    """The row of least shared fitness, the fittest apart."""
    best = rows[0]
    for row in rows:
        if fitness[row] > fitness[best]:
            best = row
    worst, least = best, np.inf
    for row in rows:
        shared = weights[row] / sizes[species_of[row]]
        if row != best and shared < least:
            worst, least = row, shared
    return worst


class RealTime(Population):
    """A population that replaces its worst evaluated genome, and never its best, with a child."""

    SPLIT_WEIGHT_SHARE = 0.3

    def evolve(self, fitness: Array, evaluated: Array) -> Array:
        eligible = evaluated.nonzero()[0]
        if len(eligible) < 2:
            return eligible[:0]
        weights = shares(fitness, evaluated)
        worst = _worst(eligible, fitness, weights, self.species_of, np.bincount(self.species_of))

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
