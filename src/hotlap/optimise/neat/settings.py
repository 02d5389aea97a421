"""NEAT's parameters."""

from typing import Annotated

from pydantic import Field

from hotlap.validation import Model

MAX_POPULATION = 10_000
MAX_HIDDEN_NODES = 500
MAX_LINKS = 10_000

Chance = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e6)]


class NeatSettings(Model):
    """NEAT's parameters. The defaults are the original package's `pole2_markov` file."""

    # Mutation. A child tries a new node, else a new link, else the rest, each by its own chance.
    add_node_chance: Chance = 0.03
    add_link_chance: Chance = 0.05
    recurrent_chance: Chance = 0.0  # That a new link closes a loop.
    link_tries: Annotated[int, Field(ge=1, le=1000)] = 20
    weight_chance: Chance = 0.9
    weight_power: Amount = 2.5
    weight_limit: Amount = 8.0
    toggle_chance: Chance = 0.0
    reenable_chance: Chance = 0.0

    # Crossover.
    mutate_only_chance: Chance = 0.25
    mate_only_chance: Chance = 0.2
    interspecies_chance: Chance = 0.001
    average_chance: Chance = 0.4  # That matching genes are averaged and not picked.

    # Species.
    disjoint_coefficient: Amount = 1.0
    excess_coefficient: Amount = 1.0
    weight_coefficient: Amount = 0.4
    threshold: Annotated[float, Field(gt=0, le=1e6)] = 3.0
    target_species: Annotated[int, Field(ge=1)] | None = None  # If set, the threshold follows it.
    survival_share: Chance = 0.2
    stagnation_age: Annotated[int, Field(ge=1, le=10**9)] = 15
    youth_bonus: Annotated[float, Field(gt=0, le=1e6)] = 1.0

    # A mutation that would pass one of these does not happen.
    max_hidden_nodes: Annotated[int, Field(ge=0, le=MAX_HIDDEN_NODES)] = 100
    max_links: Annotated[int, Field(ge=1, le=MAX_LINKS)] = 500
