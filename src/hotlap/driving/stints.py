"""Running stints: every car of a crew drives until its limit of ticks or laps."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

from hotlap.compiled.records import Array
from hotlap.driving.crew import Crew
from hotlap.driving.loop import Cockpits, Reading, drive_blocks, set_controls
from hotlap.driving.seat import Tally
from hotlap.engines.engine import Engine
from hotlap.engines.sim.block import TICK_MS
from hotlap.engines.sim.simulator import Simulator
from hotlap.sensors.state import RETIREMENTS

# One call lasts some tens of milliseconds at most, so that Ctrl-C is heard.
_TICKS_PER_CALL = 2048
_BLOCKS_PER_CALL = 4
_NO_LAP_LIMIT = 2**31
_NEVER = Event()
_TALLY_FIELDS = Tally.dtype().names or ()
_NOTHING_COUNTED = (0,) * (len(_TALLY_FIELDS) - 2)
_NO_READINGS = Reading.zeros(0)

OnReadings = Callable[[Array], None]


@dataclass(frozen=True)
class Stint:
    """What one car did in one stint. A fitness function takes one of these."""

    ticks: int
    time_s: float
    distance_m: float  # Along the centre line; driving the wrong way takes from it.
    ticks_off_track: int
    ticks_recovering: int
    damage: float
    lap_times_s: tuple[float, ...]  # Of the laps that ended in this stint.
    retired: str | None  # Why the car stopped for good, if it did.


def lap_limit_s(length_m: float) -> float:
    """The longest that TORCS lets a lap last."""
    return 84.5 + length_m / 10


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_stints(
    crew: Crew,
    ticks: int | None = None,
    *,
    laps: int | None = None,
    workers: int | None = None,
    on_readings: OnReadings | None = None,
) -> list[Stint]:
    """Drive until each car has done `ticks`, has finished `laps` more, or retires.

    With no `ticks`, the cars get TORCS's limit for each lap. A car that ends early rolls on unseen
    with the rest, so place it before reuse. `on_readings` gets the first car's telemetry in chunks.
    """
    engine = crew.engine
    if not isinstance(engine, Simulator):
        # Compile before an SCR server's clock starts.
        set_controls(engine.blocks[:0], *crew.cockpits, 0, _NO_READINGS)
    if ticks is None:
        ticks = (laps or 1) * int(lap_limit_s(engine.length_m) * 1000 / TICK_MS)
    crew.seats["tally"] = (ticks, laps or _NO_LAP_LIMIT, *_NOTHING_COUNTED)
    if isinstance(engine, Simulator):
        return _run_simulator(engine, crew.cockpits, workers, on_readings)
    return _run(partial(_drive_by_ticks, engine, crew.cockpits), crew.seats, _NEVER, on_readings)


def _drive_by_ticks(engine: Engine, cockpits: Cockpits, ticks: int, readings: Array) -> None:
    frames, seats, weights, values = cockpits
    for tick in range(ticks):
        engine.sense()
        if not set_controls(engine.blocks, frames, seats, weights, values, tick, readings):
            break
        engine.step()


def _run_simulator(
    sim: Simulator, cockpits: Cockpits, workers: int | None, on_readings: OnReadings | None
) -> list[Stint]:
    if len(sim.blocks) <= _BLOCKS_PER_CALL:
        drive = partial(drive_blocks, sim.blocks, sim.fans, sim.terrain, cockpits)
        return _run(drive, cockpits.seats, _NEVER, on_readings)
    stop = Event()

    def run(first: int) -> list[Stint]:
        blocks = slice(first, first + _BLOCKS_PER_CALL)
        cars = slice(blocks.start * sim.lanes, blocks.stop * sim.lanes)
        part = Cockpits(*(rows[cars] for rows in cockpits))
        drive = partial(drive_blocks, sim.blocks[blocks], sim.fans[blocks], sim.terrain, part)
        return _run(drive, part.seats, stop, None if first else on_readings)

    with ThreadPoolExecutor(workers or available_cores()) as pool:
        try:
            groups = pool.map(run, range(0, len(sim.blocks), _BLOCKS_PER_CALL))
            return [stint for group in groups for stint in group]
        finally:
            stop.set()


def _run(
    drive: Callable[[int, Array], None], seats: Array, stop: Event, on_readings: OnReadings | None
) -> list[Stint]:
    readings = Reading.zeros(_TICKS_PER_CALL) if on_readings else _NO_READINGS
    lap_times_s: list[list[float]] = [[] for _ in range(len(seats))]
    read_ticks = 0
    while True:
        drive(_TICKS_PER_CALL, readings)
        # Plain values are read many times faster than NumPy's records, which shows in short slots.
        tallies = [dict(zip(_TALLY_FIELDS, row, strict=True)) for row in seats["tally"].tolist()]
        for car, tally in enumerate(tallies):
            if tally["laps_noted"]:
                lap_times_s[car] += seats["lap_times_s"][car][: tally["laps_noted"]].tolist()
                seats["tally"]["laps_noted"][car] = 0
        if on_readings:
            on_readings(readings[: tallies[0]["ticks"] - read_ticks])
            read_ticks = tallies[0]["ticks"]
        if all(tally["done"] for tally in tallies) or stop.is_set():
            return [_stint(*pair) for pair in zip(tallies, lap_times_s, strict=True)]


def _stint(tally: dict[str, Any], lap_times_s: list[float]) -> Stint:
    return Stint(
        tally["ticks"],
        round(tally["time_s"], 6),
        tally["distance_m"],
        tally["ticks_off_track"],
        tally["ticks_recovering"],
        tally["damage"],
        tuple(lap_times_s),
        RETIREMENTS.get(tally["retired"]),
    )
