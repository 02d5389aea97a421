"""Many short races of the same entrants: one batch on the simulator, or a game for each core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import FULL_WEAR, Wear
from hotlap.engines.seating import seated, seating
from hotlap.errors import EngineError, needs_extra
from hotlap.policies.catalogue import AnyDriver
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.stints import available_cores

_MAX_BATCH = 2048
_TASKS_PER_WORKER = 32  # So that none waits long for the last.

Outcome = TypeVar("Outcome")
# Takes a crew, its cars' indices with a row per race, and those races' numbers. It may be sent to
# another process.
Drive = Callable[[Batch, Array, Array], Sequence[Outcome]]

_workers_own: list["Heats"] = []


def _open_in_worker(scenario: Scenario, drivers: Sequence[AnyDriver], wear: Wear) -> None:
    _workers_own.append(Heats(scenario, drivers, 1, wear))


def _run_in_worker(drive: Drive[Outcome], firsts: range, count: int) -> list[Outcome]:
    return _workers_own[0].run_some(drive, firsts, count)


class Heats(ExitStack):
    """It holds running engines, so use it in a `with`. `usual` heats are run at a time."""

    def __init__(
        self,
        scenario: Scenario,
        drivers: Sequence[AnyDriver],
        usual: int,
        wear: Wear = FULL_WEAR,
        workers: int | None = None,
    ) -> None:
        super().__init__()
        self._races = min(usual, _MAX_BATCH) if scenario.engine == "sim" else 1
        self._cars, self._workers = (
            seating(self._races, len(drivers)),
            min(workers or available_cores(), usual),
        )
        cars = [scenario.car] * self._cars.size
        self.batches: list[Batch] = []
        self._pool: Any = None
        with ExitStack() as on_failure:
            for _ in range(self._workers if scenario.engine == "torcs" else 1):
                engine = on_failure.enter_context(scenario.open(cars, len(drivers), wear=wear))
                self.batches.append(Batch(engine, seated([drivers] * self._races), cars))
            # Python drives Bullet tick by tick, so threads would only wait for each other.
            if scenario.engine == "bullet" and self._workers > 1:
                with needs_extra("bullet", "engine bullet"):
                    from hotlap.pool import open_pool
                # This compiles once what each worker would.
                engine.step()
                self._pool = open_pool(
                    self._workers, partial(_open_in_worker, scenario, drivers, wear)
                )
                on_failure.callback(self._pool.shutdown, kill_workers=True)
            self.enter_context(on_failure.pop_all())

    def run(self, drive: Drive[Outcome], count: int) -> list[Outcome]:
        """The outcomes of the heats numbered from 0 up to `count`."""
        firsts = range(0, count, self._races)
        if self._pool is None:
            return self.run_some(drive, firsts, count)
        from hotlap.pool import WorkerKilledError

        size = -(-count // (_TASKS_PER_WORKER * self._workers))
        try:
            submit = partial(self._pool.submit, _run_in_worker, drive)
            tasks = [submit(firsts[at : at + size], count) for at in range(0, count, size)]
            return [outcome for task in tasks for outcome in task.result()]
        except WorkerKilledError:
            raise EngineError("a worker was killed; a run can go on with `hotlap resume`") from None

    def run_some(self, drive: Drive[Outcome], firsts: range, count: int) -> list[Outcome]:
        """In this process: the batches that begin with these heats."""
        idle: SimpleQueue[Batch] = SimpleQueue()
        for batch in self.batches:
            idle.put(batch)

        def run(first: int) -> Sequence[Outcome]:
            numbers = np.minimum(first + np.arange(len(self._cars)), count - 1)
            batch = idle.get()
            try:
                return drive(batch, self._cars, numbers)[: min(self._races, count - first)]
            finally:
                idle.put(batch)

        if len(self.batches) == 1:
            return [outcome for first in firsts for outcome in run(first)]
        with ThreadPoolExecutor(len(self.batches)) as pool:
            return [outcome for group in pool.map(run, firsts) for outcome in group]
