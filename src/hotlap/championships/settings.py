"""A championship's rules and entries, as arguments or as a TOML file give them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from hotlap.engines.torcs.game import MAX_CARS
from hotlap.errors import InputError, did_you_mean
from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import listed_drivers
from hotlap.racing.standings import POINTS
from hotlap.rollout.evaluate import WorkerCount
from hotlap.rollout.scenario import MAX_TRACKS
from hotlap.rollout.warm_up import WarmUpTicks
from hotlap.storage import user_path
from hotlap.training.settings import beside, plain_keys, read_toml
from hotlap.validation import Model, Name, listed, validated

MAX_ENTRIES = 200
_PATHS = "track", "car", "setup", "torcs_dir"
_ENTRY_FORM = 'under [entries], write NAME = "DRIVER" or NAME = { driver = "...", files = "..." }'

Award = Annotated[int, Field(ge=0, le=1000)]


def _separated(given: Any) -> list[Any]:
    return given.replace(",", " ").split() if isinstance(given, str) else listed(given)


class Rules(Model):
    """The numbers that decide a championship. Their names are those of the command's flags."""

    warm_up: WarmUpTicks = 100_000
    qualifying: Annotated[int, Field(ge=1, le=1_000_000)] = 10_000  # Ticks.
    finalists: Annotated[int, Field(ge=1, le=MAX_CARS)] = 8
    races: Annotated[int, Field(ge=0, le=100)] = 8
    laps: Annotated[int, Field(ge=1, le=1000)] = 5
    points: Annotated[
        tuple[Award, ...], BeforeValidator(_separated), Field(min_length=1, max_length=MAX_CARS)
    ] = POINTS
    fastest_lap_points: Award = 2
    least_damage_points: Award = 2
    timeout: Annotated[float, Field(ge=0.001, le=5)] | None = None  # Seconds.
    noisy: bool = False
    seed: Seed = 0


class Arrangements(Model):
    """The other settings. The scenario checks those that may be anything here."""

    title: Name = "Championship"
    track: Any = None
    generated: Annotated[int, Field(ge=0, le=MAX_TRACKS)] = 0
    car: Any = None
    setup: Any = None
    fuel: Any = None
    engine: str | None = None
    workers: WorkerCount | None = None
    cluster: str | None = None
    out: Path | None = None
    torcs_dir: Any = None


class Application(NamedTuple):
    """An entry as it was given."""

    name: str | None
    driver: Any
    folder: Path  # Where its paths start.
    brings_files: bool = False  # So that folder is copied into its own.


class _EntryForm(Model):
    KEY_NOUN = "key"

    name: Name
    driver: Any
    files: Path | None = None


def _named(entries: Mapping[Any, Any], home: Path) -> list[Application]:
    found: list[Application] = []
    for name, given in entries.items():
        table = plain_keys(dict(given)) if isinstance(given, Mapping) else {"driver": given}
        form = validated(_EntryForm, table | {"name": name}, f"entry {name!r:.70}")
        folder = home / user_path(form.files) if form.files else home
        if not os.path.isdir(folder):  # noqa: PTH112
            raise InputError(f"{form.name}: files: {folder} is no folder")
        if any(each.name == form.name for each in found):
            raise InputError(f"two entries are named {form.name!r}")
        found.append(Application(form.name, form.driver, folder, bool(form.files)))
    return found


def _read_file(path: Path) -> tuple[list[Application], dict[str, Any]]:
    values, home = read_toml(path), path.absolute().parent
    entries, known = values.pop("entries", None), [*Rules.model_fields, *Arrangements.model_fields]
    if not isinstance(entries, dict):
        raise InputError(f"{path}: {_ENTRY_FORM}")
    for name in (name for name in values if name not in known):
        raise InputError(f"{path}: there is no setting {name!r:.60}{did_you_mean(name, known)}")
    for name, driver in entries.items():
        if not isinstance(driver, str | dict):
            raise InputError(f"{path}: {name!r:.60} is no entry; put settings above [entries]")
    values |= {name: beside(path, values[name]) for name in _PATHS if name in values}
    if isinstance(values.get("out"), str):
        values["out"] = home / user_path(values["out"])
    return _named(entries, home), values


def read_request(
    drivers: Any, given: Mapping[str, Any]
) -> tuple[list[Application], Rules, Arrangements]:
    """The entries and settings. Those in `given` that are not None take the place of a file's."""
    values: dict[str, Any] = {}
    if isinstance(drivers, Mapping):
        entries = _named(drivers, Path.cwd())
    else:
        entries = [Application(None, each, Path.cwd()) for each in listed_drivers(drivers)]
        words = [os.fspath(e.driver) for e in entries if isinstance(e.driver, str | os.PathLike)]
        files = [x for x in words if x.lower().endswith(".toml") and not x.startswith("scr:")]
        if files and len(entries) > 1:
            raise InputError(f"{files[0]}: give either one file of entries, or drivers")
        if files:
            entries, values = _read_file(user_path(files[0]))
    if not 1 <= len(entries) <= MAX_ENTRIES:
        raise InputError(f"drivers: a championship takes 1 to {MAX_ENTRIES} entries")
    values |= {name: value for name, value in given.items() if value is not None}
    rules = {name: values.pop(name) for name in Rules.model_fields if name in values}
    return entries, validated(Rules, rules), validated(Arrangements, values)
