"""The search's end, in the game: mend what the simulator got wrong, then go on by sectors.

Races are dear there, so each one tries a candidate of every sector at once.
"""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from hotlap.compiled.records import Array
from hotlap.rollout.scenario import Scenario
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.game import GameEntry, GamePool
from hotlap.training.fastest.genes import BestLap, SearchState
from hotlap.training.fastest.repair import Fault, Mender
from hotlap.training.fastest.sectors import cut_sectors
from hotlap.training.fastest.sim_search import LAST_WIDTH
from hotlap.training.fastest.trajectory import RaceTrajectory

_POPULATION = 8
_LATE_TICKS = 0.2
_MAX_FAILURES = 6  # In a row, before it goes back to the best clean lap.

Races = Generator[None, None, list[RaceTrajectory]]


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
        trajectories = yield from self._race(
            [GameEntry(driver, fresh=True), GameEntry(driver, _LATE_TICKS)]
        )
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
