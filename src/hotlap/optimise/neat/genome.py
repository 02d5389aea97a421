"""A genome, as users see it and as compiled code does.

Nodes are numbered inputs first, then the bias, the outputs and the hidden nodes. A genome lists
only its links, by rising innovation number.
"""

import itertools
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.records import Array, Flag, Float32, Int32, Record
from hotlap.optimise.neat.settings import MAX_HIDDEN_NODES, MAX_LINKS
from hotlap.validation import Model

MAX_INPUTS = MAX_OUTPUTS = 1000

Number = Annotated[int, Field(ge=0, le=2**30)]


class Gene(Record):
    innovation: Int32
    source: Int32
    target: Int32
    weight: Float32
    enabled: Flag
    recurrent: Flag


class Link(NamedTuple):
    innovation: Number
    source: Number
    target: Number
    weight: Annotated[float, Field(ge=-1e6, le=1e6)]
    enabled: bool = True
    recurrent: bool = False


class Genome(Model):
    """A network's links and their weights. `Network(genome)` runs it."""

    inputs: Annotated[int, Field(ge=1, le=MAX_INPUTS)]
    outputs: Annotated[int, Field(ge=1, le=MAX_OUTPUTS)]
    links: Annotated[tuple[Link, ...], Field(min_length=1, max_length=MAX_LINKS)]

    @model_validator(mode="after")
    def _wired(self) -> Self:
        if any(a.innovation >= b.innovation for a, b in itertools.pairwise(self.links)):
            raise ValueError("links must be listed by rising innovation number")
        if any(link.target <= self.inputs for link in self.links):
            raise ValueError("a link cannot lead into an input or the bias")
        if self.hidden_nodes > MAX_HIDDEN_NODES:
            raise ValueError(f"a genome may have {MAX_HIDDEN_NODES} hidden nodes")
        return self

    @property
    def hidden_nodes(self) -> int:
        nodes = {node for link in self.links for node in (link.source, link.target)}
        return sum(node > self.inputs + self.outputs for node in nodes)


def to_genes(genome: Genome) -> Array:
    return np.array([tuple(link) for link in genome.links], Gene.dtype())


def to_genome(genes: Array, inputs: int, outputs: int) -> Genome:
    links = tuple(Link(*gene) for gene in genes.tolist())
    return Genome.model_construct(inputs=inputs, outputs=outputs, links=links)


def with_more_inputs(genome: Genome, count: int) -> Genome:
    """The same network, with new last inputs that reach each output at no weight."""
    old = genome.inputs

    def moved(node: int) -> int:
        return node + count * (node >= old)

    links = [
        link._replace(source=moved(link.source), target=moved(link.target)) for link in genome.links
    ]
    outputs = range(old + count + 1, old + count + 1 + genome.outputs)
    for target, source in itertools.product(outputs, range(old, old + count)):
        links.append(Link(links[-1].innovation + 1, source, target, 0.0))
    return Genome(inputs=old + count, outputs=genome.outputs, links=tuple(links))


def minimal_genome(inputs: int, outputs: int) -> Genome:
    """Every input and the bias linked to every output."""
    pairs = itertools.product(range(inputs + 1, inputs + 1 + outputs), range(inputs + 1))
    links = tuple(
        Link(number, source, target, 0.0) for number, (target, source) in enumerate(pairs)
    )
    return Genome(inputs=inputs, outputs=outputs, links=links)
