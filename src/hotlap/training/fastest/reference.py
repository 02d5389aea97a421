"""The search's present guess, driven from the grid. Sectors start from its saved moments."""

import math

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.block import TICK_S
from hotlap.rollout.stints import Limits, lap_limit_s
from hotlap.training.fastest.encoding import Package
from hotlap.training.fastest.repair import Fault, onsets
from hotlap.training.fastest.rig import Outcome, Rig
from hotlap.training.fastest.sectors import RUN_ON_S

MOMENT_TICKS = 50
MOMENT_S = MOMENT_TICKS * TICK_S
RUN_ON_MOMENTS = math.ceil(RUN_ON_S / MOMENT_S)
_UNSETTLED_MOMENTS = 6  # After a recovery.
_STRAGGLERS_MOMENTS = 20


class Reference:
    """Its arrays have a row for each moment, and a column for each car."""

    def __init__(self, rig: Rig, package: Package, laps: int) -> None:
        self.package, self.moments = package, [rig.moment()]
        outcomes = Outcome(*map(np.array, zip(*self._race(rig, laps), strict=True)))
        frames = np.array([moment.frames for moment in self.moments])
        self.places_m = frames["distance_m"] + frames["start_station_m"]
        self.speeds_m_s = frames["speed_x_m_s"]
        padded = np.pad(outcomes.recovered, ((_UNSETTLED_MOMENTS + 1, 0), (0, 0)))
        troubles = padded.cumsum(axis=0)
        self.settled = troubles[_UNSETTLED_MOMENTS:] == troubles[:-_UNSETTLED_MOMENTS]

        racing = frames["laps"][:-1] < laps
        finish = frames[racing.sum(axis=0), np.arange(rig.sim.count)]
        self._faulty = racing & (outcomes.strayed | outcomes.damaged)
        self._strayed = outcomes.strayed
        self.finished = bool((finish["laps"] >= laps).all())
        self.clean = self.finished and not self._faulty.any()
        self.lap_s = float(finish["last_lap_s"].mean()) if self.finished else math.inf
        self.mistakes_s = float((outcomes.mistakes_s * racing).sum(axis=0).mean()) / laps
        self.race_ticks = int(racing.sum(axis=0).min()) * MOMENT_TICKS
        self.burnt_l = float((package.car.fuel_l - finish["fuel_l"]).max())
        self.simulated_s = racing.size * MOMENT_S

    def _race(self, rig: Rig, laps: int) -> list[Outcome]:
        """Go on a little past the finish, but do not wait long for a car that has crashed."""
        outcomes: list[Outcome] = []
        last = laps * lap_limit_s(rig.sim.length_m) / MOMENT_S
        while len(outcomes) < last:
            outcomes.append(rig.drive(Limits(MOMENT_TICKS)))
            self.moments.append(rig.moment())
            home = rig.sim.frames["laps"] >= laps
            if home.all():
                last = min(last, len(outcomes) + (laps > 1) * (RUN_ON_MOMENTS + 1))
            elif home.any():
                last = min(last, len(outcomes) + _STRAGGLERS_MOMENTS)
        return outcomes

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
