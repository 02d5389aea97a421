"""The peon game and its populations, and playing it with no window."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from hotlap.compiled.random import RandomStream
from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.peons import world
from hotlap.peons.step import NEURON_VALUES, WEIGHTS, bear_generation, take_steps
from hotlap.peons.world import PEONS, SCENARIOS, SEATS, STEPS_PER_S, TRAINING, Peons, ScenarioNumber
from hotlap.storage import MB, Document, StrPath, check_output, user_path
from hotlap.text import any_case
from hotlap.validation import Model, listed, validated

MAX_GENERATIONS = 1000
_TRIAL_STEPS = 4 * STEPS_PER_S
_PATIENCE, _GAIN = 30, 0.002

SHIPPED_NAME = "trained"

Weight = Annotated[float, Field(ge=-1e6, le=1e6)]
Weights = Annotated[tuple[Weight, ...], Field(min_length=WEIGHTS, max_length=WEIGHTS)]

MAX_SECONDS = 50_000  # In all. Ages are counted in float32, which is exact for a third more.


def seated(networks: Array) -> Array:
    """From a row per peon, or one row for all, to a column per seat."""
    weights = np.zeros((WEIGHTS, SEATS), np.float32)
    weights.T[:PEONS] = networks
    return weights


class PeonGame:
    def __init__(
        self, networks: Array, scenario: int, rng: np.random.Generator, *, evolving: bool
    ) -> None:
        self._fields, self._fitness = world.Field.zeros(1), np.zeros(PEONS)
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
    networks: Annotated[tuple[Weights, ...], Field(min_length=PEONS, max_length=PEONS)]


def random_networks(rng: np.random.Generator) -> Array:
    """Random weights, with a row per peon."""
    return rng.standard_normal((PEONS, WEIGHTS), np.float32)


def load_networks(source: StrPath | PeonPopulation) -> Array:
    if not isinstance(source, PeonPopulation):
        is_shipped = isinstance(source, str) and source.strip().lower() == SHIPPED_NAME
        shipped = Path(__file__).with_name(f"{SHIPPED_NAME}.json")
        source = PeonPopulation.load(shipped if is_shipped else user_path(source))
    return np.array(source.networks, np.float32)


class _PlaySettings(Model):
    scenario: Annotated[tuple[ScenarioNumber, ...], Field(min_length=1)]
    method: Annotated[Literal["online", "offline", "both", "none"], BeforeValidator(any_case)]
    seconds: Annotated[int, Field(ge=1)]
    generations: Annotated[int, Field(ge=1, le=MAX_GENERATIONS)] | None
    seed: Seed


@dataclass(frozen=True)
class PeonResult:
    """How the peons fared in `play_peons`. A rate is None if no journey ended."""

    survival_rate: float | None  # Of the journeys that ended, the share that ended at a mine.
    survival_by_second: tuple[float | None, ...]
    mines_found: int
    caught: int
    starved: int
    scenario: tuple[int, ...]
    method: str
    generations: int  # Offline, before the game.
    seed: int
    path: Path | None  # Of the population at the end.


def _plain(rate: float) -> float | None:
    return None if np.isnan(rate) else round(float(rate), 4)


def play_peons(
    scenario: int | Sequence[int] = 1,
    *,
    method: str = "online",
    seconds: int = 300,
    generations: int | None = None,
    from_population: StrPath | PeonPopulation | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    progress: Callable[[int], None] | None = None,
) -> PeonResult:
    """Play the peon game against a scripted enemy, and return how the peons fared.

    Args:
        scenario: 1 to 16, or the novel 17. Several are played in turn.
        method: Evolve `online` in the game, `offline` before it, in `both` ways, or in `none`.
        seconds: In each scenario, and up to 50,000 in all. A second is 250 steps.
        generations: The most offline. It also stops after 30 with no gain.
        from_population: A population's file, or `trained`. By default random networks.
        seed: By default a random one, which the result gives.
        out: A new file for the last population.
        progress: Called with the number of each offline generation.

    Raises:
        InputError: An argument is bad, or `out` exists.
    """
    given = {"method": method, "seconds": seconds, "generations": generations}
    given["seed"] = secrets.randbits(32) if seed is None else seed
    settings = validated(_PlaySettings, given | {"scenario": listed(scenario)})
    if settings.seconds * len(settings.scenario) > MAX_SECONDS:
        raise InputError(f"seconds: a game may last {MAX_SECONDS:,} in all")
    trains = settings.method in ("offline", "both")
    if settings.generations and not trains:
        raise InputError("generations: it is for method offline or both")
    path = None if out is None else user_path(out)
    if path:
        check_output(path, "out")

    rng, trained_for = np.random.default_rng(settings.seed), 0
    networks = random_networks(rng) if from_population is None else load_networks(from_population)
    if trains:
        most = settings.generations or MAX_GENERATIONS
        networks, trained_for = evolve_offline(networks, rng, most, progress)
    evolving = settings.method in ("online", "both")
    game = PeonGame(networks, settings.scenario[0], rng, evolving=evolving)
    journeys = game.play(settings.scenario, settings.seconds)
    if path:
        PeonPopulation(networks=game.networks.tolist()).save(path)
    return PeonResult(
        survival_rate=_plain(float(survival_rate(journeys.sum(axis=0)))),
        survival_by_second=tuple(map(_plain, survival_rate(journeys))),
        **{name: int(game.field[name]) for name in ("mines_found", "caught", "starved")},
        scenario=settings.scenario,
        method=settings.method,
        generations=trained_for,
        seed=settings.seed,
        path=path,
    )
