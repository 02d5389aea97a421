"""A run's folder: its settings, checkpoint, laps, champion and picture."""

import csv
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
from filelock import FileLock, Timeout
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.driving.driver import Driver
from hotlap.errors import InputError
from hotlap.storage import MB, Document
from hotlap.training.online import Lap, OnlineState
from hotlap.training.settings import EvolveSettings


class RunFile(Document):
    """All that is fixed when a run starts."""

    NOUN = "run"

    settings: EvolveSettings
    track_length_m: float | None
    # Its senses, gearbox and recovery serve every network; its own is the seed, if there is one.
    driver: Driver


class Checkpoint(Document):
    NOUN = "checkpoint"
    LIMIT_BYTES = 1000 * MB
    INDENT = None

    csv_bytes: Annotated[int, Field(ge=0)]  # What follows was written after this checkpoint.
    cpu_s: float
    online: OnlineState


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.json"
        self.checkpoint = path / "checkpoint.json"
        self.laps = path / "laps.csv"
        self.champion = path / "champion.json"
        self.picture = path / "run.png"
        self._files = self.settings, self.checkpoint, self.laps, self.champion, self.picture

    @classmethod
    def numbered(cls, name: str) -> "RunFolder":
        """A new folder `runs/NAME-N`."""
        number = 1
        while True:
            path = Path("runs", f"{name}-{number}")
            try:
                path.mkdir(parents=True)
            except FileExistsError:
                number += 1
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}; choose a folder with --out") from None
            else:
                return cls(path)

    def check_unused(self) -> None:
        for file in self._files:
            if os.path.lexists(file):
                raise InputError(
                    f"{self.path} already holds a run's {file.name}; choose another folder, or "
                    "carry on with `hotlap resume`"
                )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other commands out. The system frees the lock if this process is killed."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path} is in use by another Hotlap command") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot keep a run here: {error.strerror}") from None
        try:
            for file in self._files:
                for draft in self.path.glob(f".{file.name}.*.draft"):
                    draft.unlink()
            yield
        finally:
            lock.release()

    def rewind_laps(self, csv_bytes: int) -> None:
        """Drop the rows that the checkpoint does not know of; they will be driven again."""
        if csv_bytes > (self.laps.stat().st_size if self.laps.exists() else 0):
            raise InputError(f"{self.laps}: rows are missing that the checkpoint counts on")
        with self.laps.open("ab") as file:
            file.truncate(csv_bytes)

    def append_laps(self, laps: Sequence[Lap]) -> int:
        """Put the rows safely on disk, and return the file's size."""
        with self.laps.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                laps if file.tell() else [Lap._fields, *laps]
            )
            file.flush()
            os.fsync(file.fileno())
            return file.tell()

    def lap_times_s(self) -> Array:
        try:
            return np.loadtxt(self.laps, delimiter=",", skiprows=1, usecols=1, ndmin=1)
        except ValueError as error:
            raise InputError(f"{self.laps}: it has been changed: {error}") from None
