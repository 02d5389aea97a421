"""Races between any drivers, on one track or several: who takes part and in which car, the order
at the flag, and the points over several races."""

import math
import secrets
import statistics
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from hotlap.engines.catalogue import SIMULATOR, traits_of
from hotlap.engines.engine import Engine, seated, seating
from hotlap.engines.torcs.game import MAX_CARS
from hotlap.engines.torcs.program import PREFIX, StockRobot, find_robot, require_program
from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import load_driver, name_of
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.drive import Laps, fuelled, is_fuel_given
from hotlap.rollout.replay import (
    MAX_SAMPLES,
    RaceTrace,
    Recorder,
    Replay,
    check_replay_path,
    road_of,
)
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, car_for, choose_scenarios
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.storage import StrPath, user_path
from hotlap.text import any_case
from hotlap.validation import Model, validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

POINTS = (10, 8, 6, 5, 4, 3, 2, 1)

_CARS_PER_BATCH = 1024


@dataclass(frozen=True)
class Finish:
    driver: str
    position: int
    grid_place: int
    points: int
    laps: int
    time_s: float | None  # If it finished, with its penalty.
    best_lap_s: float | None  # Of those that cut no corner and hit no barrier.
    damage: float
    ticks_in_contact: int
    stopped: str | None  # Why it did not finish.
    penalty_s: float = 0.0  # For cutting corners.


@dataclass(frozen=True)
class Classification:
    """One race, with the winner first."""

    track: str
    finishes: tuple[Finish, ...]


@dataclass(frozen=True)
class Standing:
    driver: str
    points: int
    wins: int
    unfinished: int
    median_points: dict[str, float]  # By track. The paper's score is their sum.


def classify(
    track: Track, names: Sequence[str], stints: Sequence[Stint], laps: int
) -> Classification:
    """From names and stints in the grid's order. Those that stopped rank by how far they got."""

    def order(slot: int) -> tuple[bool, float]:
        stint = stints[slot]
        if len(stint.lap_times_s) >= laps:
            return False, sum(stint.lap_times_s) + stint.penalty_s
        return True, -(track.grid_slot(slot)[0] + stint.distance_m)

    def finish(place: int, slot: int) -> Finish:
        stint, (stopped, time_s) = stints[slot], order(slot)
        return Finish(
            driver=names[slot],
            position=place + 1,
            grid_place=slot + 1,
            points=POINTS[place] if place < len(POINTS) else 0,
            laps=len(stint.lap_times_s),
            time_s=None if stopped else round(time_s, 3),
            best_lap_s=stint.best_lap_s and round(stint.best_lap_s, 3),
            damage=stint.damage,
            ticks_in_contact=stint.ticks_in_contact,
            stopped=stint.retired if stopped else None,
            penalty_s=round(stint.penalty_s, 3),
        )

    slots = sorted(range(len(names)), key=order)
    return Classification(track.name, tuple(finish(*pair) for pair in enumerate(slots)))


def standings(races: Sequence[Classification]) -> tuple[Standing, ...]:
    """By points; a tie goes to the better best finish."""
    results: dict[str, dict[str, list[Finish]]] = {}
    for race in races:
        for finish in race.finishes:
            results.setdefault(finish.driver, {}).setdefault(race.track, []).append(finish)
    table = []
    for name, by_track in results.items():
        own = [finish for finishes in by_track.values() for finish in finishes]
        points = {track: [finish.points for finish in each] for track, each in by_track.items()}
        standing = Standing(
            driver=name,
            points=sum(finish.points for finish in own),
            wins=sum(finish.position == 1 for finish in own),
            unfinished=sum(finish.stopped is not None for finish in own),
            median_points={track: float(statistics.median(each)) for track, each in points.items()},
        )
        table.append((-standing.points, sorted(finish.position for finish in own), standing))
    return tuple(row[2] for row in sorted(table, key=lambda row: row[:2]))


class Racer(NamedTuple):
    name: str
    driver: Policy | None  # None for a robot or a client, which drives itself.
    entrant: AnyCar | StockRobot


def is_robot(given: StrPath | Policy) -> bool:
    return isinstance(given, str) and given.strip().lower().startswith(PREFIX)


def distinct(names: Sequence[str]) -> list[str]:
    """The same names, with a number after each repeat."""
    found: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, len(names) + 2))
        found[next(each for each in chain([name], numbered) if each not in found)] = None
    return list(found)


def enter(given: Sequence[StrPath | Policy], scenario: Scenario) -> list[Racer]:
    """Each driver gets the scenario's car, with its own setup if it carries one for that car."""
    racers = []
    for each in given:
        if not is_robot(each):
            driver = load_driver(each)
            car = car_for(driver, scenario.car, None, None, scenario.torcs_dir)
            racers.append(Racer(name_of(each), driver, car))
        elif scenario.traits.is_game:
            robot = find_robot(str(each), require_program(scenario.torcs_dir))
            racers.append(Racer(robot.name, None, robot))
        else:
            raise InputError(f"{each!r:.60} is one of TORCS's robots, and needs --engine torcs")
    names = distinct([racer.name for racer in racers])
    return [racer._replace(name=name) for racer, name in zip(racers, names, strict=True)]


def with_own_fuel(racers: Sequence[Racer], track: Track | None, laps: int | None) -> list[Racer]:
    """The racers, with enough fuel for `laps` in the car of each that brings its own load."""
    limits = Limits(laps=laps or math.inf)
    return [
        Racer(name, driver, fuelled(driver, car, track, limits) if isinstance(car, AnyCar) else car)
        for name, driver, car in racers
    ]


def batch_of(engine: Engine, racers: Sequence[Racer], usual_car: AnyCar) -> Batch:
    cars = [usual_car if isinstance(r.entrant, StockRobot) else r.entrant for r in racers]
    return Batch(engine, [racer.driver for racer in racers], cars)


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
    choices: dict[str, Any] = {"car": car, "setup": setup, "fuel": fuel, "torcs_dir": torcs_dir}
    scenarios = choose_scenarios(first, track, with_setup=False, engine=engine, **choices)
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
