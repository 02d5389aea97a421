"""NEAT: the whole population is replaced at once."""

import numpy as np

from hotlap.compiled.records import Array
from hotlap.optimise.neat.population import Population
from hotlap.optimise.neat.reproduction import (
    BRED,
    CLONED,
    VARIED,
    Parents,
    breed,
    move_rows,
    shares,
)

_PENALTY = 0.01
_YOUTH_AGE = 10
_CULL_EVERY, _CULL_AGE = 30, 20
_CLONE_ABOVE_QUOTA = 5
_RESTART_GRACE = 5


class Generational(Population):
    def evolve(self, fitness: Array, evaluated: Array) -> Array:
        rows = np.arange(self.size)
        fitness = np.where(evaluated, fitness, -np.finfo(float).max)
        order, ranking, starts, sizes = self._rank(fitness, rows)
        champions = ranking[starts]
        means = np.add.reduceat(shares(fitness, evaluated)[ranking], starts) / sizes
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
        return np.where(penalised, _PENALTY, 1.0) * np.where(
            ages <= _YOUTH_AGE, self.settings.youth_bonus, 1.0
        )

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
