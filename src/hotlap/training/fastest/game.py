"""Races from the grid in the real game, or over SCR."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from hotlap.cars.car import Car
from hotlap.driving.crew import Crew, fit_driver
from hotlap.driving.line_driver import LineDriver
from hotlap.driving.stints import available_cores, record_stint, run_stints
from hotlap.driving.venue import Venue
from hotlap.errors import EngineError
from hotlap.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.training.fastest.outing import Outing

_HOPELESS_TICKS = 1000  # Of recovery.
_FURTHEST_GRID_M = 250.0


class Entry(NamedTuple):
    driver: LineDriver
    delay: float = 0.0
    fresh: bool = False  # In a new game, as `drive` does it. Placing a car is a little different.


def _drive(crew: Crew, venue: Venue, laps: int) -> Outing:
    assert venue.track
    stint, readings = record_stint(crew, laps, _HOPELESS_TICKS)
    if stint.retired == RETIREMENTS[RACE_OVER] and not stint.damage + stint.ticks_off_track:
        raise EngineError(f"the SCR server ended the race early; it needs {laps + 1} laps or more")
    return Outing(stint, readings, venue.track, laps)


def race_afresh(driver: LineDriver, venue: Venue, laps: int) -> Outing:
    with venue.open() as engine:
        return _drive(Crew(engine, [driver], [venue.car]), venue, laps)


def _check_grid(grid_m: float, length_m: float) -> None:
    """A server does not name its track, but the grid is just short of the lap's end."""
    if not length_m - _FURTHEST_GRID_M < grid_m < length_m + 1:
        raise EngineError(
            f"the SCR server has another track: its grid is at {grid_m:.0f} m, and this lap ends "
            f"at {length_m:.0f} m"
        )


class Game(ExitStack):
    """A TORCS for each core, or the one SCR server."""

    def __init__(self, venue: Venue, driver: LineDriver, car: Car, laps: int) -> None:
        super().__init__()
        self._venue, self._laps = replace(venue, car=car), laps
        self.width = 1 if venue.engine == "scr" else available_cores()
        with ExitStack() as on_failure:
            engines = [on_failure.enter_context(self._venue.open()) for _ in range(self.width)]
            self._crews = [Crew(engine, [driver], [car]) for engine in engines]
            # This compiles, and finds out if no server answers.
            run_stints(self._crews[0], 1)
            if venue.engine == "scr":
                _check_grid(engines[0].length_m, driver.line.length_m)
            self.enter_context(on_failure.pop_all())

    @property
    def missed_ticks(self) -> int:
        return sum(crew.engine.missed_ticks for crew in self._crews)

    def race(self, entries: Sequence[Entry]) -> list[Outing]:
        """Up to `width` at once."""
        if len(entries) == 1:
            # Here, so that Ctrl-C is heard during a race in real time.
            return [self._race(0, entries[0])]
        with ThreadPoolExecutor(self.width) as pool:
            return list(pool.map(self._race, range(self.width), entries))

    def _race(self, number: int, entry: Entry) -> Outing:
        venue = self._venue
        if entry.fresh and venue.engine != "scr":
            return race_afresh(entry.driver, venue, self._laps)
        crew = self._crews[number]
        crew.set_driver(0, fit_driver(entry.driver, venue.car))
        crew.seats["delay"] = entry.delay
        crew.line_up()
        return _drive(crew, venue, self._laps)
