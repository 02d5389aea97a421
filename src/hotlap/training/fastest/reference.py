"""The search's present guess, driven from the grid. Sectors start from its saved moments."""

import math

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.block import TICK_S
from hotlap.rollout.results import Results
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.training.fastest.encoding import Package
from hotlap.training.fastest.repair import Fault, onsets
from hotlap.training.fastest.rig import Rig
from hotlap.training.fastest.sectors import RUN_ON_S

MOMENT_TICKS = 50
MOMENT_S = MOMENT_TICKS * TICK_S
RUN_ON_MOMENTS = math.ceil(RUN_ON_S / MOMENT_S)
_UNSETTLED_MOMENTS = 6  # After a recovery.
_STRAGGLERS_MOMENTS = 20
_SEEN = "distance_m", "start_station_m", "speed_x_m_s", "laps", "last_lap_s", "fuel_l"


class Reference:
    """Its arrays have a row for each moment, and a column for each car."""

    def __init__(self, rig: Rig, package: Package, laps: int) -> None:
        self.package, self.moments = package, list[Array]()
        self._seen: list[list[Array]] = []
        stints, costs_s = zip(*self._race(rig, laps), strict=True)
        results, mistakes_s = Results.join([each[None] for each in stints]), np.array(costs_s)
        distances_m, starts_m, self.speeds_m_s, done, lap_s, fuel_l = np.swapaxes(self._seen, 0, 1)
        self.places_m = distances_m + starts_m
        padded = np.pad(results.ticks_recovering > 0, ((_UNSETTLED_MOMENTS + 1, 0), (0, 0)))
        troubles = padded.cumsum(axis=0)
        self.settled = troubles[_UNSETTLED_MOMENTS:] == troubles[:-_UNSETTLED_MOMENTS]

        racing = done[:-1] < laps
        finish = racing.sum(axis=0), rig.cars
        self._strayed = results.ticks_off_track > 0
        self._faulty = racing & (self._strayed | (results.damage > 0))
        self.finished = bool((done[finish] >= laps).all())
        self.clean = self.finished and not self._faulty.any()
        self.lap_s = float(lap_s[finish].mean()) if self.finished else math.inf
        self.mistakes_s = float((mistakes_s * racing).sum(axis=0).mean()) / laps
        self.race_ticks = int(racing.sum(axis=0).min()) * MOMENT_TICKS
        self.burnt_l = float((package.car.fuel_l - fuel_l[finish]).max())
        self.simulated_s = racing.size * MOMENT_S

    def _note_moment(self, rig: Rig) -> None:
        self.moments.append(rig.snapshot(rig.cars))
        self._seen.append([rig.observations[name] for name in _SEEN])

    def _race(self, rig: Rig, laps: int) -> list[tuple[Results, Array]]:
        """Go on a little past the finish, but do not wait long for a car that has crashed."""
        stints, last = [], laps * lap_limit_s(rig.sim.length_m) / MOMENT_S
        rig.sim.sense()
        self._note_moment(rig)
        while len(self.moments) <= last:
            stints.append(rig.drive(Limits(MOMENT_TICKS)))
            self._note_moment(rig)
            home = rig.observations["laps"] >= laps
            if home.all():
                last = min(last, len(stints) + (laps > 1) * (RUN_ON_MOMENTS + 1))
            elif home.any():
                last = min(last, len(stints) + _STRAGGLERS_MOMENTS)
        return stints

    def faults(self) -> list[list[Fault]]:
        """Those of each car."""
        times_s = np.arange(len(self._faulty)) * MOMENT_S
        middles_m = (self.places_m[:-1] + self.places_m[1:]) / 2
        return [
            [
                Fault(
                    middles_m[k, car], self.speeds_m_s[k, car], too_fast=not self._strayed[k, car]
                )
                for k in onsets(times_s, faulty)
            ]
            for car, faulty in enumerate(self._faulty.T)
        ]

    def moments_before(self, place_m: float) -> Array:
        """For each car, the last moment before it passes a place."""
        passed = self.places_m > place_m
        return np.where(passed.any(axis=0), passed.argmax(axis=0) - 1, len(passed) - 1).clip(min=0)
