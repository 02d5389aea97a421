"""A championship's folder: what it is for, each run that is over, and the results."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hotlap.championships.runs import Held, RunRecord
from hotlap.errors import InputError
from hotlap.storage import Document, checksum, held, remove_drafts, replacing

CHARTER, _RECORDS, _SCRATCH = "championship.json", ".record.json", ".scratch"


class Charter(Document):
    NOUN = "championship"

    terms: dict[str, Any]  # What makes it this championship, and no other.
    # Of each result file, as Hotlap last wrote it. A kill may leave it as it was before that.
    checksums: dict[str, list[str]] = {}  # noqa: RUF012 (pydantic copies it)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)


class ChampionshipFolder:
    """A run is known by its stem: the path in the folder that its files' names begin with."""

    def __init__(self, path: Path, terms: dict[str, Any]) -> None:
        self.path, self.scratch = path, path.absolute() / _SCRATCH
        self._charter = Charter.model_validate_json(Charter(terms=terms).as_json())

    def _take_up(self) -> None:
        """Begin this championship in the folder, or find it there."""
        file = self.path / CHARTER
        if not file.exists():
            if any(each.name[0] != "." for each in self.path.iterdir()):
                raise InputError(f"out: {self.path} holds other files; choose a new folder")
            self._charter.save(file)
            return
        kept = Charter.load(file)
        for name, value in self._charter.terms.items():
            if kept.terms.get(name) != value:
                raise InputError(
                    f"out: {self.path} holds a championship that differs in `{name}`; "
                    "choose a new folder"
                )
        self._charter = kept

    @contextmanager
    def opened(self) -> Iterator[None]:
        with held(self.path):
            self._take_up()
            remove_drafts(self.path, is_deep=True)
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(exist_ok=True)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    def file(self, stem: str, ending: str) -> Path:
        return self.path / f"{stem}{ending}"

    def record(self, stem: str) -> RunRecord | None:
        """That of a run which is over."""
        file = self.file(stem, _RECORDS)
        return RunRecord.load(file) if file.exists() else None

    def keep(self, stem: str, key: str, run: Held) -> RunRecord:
        """The record comes last, so a run that a kill cuts short is held again."""
        (record, files), old = run, self.record(stem)
        for ending in (_RECORDS, *old.files) if old else ():
            if "/" not in ending and "\\" not in ending:
                self.file(stem, ending).unlink(missing_ok=True)
        for ending, content in files.items():
            _write(self.file(stem, ending), content)
        record = record.model_copy(update={"key": key, "files": tuple(files)})
        _write(self.file(stem, _RECORDS), record.as_json().encode())
        return record

    def check_results(self, names: Iterable[str]) -> None:
        """Raise `InputError` if one of these files is there, and not as Hotlap wrote it."""
        for name in names:
            file, known = self.path / name, self._charter.checksums.get(name, ())
            if file.exists() and not (file.is_file() and checksum(file.read_bytes()) in known):
                raise InputError(f"out: {file} has been changed; move it, and it is made afresh")

    def publish(self, results: Mapping[str, bytes]) -> None:
        self.check_results(results)
        checksums = dict(self._charter.checksums)
        for name, content in results.items():
            old = [(self.path / name).read_bytes()] if (self.path / name).exists() else []
            checksums[name] = sorted(set(map(checksum, [content, *old])))
        self._charter = self._charter.model_copy(update={"checksums": checksums})
        self._charter.save(self.path / CHARTER)
        for name, content in results.items():
            _write(self.path / name, content)
