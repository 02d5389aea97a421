"""A run's folder: its settings, copies, checkpoint, table, champion and picture."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hotlap.errors import InputError
from hotlap.policies.copies import Copies
from hotlap.rollout.scenario import Scenario
from hotlap.storage import MB, Document, held
from hotlap.training.config import LineRunConfig, RunConfig
from hotlap.training.fastest.method import FastestMethod, FastestState
from hotlap.training.generations import GenerationalMethod, GenerationsState
from hotlap.training.keeping import keep_copies
from hotlap.training.online import OnlineMethod, OnlineState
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
        tables = (path / kind.TABLE for kind in (OnlineMethod, GenerationalMethod, FastestMethod))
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

    def begin(self, config: RunConfig | LineRunConfig, scenarios: Sequence[Scenario]) -> None:
        """Write all that a run needs to be resumed."""
        config.save(self.settings)
        keep_copies(self.path, scenarios)

    def table(self, name: str, columns: Sequence[str]) -> Table:
        return Table(self.path / name, columns)
