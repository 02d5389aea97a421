"""The search's end, in TORCS or over SCR: mend what the simulator got wrong, then go on by sectors.

Races are dear there, so each one tries a candidate of every sector at once. Its faults and each
sector's cost are read from its telemetry.
"""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.engines.sim.block import TICK_S
from hotlap.errors import EngineError
from hotlap.policies.line import LineDriver
from hotlap.racing.laps import places_m
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.genes import BestLap, SearchState
from hotlap.training.fastest.rig import faults_s
from hotlap.training.fastest.sectors import RUN_ON_S, Fault, Mender, Window, cut_sectors, onsets
from hotlap.training.fastest.sim_search import LAST_WIDTH
from hotlap.training.scoring import PER_OVERRUN_M2_S
from hotlap.world.cars.car import Car
from hotlap.world.tracks.track import Track

_EDGE_MARGIN_M = 0.25
_CLEARANCE_M = 0.02  # A lap that comes nearer to the edge is too lucky to be kept.
_NEAR_EDGE, _BEND_M = 0.6, 5.0
_LEAST_MOVE_M, _MOST_MOVE_M = 0.08, 0.4
_EXCURSION_TICKS, _UNSETTLED_TICKS = 50, 250
_SPIN_TICKS, _GRIPPING, _SPINNING = 150, 0.12, 0.8  # Sideways over forward speed.
_LAST_READING_M = 5.0  # Short of the finish, at the most.

_HOPELESS_TICKS = 1000  # Of recovery.
_FURTHEST_GRID_M = 250.0

_POPULATION = 8
_LATE_TICKS = 0.2
_MAX_FAILURES = 6  # In a row, before it goes back to the best clean lap.


@dataclass
class RaceTrajectory:
    stint: Stint
    readings: Array
    track: Track
    laps: int

    def __post_init__(self) -> None:
        seen, track = self.readings["observation"], self.track
        self._times_s, self._positions = seen["time_s"], seen["track_position"]
        self.places_m = places_m(seen, track.length_m)
        self._half_widths_m = track.width_at(self.places_m) / 2
        self._damage = np.diff(seen["damage"], append=seen["damage"][0] + self.stint.damage)

    @property
    def lap_s(self) -> float | None:
        laps_s = self.stint.lap_times_s
        return round(laps_s[-1], 3) if len(laps_s) == self.laps else None

    @property
    def clean_lap_s(self) -> float | None:
        return None if self.stint.ticks_off_track or self.stint.damage else self.lap_s

    def faults(self) -> list[Fault]:
        beyond_m = (abs(self._positions) - 1) * self._half_widths_m + _CLEARANCE_M
        faulty = (beyond_m > 0) | (self._damage > 0) | self.readings["recovering"]
        faults, speeds_m_s = [], self.readings["observation"]["speed_x_m_s"]
        for tick in onsets(self._times_s, faulty):
            side = np.sign(self._positions[tick]) * (abs(self._positions[tick]) > _NEAR_EDGE)
            furthest_m = beyond_m[tick:][:_EXCURSION_TICKS].max().clip(min=0)
            move_m = min(_LEAST_MOVE_M + furthest_m, _MOST_MOVE_M)
            cutting = beyond_m[tick] > 0 and side * self._turning(tick) > 0
            cause = self._start_of_spin(tick)
            if cause is None:
                fault = Fault(self.places_m[tick], speeds_m_s[tick], -side * move_m, not cutting)
            else:
                fault = Fault(self.places_m[cause], speeds_m_s[cause])
            faults.append(fault)
        return faults

    def _start_of_spin(self, tick: int) -> int | None:
        """A car that spins leaves the road some seconds after the place to mend."""
        first = max(tick - _SPIN_TICKS, 0)
        seen = self.readings["observation"][first : tick + _EXCURSION_TICKS]
        slides = abs(seen["speed_y_m_s"]) / seen["speed_x_m_s"].clip(min=5)
        if slides.max() < _SPINNING:
            return None
        gripping = np.flatnonzero(slides[: np.argmax(slides >= _SPINNING)] < _GRIPPING)
        return min(first + int(gripping.max(initial=0)), tick)

    def _turning(self, tick: int) -> float:
        """Positive if the track bends to the left about here."""
        around_m = self.places_m[tick] + np.array([-_BEND_M, 0, _BEND_M])
        return float(self.track.curvature_at(around_m).sum())

    def cost_s(self, window: Window, to_m: float) -> float:
        """Up to `to_m`. It is NaN if earlier trouble says more about it than its own genes do."""
        reached_m = np.maximum.accumulate(self.places_m)
        first, last = np.searchsorted(reached_m, [window.from_m, to_m])
        if first == len(reached_m) or self.readings["recovering"][:first][-_UNSETTLED_TICKS:].any():
            return np.nan
        if last == len(reached_m) and self.lap_s is None:
            return np.inf
        positions, half_m = self._positions[first:last], self._half_widths_m[first:last]
        overruns_m = ((abs(positions) - 1) * half_m + _EDGE_MARGIN_M).clip(min=0)
        mistakes_s = PER_OVERRUN_M2_S * TICK_S * overruns_m @ overruns_m
        mistakes_s += faults_s((abs(positions) > 1).sum(), self._damage[first:last].sum())
        times_s = np.interp([window.from_m, to_m], reached_m, self._times_s)
        return float(window.weight * (times_s[1] - times_s[0]) + mistakes_s)

    def run_on_m(self, window: Window) -> float:
        """Where a window's time stops counting."""
        end_s = np.interp(window.to_m, np.maximum.accumulate(self.places_m), self._times_s)
        end_m = np.interp(end_s + RUN_ON_S, self._times_s, self.places_m)
        last_m = self.laps * self.track.length_m - _LAST_READING_M
        return min(max(float(end_m), window.to_m), last_m)


Races = Generator[None, None, list[RaceTrajectory]]


class GameEntry(NamedTuple):
    driver: LineDriver
    delay: float = 0.0
    fresh: bool = False  # In a new game, as `drive` does it. Placing a car is a little different.


def _drive(batch: Batch, scenario: Scenario, laps: int) -> RaceTrajectory:
    assert scenario.track
    results, readings = batch.record(Limits(laps=laps, recovery_ticks=_HOPELESS_TICKS))
    (stint,) = results.stints()
    if stint.retired == RETIREMENTS[RACE_OVER] and not stint.damage + stint.ticks_off_track:
        raise EngineError(f"the SCR server ended the race early; it needs {laps + 1} laps or more")
    return RaceTrajectory(stint, readings, scenario.track, laps)


def race_afresh(driver: LineDriver, scenario: Scenario, laps: int) -> RaceTrajectory:
    with scenario.open() as engine:
        return _drive(Batch(engine, [driver], [scenario.car]), scenario, laps)


def _check_grid(grid_m: float, length_m: float) -> None:
    """A server does not name its track, but the grid is just short of the lap's end."""
    if not length_m - _FURTHEST_GRID_M < grid_m < length_m + 1:
        raise EngineError(
            f"the SCR server has another track: its grid is at {grid_m:.0f} m, and this lap ends "
            f"at {length_m:.0f} m"
        )


class GamePool(ExitStack):
    """A TORCS for each core, or the one SCR server."""

    def __init__(self, scenario: Scenario, driver: LineDriver, car: Car, laps: int) -> None:
        super().__init__()
        self._scenario, self._laps = replace(scenario, car=car), laps
        self.width = 1 if scenario.traits.is_remote else available_cores()
        with ExitStack() as on_failure:
            engines = [on_failure.enter_context(self._scenario.open()) for _ in range(self.width)]
            self._batches = [Batch(engine, [driver], [car]) for engine in engines]
            # This finds out now if no server answers.
            engines[0].sense()
            if scenario.traits.is_remote:
                _check_grid(engines[0].length_m, driver.line.length_m)
            self.enter_context(on_failure.pop_all())

    @property
    def missed_ticks(self) -> int:
        return sum(batch.engine.missed_ticks for batch in self._batches)

    def race(self, entries: Sequence[GameEntry]) -> list[RaceTrajectory]:
        """Up to `width` at once."""
        if len(entries) == 1:
            # Here, so that Ctrl-C is heard during a race in real time.
            return [self._race(0, entries[0])]
        with ThreadPoolExecutor(self.width) as pool:
            return list(pool.map(self._race, range(self.width), entries))

    def _race(self, number: int, entry: GameEntry) -> RaceTrajectory:
        scenario = self._scenario
        if entry.fresh and not scenario.traits.is_remote:
            return race_afresh(entry.driver, scenario, self._laps)
        batch = self._batches[number]
        batch.assign([0], entry.driver.fit(scenario.car))
        batch.reset()
        batch.vary(1.0, entry.delay)
        return _drive(batch, scenario, self._laps)


class GameSearch:
    def __init__(
        self,
        encoding: LineEncoding,
        start: SearchState,
        laps: int,
        scenario: Scenario,
        random: np.random.Generator,
    ) -> None:
        self.encoding, self.genes, self.best = encoding, start.genes.copy(), start.best
        self.generations, self.simulated_s = 0, 0.0
        self.latest: RaceTrajectory | None = None  # Of the present genes.
        self._package = encoding.package(self.genes.shared, self.genes.fuel_l)
        local = self.genes.local
        self._sectors = cut_sectors(encoding, local, start.spreads, laps, _POPULATION, random)
        driver = encoding.driver(local, self._package)
        self.game, self._steps = GamePool(scenario, driver, self._package.car, laps), self._search()

    def standing(self) -> SearchState:
        spreads = [sector.strategy.spread for sector in self._sectors]
        return SearchState(genes=self.genes.copy(), spreads=spreads, best=self.best)

    def advance(self) -> None:
        """One race in each game."""
        next(self._steps)

    def _search(self) -> Iterator[None]:
        failures, mender = 0, Mender(self.encoding, self._package.grip)
        while True:
            faults = yield from self._prove()
            failures = failures + 1 if faults else 0
            if failures > _MAX_FAILURES and self._can_go_back():
                assert self.best
                self.genes, failures = self.best.genes.copy(), 0
            elif faults:
                mender.mend(self.genes.local, faults)
            yield
            if not faults:
                yield from self._breed()
                yield

    def _can_go_back(self) -> bool:
        return self.best is not None and np.array_equal(self.best.genes.shared, self.genes.shared)

    def _race(self, entries: Sequence[GameEntry]) -> Races:
        trajectories: list[RaceTrajectory] = []
        for first in range(0, len(entries), self.game.width):
            if first:
                yield
            raced = self.game.race(entries[first : first + self.game.width])
            self.simulated_s += sum(trajectory.stint.time_s for trajectory in raced)
            trajectories += raced
        return trajectories

    def _prove(self) -> Generator[None, None, list[Fault]]:
        """The present genes count as clean only if they also are with late controls."""
        driver = self.encoding.driver(self.genes.local, self._package)
        entries = GameEntry(driver, fresh=True), GameEntry(driver, _LATE_TICKS)
        trajectories = yield from self._race(entries)
        self.latest = trajectories[0]
        faults = [fault for trajectory in trajectories for fault in trajectory.faults()]
        laps_s = [trajectory.clean_lap_s for trajectory in trajectories]
        if laps_s[0] and all(laps_s) and not faults:
            lap = BestLap(genes=self.genes.copy(), time_s=laps_s[0])
            self.best = lap if lap.beats(self.best) else self.best
        return faults

    def _breed(self) -> Iterator[None]:
        local, usual = self.genes.local, self.latest
        assert usual
        locals_ = np.repeat(local[None], _POPULATION, axis=0)
        for sector in self._sectors:
            sector.read(local)
            sector.strategy.confine(LAST_WIDTH)
            locals_[:, sector.knots] = sector.ask()
        entries = [GameEntry(self.encoding.driver(each, self._package)) for each in locals_]
        trajectories = yield from self._race(entries)
        for sector in self._sectors:
            spans = [(window, usual.run_on_m(window)) for window in sector.windows]
            costs_s = np.array([sum(each.cost_s(*span) for span in spans) for each in trajectories])
            sector.strategy.tell(_ranked(costs_s))
            sector.write(local)
        self.generations += 1


def _ranked(costs_s: Array) -> Array:
    """A candidate that got no fair try goes after those that did, and before any that crashed."""
    fair = np.isfinite(costs_s)
    worst_s = costs_s[fair].max(initial=0.0)
    return np.nan_to_num(costs_s, nan=worst_s + 1, posinf=worst_s + 2)
