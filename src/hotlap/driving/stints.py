"""Running stints: every car of a crew drives until its limit of ticks or laps."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

from hotlap.compiled.records import Array
from hotlap.compiled.vectors import LANES
from hotlap.driving.crew import Crew
from hotlap.driving.loop import Cockpits, Reading, drive_blocks
from hotlap.engines.sim.block import TICK_MS
from hotlap.sensors.state import RETIREMENTS
from hotlap.tracks.track import Track

# One call lasts some tens of milliseconds at most, so that Ctrl-C is heard.
_TICKS_PER_CALL = 2000
_BLOCKS_PER_CALL = 4
_NO_LAP_LIMIT = 2**31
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
    seats = crew.seats
    seats["tally"] = 0
    seats["tally"]["tick_limit"], seats["tally"]["lap_limit"] = ticks, laps or _NO_LAP_LIMIT
    firsts = range(0, len(crew.engine.blocks), _BLOCKS_PER_CALL)
    stop = Event()

    def run(first: int) -> list[Stint]:
        return _run_group(crew, first, stop, on_readings if first == 0 else None)

    if len(firsts) == 1:
        return run(0)
    with ThreadPoolExecutor(workers or available_cores()) as pool:
        try:
            return [stint for group in pool.map(run, firsts) for stint in group]
        finally:
            stop.set()


def _run_group(
    crew: Crew, first: int, stop: Event, on_readings: Callable[[Array], None] | None
) -> list[Stint]:
    blocks = crew.engine.blocks[first : first + _BLOCKS_PER_CALL]
    cars = slice(first * LANES, (first + _BLOCKS_PER_CALL) * LANES)
    cockpits = Cockpits(*(rows[cars] for rows in crew.cockpits))
    frames, tallies = cockpits.seats["frame"], cockpits.seats["tally"]
    readings = Reading.zeros(_TICKS_PER_CALL) if on_readings else _NO_READINGS
    before = [frames[name].tolist() for name in ("time_s", "distance_m", "damage")]
    lap_times_s: list[list[float]] = [[] for _ in tallies]

    while not (tallies["done"].all() or stop.is_set()):
        ticks_before = tallies["ticks"][0]
        drive_blocks(blocks, crew.engine.terrain, cockpits, _TICKS_PER_CALL, readings)
        for car, noted in enumerate(tallies["laps_noted"].tolist()):
            if noted:
                lap_times_s[car] += tallies["lap_times_s"][car, :noted].tolist()
        tallies["laps_noted"] = 0
        if on_readings:
            on_readings(readings[: tallies["ticks"][0] - ticks_before])

    return [
        Stint(
            ticks=int(tally["ticks"]),
            time_s=float(frame["time_s"]) - time_s,
            distance_m=float(frame["distance_m"]) - distance_m,
            ticks_off_track=int(tally["ticks_off_track"]),
            ticks_recovering=int(tally["ticks_recovering"]),
            damage=float(frame["damage"]) - damage,
            lap_times_s=tuple(times_s),
            retired=RETIREMENTS.get(int(tally["retired"])),
        )
        for frame, tally, times_s, time_s, distance_m, damage in zip(
            frames, tallies, lap_times_s, *before, strict=True
        )
    ]
