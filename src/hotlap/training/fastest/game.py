"""Races from the grid in the real game, or over SCR."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from hotlap.engines.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.errors import EngineError
from hotlap.policies.line_driver import LineDriver
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.fastest.trajectory import RaceTrajectory
from hotlap.world.cars.car import Car

_HOPELESS_TICKS = 1000  # Of recovery.
_FURTHEST_GRID_M = 250.0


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
