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


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Sequence[str]

    @property
    def has_rows(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > len(",".join(self.columns)) + 2

    def rewind(self, csv_bytes: int) -> None:
        """Drop the rows that the checkpoint does not know of; they will be driven again."""
        if csv_bytes > (self.path.stat().st_size if self.path.exists() else 0):
            raise InputError(f"{self.path}: rows are missing that the checkpoint counts on")
        with self.path.open("ab") as file:
            file.truncate(csv_bytes)

    def append(self, rows: Sequence[Sequence[Any]]) -> int:
        """Put the rows safely on disk, and return the file's size."""
        with self.path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                rows if file.tell() else [self.columns, *rows]
            )
            file.flush()
            os.fsync(file.fileno())
            return file.tell()

    def column(self, name: str) -> Array:
        index = self.columns.index(name)
        try:
            return np.loadtxt(self.path, delimiter=",", skiprows=1, usecols=index, ndmin=1)
        except ValueError as error:
            raise InputError(f"{self.path}: it has been changed: {error}") from None
