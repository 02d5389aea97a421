"""One warm-up, qualifying run or race. It needs nothing but its `Fixture`, so any worker can hold
it, and it returns all that it leaves."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, cast

from hotlap.championships.entries import Entry, packed, unpack
from hotlap.championships.incidents import Mishap, MishapLog
from hotlap.championships.settings import Rules
from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import RACE, WARM_UP
from hotlap.engines.torcs.program import StockRobot
from hotlap.errors import EngineError, InputError
from hotlap.policies.hosted.process import last_words, log_end
from hotlap.policies.policy import Pilot, Terms
from hotlap.racing.race import Racer, lined_up, with_own_fuel
from hotlap.rollout.outputs import has_program_failed
from hotlap.rollout.replay import MAX_SAMPLES, Recorder
from hotlap.rollout.results import Stint, to_stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.rollout.warm_up import hold_warm_up
from hotlap.storage import MB, Document
from hotlap.validation import Model
from hotlap.world.cars.catalogue import AnyCar

# The ends of the names of a run's files.
REPLAY, DRIVER, FILES = ".json", ".driver.json", ".zip"
_LOG_BYTES = MB
_MOST_M_PER_TICK = 2.0


class Starter(NamedTuple):
    entry: Entry
    entrant: AnyCar | StockRobot
    slug: str  # For the names of its files.


class Fixture(NamedTuple):
    stage: str
    scenario: Scenario
    grid: Sequence[Starter]
    rules: Rules
    has_fuel: bool  # The organiser chose how much.
    scratch: Path | None  # For the entries' folders, if not the system's place for such.


class CarRecord(Model):
    driver: str
    stint: Stint
    missed_ticks: int = 0
    problem: str | None = None  # Of its program or its memory.
    mishaps: tuple[Mishap, ...] = ()


class RunRecord(Document):
    NOUN = "run of a championship"
    INDENT = None

    key: str = ""  # A digest of the entries as they began it.
    cars: tuple[CarRecord, ...]  # In the grid's order.
    void: str | None = None  # Why the game could not hold it.
    files: tuple[str, ...] = ()


Held = tuple[RunRecord, dict[str, bytes]]


def _problem(stint: Stint, pilot: Pilot | None) -> str | None:
    if pilot and pilot.log and has_program_failed(stint):
        return last_words(pilot.log) or None
    return pilot.lapse if pilot else None


def _warm_up(fixture: Fixture, racer: Racer) -> tuple[list[Stint], list[Pilot | None], bytes]:
    """Also returns the file of a driver that has learnt."""
    assert racer.driver
    assert not isinstance(racer.entrant, StockRobot)
    scenario = replace(fixture.scenario, car=racer.entrant)
    driver, stint, pilot = hold_warm_up(racer.driver, scenario, fixture.rules.warm_up)
    has_learnt = driver is not racer.driver
    return [stint], [pilot], cast(Document, driver).as_json().encode() if has_learnt else b""


def _timed_run(
    fixture: Fixture, racers: Sequence[Racer], log: MishapLog
) -> tuple[list[Stint], list[Pilot | None], bytes]:
    """A qualifying run or a race. Also returns its replay."""
    scenario, rules, track = fixture.scenario, fixture.rules, fixture.scenario.track
    recorder, count = Recorder(MAX_SAMPLES), len(racers)
    assert track
    if fixture.stage == RACE:
        laps = rules.laps
        limits = Limits(laps=laps, longest_lap_s=lap_limit_s(track.length_m))
    else:  # A robot fuels for so many laps.
        laps = math.ceil(rules.qualifying * _MOST_M_PER_TICK / track.length_m)
        limits = Limits(ticks=rules.qualifying)

    def take(readings: Array) -> None:
        log(readings[:, :count])
        if recorder.room > readings.size:
            recorder(readings[:, :count])

    racers = racers if fixture.has_fuel else with_own_fuel(racers, track, laps)
    with lined_up(scenario, racers, laps) as batch:
        stints = batch.run(limits, on_readings=take).stints()[:count]
    pilots, names = list(map(batch.pilots.get, range(count))), [racer.name for racer in racers]
    if recorder.is_empty:
        return stints, pilots, b""
    replay = recorder.replay(scenario.engine, track, names, [each.lap_times_s for each in stints])
    return stints, pilots, replay.as_json().encode()


def _hold_in(root: Path, fixture: Fixture) -> Held:
    racers, log = [], MishapLog(len(fixture.grid))
    for entry, entrant, slug in fixture.grid:
        if entry.files:
            unpack(entry.files, root / slug)
        terms = Terms(fixture.stage, root / slug, root / f"{slug}.log", fixture.rules.timeout)
        racers.append(Racer(entry.name, entry.driver and entry.driver.on_terms(terms), entrant))
    files, cars = dict[str, bytes](), []
    if fixture.stage == WARM_UP:
        stints, pilots, files[DRIVER] = _warm_up(fixture, racers[0])
    else:
        stints, pilots, files[REPLAY] = _timed_run(fixture, racers, log)
    for car, ((entry, _, slug), stint, pilot) in enumerate(
        zip(fixture.grid, stints, pilots, strict=True)
    ):
        problem = _problem(stint, pilot)
        if pilot and pilot.log:
            ending = f".{slug}.log" if fixture.stage == RACE else ".log"
            files[ending] = log_end(pilot.log, _LOG_BYTES)
        if pilot and fixture.stage != RACE:
            try:
                files[FILES] = packed(root / slug)
            except (InputError, OSError) as error:
                problem = problem or f"its files could not be kept: {error}"
        record = {"missed_ticks": pilot.missed_ticks if pilot else 0, "problem": problem}
        cars.append(
            CarRecord(driver=entry.name, stint=stint, mishaps=log.of(car, stint.time_s), **record)
        )
    return RunRecord(cars=tuple(cars)), {name: each for name, each in files.items() if each}


def hold(fixture: Fixture) -> Held:
    """The run's record, and its files by the ends of their names.

    A robot that crashes takes TORCS with it. So a run that the game fails in is held once more, and
    is then void if it has a robot in it.
    """
    failures: list[EngineError] = []
    while len(failures) < 2:
        with TemporaryDirectory(
            prefix="hotlap-", dir=fixture.scratch, ignore_cleanup_errors=True
        ) as root:
            try:
                return _hold_in(Path(root), fixture)
            except EngineError as error:
                failures.append(error)
    if all(starter.entry.driver for starter in fixture.grid):
        raise failures[-1]
    nothing = to_stint([0.0] * 6)
    cars = tuple(CarRecord(driver=each.entry.name, stint=nothing) for each in fixture.grid)
    return RunRecord(cars=cars, void=str(failures[-1])), {}
