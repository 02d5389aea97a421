"""The settings of a run. Their names are those of the command line's flags."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from hotlap.errors import InputError
from hotlap.optimise.neat.settings import NeatSettings
from hotlap.optimise.online.learner import Algorithm, PopulationSize, Seed
from hotlap.optimise.online.strategies import SelectionSettings
from hotlap.racing.overtaking import USUAL_PACE_KMH, Pace
from hotlap.rollout.drive import Laps
from hotlap.rollout.scenario import EngineName, Port
from hotlap.storage import user_path
from hotlap.text import any_case
from hotlap.training.fitness import fitness_name
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import Setup

# The online paper's footnote 5, over the original package's defaults.
ONLINE_NEAT = {
    "weight_power": 0.1,
    "recurrent_chance": 0.05,
    "weight_coefficient": 1.0,
    "threshold": 1.0,
    "add_node_chance": 0.005,
    "add_link_chance": 0.005,
    "interspecies_chance": 0.01,
}
# It tries few of its children, and picks the safest, so they may differ more.
ADAPTIVE_NEAT = ONLINE_NEAT | {"weight_power": 0.6}
OFFLINE_NEAT = {"weight_power": 0.3, "recurrent_chance": 0.05}
_ONLY_FOR = {
    **dict.fromkeys(("laps", "slot", "handover", "selection", "target_lap"), ("online",)),
    "generations": ("offline", "overtaking"),
    "pace": ("overtaking",),
    "polish": ("online", "offline"),
    **dict.fromkeys(
        ("algorithm", "strategy", "fitness", "population", "neat", "max_simulated_s", "workers"),
        ("online", "offline", "overtaking"),
    ),
    **dict.fromkeys(
        ("minutes", "standing_start", "tune_setup", "game_share", "against"), ("fastest",)
    ),
}
PATHS = ("track", "car", "setup", "from_driver", "against", "torcs_dir")
# A line is fitted to its track, and pays for every margin that it keeps.
_FASTEST_DEFAULTS = {"vary_grip": 0.01}
MAX_MINUTES, MAX_POLISH = 7 * 24 * 60, 10_000
Generations = Annotated[int, Field(ge=1, le=1_000_000)]
TargetLap = Annotated[float, Field(ge=1, le=3600)]  # Seconds.
WorkerCount = Annotated[int, Field(ge=1, le=1024)]


def races_ghosts(strategy: Any, fitness: Any) -> bool:
    """`adaptive` judges by time. With a user's fitness it only chooses among slots' scores."""
    return (any_case(strategy), any_case(fitness)) == ("adaptive", "paper")


class EvolveSettings(Model):
    """The defaults are the paper's, but for the variation and the polish."""

    track: tuple[str, ...] = ()
    car: str | None = None
    setup: str | Setup | None = None
    fuel: float | None = None
    engine: EngineName = "sim"
    torcs_dir: str | None = None
    host: str | None = None
    port: Port | None = None
    method: Literal["online", "offline", "overtaking", "fastest"] = "online"
    algorithm: Algorithm = "neat"
    strategy: str = "epsilon-greedy-improved"
    fitness: str = "paper"
    laps: Laps = 2000
    target_lap: TargetLap | None = None
    generations: Generations = 150
    # Generations. A new run's plan settles the default; a stored run that has none is not polished.
    polish: Annotated[int, Field(ge=0, le=MAX_POLISH)] | None = None
    max_simulated_s: Annotated[float, Field(gt=0)] | None = None
    minutes: Annotated[float, Field(gt=0, le=MAX_MINUTES)] = 2.0
    game_share: Annotated[float, Field(gt=0, le=1)] = 0.25  # Of those minutes.
    standing_start: bool = False
    tune_setup: bool = False
    against: str | None = None
    pace: Pace = USUAL_PACE_KMH
    slot: Annotated[int, Field(ge=10, le=1_000_000)] = 1000  # Ticks.
    handover: Annotated[int, Field(ge=0, le=1_000_000)] = 0  # Ticks.
    vary_grip: Annotated[float, Field(ge=0, le=0.5)] = 0.03
    vary_delay: Annotated[float, Field(ge=0, le=1)] = 0.3  # Of a tick.
    population: PopulationSize = 100
    from_driver: str | None = None
    seed: Seed | None = None
    workers: WorkerCount | None = None
    neat: NeatSettings = NeatSettings()
    selection: SelectionSettings = SelectionSettings()

    def uses(self, name: str) -> bool:
        return self.method in _ONLY_FOR.get(name, [self.method])

    def is_spent(self, simulated_s: float) -> bool:
        return self.max_simulated_s is not None and simulated_s >= self.max_simulated_s

    @model_validator(mode="before")
    @classmethod
    def _over_the_methods_defaults(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        method = any_case(given.get("method", "online"))
        online, defaults = method == "online", _FASTEST_DEFAULTS if method == "fastest" else {}
        if online and given.get("target_lap") is not None:
            given = {"strategy": "adaptive", **given}
        neat = given.get("neat", {})
        if isinstance(neat, NeatSettings):
            neat = neat.model_dump(exclude_unset=True)
        if isinstance(neat, Mapping):
            bold = races_ghosts(given.get("strategy"), given.get("fitness", "paper"))
            neat = {**(ADAPTIVE_NEAT if bold else ONLINE_NEAT if online else OFFLINE_NEAT), **neat}
        return {**defaults, **({} if online else {"strategy": "once"}), **given, "neat": neat}

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.method == "online" and len(self.track) > 1:
            raise ValueError("track: one car that never stops has one track; use --method offline")
        if self.method == "fastest" and len(self.track) > 1:
            raise ValueError("track: a racing line is for one track")
        if self.method == "fastest" and self.engine not in ("sim", "torcs", "scr"):
            raise ValueError("method: fastest plans for TORCS's cars, on engine sim, torcs or scr")
        if self.tune_setup and self.engine == "scr":
            raise ValueError(
                "tune_setup: an SCR server keeps its own setup; tune with --engine sim, give the "
                "server that setup, and finish with --from"
            )
        if self.method in ("offline", "overtaking") and self.strategy != "once":
            raise ValueError(f"strategy: method {self.method} scores each network once")
        if (
            self.method == "online"
            and self.target_lap
            and not races_ghosts(self.strategy, self.fitness)
        ):
            raise ValueError(
                "target_lap: it needs strategy adaptive and fitness paper, which time whole laps"
            )
        return self

    @field_validator("method", "algorithm", "strategy", "fitness", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return any_case(given)

    @field_validator(*PATHS, mode="before")
    @classmethod
    def _as_text(cls, given: Any, info: ValidationInfo) -> Any:
        if info.field_name == "track":
            return [_text(each) for each in listed(given)]
        return _text(given)


def _text(given: Any) -> Any:
    return str(user_path(given).absolute()) if isinstance(given, os.PathLike) else given


def refuse_unused(settings: EvolveSettings, given: Iterable[str]) -> None:
    for name in given:
        if not settings.uses(name):
            raise InputError(f"{name}: it is for method {' or '.join(_ONLY_FOR[name])}")


def choose_settings(given: Mapping[str, Any]) -> EvolveSettings:
    """A user's values as settings. `fitness` may be the function itself.

    Raises `InputError` for a bad value, and for a setting of another method.
    """
    values = dict(given)
    if "fitness" in values:
        where = any_case(values.get("method", "online")), any_case(values.get("engine", "sim"))
        values["fitness"] = name = fitness_name(values["fitness"], *where)
        # Ghosts judge by time, which is all that either of the papers' fitnesses asks for.
        is_timed = values.get("target_lap") or any_case(values.get("strategy")) == "adaptive"
        if is_timed and name in ("hotlap:paper_fitness", "hotlap:transfer_fitness"):
            values["fitness"] = "paper"
    chosen = validated(EvolveSettings, values)
    refuse_unused(chosen, values)
    return chosen
