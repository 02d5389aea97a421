"""A genome, as users see it and as compiled code does, and questions about its graph.

In those, sets of nodes are the first `count` entries of an array.
"""

import itertools
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Flag, Float32, Int32, Record
from hotlap.optimise.neat.settings import MAX_HIDDEN_NODES, MAX_LINKS
from hotlap.storage import Document, StrPath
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

    def save(self, path: StrPath) -> None:
        """Write a JSON file for `load`, atomically."""
        _GenomeFile(genome=self).save(path)

    @classmethod
    def load(cls, path: StrPath) -> "Genome":
        """Read what `save` wrote, or raise `InputError` with the reason."""
        return _GenomeFile.load(path).genome


class _GenomeFile(Document):
    NOUN = "genome"

    kind: Literal["genome"] = "genome"
    genome: Genome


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
    links = tuple(Link(k, source, target, 0.0) for k, (target, source) in enumerate(pairs))
    return Genome(inputs=inputs, outputs=outputs, links=links)


@inline
def position(nodes: Array, count: int, node: int) -> int:
    """Where `node` is among the first `count` nodes, or -1."""
    for index in range(count):
        if nodes[index] == node:
            return index
    return -1


@inline
def include(nodes: Array, count: int, node: int) -> int:
    """Add `node` to the set if it is new and there is room. Returns the new count."""
    if count == len(nodes) or position(nodes, count, node) >= 0:
        return count
    nodes[count] = node
    return count + 1


@inline
def list_hidden(genes: Array, first_hidden: int, nodes: Array) -> int:
    count = 0
    for gene in genes:
        if gene.source >= first_hidden:
            count = include(nodes, count, gene.source)
        if gene.target >= first_hidden:
            count = include(nodes, count, gene.target)
    return count


@inline
def has_link(genes: Array, source: int, target: int) -> bool:
    for gene in genes:  # noqa: SIM110 - Numba compiles no generator here
        if gene.source == source and gene.target == target:
            return True
    return False


@inline
def closes_loop(genes: Array, source: int, target: int, nodes: Array) -> bool:
    """Whether forward links, disabled ones too, lead from `target` back to `source`."""
    nodes[0] = target
    done, count = 0, 1
    while done < count:
        if nodes[done] == source:
            return True
        for gene in genes:
            if gene.source == nodes[done] and not gene.recurrent:
                count = include(nodes, count, gene.target)
        done += 1
    return False
