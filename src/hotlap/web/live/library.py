"""The tracks, runs and replays on a server's disk. A visitor picks by name, never by path."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from hotlap.errors import LimitError, NotFoundError
from hotlap.policies.catalogue import list_drivers, load_driver
from hotlap.policies.policy import Policy
from hotlap.racing.entrants import distinct
from hotlap.rollout.replay import Replay, is_replay
from hotlap.training.folder import RunFolder
from hotlap.world.cars.catalogue import BULLET_CAR, list_cars
from hotlap.world.tracks.catalogue import list_tracks, load_track
from hotlap.world.tracks.track import Track

MAX_KEPT = 1000
RUN_PREFIX = "run:"
Item = TypeVar("Item")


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
            return load_driver(self.run(name.removeprefix(RUN_PREFIX)).champion)
        return load_driver(_pick(name, {each: each for each in list_drivers()}, "driver"))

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
