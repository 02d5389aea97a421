"""Races between any drivers, on one track or several."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from hotlap.engines.catalogue import SIMULATOR, traits_of
from hotlap.engines.seating import seated, seating
from hotlap.engines.torcs.game import MAX_CARS
from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import load_driver
from hotlap.policies.policy import Policy
from hotlap.racing.entrants import Racer, batch_of, distinct, enter, is_robot, with_own_fuel
from hotlap.racing.standings import Classification, Standing, classify, standings
from hotlap.rollout.batch import available_cores
from hotlap.rollout.drive import Laps, is_fuel_given
from hotlap.rollout.replay import (
    MAX_SAMPLES,
    RaceTrace,
    Recorder,
    Replay,
    check_replay_path,
    road_of,
)
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenarios
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.storage import StrPath, user_path
from hotlap.text import any_case
from hotlap.validation import Model, validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

_CARS_PER_BATCH = 1024

Grid = Sequence[Racer]


class _RaceSettings(Model):
    laps: Laps
    races: Annotated[int, Field(ge=1, le=10_000)]
    grid: Annotated[Literal["given", "shuffled", "shuffled-but-last"], BeforeValidator(any_case)]
    seed: Seed


@dataclass(frozen=True)
class RaceResult:
    standings: tuple[Standing, ...]
    races: tuple[Classification, ...]
    engine: str
    laps: int
    seed: int
    replay: Path | None


def _draw_grid(racers: Grid, how: str, rng: np.random.Generator) -> Grid:
    count = {"given": 0, "shuffled": len(racers), "shuffled-but-last": len(racers) - 1}[how]
    return [*(racers[index] for index in rng.permutation(count)), *racers[count:]]


def run_races(
    scenario: Scenario, grids: Sequence[Grid], laps: int, recorder: Recorder | None = None
) -> list[list[Stint]]:
    """Each race's stints in its grid's order. Only the simulator takes several grids."""
    racers, size = seated(grids), len(grids[0])
    with scenario.open([racer.entrant for racer in racers], size, laps=laps) as engine:
        batch = batch_of(engine, racers, scenario.car)
        limits = Limits(laps=laps, longest_lap_s=lap_limit_s(engine.length_m))
        stints = batch.run(limits, on_readings=recorder).stints()
    return [[stints[car] for car in cars] for cars in seating(len(grids), size)[: len(grids)]]


def _race_at(
    scenario: Scenario, grids: Sequence[Grid], laps: int, max_samples: int | None
) -> Iterator[tuple[Classification, RaceTrace | None]]:
    batched = scenario.traits.parallel == "lanes" and max_samples is None
    step = _CARS_PER_BATCH // len(grids[0]) if batched else 1

    def run(first: int) -> list[tuple[Classification, RaceTrace | None]]:
        assert scenario.track
        some, found = grids[first : first + step], []
        recorder = None if max_samples is None else Recorder(max_samples)
        for grid, stints in zip(some, run_races(scenario, some, laps, recorder), strict=True):
            names, times_s = [racer.name for racer in grid], [s.lap_times_s for s in stints]
            trace = recorder.trace(scenario.track_name, names, times_s) if recorder else None
            found.append((classify(scenario.track, names, stints, laps), trace))
        return found

    firsts = range(0, len(grids), step)
    if scenario.traits.parallel != "threads":
        yield from (pair for first in firsts for pair in run(first))
        return
    with ThreadPoolExecutor(available_cores()) as pool:
        yield from (pair for pairs in pool.map(run, firsts) for pair in pairs)


def check_grid(track: Track, size: int) -> None:
    if -track.grid_slot(size - 1)[0] > track.length_m - track.grid.column_gap_m:
        raise InputError(f"{track.name} is too short for a grid of {size}")


def race(
    drivers: Sequence[StrPath | Policy],
    *,
    track: StrPath | Track | Sequence[StrPath | Track] | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str = SIMULATOR,
    laps: int = 3,
    races: int = 1,
    grid: str = "given",
    seed: int | None = None,
    replay: StrPath | None = None,
    torcs_dir: StrPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> RaceResult:
    """Hold races by TORCS's rules.

    Args:
        drivers: As for `load_driver`, in the grid's order. In TORCS, `torcs:NAME` is a robot.
        track: One or several.
        laps, races: The laps of a race, and the races on each track.
        grid, seed: `given`, `shuffled` or `shuffled-but-last`, and the seed of the shuffles.
        replay: A file to write, for `hotlap web` to show.
        progress: It is told how many races are done, and of how many. The rest is as for `drive`.

    Returns:
        The standings, and each race's order at the flag.

    Raises:
        InputError: An argument is not valid.
        EngineError: The game failed.
    """
    seed = secrets.randbits(32) if seed is None else seed
    rules = validated(_RaceSettings, {"laps": laps, "races": races, "grid": grid, "seed": seed})
    if isinstance(drivers, str) or not 1 <= len(drivers) <= MAX_CARS:
        raise InputError(f"drivers: a race takes a list of 1 to {MAX_CARS}")
    if traits_of(engine).is_remote:
        raise InputError("engine scr drives one car; to race SCR clients, use `hotlap scr serve`")
    path = None if replay is None else user_path(replay)
    if path:
        check_replay_path(path)
    evolved = (load_driver(each).evolved for each in drivers if not is_robot(each))
    # The first evolved driver may choose the track and the car, but keeps its setup to itself.
    first = next(filter(None, evolved), None)
    scenarios = choose_scenarios(
        first,
        track,
        with_setup=False,
        engine=engine,
        car=car,
        setup=setup,
        fuel=fuel,
        torcs_dir=torcs_dir,
    )
    tracks = [scenario.track for scenario in scenarios if scenario.track]
    names = distinct([each.name for each in tracks])
    tracks = [replace(each, name=name) for each, name in zip(tracks, names, strict=True)]
    for each in tracks:
        check_grid(each, len(drivers))
    racers, rng = enter(drivers, scenarios[0]), np.random.default_rng(rules.seed)

    has_fuel = is_fuel_given(fuel, car, torcs_dir)
    total, results, traces = rules.races * len(tracks), [], []
    for each in tracks:
        field = racers if has_fuel else with_own_fuel(racers, each, rules.laps)
        grids = [_draw_grid(field, rules.grid, rng) for _ in range(rules.races)]
        room = MAX_SAMPLES // total if path else None
        for result, trace in _race_at(replace(scenarios[0], track=each), grids, rules.laps, room):
            results.append(result)
            traces += [trace] if trace else []
            if progress:
                progress(len(results), total)
    if path:
        roads = {each.name: road_of(each) for each in tracks}
        Replay(engine=scenarios[0].engine, roads=roads, races=traces).save(path)
    return RaceResult(standings(results), tuple(results), scenarios[0].engine, laps, seed, path)
