"""Mutations. Each takes a row of genes with room to grow and its size; some return a new size."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.random import below, signed, uniform
from hotlap.compiled.records import Array
from hotlap.optimise.neat.breeder import (
    FORWARD_LINK,
    RECURRENT_LINK,
    Breeder,
    find_innovation,
    record_innovation,
)
from hotlap.optimise.neat.graph import closes_loop, has_link, list_hidden, position

_SPLIT_TRIES = 20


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
    """Any of a genome's nodes from number `first` on."""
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
