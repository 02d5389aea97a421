"""Many rollouts of one scenario: in one batch on the simulator, or with a game for each worker."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.records import Array
from hotlap.engines.engine import Engine, seated, seating
from hotlap.engines.sim.simulator import Simulator
from hotlap.errors import EngineError, warn_input
from hotlap.policies.policy import Fit, Policy
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.results import Results
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits

_MOST_RACES, _MOST_TABLE_BYTES = 2048, 1 << 27
_TASKS_PER_WORKER = 32  # So that none waits long for the last.
_WORTH_WORKERS = 32  # Rollouts of a hosted policy. A worker takes a second or two to start.

Outcome = TypeVar("Outcome")
# Takes a batch that is ready, and its cars with a row per rollout. It may go to another process.
Drive = Callable[[Batch, Array], Outcome]

_workers_own: list["Evaluator"] = []


class Rollouts(NamedTuple):
    """Each has its own variant of the policy, and perhaps its own conditions."""

    variants: Sequence[Fit]
    grip: Array
    delay: Array  # The share of a tick by which controls are late.
    # Stations, offsets and angles, with a row per rollout and a column per car. None is the grid.
    start: Array | None

    def part(self, first: int, count: int) -> "Rollouts":
        own = slice(first, first + count)
        start = None if self.start is None else self.start[:, own]
        return Rollouts(self.variants[own], self.grip[own], self.delay[own], start)


def _open_in_worker(scenario: Scenario, policy: Policy) -> None:
    _workers_own.append(Evaluator(scenario, policy, 1))


def _drive_in_worker(drive: Drive[Outcome], rollouts: Rollouts) -> list[Outcome]:
    return _workers_own[0].drive_here(drive, rollouts)


def _run_stint(limits: Limits, workers: int, batch: Batch, cars: Array) -> Results:
    return batch.run(limits, workers)[cars[:, 0]]


def _sharing(
    scenario: Scenario, policy: Policy, usual: int, workers: int | None
) -> tuple[str | None, int]:
    """How rollouts run side by side, as `Traits.parallel` says it, and on how many workers."""
    parallel, count = scenario.traits.parallel, min(workers or available_cores(), usual)
    if not policy.IS_HOSTED:
        return parallel, count
    # A user's function may remember things in its module, so a process drives one car at a time.
    if not parallel or count == 1 or (workers is None and usual < _WORTH_WORKERS):
        return None, 1
    from hotlap.pool import can_send

    if can_send(policy):
        return "processes", count
    warn_input("the driver holds something that cannot be pickled, so it runs on one core")
    return None, 1


class Evaluator(ExitStack):
    """It keeps engines running for `usual` rollouts at a time, so use it in a `with`."""

    def __init__(
        self, scenario: Scenario, policy: Policy, usual: int, workers: int | None = None
    ) -> None:
        super().__init__()
        self.scenario, self.fit = scenario, policy.fit(scenario.car)
        parallel, self.workers = _sharing(scenario, policy, usual, workers)
        most = min(_MOST_RACES, _MOST_TABLE_BYTES // max(self.fit.table.nbytes, 1))
        self.races = max(min(usual, most), 1) if parallel == "lanes" else 1
        field = [policy, *scenario.opponents]
        self._cars = seating(self.races, len(field))
        cars = [scenario.car] * self._cars.size
        self.batches: list[Batch] = []
        self._pool: Any = None
        with ExitStack() as on_failure:
            for _ in range(self.workers if parallel == "threads" else 1):
                engine = on_failure.enter_context(scenario.open(cars, len(field)))
                self.batches.append(Batch(engine, seated([field] * self.races), cars))
            if isinstance(engine, Simulator):
                engine.widen(scenario.margin_m)
            if parallel == "processes" and self.workers > 1:
                from hotlap.pool import open_pool

                # This compiles once what each worker would.
                self.batches[0].advance(0 if policy.IS_HOSTED else 1)
                self._pool = open_pool(self.workers, partial(_open_in_worker, scenario, policy))
                on_failure.callback(self._pool.shutdown, kill_workers=True)
            self.enter_context(on_failure.pop_all())

    @property
    def tick_ms(self) -> int:
        return self.batches[0].engine.tick_ms

    @property
    def missed_ticks(self) -> int:
        return sum(batch.engine.missed_ticks for batch in self.batches)

    def variants(self, tables: Sequence[Array]) -> list[Fit]:
        """The policy with each of these tables, such as the weights of other networks."""
        return [self.fit._replace(table=table) for table in tables]

    def evaluate(self, variants: Sequence[Fit], limits: Limits, **conditions: Any) -> Results:
        """One stint of each variant, under `conditions` as for `map`."""
        return Results.join(
            self.map(partial(_run_stint, limits, self.workers), variants, **conditions)
        )

    def map(
        self,
        drive: Drive[Outcome],
        variants: Sequence[Fit],
        *,
        grip: ArrayLike = 1.0,
        delay: ArrayLike = 0.0,
        start: Array | None = None,
    ) -> list[Outcome]:
        """What `drive` makes of each batch of rollouts, in order. See `Rollouts` for the rest."""
        count = len(variants)
        rollouts = Rollouts(
            variants, np.broadcast_to(grip, count), np.broadcast_to(delay, count), start
        )
        if self._pool is None:
            return self.drive_here(drive, rollouts)
        from hotlap.pool import WorkerKilledError

        size = -(-count // (_TASKS_PER_WORKER * self.workers))
        try:
            submit = partial(self._pool.submit, _drive_in_worker, drive)
            tasks = [submit(rollouts.part(first, size)) for first in range(0, count, size)]
            return [outcome for task in tasks for outcome in task.result()]
        except WorkerKilledError:
            raise EngineError("a worker was killed; a run can go on with `hotlap resume`") from None

    def drive_here(self, drive: Drive[Outcome], rollouts: Rollouts) -> list[Outcome]:
        """`map` in this process."""
        idle: SimpleQueue[Batch] = SimpleQueue()
        for batch in self.batches:
            idle.put(batch)

        def run(first: int) -> Outcome:
            batch, part = idle.get(), rollouts.part(first, self.races)
            try:
                self._prepare(batch, part)
                return drive(batch, self._cars[: len(part.variants)])
            finally:
                idle.put(batch)

        firsts = range(0, len(rollouts.variants), self.races)
        if len(self.batches) == 1:
            return list(map(run, firsts))
        with ThreadPoolExecutor(len(self.batches)) as pool:
            return list(pool.map(run, firsts))

    def _prepare(self, batch: Batch, rollouts: Rollouts) -> None:
        """Spare races repeat the last."""
        cars, scenario = self._cars, self.scenario
        numbers = np.minimum(np.arange(len(cars)), len(rollouts.variants) - 1)
        order = cars.argsort(axis=None)
        start = rollouts.start
        start = None if start is None else start[:, numbers].reshape(3, -1)[:, order]
        batch.reset(None if start is None else list(start))
        if scenario.rolling_ticks and start is not None:
            # A driver that never slows for a turn holds each car in its lane.
            batch.assign(cars.ravel(), scripted("sample", top_kmh=50, clear_m=0).fit(scenario.car))
            batch.set_params(np.sort(cars, None), {"lane": start[1] / batch.engine["half_width_m"]})
            batch.vary(1.0, 0.0)
            batch.run(Limits(ticks_on(batch.engine, scenario.rolling_ticks)), self.workers)
            for column, opponent in enumerate(scenario.opponents, 1):
                batch.assign(cars[:, column], opponent.fit(scenario.car))
        batch.assign(cars[:, 0], [rollouts.variants[number] for number in numbers])
        batch.vary(rollouts.grip[numbers, None], rollouts.delay[numbers, None], cars)


def ticks_on(engine: Engine, torcs_ticks: int) -> int:
    """How many of an engine's ticks last as long as so many of TORCS's."""
    return torcs_ticks * Engine.tick_ms // engine.tick_ms
