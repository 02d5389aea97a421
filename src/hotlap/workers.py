"""Work that is done in this process, on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from pickle import PicklingError
from types import ModuleType
from typing import Any

import cloudpickle

from hotlap.errors import EngineError, InputError, needs_extra

Work = Callable[[], Any]
OnProgress = Callable[[str, int, int], None]  # A stage, its works that are done, and all of them.
_CONNECT_S = 15


def check_workers(count: int | None, cluster: str | None) -> None:
    if cluster is not None and count is not None:
        raise InputError("workers: a cluster brings its own")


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
        with needs_extra("lab", "cluster"):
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
        from hotlap.pool import WorkerKilledError, open_pool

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
