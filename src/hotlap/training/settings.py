"""The settings of a run. Their names are those of the command line's flags."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from hotlap.cars.car import Setup
from hotlap.driving.drive import Laps
from hotlap.driving.venue import EngineName, Port, any_case
from hotlap.errors import InputError
from hotlap.neat.settings import NeatSettings
from hotlap.online.learner import Algorithm, PopulationSize, Seed
from hotlap.online.strategies import SelectionSettings
from hotlap.storage import MB, Model, read_text

# The paper's footnote 5, over the original package's defaults.
PAPER_NEAT = {
    "weight_power": 0.1,
    "recurrent_chance": 0.05,
    "weight_coefficient": 1.0,
    "threshold": 1.0,
    "add_node_chance": 0.005,
    "add_link_chance": 0.005,
    "interspecies_chance": 0.01,
}
_PATHS = ("track", "car", "setup", "from_driver", "torcs_dir")


class EvolveSettings(Model):
    """The defaults are the paper's, but for the variation, which it did not need."""

    track: str | None = None
    car: str | None = None
    setup: str | Setup | None = None
    fuel: float | None = None
    engine: EngineName = "sim"
    torcs_dir: str | None = None
    host: str | None = None
    port: Port | None = None
    method: Literal["online"] = "online"
    algorithm: Algorithm = "neat"
    strategy: str = "epsilon-greedy-improved"
    fitness: str = "paper"
    laps: Laps = 2000
    slot: Annotated[int, Field(ge=10, le=1_000_000)] = 1000  # Ticks.
    handover: Annotated[int, Field(ge=0, le=1_000_000)] = 0  # Ticks.
    vary_grip: Annotated[float, Field(ge=0, le=0.5)] = 0.03
    vary_delay: Annotated[float, Field(ge=0, le=1)] = 0.3  # Of a tick.
    population: PopulationSize = 100
    from_driver: str | None = None
    seed: Seed | None = None
    neat: NeatSettings = NeatSettings(**PAPER_NEAT)
    selection: SelectionSettings = SelectionSettings()

    @field_validator("neat", mode="before")
    @classmethod
    def _over_the_papers(cls, given: Any) -> Any:
        if isinstance(given, NeatSettings):
            given = given.model_dump(exclude_unset=True)
        return {**PAPER_NEAT, **given} if isinstance(given, Mapping) else given

    @field_validator("method", "algorithm", "strategy", "fitness", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return any_case(given)

    @field_validator(*_PATHS, mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        return str(Path(given).absolute()) if isinstance(given, os.PathLike) else given


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a TOML file. Paths in it are taken from its own folder."""
    text = read_text(path, MB)
    try:
        values = _plain_keys(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if "from" in values:
        values["from_driver"] = values.pop("from")
    for name, value in values.items():
        if name in ("neat", "selection") and isinstance(value, dict):
            values[name] = _plain_keys(value)
        elif name in _PATHS and isinstance(value, str) and os.path.exists(path.parent / value):  # noqa: PTH110
            values[name] = str((path.parent / value).absolute())
    return values
