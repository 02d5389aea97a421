"""An experiment's results, kept in its folder under a digest of all that decided each."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hotlap.engines.engine import BATCH_LANES
from hotlap.fingerprint import digest, hotlap_digest
from hotlap.storage import MB, Document, remove_drafts
from hotlap.workers import OnProgress, Workers

Values = dict[str, Any]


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


def _batches(items: Sequence[WorkItem], workers: int) -> list[list[WorkItem]]:
    """As few as the items allow, unless that would leave workers idle while lanes wait."""
    groups: dict[Hashable, list[WorkItem]] = {}
    for item in items:
        groups.setdefault((item.compute, item.group, item.batch), []).append(item)
    batches = []
    for group in groups.values():
        share = max(math.ceil(len(items) / workers), BATCH_LANES)
        count = math.ceil(len(group) / min(group[0].batch, share))
        lanes = min(group[0].batch, BATCH_LANES)
        size = math.ceil(len(group) / count / lanes) * lanes  # Whole blocks leave no lane idle.
        batches += [group[first : first + size] for first in range(0, len(group), size)]
    return batches


class Store:
    def __init__(self, folder: Path, workers: Workers, progress: OnProgress | None) -> None:
        self._folder, self._workers, self._progress = folder, workers, progress
        self.costs: dict[str, tuple[float, float]] = {}  # Simulated and CPU seconds, by key.
        self._code = hotlap_digest()
        folder.mkdir(exist_ok=True)
        remove_drafts(folder)

    def _path(self, item: WorkItem) -> Path:
        return self._folder / f"{digest(self._code, item.key)}.json"

    def fetch(self, stage: str, items: Sequence[WorkItem]) -> list[Values]:
        """Each item's result, from the folder or else from the workers."""
        unique = {item.key: item for item in items}
        missing = [each for each in unique.values() if not self._path(each).exists()]
        batches = _batches(missing, self._workers.count)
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
