"""Several drivers' laps of one track, side by side."""

import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import GAME, SIMULATOR
from hotlap.errors import InputError
from hotlap.policies.catalogue import DriverSource, listed_drivers
from hotlap.racing.corners import Corner, corners_of
from hotlap.racing.laps import LapTrace, lap_trace
from hotlap.racing.race import Racer, enter, first_evolved, lined_up, load_field, with_own_fuel
from hotlap.rollout.drive import NoiseChoice, is_fuel_given
from hotlap.rollout.outputs import warn_if_failed
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.storage import StrPath, check_picture, user_path
from hotlap.validation import validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

MAX_DRIVERS = 10


class _CompareSettings(NoiseChoice):
    standing_start: bool


@dataclass(frozen=True)
class CompareResult:
    """What `compare` found: each driver's lap, and its loss in each corner."""

    picture: Path
    drivers: tuple[str, ...]  # The tuples here and in each corner are in this order.
    lap_times_s: tuple[float | None, ...]
    clean: tuple[bool, ...]  # Over the whole drive.
    fastest: str  # Its name, or if none finished that of the one that got furthest.
    corners: tuple[Corner, ...]
    engine: str
    track: str
    car: str
    seed: int | None  # Of the noise.


def _drive_alone(scenario: Scenario, racer: Racer, laps: int) -> tuple[Stint, Array]:
    chunks: list[Array] = []
    with lined_up(scenario, [racer], laps) as batch:
        results = batch.run(Limits(laps=laps), on_readings=lambda r: chunks.append(r[:, 0].copy()))
    warn_if_failed(racer.name, stint := results.stints()[0], batch.log_of(0))
    return stint, np.concatenate(chunks)


def _trace(stint: Stint, readings: Array, track: Track, laps: int) -> LapTrace:
    """The timed lap. A car that never began it shows how far it got, with no times."""
    if len(stint.lap_times_s) >= laps - 1:
        return lap_trace(readings, track, laps)
    first = lap_trace(readings, track, 1)
    return first._replace(time_s=first.time_s * np.nan)


def _picture_path(out: StrPath | None) -> Path:
    numbered = (Path(f"compare-{number}.png") for number in itertools.count(1))
    path = next(itertools.filterfalse(os.path.lexists, numbered)) if out is None else user_path(out)
    check_picture(path, "out")
    return path


def compare(
    drivers: Sequence[DriverSource],
    *,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str | None = None,
    standing_start: bool = False,
    noisy: bool = False,
    seed: int | None = None,
    out: StrPath | None = None,
    torcs_dir: StrPath | None = None,
) -> CompareResult:
    """Drive each driver alone from the grid, and show where their second laps differ.

    Arguments that are not listed here are as for `drive`.

    Args:
        drivers: Two to ten, as for `race`.
        engine: `sim`, or with one of TORCS's robots `torcs`, unless another is named.
        standing_start: Whether to compare their first laps.
        out: A new PNG, SVG or PDF file. By default `compare-N.png`.

    Returns:
        The picture's path, the lap times, and what each corner costs each driver.

    Raises:
        InputError: An argument is not valid, or a Python driver failed.
        EngineError: The game failed.
    """
    given = {"standing_start": standing_start, "noisy": noisy, "seed": seed}
    chosen, path = validated(_CompareSettings, given), _picture_path(out)
    if not 2 <= len(drivers := listed_drivers(drivers)) <= MAX_DRIVERS:
        raise InputError(f"drivers: a comparison takes 2 to {MAX_DRIVERS}")
    field, laps = load_field(drivers), 1 if chosen.standing_start else 2
    if engine is None:
        engine = SIMULATOR if all(driver for _, driver in field) else GAME
    place: dict[str, Any] = {"track": track, "car": car, "setup": setup, "fuel": fuel}
    first = first_evolved(field)
    scenario = choose_scenario(first, engine=engine, torcs_dir=torcs_dir, with_setup=False, **place)
    if scenario.track is None or scenario.traits.is_remote:
        raise InputError(f"engine: {engine} cannot start again for each driver")
    circuit, scenario = scenario.track, chosen.applied(scenario)
    racers = enter(field, scenario)
    for racer in racers:
        if racer.driver:
            racer.driver.check_track(circuit)
    if not is_fuel_given(fuel, car, torcs_dir):
        racers = with_own_fuel(racers, circuit, laps)

    stints, readings = zip(*(_drive_alone(scenario, racer, laps) for racer in racers), strict=True)
    traces = [_trace(*each, circuit, laps) for each in zip(stints, readings, strict=True)]
    laps_s = [round(s.lap_times_s[-1], 3) if len(s.lap_times_s) == laps else None for s in stints]
    best = min(range(len(racers)), key=lambda k: (laps_s[k] or math.inf, -stints[k].distance_m))
    faults = (stint.ticks_off_track or stint.damage for stint in stints)
    result = CompareResult(
        picture=path,
        drivers=tuple(racer.name for racer in racers),
        lap_times_s=tuple(laps_s),
        clean=tuple(bool(lap_s and not fault) for lap_s, fault in zip(laps_s, faults, strict=True)),
        fastest=racers[best].name,
        corners=corners_of(circuit, traces, laps_s, best),
        engine=scenario.engine,
        track=circuit.name,
        car=scenario.car.name,
        seed=scenario.noise_seed,
    )
    # Matplotlib takes half a second to import, which a refused command should not wait for.
    from hotlap.racing.comparison_picture import draw_comparison

    draw_comparison(result, circuit, traces, "standing start" if laps == 1 else "flying lap")
    return result
