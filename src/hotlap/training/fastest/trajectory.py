"""What can be read from one race's telemetry: its faults, and each sector's cost."""

from dataclasses import dataclass

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.block import TICK_S
from hotlap.rollout.results import Stint
from hotlap.training.fastest.repair import Fault, onsets
from hotlap.training.fastest.rig import faults_s
from hotlap.training.fastest.sectors import RUN_ON_S, Window
from hotlap.training.variation import PER_OVERRUN_M2_S
from hotlap.world.tracks.track import Track

_EDGE_MARGIN_M = 0.25
_CLEARANCE_M = 0.02  # A lap that comes nearer to the edge is too lucky to be kept.
_NEAR_EDGE, _BEND_M = 0.6, 5.0
_LEAST_MOVE_M, _MOST_MOVE_M = 0.08, 0.4
_EXCURSION_TICKS, _UNSETTLED_TICKS = 50, 250
_SPIN_TICKS, _GRIPPING, _SPINNING = 150, 0.12, 0.8  # Sideways over forward speed.
_LAST_READING_M = 5.0  # Short of the finish, at the most.


def places_m(seen: Array, length_m: float) -> Array:
    """Distances from the start line of the first lap, which is ahead of the grid."""
    stations_m = np.unwrap(seen["station_m"].astype(float), period=length_m)
    return stations_m - length_m * (stations_m[0] > length_m / 2)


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
        self._half_widths_m = track.column("width_m")[track.segment_at(self.places_m)] / 2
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
            move_m = min(
                _LEAST_MOVE_M + beyond_m[tick:][:_EXCURSION_TICKS].max().clip(min=0), _MOST_MOVE_M
            )
            cutting = beyond_m[tick] > 0 and side * self._turning(tick) > 0
            cause = self._start_of_spin(tick)
            if cause is None:
                faults.append(
                    Fault(self.places_m[tick], speeds_m_s[tick], -side * move_m, not cutting)
                )
            else:
                faults.append(Fault(self.places_m[cause], speeds_m_s[cause]))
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
        return float(self.track.column("curvature_per_m")[self.track.segment_at(around_m)].sum())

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
        return min(
            max(float(end_m), window.to_m), self.laps * self.track.length_m - _LAST_READING_M
        )
