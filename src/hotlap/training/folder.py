"""A run's folder: its settings, copies, checkpoint, table, champion and picture."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hotlap.driving.copies import Copies
from hotlap.driving.venue import Venue
from hotlap.errors import InputError
from hotlap.storage import MB, Document, held
from hotlap.training.fastest.run import FastestRun, FastestState
from hotlap.training.generations import GenerationalRun, GenerationsState
from hotlap.training.keeping import keep_copies
from hotlap.training.online import OnlineRun, OnlineState
from hotlap.training.plan import LinePlan, Plan
from hotlap.training.polish import PolishState
from hotlap.training.table import Table

_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]')  # In a folder's name, on some system.


class Checkpoint(Document):
    NOUN = "checkpoint"
    LIMIT_BYTES = 1000 * MB
    INDENT = None

    csv_rows: Annotated[int, Field(ge=0)]  # What follows was written after this checkpoint.
    cpu_s: float
    online: OnlineState | None = None
    generations: GenerationsState | None = None
    fastest: FastestState | None = None
    polish: PolishState | None = None
    is_ahead: bool = False  # Whether the run has gone on since any champion in its folder.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.json"
        self.checkpoint = path / "checkpoint.json"
        self.champion = path / "champion.json"
        self.picture = path / "run.png"
        self.setup = path / "setup.xml"
        tables = (path / kind.TABLE for kind in (OnlineRun, GenerationalRun, FastestRun))
        results = self.champion, self.picture, self.setup
        self._files = self.settings, self.checkpoint, *tables, *results, Copies(path).folder

    @classmethod
    def numbered(cls, name: str, parent: Path = Path("runs")) -> "RunFolder":
        """A new folder `NAME-N`."""
        number = 1
        while True:
            path = parent / f"{_UNSAFE.sub('_', name)[:100]}-{number}"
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
        with held(self.path):
            for file in self._files:
                for draft in self.path.glob(f".{file.name}.*.draft"):
                    draft.unlink()
            yield

    def begin(self, plan: Plan | LinePlan, venues: Sequence[Venue]) -> None:
        """Write all that a run needs to be resumed."""
        plan.save(self.settings)
        keep_copies(self.path, venues)

    def table(self, name: str, columns: Sequence[str]) -> Table:
        return Table(self.path / name, columns)
