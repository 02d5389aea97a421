"""The tracks, runs and replays on a server's disk, and replays that are driven on demand.

A visitor picks by name, never by path.
"""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeVar

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError, LimitError, NotFoundError
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.policies.catalogue import ONLY_IN_RUN, list_drivers, load_stored_driver
from hotlap.policies.policy import Policy
from hotlap.racing.race import distinct
from hotlap.rollout.batch import Batch, new_readings
from hotlap.rollout.drive import DEFAULT_LAPS
from hotlap.rollout.replay import MAX_SAMPLES, Recorder, Replay, is_replay
from hotlap.rollout.scenario import choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.text import counted, readable
from hotlap.training.config import RunConfig, load_config
from hotlap.training.fitness import paper_fitness
from hotlap.training.folder import RunFolder, scenarios_as_they_were
from hotlap.training.online import OnlineMethod
from hotlap.training.settings import RunSettings
from hotlap.world.cars.catalogue import BULLET_CAR, list_cars
from hotlap.world.tracks.catalogue import list_tracks, load_track
from hotlap.world.tracks.track import Track

MAX_KEPT = 1000
RUN_PREFIX = "run:"
Item = TypeVar("Item")

MAX_LAP = 5000
_TICKS_PER_CHUNK = 250


def _pick(name: str, known: dict[str, Item], noun: str) -> Item:
    if name not in known:
        raise NotFoundError(noun)
    return known[name]


def _is_run(path: Path) -> bool:
    folder = RunFolder(path)
    return folder.settings.is_file() and (folder.checkpoint.is_file() or folder.champion.is_file())


def _is_replay(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.is_file() and is_replay(path)


class Library:
    """The server's files. What is kept goes in the first folder; with none, it is downloaded."""

    def __init__(
        self, folders: Sequence[Path], track_files: Sequence[str], torcs_dir: str | None
    ) -> None:
        self.folders, self.torcs_dir = folders, torcs_dir
        own = [load_track(each, torcs_dir=torcs_dir) for each in track_files]
        self._own_tracks = {track.name: track for track in own}

    @property
    def can_keep(self) -> bool:
        return bool(self.folders)

    def track_names(self) -> list[str]:
        return list(self._own_tracks | list_tracks(torcs_dir=self.torcs_dir))

    def track(self, name: str) -> Track:
        files = {each: each for each in list_tracks(torcs_dir=self.torcs_dir)}
        known: dict[str, str | Track] = {**files, **self._own_tracks}
        return load_track(_pick(name, known, "track"), torcs_dir=self.torcs_dir)

    def car_names(self) -> list[str]:
        return [name for name in list_cars(torcs_dir=self.torcs_dir) if name != BULLET_CAR]

    def car(self, name: str | None) -> str | None:
        return name and _pick(name, {each: each for each in self.car_names()}, "car")

    def _find(self, is_wanted: Callable[[Path], bool]) -> dict[str, Path]:
        """The wanted files by name, newest first. What cannot be read is passed over."""
        found: dict[Path, float] = {}
        for folder in self.folders:
            for path in sorted(folder.glob("*")):
                with suppress(OSError):
                    if path.name.isprintable() and is_wanted(path):
                        found[path] = path.stat().st_mtime
        named = zip(distinct([path.name for path in found]), found, strict=True)
        return dict(sorted(named, key=lambda pair: -found[pair[1]]))

    def runs(self) -> dict[str, Path]:
        return self._find(_is_run)

    def run(self, name: str) -> RunFolder:
        return RunFolder(_pick(name, self.runs(), "run"))

    def champions(self) -> list[str]:
        return [name for name, path in self.runs().items() if RunFolder(path).champion.is_file()]

    def driver(self, name: str) -> Policy:
        """A named one, or `run:NAME`."""
        if name.startswith(RUN_PREFIX):
            return load_stored_driver(self.run(name.removeprefix(RUN_PREFIX)).champion)
        return load_stored_driver(_pick(name, {each: each for each in list_drivers()}, "driver"))

    def replays(self) -> dict[str, Path]:
        return self._find(_is_replay)

    def replay(self, name: str) -> Path:
        return _pick(name, self.replays(), "replay")

    def room(self) -> Path:
        """The folder to keep one more thing in."""
        folder = self.folders[0]
        folder.mkdir(parents=True, exist_ok=True)
        if len(list(folder.iterdir())) >= MAX_KEPT:
            raise LimitError(f"The server's runs folder holds {MAX_KEPT:,} things, its limit.")
        return folder

    def keep_replay(self, replay: Replay, stem: str) -> str:
        folder = self.room()
        paths = (folder / f"{stem}-{number}.json" for number in count(1))
        path = next(path for path in paths if not os.path.lexists(path))
        replay.save(path)
        return path.name


@dataclass(frozen=True)
class RunSummary:
    name: str
    settings: RunSettings | None = None
    has_champion: bool = False
    lap_time_s: float | None = None
    fault: str | None = None

    @property
    def tracks(self) -> str:
        tracks = self.settings.track if self.settings else ()
        names = [Path(each.removeprefix(ONLY_IN_RUN)).stem for each in tracks]
        if generated := self.settings and self.settings.get("generated"):
            names.append(counted(generated, "generated track"))
        return readable(", ".join(names))


def summarise(name: str, path: Path) -> RunSummary:
    folder = RunFolder(path)
    try:
        settings = load_config(folder.settings).settings
        champion = (
            load_stored_driver(folder.champion).evolved if folder.champion.is_file() else None
        )
    except InputError as error:
        return RunSummary(name, fault=str(error).replace(str(folder.path), name))
    origin = champion and champion.origin
    return RunSummary(name, settings, champion is not None, origin.lap_time_s if origin else None)


def repeatable_laps_s(settings: RunSettings, folder: RunFolder) -> Array:
    """The times of the laps that can be driven again: none, if that would run a user's code."""
    table = folder.table(OnlineMethod.TABLE, OnlineMethod.COLUMNS)
    is_own = settings.get("strategy") in STRATEGIES and settings.get("fitness") == "paper"
    if settings.method == "online" and settings.traits.is_compiled and is_own and table.has_rows:
        return table.column("lap_time_s")[:MAX_LAP]
    return np.zeros(0)


def record_drive(
    driver: Policy, name: str, at: Policy, engine: str, torcs_dir: str | None
) -> Replay:
    """Two laps from the grid, on the track and in the car of the driver `at`."""
    scenario = choose_scenario(at, engine=engine, torcs_dir=torcs_dir)
    assert scenario.track
    recorder = Recorder(MAX_SAMPLES)
    with scenario.open(laps=DEFAULT_LAPS) as running:
        batch = Batch(running, [driver], [scenario.car])
        (stint,) = batch.run(Limits(laps=DEFAULT_LAPS), on_readings=recorder).stints()
    return recorder.replay(engine, scenario.track, [name], [stint.lap_times_s])


def record_lap(folder: RunFolder, lap: int) -> Replay:
    """A lap of an online run, by driving the run again from its seed."""
    config = load_config(folder.settings)
    times_s = repeatable_laps_s(config.settings, folder)
    if not isinstance(config, RunConfig) or lap > len(times_s):
        raise InputError(f"lap: {len(times_s):,} of this run's laps can be driven again")
    (scenario,), recorder = scenarios_as_they_were(folder.path, config), Recorder(MAX_SAMPLES)
    readings, start_m = new_readings(_TICKS_PER_CHUNK), None
    with OnlineMethod(config, scenario, paper_fitness, None, None) as run:
        seen = run.batch.engine.observed
        while seen["laps"][0] < lap and not run.finished:
            is_near = seen["laps"][0] >= lap - 2
            ticks, _ = run.advance_by(_TICKS_PER_CHUNK, readings if is_near else None)
            rows = readings[: ticks * is_near]
            rows = rows[rows["observation"]["laps"][:, 0] == lap - 1]
            if len(rows):
                start_m = rows["observation"]["distance_m"][0, 0] if start_m is None else start_m
                rows["observation"]["time_s"] -= rows["observation"]["lap_start_s"]
                rows["observation"]["distance_m"] -= start_m
                recorder(rows)
    lap_s = float(seen["last_lap_s"][0])
    if not (scenario.track and math.isclose(lap_s, times_s[lap - 1], abs_tol=0.002)):
        raise InputError(
            "This run comes out differently here: it is from another machine or release."
        )
    name = f"lap {lap} of {folder.path.name}"
    return recorder.replay(scenario.engine, scenario.track, [name], [[lap_s]])
