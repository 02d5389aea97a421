"""The peon game with no window."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.outputs import check_output
from hotlap.peons.game import (
    MAX_GENERATIONS,
    PeonGame,
    PeonPopulation,
    evolve_offline,
    load_networks,
    population_of,
    random_networks,
    survival_rate,
)
from hotlap.peons.world import ScenarioNumber
from hotlap.storage import StrPath, user_path
from hotlap.text import any_case
from hotlap.validation import Model, listed, validated

MAX_SECONDS = 50_000  # In all. Ages are counted in float32, which is exact for a third more.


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
    game = PeonGame(
        networks, settings.scenario[0], rng, evolving=settings.method in ("online", "both")
    )
    journeys = game.play(settings.scenario, settings.seconds)
    if path:
        population_of(game.networks).save(path)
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
