"""A population of peons from Python: one game, evolution offline, and the population's file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pydantic

from hotlap.compiled.random import RandomStream
from hotlap.compiled.records import Array
from hotlap.peons.brain import NEURON_VALUES, WEIGHTS, bear_generation
from hotlap.peons.step import take_steps
from hotlap.peons.world import PEONS, SCENARIOS, SEATS, STEPS_PER_S, TRAINING, Field, Peons
from hotlap.storage import MB, Document, StrPath, user_path

MAX_GENERATIONS = 1000
_TRIAL_STEPS = 4 * STEPS_PER_S
_PATIENCE, _GAIN = 30, 0.002

SHIPPED_NAME = "trained"

Weights = Annotated[
    tuple[Annotated[float, pydantic.Field(ge=-1e6, le=1e6)], ...],
    pydantic.Field(min_length=WEIGHTS, max_length=WEIGHTS),
]


def seated(networks: Array) -> Array:
    """From a row per peon, or one row for all, to a column per seat."""
    weights = np.zeros((WEIGHTS, SEATS), np.float32)
    weights.T[:PEONS] = networks
    return weights


class PeonGame:
    def __init__(
        self, networks: Array, scenario: int, rng: np.random.Generator, *, evolving: bool
    ) -> None:
        self._fields, self._fitness = Field.zeros(1), np.zeros(PEONS)
        self.field = self._fields[0]
        x, y, age, journey_steps, mines_found, reached = np.zeros((6, SEATS), np.float32)
        neurons, weights = np.zeros(NEURON_VALUES, np.float32), seated(networks)
        self.peons = Peons(x, y, age, journey_steps, mines_found, weights, reached, neurons)
        self.field["random_state"], self.field["evolving"] = rng.integers(2**63), evolving
        self.switch(scenario)
        self.field["enemy_x"], self.field["enemy_y"] = rng.random(2)

    def switch(self, scenario: int) -> None:
        """Change the mines and the kind of enemy. The peons and the enemy stay where they are."""
        chosen, field = SCENARIOS[scenario], self.field
        field["mines"], field["enemy"], field["last_mine"] = len(chosen.mines), chosen.enemy_kind, 0
        for mine, place in enumerate(chosen.mines):
            field["mine_x"][mine], field["mine_y"][mine] = place

    @property
    def networks(self) -> Array:
        return self.peons.weights.T[:PEONS].copy()

    @property
    def journeys(self) -> tuple[int, int]:
        """How many have ended at a mine, and how many in a death."""
        field = self.field
        return int(field["mines_found"]), int(field["caught"] + field["starved"])

    def step(self, steps: int) -> None:
        take_steps(self._fields, self.peons, self._fitness, steps)

    def play(self, scenarios: Sequence[int], seconds: int) -> Array:
        """Each scenario in turn for `seconds`. Returns `journeys` within each second."""
        totals = [self.journeys]
        for scenario in scenarios:
            self.switch(scenario)
            for _ in range(seconds):
                self.step(STEPS_PER_S)
                totals.append(self.journeys)
        return np.diff(totals, axis=0)


def survival_rate(journeys: Array) -> Array:
    """The share that ended at a mine, of `journeys` along the last axis. NaN if none ended."""
    ended = journeys.sum(axis=-1)
    return np.where(ended > 0, journeys[..., 0] / np.maximum(ended, 1), np.nan)


def _score(network: Array, rng: np.random.Generator) -> float:
    """The mean survival rate, which is also what the studies measure."""
    games = [PeonGame(network, scenario, rng, evolving=False) for scenario in TRAINING]
    for game in games:
        game.step(_TRIAL_STEPS)
    return float(survival_rate(np.array([game.journeys for game in games])).mean())


def evolve_offline(
    networks: Array,
    rng: np.random.Generator,
    most: int = MAX_GENERATIONS,
    progress: Callable[[int], None] | None = None,
) -> tuple[Array, int]:
    """Evolve in generations, each network playing every training scenario as thirty copies.

    Returns the population with the best mean score once it stops improving, and the generations.
    """
    streams = RandomStream.zeros(1)
    streams["random_state"] = rng.integers(2**63)
    best, best_score, best_at = networks, -np.inf, 0
    for generation in range(1, most + 1):
        scores = np.array([_score(network, rng) for network in networks])
        if scores.mean() > best_score + _GAIN:
            best, best_score, best_at = networks, scores.mean(), generation
        if progress:
            progress(generation)
        if generation - best_at >= _PATIENCE:
            break
        children = seated(networks)
        bear_generation(streams, scores, seated(networks), children)
        networks = children.T[:PEONS]
    return best, generation


class PeonPopulation(Document):
    NOUN = "peon population"
    LIMIT_BYTES = 1 * MB
    INDENT = None

    kind: Literal["peons"] = "peons"
    networks: Annotated[tuple[Weights, ...], pydantic.Field(min_length=PEONS, max_length=PEONS)]


def population_of(networks: Array) -> PeonPopulation:
    return PeonPopulation(networks=networks.tolist())


def random_networks(rng: np.random.Generator) -> Array:
    """Random weights, with a row per peon."""
    return rng.standard_normal((PEONS, WEIGHTS), np.float32)


def load_networks(source: StrPath | PeonPopulation) -> Array:
    if not isinstance(source, PeonPopulation):
        is_shipped = isinstance(source, str) and source.strip().lower() == SHIPPED_NAME
        shipped = Path(__file__).with_name(f"{SHIPPED_NAME}.json")
        source = PeonPopulation.load(shipped if is_shipped else user_path(source))
    return np.array(source.networks, np.float32)
