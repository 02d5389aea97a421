"""A bred track as the JSON that the database keeps."""

from typing import Any

from hotlap.world.breeding.algorithm import Individual
from hotlap.world.breeding.genotype import Genotype
from hotlap.world.breeding.layout import Layout


def to_design(individual: Individual) -> dict[str, Any]:
    genotype, layout = individual
    return genotype._asdict() | {"start": layout.start, "parts": layout.parts}


def from_design(design: dict[str, Any]) -> Individual:
    genotype = Genotype(tuple(map(tuple, design["points"])), design["clockwise"])
    return Individual(genotype, Layout(design["start"], design["parts"]))
