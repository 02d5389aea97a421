"""A run's CSV, which grows by whole rows and is cut back to its checkpoint."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.storage import MB, read_text, replacing, writing

_LIMIT_BYTES = 1000 * MB


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Sequence[str]

    @property
    def has_rows(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > len(",".join(self.columns)) + 2

    def check(self, count: int) -> list[str]:
        """The heading and that many rows, or an `InputError`. A spreadsheet may have saved it."""
        lines = read_text(self.path, _LIMIT_BYTES).splitlines() if count else []
        lines = [line.strip() for line in lines if line.strip(", \t")][: count + 1]
        if count and len(lines) <= count:
            raise InputError(f"{self.path}: rows are missing that the checkpoint counts on")
        heading, commas = ",".join(self.columns), len(self.columns) - 1
        if count and (lines[0] != heading or any(line.count(",") != commas for line in lines)):
            raise InputError(f"{self.path}: it has been changed; its columns must be {heading}")
        return lines

    def rewind(self, count: int) -> None:
        """Keep that many rows; the rest will be driven again."""
        lines = self.check(count)
        with replacing(self.path) as draft:
            draft.write_bytes("".join(f"{line}\n" for line in lines).encode())

    def append(self, rows: Sequence[Sequence[Any]]) -> None:
        """Put the rows safely on disk."""
        if not rows and self.has_rows:
            return
        with writing(self.path), self.path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                rows if file.tell() else [self.columns, *rows]
            )
            file.flush()
            os.fsync(file.fileno())

    def column(self, name: str) -> Array:
        if not self.has_rows:
            return np.zeros(0)
        index = self.columns.index(name)
        try:
            return np.loadtxt(self.path, delimiter=",", skiprows=1, usecols=index, ndmin=1)
        except ValueError as error:
            raise InputError(f"{self.path}: it has been changed: {error}") from None
