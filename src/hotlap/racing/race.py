"""Races between any drivers, on one track or several: who takes part, and in which car."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from hotlap.engines.catalogue import traits_of
from hotlap.engines.engine import Engine, seated, seating
from hotlap.engines.sensors.noise import noise_keys
from hotlap.engines.sensors.state import ELIMINATED
from hotlap.engines.torcs.game import MAX_CARS
from hotlap.engines.torcs.program import StockRobot, find_robot, require_program
from hotlap.errors import InputError
from hotlap.policies.catalogue import DriverSource, is_robot, listed_drivers, load_driver, name_of
from hotlap.policies.policy import Policy
from hotlap.racing.standings import Classification, Standing, classify, standings
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.drive import Laps, NoiseChoice, fuelled, is_fuel_given
from hotlap.rollout.outputs import Outputs, engine_for, warn_if_failed
from hotlap.rollout.replay import MAX_SAMPLES, RaceTrace, Recorder
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, car_for, choose_scenarios
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.storage import StrPath
from hotlap.text import any_case
from hotlap.validation import validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

_CARS_PER_BATCH = 1024


class Racer(NamedTuple):
    name: str
    driver: Policy | None  # None for a robot or a client, which drives itself.
    entrant: AnyCar | StockRobot


def distinct(names: Sequence[str]) -> list[str]:
    """The same names, with a number after each repeat."""
    found: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, len(names) + 2))
        found[next(each for each in chain([name], numbered) if each not in found)] = None
    return list(found)


NamedDriver = tuple[str, Policy | None]  # One of TORCS's robots has only its name.


def load_field(given: Sequence[DriverSource]) -> list[NamedDriver]:
    loaded = (None if is_robot(each) else load_driver(each) for each in given)
    return [(name_of(g, d) if d else str(g), d) for g, d in zip(given, loaded, strict=True)]


def first_evolved(field: Sequence[NamedDriver]) -> Policy | None:
    """The driver that may choose the track and the car. It keeps its setup to itself."""
    return next((driver.evolved for _, driver in field if driver and driver.evolved), None)


def enter(field: Sequence[NamedDriver], scenario: Scenario) -> list[Racer]:
    """Each driver gets the scenario's car, with its own setup if it carries one for that car."""
    racers = []
    for name, driver in field:
        if driver:
            car = car_for(driver, scenario.car, None, None, scenario.torcs_dir)
            racers.append(Racer(name, driver, car))
        elif scenario.traits.is_game:
            robot = find_robot(name, require_program(scenario.torcs_dir))
            racers.append(Racer(robot.name, None, robot))
        else:
            raise InputError(f"{name!r:.60} is one of TORCS's robots, and needs --engine torcs")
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


@contextmanager
def lined_up(scenario: Scenario, racers: Sequence[Racer], laps: int) -> Iterator[Batch]:
    """The racers on the grid of one race. TORCS runs only with a car of Hotlap's in it, so robots
    alone get one more, which retires on the grid."""
    is_ours = any(racer.driver for racer in racers)
    grid = racers if is_ours else [*racers, Racer("", None, scenario.car)]
    with scenario.open([each.entrant for each in grid], len(grid), laps=laps) as engine:
        batch = batch_of(engine, grid, scenario.car)
        if not is_ours:
            engine["retired", len(racers)] = ELIMINATED
        yield batch


Grid = Sequence[Racer]


class _RaceSettings(NoiseChoice):
    laps: Laps
    races: Annotated[int, Field(ge=1, le=10_000)]
    grid: Annotated[Literal["given", "shuffled", "shuffled-but-last"], BeforeValidator(any_case)]


@dataclass(frozen=True)
class RaceResult:
    """The standings over all the races, and each race's order at the flag."""

    standings: tuple[Standing, ...]
    races: tuple[Classification, ...]
    engine: str
    laps: int
    seed: int
    replay: Path | None


def _draw_grid(racers: Grid, how: str, rng: np.random.Generator) -> Grid:
    count = {"given": 0, "shuffled": len(racers), "shuffled-but-last": len(racers) - 1}[how]
    return [*(racers[index] for index in rng.permutation(count)), *racers[count:]]


class RaceOutcome(NamedTuple):
    classification: Classification
    trace: RaceTrace | None
    stints: list[Stint]  # In the grid's order.


def run_races(
    scenario: Scenario,
    grids: Sequence[Grid],
    laps: int,
    first_number: int = 0,
    recorder: Recorder | None = None,
    **options: Any,
) -> list[RaceOutcome]:
    """Only the simulator takes several grids, and only one can be recorded. A race's number
    decides its noise. `options` are those of `Scenario.open`."""
    assert scenario.track
    racers, size, seats = seated(grids), len(grids[0]), seating(len(grids), len(grids[0]))
    with scenario.open([racer.entrant for racer in racers], size, laps=laps, **options) as engine:
        if scenario.noise_seed is not None:
            numbers = first_number + np.arange(len(seats))[:, None]
            engine.set_noise(noise_keys(scenario.noise_seed, numbers), seats)
        batch = batch_of(engine, racers, scenario.car)
        limits = Limits(laps=laps, longest_lap_s=lap_limit_s(engine.length_m))
        stints = batch.run(limits, on_readings=recorder).stints()
    outcomes = []
    for grid, cars in zip(grids, seats.tolist(), strict=False):
        names, own = [racer.name for racer in grid], [stints[car] for car in cars]
        logs = list(map(batch.log_of, cars))
        for each in zip(names, own, logs, strict=True):
            warn_if_failed(*each)
        times_s = [stint.lap_times_s for stint in own]
        track, trace = scenario.track, None
        if recorder and not recorder.is_empty:
            trace = recorder.trace(track.name, names, times_s)
        outcomes.append(RaceOutcome(classify(track, names, own, laps, logs), trace, own))
    return outcomes


def _race_at(
    scenario: Scenario,
    grids: Sequence[Grid],
    laps: int,
    max_samples: int | None,
    options: dict[str, Any],
) -> Iterator[RaceOutcome]:
    # A user's function may remember things in its module, so it drives one race at a time.
    is_alone = options["window"] or any(r.driver and r.driver.IS_HOSTED for r in grids[0])
    parallel = None if is_alone else scenario.traits.parallel
    step = _CARS_PER_BATCH // len(grids[0]) if parallel == "lanes" and max_samples is None else 1

    def run(first: int) -> list[RaceOutcome]:
        recorder = None if max_samples is None else Recorder(max_samples)
        return run_races(scenario, grids[first : first + step], laps, first, recorder, **options)

    firsts = range(0, len(grids), step)
    if parallel != "threads":
        yield from chain.from_iterable(map(run, firsts))
        return
    with ThreadPoolExecutor(available_cores()) as pool:
        yield from chain.from_iterable(pool.map(run, firsts))


def check_grid(track: Track, size: int) -> None:
    if -track.grid_slot(size - 1)[0] > track.length_m - track.grid.column_gap_m:
        raise InputError(f"{track.name} is too short for a grid of {size}")


def race(
    drivers: Sequence[DriverSource],
    *,
    track: StrPath | Track | Sequence[StrPath | Track] | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str | None = None,
    laps: int = 3,
    races: int = 1,
    grid: str = "given",
    noisy: bool = False,
    seed: int | None = None,
    replay: StrPath | None = None,
    video: StrPath | None = None,
    window: bool = False,
    torcs_dir: StrPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> RaceResult:
    """Hold races by TORCS's rules.

    Arguments that are not listed here are as for `drive`.

    Args:
        drivers: As for `load_driver`, in the grid's order. In TORCS, `torcs:NAME` is a robot.
        track: One or several.
        laps, races: The laps of a race, and the races on each track.
        grid, seed: `given`, `shuffled` or `shuffled-but-last`, and the seed of shuffles and noise.
        video: From above, it follows the first of the drivers.
        progress: It is told how many races are done, and of how many.

    Returns:
        The standings, and each race's order at the flag.

    Raises:
        InputError: An argument is not valid, or a Python driver failed.
        EngineError: The game failed.
    """
    seed = secrets.randbits(32) if seed is None else seed
    given = {"laps": laps, "races": races, "grid": grid, "seed": seed, "noisy": noisy}
    rules, engine = validated(_RaceSettings, given), engine_for(engine, window=window)
    if isinstance(drivers, str) or not 1 <= len(drivers := listed_drivers(drivers)) <= MAX_CARS:
        raise InputError(f"drivers: a race takes a list of 1 to {MAX_CARS}")
    if traits_of(engine).is_remote:
        raise InputError('engine scr drives one car; to race an SCR client, name it "scr:COMMAND"')
    field = load_field(drivers)
    choices: dict[str, Any] = {"car": car, "setup": setup, "fuel": fuel, "torcs_dir": torcs_dir}
    scenarios = choose_scenarios(
        first_evolved(field), track, with_setup=False, engine=engine, **choices
    )
    tracks = [scenario.track for scenario in scenarios if scenario.track]
    names = distinct([each.name for each in tracks])
    tracks = [replace(each, name=name) for each, name in zip(tracks, names, strict=True)]
    for each in tracks:
        check_grid(each, len(field))
    scenario = rules.applied(scenarios[0])
    racers, rng = enter(field, scenario), np.random.default_rng(rules.seed)

    has_fuel = is_fuel_given(fuel, car, torcs_dir)
    total, results, traces = rules.races * len(tracks), [], []
    with Outputs(scenario, replay, video, window) as outputs:
        room = MAX_SAMPLES // total if outputs.needs_traces else None
        for each in tracks:
            fuelled_up = racers if has_fuel else with_own_fuel(racers, each, rules.laps)
            grids = [_draw_grid(fuelled_up, rules.grid, rng) for _ in range(rules.races)]
            place = replace(scenario, track=each)
            for result, trace, _ in _race_at(
                place, grids, rules.laps, room, outputs.engine_options
            ):
                results.append(result)
                traces += [trace] if trace else []
                if progress:
                    progress(len(results), total)
    if traces:
        outputs.save(tracks, traces, follow=racers[0].name)
    table, path = standings(results), outputs.replay if traces else None
    return RaceResult(table, tuple(results), scenario.engine, rules.laps, seed, path)
