"""Running stints: every car of a crew drives until its limit of ticks or laps."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from typing import Any

from hotlap.compiled.records import Array
from hotlap.driving.crew import Crew
from hotlap.driving.loop import Cockpits, Reading, drive_blocks
from hotlap.driving.seat import Tally
from hotlap.engines.sim.block import TICK_MS
from hotlap.sensors.state import RETIREMENTS
from hotlap.tracks.track import Track

# One call lasts some tens of milliseconds at most, so that Ctrl-C is heard.
_TICKS_PER_CALL = 2000
_BLOCKS_PER_CALL = 4
_NO_LAP_LIMIT = 2**31
_NEVER = Event()
_TALLY_FIELDS = Tally.dtype().names or ()
_NOTHING_COUNTED = (0,) * (len(_TALLY_FIELDS) - 2)
_NO_READINGS = Reading.zeros(0)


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


def lap_limit_ticks(track: Track) -> int:
    """The longest that TORCS lets a lap last."""
    return int((84.5 + track.length_m / 10) * 1000 / TICK_MS)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_stints(
    crew: Crew,
    ticks: int,
    *,
    laps: int | None = None,
    workers: int | None = None,
    on_readings: Callable[[Array], None] | None = None,
) -> list[Stint]:
    """Drive until each car has done `ticks`, has finished `laps` since it was placed, or retires.

    A car that ends early rolls on unseen with the rest of its block, so place it before reuse.
    `on_readings` gets the first car's telemetry, a chunk at a time.
    """
    crew.seats["tally"] = (ticks, laps or _NO_LAP_LIMIT, *_NOTHING_COUNTED)
    blocks = crew.engine.blocks
    if len(blocks) <= _BLOCKS_PER_CALL:
        return _run_group(crew, slice(None), crew.cockpits, _NEVER, on_readings)
    stop = Event()

    def run(first: int) -> list[Stint]:
        cars = slice(first * crew.engine.lanes, (first + _BLOCKS_PER_CALL) * crew.engine.lanes)
        cockpits = Cockpits(*(rows[cars] for rows in crew.cockpits))
        group = slice(first, first + _BLOCKS_PER_CALL)
        return _run_group(crew, group, cockpits, stop, None if first else on_readings)

    with ThreadPoolExecutor(workers or available_cores()) as pool:
        try:
            groups = pool.map(run, range(0, len(blocks), _BLOCKS_PER_CALL))
            return [stint for group in groups for stint in group]
        finally:
            stop.set()


def _run_group(
    crew: Crew,
    group: slice,
    cockpits: Cockpits,
    stop: Event,
    on_readings: Callable[[Array], None] | None,
) -> list[Stint]:
    seats, blocks, fans = cockpits.seats, crew.engine.blocks[group], crew.fans[group]
    readings = Reading.zeros(_TICKS_PER_CALL) if on_readings else _NO_READINGS
    lap_times_s: list[list[float]] = [[] for _ in range(len(seats))]
    read_ticks = 0
    while True:
        drive_blocks(blocks, fans, crew.engine.terrain, cockpits, _TICKS_PER_CALL, readings)
        # Plain values are read many times faster than NumPy's records, which shows in short slots.
        tallies = [dict(zip(_TALLY_FIELDS, row, strict=True)) for row in seats["tally"].tolist()]
        for car, tally in enumerate(tallies):
            if tally["laps_noted"]:
                lap_times_s[car] += seats["lap_times_s"][car][: tally["laps_noted"]].tolist()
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
