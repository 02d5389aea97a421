"""The tracks, runs, replays, championships and comparisons on a server's disk.

A visitor picks by name, never by path.
"""

import functools
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from threading import Lock
from typing import NamedTuple, TypeVar

from hotlap.championships.folder import CHARTER
from hotlap.errors import InputError, LimitError, NotFoundError
from hotlap.policies.catalogue import ONLY_IN_RUN, Copies, list_drivers, load_stored_driver
from hotlap.policies.policy import Origin, Policy
from hotlap.racing.compare import CompareResult
from hotlap.racing.comparison_file import read_comparison
from hotlap.racing.race import distinct
from hotlap.rollout.replay import Replay, is_replay
from hotlap.text import counted, file_word, is_one_line, readable
from hotlap.training.config import load_config
from hotlap.training.folder import RunFolder
from hotlap.training.settings import RunSettings
from hotlap.web.live.championships import replays_in
from hotlap.world.cars.catalogue import BULLET_CAR, list_cars, vdrift_file
from hotlap.world.tracks.catalogue import list_tracks, load_track
from hotlap.world.tracks.track import Track

MAX_KEPT = 1000
RUN_PREFIX = "run:"
Item = TypeVar("Item")


class ComparisonFile(NamedTuple):
    picture: Path
    result: CompareResult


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
        self._naming = Lock()

    @property
    def can_keep(self) -> bool:
        return bool(self.folders)

    def track_names(self) -> list[str]:
        return list(self._own_tracks | list_tracks(torcs_dir=self.torcs_dir))

    def _origin(self, name: str) -> tuple[Origin, Copies]:
        """Where the champion of `run:NAME` learnt, and its run's copies of that track and car."""
        folder = self.run(name.removeprefix(RUN_PREFIX))
        evolved = load_stored_driver(folder.champion).evolved
        if not (evolved and evolved.origin):
            raise NotFoundError("run")
        return evolved.origin, Copies(folder.path)

    def home_ground(self, run: str) -> dict[str, str]:
        """The `track` and `car` of a run's champion, as far as the simulator can take them."""
        found, own = dict[str, str](), RUN_PREFIX + run
        with suppress(NotFoundError):
            origin, _ = self._origin(own)
            if origin.track:
                found["track"] = origin.track if origin.track in self.track_names() else own
            if origin.car and not vdrift_file(origin.car):
                found["car"] = origin.car if origin.car in self.car_names() else own
        return found

    def track(self, name: str) -> Track:
        """A listed one, or that of `run:NAME`."""
        if name.startswith(RUN_PREFIX):
            origin, copies = self._origin(name)
            if not (own := copies.track(0) if copies.track(0).is_file() else origin.track):
                raise NotFoundError("track")
            return load_track(own, torcs_dir=self.torcs_dir)
        files = {each: each for each in list_tracks(torcs_dir=self.torcs_dir)}
        known: dict[str, str | Track] = {**files, **self._own_tracks}
        return load_track(_pick(name, known, "track"), torcs_dir=self.torcs_dir)

    def car_names(self) -> list[str]:
        return [name for name in list_cars(torcs_dir=self.torcs_dir) if name != BULLET_CAR]

    def car(self, name: str | None) -> str | None:
        """What `load_car` takes for a listed one, or for that of `run:NAME`."""
        if name and name.startswith(RUN_PREFIX):
            return self._origin(name)[0].car
        return name and _pick(name, {each: each for each in self.car_names()}, "car")

    def _find(self, is_wanted: Callable[[Path], bool]) -> dict[str, Path]:
        """The wanted files by name, newest first. What cannot be read is passed over."""
        found: dict[Path, float] = {}
        for folder in self.folders:
            for path in sorted(folder.glob("*")):
                with suppress(OSError):
                    if is_one_line(path.name) and is_wanted(path):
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

    def replay(self, name: str, championship: str | None = None) -> Path:
        known = replays_in(self.championship(championship)) if championship else self.replays()
        return _pick(name, known, "replay")

    def championships(self) -> dict[str, Path]:
        return self._find(lambda path: (path / CHARTER).is_file())

    def championship(self, name: str) -> Path:
        return _pick(name, self.championships(), "championship")

    def comparisons(self) -> dict[str, ComparisonFile]:
        read = functools.cache(read_comparison)
        found = self._find(lambda path: read(path) is not None).items()
        return {
            name: ComparisonFile(path, result) for name, path in found if (result := read(path))
        }

    def comparison(self, name: str) -> ComparisonFile:
        return _pick(name, self.comparisons(), "comparison")

    def room(self) -> Path:
        """The folder to keep one more thing in."""
        folder = self.folders[0]
        folder.mkdir(parents=True, exist_ok=True)
        if len(list(folder.iterdir())) >= MAX_KEPT:
            raise LimitError(f"The server's runs folder holds {MAX_KEPT:,} things, its limit.")
        return folder

    def keep_replay(self, replay: Replay, stem: str) -> Path:
        # Two games that end together must not pick one name.
        with self._naming:
            folder = self.room()
            paths = (folder / f"{file_word(stem)}-{number}.json" for number in count(1))
            replay.save(path := next(path for path in paths if not os.path.lexists(path)))
        return path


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
