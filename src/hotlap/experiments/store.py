"""An experiment's work. It is done in this process, on this machine's cores or on Dask, and kept in
the experiment's folder under a digest of all that decided it."""

import hashlib
import json
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pickle import PicklingError
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from hotlap.engines.engine import BATCH_LANES
from hotlap.errors import EngineError, InputError
from hotlap.experiments.fingerprint import hotlap_digest
from hotlap.pool import WorkerKilledError, open_pool
from hotlap.storage import MB, Document

Work = Callable[[], Any]
_CONNECT_S = 15

Values = dict[str, Any]
OnProgress = Callable[[str, int, int], None]


def send_by_value(modules: Iterable[ModuleType]) -> None:
    """Have a user's modules travel with the work, since a worker may not have their files."""
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
        try:
            cloudpickle.dumps(module)
        except (TypeError, PicklingError):
            # It holds a lock or an open file, say, so each worker must import it.
            cloudpickle.unregister_pickle_by_value(module)


def _do(packed: bytes) -> Any:
    return cloudpickle.loads(packed)()


class Workers(ExitStack):
    """Processes or a cluster. They start when there is work, and end with the `with`."""

    def __init__(self, count: int, cluster: str | None) -> None:
        super().__init__()
        self.count, self._pool = count, None
        self._client: Any = None if cluster is None else self._connect(cluster)
        if self._client:
            self.count = sum(self._client.nthreads().values()) or count

    def _connect(self, address: str) -> Any:
        import distributed

        try:
            client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError):
            problem = f"no Dask scheduler answered at {address!r:.80} within {_CONNECT_S} s"
            raise InputError(f"cluster: {problem}") from None
        return self.enter_context(client)

    def do(self, works: Sequence[Work]) -> Iterator[tuple[int, Any]]:
        """Each work's number and result, as they end."""
        if self._client:
            yield from self._on_cluster(works)
        elif self.count == 1 or len(works) == 1:
            yield from enumerate(work() for work in works)
        else:
            yield from self._on_cores(works)

    def _on_cores(self, works: Sequence[Work]) -> Iterator[tuple[int, Any]]:
        if self._pool is None:
            self._pool = pool = open_pool(self.count)
            self.callback(pool.shutdown, kill_workers=True)
        assert self._pool
        futures = {self._pool.submit(work): number for number, work in enumerate(works)}
        try:
            yield from ((futures[each], each.result()) for each in as_completed(futures))
        except WorkerKilledError:
            raise EngineError("a worker was killed; run the same command to carry on") from None

    def _on_cluster(self, works: Sequence[Work]) -> Iterator[tuple[int, Any]]:
        import distributed

        # The scheduler gives a lost worker's tasks to another.
        submit = self._client.submit
        futures = {submit(_do, cloudpickle.dumps(w), pure=False): k for k, w in enumerate(works)}
        try:
            for each in distributed.as_completed(list(futures), loop=self._client.loop):
                yield futures.pop(each), each.result()
        except (distributed.KilledWorker, distributed.CancelledError):
            raise EngineError("the cluster was lost; run the same command to carry on") from None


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
        for draft in folder.glob(".*.draft"):
            draft.unlink()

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
