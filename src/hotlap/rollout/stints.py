"""Running stints: every car of a crew drives until its limit of ticks or laps."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import Engine
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.loop import Cockpits, Reading, drive_blocks, set_controls
from hotlap.rollout.tally import TALLY_FIELDS, PlainTally, Stint, to_stint

# One call lasts some tens of milliseconds at most, so that Ctrl-C is heard.
_TICKS_PER_CALL = 2000
_BLOCKS_PER_CALL = 4
_NO_LIMIT = 2**62
_NEVER = Event()
_NOTHING_COUNTED = (0,) * (len(TALLY_FIELDS) - 7)
NO_READINGS = Reading.zeros(0).reshape(0, 0)

OnReadings = Callable[[Array], None]


class Limits(NamedTuple):
    ticks: int
    laps: int | None = None
    recovery_ticks: int | None = None
    until_recovered: bool = False
    end_m: float = math.inf
    safe_position: float = 1.0
    longest_lap_s: float = 0.0  # Give it for a race, to which TORCS's rules then apply.

    def new_tally(self) -> tuple[float, ...]:
        laps, recovery_ticks = self.laps or _NO_LIMIT, self.recovery_ticks or _NO_LIMIT
        limits = self.ticks, laps, recovery_ticks, self.until_recovered, self.end_m
        return *limits, self.safe_position, self.longest_lap_s, *_NOTHING_COUNTED


def lap_limit_s(length_m: float) -> float:
    """The longest that TORCS lets a lap last."""
    return 84.5 + length_m / 10


def race_limits(laps: int | None, longest_lap_s: float) -> Limits:
    """A race ends for a car at the flag, or when a lap lasts too long."""
    return Limits(_NO_LIMIT, laps, longest_lap_s=longest_lap_s)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_stints(
    batch: Batch,
    ticks: int | None = None,
    *,
    laps: int | None = None,
    recovery_ticks: int | None = None,
    safe_position: float = 1.0,
    is_race: bool = False,
    workers: int | None = None,
    on_readings: OnReadings | None = None,
) -> list[Stint]:
    """Drive until each car has done `ticks` or `laps`, has used `recovery_ticks`, or retires.

    With no `ticks`, the cars get TORCS's limit for each lap. A car that ends early rolls on unseen
    with the rest, so place it before reuse. Its tally counts how far it strays past the track
    position `safe_position`. With `is_race`, TORCS's rules apply. `on_readings`, for an engine with
    one race, gets chunks of telemetry with a row per tick and a column per car.
    """
    engine = batch.engine
    if not isinstance(engine, Simulator):
        # Compile before an SCR server's clock starts.
        set_controls(engine.blocks[:0], *batch.cockpits, 1, 0, NO_READINGS)
    longest_s = lap_limit_s(engine.length_m)
    limits = Limits(ticks or 0, laps, recovery_ticks, safe_position=safe_position)
    if is_race:
        limits = race_limits(laps, longest_s)
    elif ticks is None:
        limits = limits._replace(ticks=(laps or 1) * int(longest_s * 1000 / engine.tick_ms))
    batch.seats["tally"] = limits.new_tally()
    if not isinstance(engine, Simulator):
        drive = partial(_drive_by_ticks, engine, batch.cockpits)
    elif len(engine.blocks) == engine.race_size:
        drive = _compiled_drive(engine, batch.cockpits, slice(None))
    else:
        return _run_batch(engine, batch.cockpits, workers or available_cores())
    return _run(drive, batch.seats, _NEVER, on_readings)


def _drive_by_ticks(engine: Engine, cockpits: Cockpits, ticks: int, readings: Array) -> None:
    frames, seats, weights, values = cockpits
    for tick in range(ticks):
        engine.sense()
        if not set_controls(engine.blocks, frames, seats, weights, values, 1, tick, readings):
            break
        engine.step()


def _compiled_drive(sim: Simulator, cockpits: Cockpits, blocks: slice) -> partial[None]:
    arrays = sim.blocks[blocks], sim.fans[blocks], sim.terrain, cockpits
    return partial(drive_blocks, *arrays, sim.race_size, 1)


def _run_batch(sim: Simulator, cockpits: Cockpits, workers: int) -> list[Stint]:
    # Small batches go in small parts, so that no core waits long for the last.
    size = min(len(sim.blocks) // (8 * workers), _BLOCKS_PER_CALL) // sim.race_size
    size, stop = max(size, 1) * sim.race_size, Event()

    def run(first: int) -> list[Stint]:
        cars = slice(first * sim.lanes, (first + size) * sim.lanes)
        part = Cockpits(*(rows[cars] for rows in cockpits))
        return _run(_compiled_drive(sim, part, slice(first, first + size)), part.seats, stop, None)

    with ThreadPoolExecutor(workers) as pool:
        try:
            return [s for group in pool.map(run, range(0, len(sim.blocks), size)) for s in group]
        finally:
            stop.set()


def _run(
    drive: Callable[[int, Array], None], seats: Array, stop: Event, on_readings: OnReadings | None
) -> list[Stint]:
    readings = NO_READINGS
    if on_readings:
        readings = Reading.zeros(_TICKS_PER_CALL * len(seats)).reshape(-1, len(seats))
    lap_times_s: list[list[float]] = [[] for _ in range(len(seats))]
    read_ticks = 0
    while True:
        drive(_TICKS_PER_CALL, readings)
        tallies: list[Any] = list(map(PlainTally._make, seats["tally"].tolist()))
        for car, tally in enumerate(tallies):
            if tally.laps_noted:
                lap_times_s[car] += seats["lap_times_s"][car][: tally.laps_noted].tolist()
                seats["tally"]["laps_noted"][car] = 0
        if on_readings:
            driven_ticks = max(tally.ticks for tally in tallies)
            on_readings(readings[: driven_ticks - read_ticks])
            read_ticks = driven_ticks
        if all(tally.done for tally in tallies) or stop.is_set():
            return [to_stint(*pair) for pair in zip(tallies, lap_times_s, strict=True)]


def record_stint(batch: Batch, laps: int, recovery_ticks: int | None = None) -> tuple[Stint, Array]:
    """One car's stint, with its telemetry."""
    chunks = [Reading.zeros(0)]
    (stint,) = run_stints(
        batch,
        laps=laps,
        recovery_ticks=recovery_ticks,
        on_readings=lambda rows: chunks.append(rows[:, 0].copy()),
    )
    return stint, np.concatenate(chunks)


def run_tallies(batch: Batch, limits: Limits, workers: int) -> Array:
    """Short stints on the simulator, with little Python: it returns the tallies as they are."""
    sim, tallies = batch.engine, batch.seats["tally"]
    assert isinstance(sim, Simulator)
    tallies[:], drive = limits.new_tally(), _compiled_drive(sim, batch.cockpits, slice(None))
    if workers > 1:
        _run_batch(sim, batch.cockpits, workers)
    while not tallies["done"].all():
        drive(_TICKS_PER_CALL, NO_READINGS)
    return tallies


def drive_race(batch: Batch, ticks: int, readings: Array) -> None:
    """One race on the simulator, with no end: its caller keeps the score."""
    sim = batch.engine
    assert isinstance(sim, Simulator)
    batch.seats["tally"] = Limits(_NO_LIMIT).new_tally()
    drive_blocks(
        sim.blocks, sim.fans, sim.terrain, batch.cockpits, sim.race_size, 0, ticks, readings
    )


class Relay:
    """Cars whose stints start and end each at its own time: one block, or one car on any engine."""

    def __init__(self, batch: Batch) -> None:
        assert len(batch.engine.blocks) == 1
        self._batch, self._tallies = batch, batch.seats["tally"]
        self._done, self._noted = self._tallies["done"], self._tallies["laps_noted"]
        self._noted_times_s = batch.seats["lap_times_s"]
        self._done[:] = True
        self._lap_times_s: dict[int, list[float]] = {}  # Of the cars that are in a stint.

    def start(self, car: int, limits: Limits) -> None:
        self._tallies[car], self._lap_times_s[car] = limits.new_tally(), []

    def run(self) -> list[tuple[int, Stint]]:
        """Drive until a stint ends, and stop all cars there. Returns those that ended, by car."""
        ended: list[tuple[int, Stint]] = []
        while self._lap_times_s and not ended:
            ended = self.run_for(_TICKS_PER_CALL)
        return ended

    def run_for(self, ticks: int, readings: Array = NO_READINGS) -> list[tuple[int, Stint]]:
        """The same, but for at most `ticks`."""
        engine, cockpits, going = self._batch.engine, self._batch.cockpits, self._lap_times_s
        ended: list[tuple[int, Stint]] = []
        if isinstance(engine, Simulator):
            arrays = engine.blocks, engine.fans, engine.terrain, cockpits
            drive_blocks(*arrays, 1, len(going), ticks, readings)
        else:
            _drive_by_ticks(engine, cockpits, ticks, readings)
        done, noted = self._done.tolist(), self._noted.tolist()
        for car in sorted(going):
            if noted[car]:
                going[car] += self._noted_times_s[car, : noted[car]].tolist()
                self._noted[car] = 0
            if done[car]:
                tally = PlainTally._make(self._tallies.item(car))
                ended.append((car, to_stint(tally, going.pop(car))))
        return ended
