"""The settings of each method of evolution, named as the command line's flags and in TOML."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from hotlap.engines.catalogue import SIMULATOR, EngineName, Traits, traits_of
from hotlap.errors import InputError
from hotlap.optimise.neat.settings import NeatSettings
from hotlap.optimise.online.learner import Algorithm, PopulationSize, Seed
from hotlap.optimise.online.strategies import SelectionSettings
from hotlap.racing.overtaking import USUAL_PACE_KMH, Pace
from hotlap.rollout.drive import Laps
from hotlap.rollout.evaluate import WorkerCount
from hotlap.rollout.scenario import Port
from hotlap.storage import MB, read_text, user_path
from hotlap.text import any_case
from hotlap.training.fitness import fitness_name
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import Setup
from hotlap.world.tracks.line_options import split_options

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
PATHS = ("track", "hold_out", "car", "setup", "from_driver", "against", "senses", "torcs_dir")
MAX_MINUTES, MAX_POLISH, MAX_GENERATED = 7 * 24 * 60, 10_000, 5000

Word = Annotated[str, BeforeValidator(any_case)]
Generations = Annotated[int, Field(ge=1, le=1_000_000)]
TargetLap = Annotated[float, Field(ge=1, le=3600)]  # Seconds.
Minutes = Annotated[float, Field(gt=0, le=MAX_MINUTES)]
Grip = Annotated[float, Field(ge=0, le=0.5)]
# A new run settles the default; a stored run that has none is not polished.
PolishGenerations = Annotated[int, Field(ge=0, le=MAX_POLISH)] | None

_RENAMED = {"from": "from_driver"}  # From TOML's key to the setting.


def races_ghosts(strategy: Any, fitness: Any) -> bool:
    """`adaptive` judges by time. With a user's fitness it only chooses among slots' scores."""
    return (any_case(strategy), any_case(fitness)) == ("adaptive", "paper")


class RunSettings(Model):
    """What every method has. The defaults are the papers', but for the variation and the polish."""

    method: Word
    track: tuple[str, ...] = ()
    car: str | None = None
    setup: str | Setup | None = None
    fuel: float | None = None
    engine: EngineName = SIMULATOR
    torcs_dir: str | None = None
    host: str | None = None
    port: Port | None = None
    vary_grip: Grip = 0.03
    vary_delay: Annotated[float, Field(ge=0, le=1)] = 0.3  # Of a tick.
    from_driver: str | None = None
    noisy: bool = False
    seed: Seed | None = None

    @property
    def traits(self) -> Traits:
        return traits_of(self.engine)

    @property
    def named_tracks(self) -> tuple[str, ...]:
        """Those that the run loads and keeps copies of."""
        return *self.track, *(self.get("hold_out") or ())

    def uses(self, name: str) -> bool:
        return name in type(self).model_fields

    def get(self, name: str) -> Any:
        """A setting that only some methods have, or None."""
        return getattr(self, name, None)

    @field_validator(*PATHS, mode="before", check_fields=False)
    @classmethod
    def _as_text(cls, given: Any, info: ValidationInfo) -> Any:
        if info.field_name in ("track", "hold_out"):
            return [_text(each) for each in listed(given)]
        return _text(given)


class NetworkSettings(RunSettings):
    """What the methods that evolve networks have."""

    algorithm: Annotated[Algorithm, BeforeValidator(any_case)] = "neat"
    strategy: Word = "once"
    fitness: Word = "paper"
    population: PopulationSize = 100
    senses: str | None = None  # The file that chose them. The run's driver has them all.
    max_simulated_s: Annotated[float, Field(gt=0)] | None = None
    workers: WorkerCount | None = None
    neat: NeatSettings = NeatSettings()

    def is_spent(self, simulated_s: float) -> bool:
        return self.max_simulated_s is not None and simulated_s >= self.max_simulated_s

    @classmethod
    def _defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those that depend on the method, or on other settings."""
        return {"neat": OFFLINE_NEAT}

    @model_validator(mode="before")
    @classmethod
    def _over_the_defaults(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        defaults, neat = cls._defaults(given), given.get("neat", {})
        if isinstance(neat, NeatSettings):
            neat = neat.model_dump(exclude_unset=True)
        neat = {**defaults["neat"], **neat} if isinstance(neat, Mapping) else neat
        return {**defaults, **given, "neat": neat}


class OnlineSettings(NetworkSettings):
    method: Word = "online"
    strategy: Word = "epsilon-greedy-improved"
    laps: Laps = 2000
    target_lap: TargetLap | None = None
    polish: PolishGenerations = None
    slot: Annotated[int, Field(ge=10, le=1_000_000)] = 1000  # Ticks.
    handover: Annotated[int, Field(ge=0, le=1_000_000)] = 0  # Ticks.
    selection: SelectionSettings = SelectionSettings()

    @classmethod
    def _defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        aimed = {} if given.get("target_lap") is None else {"strategy": "adaptive"}
        is_bold = races_ghosts({**aimed, **given}.get("strategy"), given.get("fitness", "paper"))
        return aimed | {"neat": ADAPTIVE_NEAT if is_bold else ONLINE_NEAT}

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len(self.track) > 1:
            raise ValueError("track: one car that never stops has one track; use --method offline")
        if self.target_lap and not races_ghosts(self.strategy, self.fitness):
            raise ValueError(
                "target_lap: it needs strategy adaptive and fitness paper, which time whole laps"
            )
        return self


class GenerationalSettings(NetworkSettings):
    generations: Generations = 150

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.strategy != "once":
            raise ValueError(f"strategy: method {self.method} scores each network once")
        return self


class OfflineSettings(GenerationalSettings):
    method: Word = "offline"
    both_laps: bool = False  # Score the whole drive and give up on no car.
    polish: PolishGenerations = None


class OvertakingSettings(GenerationalSettings):
    method: Word = "overtaking"
    pace: Pace = USUAL_PACE_KMH


class FastestSettings(RunSettings):
    method: Word = "fastest"
    # A line is fitted to its track, and pays for every margin that it keeps.
    vary_grip: Grip = 0.01
    minutes: Minutes = 2.0
    game_share: Annotated[float, Field(gt=0, le=1)] = 0.25  # Of those minutes.
    standing_start: bool = False
    tune_setup: bool = False
    against: str | None = None

    @property
    def trial_laps(self) -> int:
        """Of each trial. The last is timed."""
        return 1 if self.standing_start else 2

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len(self.track) > 1:
            raise ValueError("track: a racing line is for one track")
        if not self.traits.is_like_torcs:
            raise ValueError("method: fastest plans for TORCS's cars, on engine sim, torcs or scr")
        if self.tune_setup and self.traits.is_remote:
            raise ValueError(
                "tune_setup: an SCR server keeps its own setup; tune with --engine sim, give the "
                "server that setup, and finish with --from"
            )
        return self


class DenseSettings(RunSettings):
    """What the methods that make dense drivers have."""

    minutes: Minutes
    workers: WorkerCount | None = None


class GeneralSettings(DenseSettings):
    method: Word = "general"
    minutes: Minutes = 10.0
    generated: Annotated[int, Field(ge=0, le=MAX_GENERATED)] = 500
    hold_out: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not (self.generated or self.track):
            raise ValueError("generated: with none, it needs a track to learn on")
        if not self.traits.is_like_torcs or self.traits.is_remote:
            raise ValueError(
                "method: general learns on the simulator, and is tested on engine sim or torcs; "
                "adapt its driver to another engine with --from"
            )
        return self


class AdaptSettings(DenseSettings):
    method: Word = "adapt"
    vary_grip: Grip = 0.015
    minutes: Minutes = 2.0
    target_lap: TargetLap | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len(self.track) > 1:
            raise ValueError("track: a driver is adapted to one; for more, use --method general")
        return self


METHODS: dict[str, type[RunSettings]] = {
    "online": OnlineSettings,
    "offline": OfflineSettings,
    "overtaking": OvertakingSettings,
    "fastest": FastestSettings,
    "general": GeneralSettings,
    "adapt": AdaptSettings,
}
SETTING_NAMES = {name for kind in METHODS.values() for name in kind.model_fields}


class _MethodChoice(Model):
    method: Annotated[Literal[tuple(METHODS)], BeforeValidator(any_case)]  # type: ignore[valid-type]


def _text(given: Any) -> Any:
    return str(user_path(given).absolute()) if isinstance(given, os.PathLike) else given


def _kind_of(values: Mapping[str, Any]) -> type[RunSettings]:
    return METHODS[validated(_MethodChoice, {"method": values.get("method", "online")}).method]


def refuse_unused(kind: type[RunSettings], given: Iterable[str]) -> None:
    """Raise `InputError` for a setting that only other methods have."""
    for name in given:
        if name in SETTING_NAMES and name not in kind.model_fields:
            owners = (method for method, other in METHODS.items() if name in other.model_fields)
            raise InputError(f"{name}: it is for method {' or '.join(owners)}")


def choose_settings(given: Mapping[str, Any]) -> RunSettings:
    """A user's values as their method's settings. `fitness` may be the function itself.

    Raises `InputError` for a bad value, and for a setting of another method.
    """
    values, kind = dict(given), _kind_of(given)
    refuse_unused(kind, values)
    if "fitness" in values:
        where = any_case(values.get("method", "online")), values.get("engine", SIMULATOR)
        values["fitness"] = name = fitness_name(values["fitness"], *where)
        # Ghosts judge by time, which is all that either of the papers' fitnesses asks for.
        is_timed = values.get("target_lap") or any_case(values.get("strategy")) == "adaptive"
        if is_timed and name in ("hotlap:paper_fitness", "hotlap:transfer_fitness"):
            values["fitness"] = "paper"
    return validated(kind, values)


def extended(settings: RunSettings, spent_s: float, minutes: float) -> RunSettings:
    """The settings of a search that has had `spent_s`, and is to go on for `minutes` more."""
    refuse_unused(type(settings), ["minutes"])
    validated(FastestSettings, {"minutes": minutes})
    return settings.model_copy(update={"minutes": min(spent_s / 60 + minutes, MAX_MINUTES)})


def stored_settings(stored: Any) -> Any:
    """The settings in a run's file, which may also list those of the other methods."""
    if not isinstance(stored, Mapping):
        return stored
    kind = _kind_of(stored)
    others = SETTING_NAMES - set(kind.model_fields)
    return validated(kind, {name: value for name, value in stored.items() if name not in others})


def plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def beside(file: Path, value: Any) -> Any:
    """A setting's value, as a whole path if it names something from the folder of its file."""
    if isinstance(value, list):
        return [beside(file, each) for each in value]
    if isinstance(value, str) and value.startswith("~"):
        value = str(user_path(value))
    # A track may end in options, and a driver in the name of a function.
    own = isinstance(value, str) and re.sub(r"(?<=\.py):[\w.]+$", "", split_options(value)[0])
    found = own and os.path.exists(file.parent / own)  # noqa: PTH110
    return str((file.parent / value).absolute()) if found else value


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MB)
    try:
        return plain_keys(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def plain_settings(table: dict[str, Any], file: Path) -> dict[str, Any]:
    """A TOML table as arguments of `evolve`. Paths in it are taken from its file's folder."""
    values = {_RENAMED.get(name, name): value for name, value in plain_keys(table).items()}
    for name, value in values.items():
        if name in ("neat", "selection") and isinstance(value, dict):
            values[name] = plain_keys(value)
        elif name in PATHS:
            values[name] = beside(file, value)
    return values


def read_config(path: Path) -> dict[str, Any]:
    return plain_settings(read_toml(path), path)
