"""The search's end, in the game: mend what the simulator got wrong, then go on by sectors.

Races are dear there, so each one tries a candidate of every sector at once.
"""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from hotlap.compiled.records import Array
from hotlap.driving.venue import Venue
from hotlap.training.fastest.blueprint import Blueprint
from hotlap.training.fastest.game import Entry, Game
from hotlap.training.fastest.genes import Lap, Standing
from hotlap.training.fastest.outing import Outing
from hotlap.training.fastest.rehearsal import LAST_WIDTH
from hotlap.training.fastest.repair import Fault, Mender
from hotlap.training.fastest.sectors import cut_sectors

_POPULATION = 8
_LATE_TICKS = 0.2
_MAX_FAILURES = 6  # In a row, before it goes back to the best clean lap.

Races = Generator[None, None, list[Outing]]


class Finish:
    def __init__(
        self,
        blueprint: Blueprint,
        start: Standing,
        laps: int,
        venue: Venue,
        random: np.random.Generator,
    ) -> None:
        self.blueprint, self.genes, self.best = blueprint, start.genes.copy(), start.best
        self.generations, self.simulated_s = 0, 0.0
        self.latest: Outing | None = None  # Of the present genes.
        self._package = blueprint.package(self.genes.shared, self.genes.fuel_l)
        local = self.genes.local
        self._sectors = cut_sectors(blueprint, local, start.spreads, laps, _POPULATION, random)
        driver = blueprint.driver(local, self._package)
        self.game, self._steps = Game(venue, driver, self._package.car, laps), self._search()

    def standing(self) -> Standing:
        spreads = [sector.strategy.spread for sector in self._sectors]
        return Standing(genes=self.genes.copy(), spreads=spreads, best=self.best)

    def advance(self) -> None:
        """One race in each game."""
        next(self._steps)

    def _search(self) -> Iterator[None]:
        failures, mender = 0, Mender(self.blueprint, self._package.grip)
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

    def _race(self, entries: Sequence[Entry]) -> Races:
        outings: list[Outing] = []
        for first in range(0, len(entries), self.game.width):
            if first:
                yield
            raced = self.game.race(entries[first : first + self.game.width])
            self.simulated_s += sum(outing.stint.time_s for outing in raced)
            outings += raced
        return outings

    def _prove(self) -> Generator[None, None, list[Fault]]:
        """The present genes count as clean only if they also are with late controls."""
        driver = self.blueprint.driver(self.genes.local, self._package)
        outings = yield from self._race([Entry(driver, fresh=True), Entry(driver, _LATE_TICKS)])
        self.latest = outings[0]
        faults = [fault for outing in outings for fault in outing.faults()]
        laps_s = [outing.clean_lap_s for outing in outings]
        if laps_s[0] and all(laps_s) and not faults:
            lap = Lap(genes=self.genes.copy(), time_s=laps_s[0])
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
        entries = [Entry(self.blueprint.driver(each, self._package)) for each in locals_]
        outings = yield from self._race(entries)
        for sector in self._sectors:
            spans = [(window, usual.run_on_m(window)) for window in sector.windows]
            costs_s = np.array([sum(each.cost_s(*span) for span in spans) for each in outings])
            sector.strategy.tell(_ranked(costs_s))
            sector.write(local)
        self.generations += 1


def _ranked(costs_s: Array) -> Array:
    """A candidate that got no fair try goes after those that did, and before any that crashed."""
    fair = np.isfinite(costs_s)
    worst_s = costs_s[fair].max(initial=0.0)
    return np.nan_to_num(costs_s, nan=worst_s + 1, posinf=worst_s + 2)
