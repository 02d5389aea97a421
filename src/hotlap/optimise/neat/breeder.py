"""All that the compiled operators share: their rates, their random stream and the innovations."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.random import RandomStream
from hotlap.compiled.records import Array, Float64, Int64
from hotlap.optimise.neat.genome import MAX_OUTPUTS
from hotlap.optimise.neat.settings import MAX_HIDDEN_NODES

# rtNEAT never forgets an innovation in the original. A ring keeps time and memory flat.
REMEMBERED = 1024
MAX_NEURONS = MAX_HIDDEN_NODES + MAX_OUTPUTS

# What makes two mutations the same innovation, beside their two nodes. A split uses the number
# of the link that it splits.
FORWARD_LINK, RECURRENT_LINK = -1, -2


class Breeder(RandomStream):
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
