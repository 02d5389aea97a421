"""Ranking genomes, breeding children and sorting them into species, for NEAT and rtNEAT."""

from typing import NamedTuple

import numpy as np

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.random import below, uniform
from hotlap.compiled.records import Array
from hotlap.optimise.neat.operators import (
    Breeder,
    add_link,
    cross,
    distance,
    mutate,
    mutate_weights,
)

# How a child comes about: the usual way, or from its species' champion alone.
BRED, CLONED, VARIED, REWEIGHTED = range(4)

_TINY = float(np.finfo(float).tiny)


class Pool(NamedTuple):
    """Genomes as rows of genes. The population comes first, then as many rows for children."""

    genes: Array
    sizes: Array
    breeders: Array  # One `Breeder`.


class Parents(NamedTuple):
    """Who may breed. Species are ranked best first, and so are the genomes within each."""

    fitness: Array  # By row.
    ranking: Array  # Rows.
    starts: Array  # Where each species starts in `ranking`.
    counts: Array  # How many of each species may breed.


@inline
def _distance(pool: Pool, first: int, second: int) -> float:
    genes, sizes = pool.genes, pool.sizes
    return distance(genes[first, : sizes[first]], genes[second, : sizes[second]], pool.breeders[0])


@inline
def _copy(pool: Pool, parent: int, child: int) -> None:
    pool.sizes[child] = pool.sizes[parent]
    for index in range(pool.sizes[parent]):
        pool.genes[child, index] = pool.genes[parent, index]


@inline
def _draw_mate(parents: Parents, species: int, breeder: Breeder) -> int:
    others = len(parents.starts) - 1
    if others and uniform(breeder) < breeder.interspecies_chance:
        # Another species' champion, most likely one of the best.
        other = int(uniform(breeder) * uniform(breeder) * others)
        return parents.ranking[parents.starts[other + (other >= species)]]
    return parents.ranking[parents.starts[species] + below(breeder, parents.counts[species])]


@inline
def _conceive(pool: Pool, parents: Parents, species: int, child: int, breeder: Breeder) -> bool:
    """Copy one parent or cross two. Returns whether the child should mutate too."""
    first = parents.ranking[parents.starts[species] + below(breeder, parents.counts[species])]
    if parents.counts[species] == 1 or uniform(breeder) < breeder.mutate_only_chance:
        _copy(pool, first, child)
        return True
    second = _draw_mate(parents, species, breeder)
    lead = parents.fitness[first] - parents.fitness[second]
    if lead < 0 or (lead == 0 and pool.sizes[second] < pool.sizes[first]):
        first, second = second, first
    genes, sizes = pool.genes, pool.sizes
    cross(genes[first, : sizes[first]], genes[second, : sizes[second]], genes[child], breeder)
    sizes[child] = sizes[first]
    return uniform(breeder) >= breeder.mate_only_chance or _distance(pool, first, second) == 0


@kernel
def breed(pool: Pool, parents: Parents, species: Array, origins: Array) -> None:
    """Make one child for each entry of `species`, in the rows after the population."""
    breeder = pool.breeders[0]
    for index in range(len(species)):
        child, origin = len(pool.sizes) // 2 + index, origins[index]
        genes = pool.genes[child]
        if origin == BRED:
            if _conceive(pool, parents, species[index], child, breeder):
                pool.sizes[child] = mutate(genes, pool.sizes[child], breeder)
            continue
        _copy(pool, parents.ranking[parents.starts[species[index]]], child)
        if origin == VARIED and breeder.add_link_chance > 0 and uniform(breeder) < 0.2:
            pool.sizes[child] = add_link(genes, pool.sizes[child], breeder)
        elif origin != CLONED:
            mutate_weights(genes, pool.sizes[child], breeder)


@kernel
def speciate(pool: Pool, rows: Array, founders: Array, count: int, species: Array) -> int:
    """Give each row the first of `count` species whose founder is near it, or a new one.

    `founders` holds rows and has room for more. Returns the new number of species.
    """
    threshold = pool.breeders[0].threshold
    for index in range(len(rows)):
        found = 0
        while found < count and _distance(pool, rows[index], founders[found]) >= threshold:
            found += 1
        if found == count:
            founders[count] = rows[index]
            count += 1
        species[index] = found
    return count


@kernel
def move_rows(pool: Pool, source: int, target: int, count: int) -> None:
    for offset in range(count):
        _copy(pool, source + offset, target + offset)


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
