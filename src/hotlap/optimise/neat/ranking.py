"""The order of a population's genomes and species, compiled."""

import numpy as np

from hotlap.compiled.kernel import kernel
from hotlap.compiled.records import Array

_TINY = float(np.finfo(float).tiny)


@kernel
def group_by_species(by_fitness: Array, species_of: Array, table: Array, ranking: Array) -> int:
    """Sort rows by their species' best member, keeping their order within each.

    Returns the number of species. `table` starts as zeros, and its first three rows get each
    species in that order, its start in `ranking`, and its size.
    """
    order, starts, sizes, places = table[0], table[1], table[2], table[3]
    count = 0
    for row in by_fitness:
        species = species_of[row]
        if places[species] == 0:
            order[count] = species
            count += 1
            places[species] = count
        sizes[places[species] - 1] += 1
    end = 0
    for place in range(count):
        end += sizes[place]
        starts[place] = end
    for row in by_fitness[::-1]:
        place = places[species_of[row]] - 1
        starts[place] -= 1
        ranking[starts[place]] = row
    return count


@kernel
def find_oldest(serials: Array, species_of: Array, oldest: Array) -> None:
    for species in range(len(oldest)):
        oldest[species] = -1
    for row in range(len(serials) if len(oldest) else 0):
        known = oldest[species_of[row]]
        if known < 0 or serials[row] < serials[known]:
            oldest[species_of[row]] = row


@kernel
def _fill_shares(fitness: Array, evaluated: Array, weights: Array) -> None:
    lowest, highest = 0.0, -np.inf
    for row in range(len(fitness)):
        if evaluated[row]:
            lowest, highest = min(lowest, fitness[row]), max(highest, fitness[row])
    span = max(highest - lowest, _TINY)
    for row in range(len(fitness)):
        weights[row] = ((fitness[row] - lowest) / span if evaluated[row] else 0.0) + 1e-9


def shares(fitness: Array, evaluated: Array) -> Array:
    """Fitness as weights above zero. Negative scores shift all upwards; no score counts least."""
    weights = np.empty(len(fitness))
    _fill_shares(fitness, evaluated, weights)
    return weights
