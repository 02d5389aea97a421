"""Finished work, kept in an experiment's folder under a digest of all that decided it."""

import hashlib
import json
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hotlap.experiments.fingerprint import hotlap_digest
from hotlap.experiments.workers import Workers
from hotlap.storage import MB, Document

Values = dict[str, Any]
OnProgress = Callable[[str, int, int], None]


class Kept(Document):
    NOUN = "result"
    LIMIT_BYTES = 100 * MB
    INDENT = None

    values: Values


class WorkItem(NamedTuple):
    """One task. `compute` takes up to `batch` tasks of one `group` at a time."""

    key: str
    compute: Callable[[Sequence[Any]], Sequence[Values]]
    task: Any
    group: Hashable = None
    batch: int = 1


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _batches(items: Sequence[WorkItem]) -> list[list[WorkItem]]:
    groups: dict[Hashable, list[WorkItem]] = {}
    for item in items:
        groups.setdefault((item.compute, item.group, item.batch), []).append(item)
    return [
        group[first : first + group[0].batch]
        for group in groups.values()
        for first in range(0, len(group), group[0].batch)
    ]


class Store:
    def __init__(self, folder: Path, workers: Workers, progress: OnProgress | None) -> None:
        self._folder, self._workers, self._progress = folder, workers, progress
        self.costs: dict[str, tuple[float, float]] = {}  # Simulated and CPU seconds, by key.
        self._code = hotlap_digest()
        folder.mkdir(exist_ok=True)
        for draft in folder.glob(".*.draft"):
            draft.unlink()

    def _path(self, item: WorkItem) -> Path:
        return self._folder / f"{digest(self._code, item.key)}.json"

    def fetch(self, stage: str, items: Sequence[WorkItem]) -> list[Values]:
        """Each item's result, from the folder or else from the workers."""
        unique = {item.key: item for item in items}
        batches = _batches([each for each in unique.values() if not self._path(each).exists()])
        done = len(unique) - sum(map(len, batches))
        report = partial(self._progress or (lambda *_: None), stage)
        report(done, len(unique))
        works = [partial(batch[0].compute, [each.task for each in batch]) for batch in batches]
        for number, results in self._workers.do(works) if works else ():
            for item, values in zip(batches[number], results, strict=True):
                Kept(values=values).save(self._path(item))
            done += len(results)
            report(done, len(unique))
        found = {key: Kept.load(self._path(item)).values for key, item in unique.items()}
        self.costs |= {key: (each["simulated_s"], each["cpu_s"]) for key, each in found.items()}
        return [found[item.key] for item in items]
