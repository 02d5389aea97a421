"""NEAT's operators: mutation, crossover and the distance between two genomes.

A mutation takes a row of genes with room to grow and its size; some return a new size. Two
genomes' genes line up by innovation number.
"""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.random import RandomStream, below, signed, uniform
from hotlap.compiled.records import Array, Float64, Int64
from hotlap.optimise.neat.genome import MAX_OUTPUTS
from hotlap.optimise.neat.graph import closes_loop, has_link, list_hidden, position
from hotlap.optimise.neat.settings import MAX_HIDDEN_NODES

# rtNEAT never forgets an innovation in the original. A ring keeps time and memory flat.
REMEMBERED = 1024
MAX_NEURONS = MAX_HIDDEN_NODES + MAX_OUTPUTS

# What makes two mutations the same innovation, beside their two nodes. A split uses the number
# of the link that it splits.
FORWARD_LINK, RECURRENT_LINK = -1, -2

_SPLIT_TRIES = 20

_STAYS_DISABLED = 0.75


class Breeder(RandomStream):
    """All that the operators share: their rates, their random stream and the innovations."""

    # These are named as in `NeatSettings`.
    add_node_chance: Float64
    add_link_chance: Float64
    recurrent_chance: Float64
    link_tries: Int64
    weight_chance: Float64
    weight_power: Float64
    weight_limit: Float64
    toggle_chance: Float64
    reenable_chance: Float64
    mutate_only_chance: Float64
    mate_only_chance: Float64
    interspecies_chance: Float64
    average_chance: Float64
    disjoint_coefficient: Float64
    excess_coefficient: Float64
    weight_coefficient: Float64
    threshold: Float64
    max_hidden_nodes: Int64

    sensors: Int64  # The inputs and the bias.
    outputs: Int64
    split_weight_share: Float64  # Of a split link's weight, for the new node's outgoing link.
    next_innovation: Int64
    next_node: Int64
    innovations: Int64  # How many have been made since the record was last emptied.
    # Each is its source, target and kind, then its innovation number and its new node.
    innovation_records: Annotated[Array, (np.int32, (REMEMBERED, 5))]
    innovation_weights: Annotated[Array, (np.float32, (REMEMBERED,))]
    hidden: Annotated[Array, (np.int32, (MAX_HIDDEN_NODES,))]
    visited: Annotated[Array, (np.int32, (MAX_NEURONS,))]


@inline
def find_innovation(breeder: Breeder, source: int, target: int, kind: int) -> int:
    """The record of this same mutation in another genome, or -1."""
    records = breeder.innovation_records
    for index in range(min(breeder.innovations, REMEMBERED)):
        if (
            records[index, 0] == source
            and records[index, 1] == target
            and records[index, 2] == kind
        ):
            return index
    return -1


@inline
def record_innovation(breeder: Breeder, source: int, target: int, kind: int) -> int:
    """Number a new link, or a split's node and two links. Returns its record."""
    index = breeder.innovations % REMEMBERED
    record = breeder.innovation_records[index]
    record[0], record[1], record[2] = source, target, kind
    record[3], record[4] = breeder.next_innovation, breeder.next_node
    breeder.innovations += 1
    breeder.next_innovation += 2 if kind >= 0 else 1
    breeder.next_node += 1 if kind >= 0 else 0
    return index


@inline
def mutate_weights(genes: Array, size: int, breeder: Breeder) -> None:
    severe = uniform(breeder) < 0.5
    for index in range(size):
        # The newest links have had the least tuning, so they are more often started afresh.
        new = size >= 10 and index > 0.8 * size
        nudge, replace = (0.7, 0.2) if severe else (0.5, 0.2) if new else (1.0, 0.0)
        change, draw = signed(breeder) * breeder.weight_power, uniform(breeder)
        weight = genes[index].weight
        if draw < nudge + replace:
            weight = weight + change if draw < nudge else change
        genes[index].weight = min(max(weight, -breeder.weight_limit), breeder.weight_limit)


@inline
def _insert(
    genes: Array, size: int, link: tuple[int, int, int], weight: float, recurrent: bool
) -> None:
    """Insert (innovation, source, target) in order: a reused number may not be the highest."""
    index = size
    while index > 0 and genes[index - 1].innovation > link[0]:
        genes[index] = genes[index - 1]
        index -= 1
    gene = genes[index]
    gene.innovation, gene.source, gene.target = link
    gene.weight, gene.enabled, gene.recurrent = weight, True, recurrent


@inline
def add_node(genes: Array, size: int, breeder: Breeder) -> int:
    hidden = list_hidden(genes[:size], breeder.sensors + breeder.outputs, breeder.hidden)
    if size + 2 > len(genes) or hidden >= breeder.max_hidden_nodes:
        return size
    for _ in range(_SPLIT_TRIES):
        old = genes[below(breeder, size)]
        if not old.enabled or old.source == breeder.sensors - 1:
            continue
        old.enabled = False
        source, target, weight, recurrent = old.source, old.target, old.weight, old.recurrent
        record = find_innovation(breeder, source, target, old.innovation)
        # A link that was re-enabled after a split can be split again, by another node.
        if (
            record < 0
            or position(breeder.hidden, hidden, breeder.innovation_records[record, 4]) >= 0
        ):
            record = record_innovation(breeder, source, target, old.innovation)
        number, node = breeder.innovation_records[record, 3], breeder.innovation_records[record, 4]
        _insert(genes, size, (number, source, node), 1.0, recurrent)
        _insert(
            genes, size + 1, (number + 1, node, target), weight * breeder.split_weight_share, False
        )
        return size + 2
    return size


@inline
def _draw_node(breeder: Breeder, first: int, hidden: int) -> int:
    """Draw one of a genome's nodes, from number `first` on."""
    fixed = breeder.sensors + breeder.outputs
    index = first + below(breeder, fixed + hidden - first)
    return index if index < fixed else breeder.hidden[index - fixed]


@inline
def add_link(genes: Array, size: int, breeder: Breeder) -> int:
    if size == len(genes):
        return size
    hidden = list_hidden(genes[:size], breeder.sensors + breeder.outputs, breeder.hidden)
    recurrent = uniform(breeder) < breeder.recurrent_chance
    for _ in range(breeder.link_tries):
        target = _draw_node(breeder, breeder.sensors, hidden)
        source = target if recurrent and uniform(breeder) < 0.5 else _draw_node(breeder, 0, hidden)
        if has_link(genes[:size], source, target):
            continue
        if closes_loop(genes[:size], source, target, breeder.visited) != recurrent:
            continue
        kind = RECURRENT_LINK if recurrent else FORWARD_LINK
        record = find_innovation(breeder, source, target, kind)
        if record < 0:
            record = record_innovation(breeder, source, target, kind)
            breeder.innovation_weights[record] = signed(breeder)
        link = breeder.innovation_records[record, 3], source, target
        _insert(genes, size, link, breeder.innovation_weights[record], recurrent)
        return size + 1
    return size


@inline
def toggle_link(genes: Array, size: int, breeder: Breeder) -> None:
    """Turn one link on, or off if its source keeps another way out."""
    chosen = genes[below(breeder, size)]
    ways_out = 0
    for gene in genes[:size]:
        ways_out += gene.enabled and gene.source == chosen.source
    chosen.enabled = not chosen.enabled or ways_out < 2


@inline
def reenable_link(genes: Array, size: int) -> None:
    for gene in genes[:size]:
        if not gene.enabled:
            gene.enabled = True
            return


@inline
def mutate(genes: Array, size: int, breeder: Breeder) -> int:
    if uniform(breeder) < breeder.add_node_chance:
        return add_node(genes, size, breeder)
    if uniform(breeder) < breeder.add_link_chance:
        return add_link(genes, size, breeder)
    if uniform(breeder) < breeder.weight_chance:
        mutate_weights(genes, size, breeder)
    if uniform(breeder) < breeder.toggle_chance:
        toggle_link(genes, size, breeder)
    if uniform(breeder) < breeder.reenable_chance:
        reenable_link(genes, size)
    return size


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
