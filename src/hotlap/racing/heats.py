"""Many short races of the same entrants: one batch on the simulator, or a game for each core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from hotlap.compiled.records import Array
from hotlap.driving.catalogue import AnyDriver
from hotlap.driving.crew import Crew
from hotlap.driving.stints import available_cores
from hotlap.driving.venue import Venue
from hotlap.engines.engine import FULL_WEAR, Wear
from hotlap.engines.seating import seated, seating

_MAX_BATCH = 2048

Outcome = TypeVar("Outcome")
# Takes a crew, its cars' indices with a row per race, and those races' numbers.
Drive = Callable[[Crew, Array, Array], Sequence[Outcome]]


class Heats(ExitStack):
    """It holds running engines, so use it in a `with`. `usual` heats are run at a time."""

    def __init__(
        self, venue: Venue, drivers: Sequence[AnyDriver], usual: int, wear: Wear = FULL_WEAR
    ) -> None:
        super().__init__()
        self._races = min(usual, _MAX_BATCH) if venue.engine == "sim" else 1
        self._cars = seating(self._races, len(drivers))
        cars = [venue.car] * self._cars.size
        self.crews: list[Crew] = []
        with ExitStack() as on_failure:
            for _ in range(min(available_cores(), usual) if venue.engine == "torcs" else 1):
                engine = on_failure.enter_context(venue.open(cars, len(drivers), wear=wear))
                self.crews.append(Crew(engine, seated([drivers] * self._races), cars))
            self.enter_context(on_failure.pop_all())

    def run(self, drive: Drive[Outcome], count: int) -> list[Outcome]:
        """The outcomes of the heats numbered from 0 up to `count`."""
        idle: SimpleQueue[Crew] = SimpleQueue()
        for crew in self.crews:
            idle.put(crew)

        def run(first: int) -> Sequence[Outcome]:
            numbers = np.minimum(first + np.arange(len(self._cars)), count - 1)
            crew = idle.get()
            try:
                return drive(crew, self._cars, numbers)[: min(self._races, count - first)]
            finally:
                idle.put(crew)

        firsts = range(0, count, self._races)
        if len(self.crews) == 1:
            return [outcome for first in firsts for outcome in run(first)]
        with ThreadPoolExecutor(len(self.crews)) as pool:
            return [outcome for group in pool.map(run, firsts) for outcome in group]
