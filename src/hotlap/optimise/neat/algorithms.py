"""NEAT, which replaces the whole population at once, and rtNEAT, which replaces one genome."""

import numpy as np

from hotlap.compiled.kernel import kernel
from hotlap.compiled.random import uniform
from hotlap.compiled.records import Array
from hotlap.optimise.neat.population import Population
from hotlap.optimise.neat.reproduction import BRED, CLONED, VARIED, Parents, breed, move_rows

_PENALTY = 0.01
_YOUTH_AGE = 10
_CULL_EVERY, _CULL_AGE = 30, 20
_CLONE_ABOVE_QUOTA = 5
_RESTART_GRACE = 5
_TINY = float(np.finfo(float).tiny)

_ONE_CHILD = np.array([BRED])


class Generational(Population):
    def evolve(self, fitness: Array, evaluated: Array) -> Array:
        rows = np.arange(self.size)
        fitness = np.where(evaluated, fitness, -np.finfo(float).max)
        order, ranking, starts, sizes = self._rank(fitness, rows)
        champions = ranking[starts]
        means = np.add.reduceat(_shares(fitness, evaluated)[ranking], starts) / sizes
        quotas = _whole_quotas(means * self._age_factors(order), self.size)
        self._note_records(order, fitness[champions])

        restarting = self.stagnant_generations >= self.settings.stagnation_age + _RESTART_GRACE
        if restarting:
            quotas = self._restart(order)
        species = np.repeat(np.arange(len(order)), quotas)
        origins = np.full(self.size, VARIED if restarting else BRED)
        cloning = quotas > (0 if restarting else _CLONE_ABOVE_QUOTA)
        origins[(np.cumsum(quotas) - quotas)[cloning]] = CLONED
        scored = np.add.reduceat(evaluated[ranking].astype(np.intp), starts).clip(min=1)
        counts = np.minimum((self.settings.survival_share * sizes).astype(np.intp) + 1, scored)

        self.breeder["innovations"] = 0
        breed(self.pool, Parents(fitness, ranking, starts, counts), species, origins)
        self._steer_threshold()
        self.species["age"] += 1
        self.species_of = self._assign_species(rows + self.size, champions[np.argsort(order)])
        self._drop_empty_species()
        move_rows(self.pool, self.size, 0, self.size)
        self.serials = rows + self.births
        self.births += self.size
        return rows

    def _age_factors(self, order: Array) -> Array:
        ages, improved = self.species["age"][order], self.species["improved_age"][order]
        penalised = ages - improved + 1 >= self.settings.stagnation_age
        if (self.births // self.size) % _CULL_EVERY == 0:
            old = np.flatnonzero(ages >= _CULL_AGE)
            penalised[old[-1] if len(old) else 0] = True
        bonuses = np.where(ages <= _YOUTH_AGE, self.settings.youth_bonus, 1.0)
        return np.where(penalised, _PENALTY, 1.0) * bonuses

    def _note_records(self, order: Array, bests: Array) -> None:
        better = bests > self.species["record"][order]
        improved = order[better]
        self.species["record"][improved] = bests[better]
        self.species["improved_age"][improved] = self.species["age"][improved]
        self.stagnant_generations = 0 if bests[0] > self.record else self.stagnant_generations + 1
        self.record = max(self.record, float(bests[0]))

    def _restart(self, order: Array) -> Array:
        """After long stagnation, the champions of the two best species refill the population."""
        self.stagnant_generations = 0
        best = order[:2]
        self.species["improved_age"][best] = self.species["age"][best]
        return _whole_quotas(np.arange(len(order)) < 2, self.size)


def _whole_quotas(weights: Array, total: int) -> Array:
    """Shares of `total` that carry fractions forward, so that they add up exactly."""
    bounds = np.floor(np.cumsum(weights) * (total / weights.sum())).astype(np.intp)
    quotas = np.diff(np.minimum(bounds, total), prepend=0)
    quotas[quotas.argmax()] += total - quotas.sum()
    return quotas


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
        weights = _shares(fitness, evaluated)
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


@kernel
def _fill_shares(fitness: Array, evaluated: Array, weights: Array) -> None:
    lowest, highest = 0.0, -np.inf
    for row in range(len(fitness)):
        if evaluated[row]:
            lowest, highest = min(lowest, fitness[row]), max(highest, fitness[row])
    span = max(highest - lowest, _TINY)
    for row in range(len(fitness)):
        weights[row] = ((fitness[row] - lowest) / span if evaluated[row] else 0.0) + 1e-9


def _shares(fitness: Array, evaluated: Array) -> Array:
    """Fitness as weights above zero. Negative scores shift all upwards; no score counts least."""
    weights = np.empty(len(fitness))
    _fill_shares(fitness, evaluated, weights)
    return weights
