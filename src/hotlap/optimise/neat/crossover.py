"""Operators on two genomes, whose genes line up by innovation number."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.random import uniform
from hotlap.compiled.records import Array
from hotlap.optimise.neat.breeder import Breeder

_STAYS_DISABLED = 0.75


@inline
def distance(first: Array, second: Array, breeder: Breeder) -> float:
    """The compatibility distance. As in the original code, it is not divided by genome size."""
    a = b = matching = 0
    weight_gap = 0.0
    while a < len(first) and b < len(second):
        lead = first[a].innovation - second[b].innovation
        if lead == 0:
            matching += 1
            weight_gap += abs(first[a].weight - second[b].weight)
        a += lead <= 0
        b += lead >= 0
    disjoint, excess = a + b - 2 * matching, len(first) - a + len(second) - b
    return (
        breeder.disjoint_coefficient * disjoint
        + breeder.excess_coefficient * excess
        + breeder.weight_coefficient * weight_gap / max(matching, 1)
    )


@inline
def cross(fitter: Array, other: Array, child: Array, breeder: Breeder) -> None:
    """Multipoint crossover, picking or averaging. The child has the fitter parent's links."""
    averaging = uniform(breeder) < breeder.average_chance
    match = 0
    for index in range(len(fitter)):
        child[index] = fitter[index]
        gene = child[index]
        while match < len(other) and other[match].innovation < gene.innovation:
            match += 1
        if match == len(other) or other[match].innovation != gene.innovation:
            continue
        twin = other[match]
        disabled_in_either = not (gene.enabled and twin.enabled)
        if averaging:
            gene.weight, gene.enabled = (gene.weight + twin.weight) / 2, True
        elif uniform(breeder) < 0.5:
            gene.weight, gene.enabled = twin.weight, twin.enabled
        if disabled_in_either and uniform(breeder) < _STAYS_DISABLED:
            gene.enabled = False
