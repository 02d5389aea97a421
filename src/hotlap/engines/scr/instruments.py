"""The state that a client is sent from its car."""

import math
from collections.abc import Sequence

import numpy as np

from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import BEAMS, KMH_PER_M_S, MAX_BYTES, RPM_PER_RAD_S
from hotlap.engines.sensors.beams import OFF_TRACK
from hotlap.engines.sensors.noise import BEAM_NOISE, FOCUS_NOISE, OPPONENT_NOISE, SCR_RANGE_M
from hotlap.engines.sensors.observation import SECTORS, ObservationSpec, scalar_reader

_FOCUS_FAN_DEG = (-2, -1, 0, 1, 2)
NO_FOCUS_M = (OFF_TRACK,) * len(_FOCUS_FAN_DEG)
_FOCUS_LIMIT_DEG, _FOCUS_REST_MS = 90, 1000
_TORCS_STEP_S = 0.002


def _layout(names: str, **counts: int) -> bytes:
    """Groups with room for numbers of six significant digits, as from the patched TORCS."""
    return "".join(f"({name}{' %g' * counts.get(name, 1)})" for name in names.split()).encode()


_STATE = _layout(
    "angle curLapTime damage distFromStart distRaced fuel gear lastLapTime opponents racePos rpm "
    "speedX speedY speedZ track trackPos wheelSpinVel z focus",
    opponents=SECTORS,
    track=BEAMS,
    wheelSpinVel=4,
    focus=len(_FOCUS_FAN_DEG),
)
_POSE = _layout("x y roll pitch yaw speedGlobalX speedGlobalY")


class Instruments:
    """A client's sensors. They add the engine's noise themselves, as `focus` has less of it."""

    def __init__(self, engine: TrackEngine, car: int, range_m: float = SCR_RANGE_M) -> None:
        self._engine, self._car, self._range_m = engine, car, range_m
        key, seen = int(engine.fans["noise_key", car]), engine.observations
        self._noise = np.random.default_rng([key, car]) if key else None
        self._scalars, self._spins = scalar_reader(seen, car), seen.reader(car, "spin_rad_s")
        self._beams = seen.reader(car, "beams_m", most=BEAMS + len(_FOCUS_FAN_DEG))
        self._opponents = seen.reader(car, "opponents_m")
        self._pose = engine.reader(car, "x_m", "y_m", "yaw_rad", "roll_rad", "pitch_rad")
        self._time_ms = engine.cell("time_ms", car)
        self._aimed_deg: Sequence[float] = ()
        self._focus_deg, self._focused, self._focus_ready_ms = 0.0, False, 0
        self._lap_start_s = 0.0
        self.lap_times_s: list[float] = []

    def aim(self, angles_deg: Sequence[float], focus_deg: float) -> bool:
        """Point the beams. Returns whether any has moved, so that the engine must sense again."""
        rested = self._time_ms[0] >= self._focus_ready_ms
        self._focused = rested and abs(focus_deg) <= _FOCUS_LIMIT_DEG
        if self._aimed_deg == angles_deg and not (self._focused and focus_deg != self._focus_deg):
            return False
        beams_deg = [*angles_deg, *(focus_deg + offset for offset in _FOCUS_FAN_DEG)]
        # `focus` reaches this far whatever the range of the other sensors.
        self._engine.aim(self._car, ObservationSpec(beams_deg, SCR_RANGE_M, True, is_exact=True))
        self._aimed_deg, self._focus_deg = angles_deg, focus_deg
        return True

    def _end_lap(self, lap_start_s: float, time_s: float) -> None:
        # TORCS notices the line at the end of one of its steps.
        crossed_s = min(math.ceil(lap_start_s / _TORCS_STEP_S) * _TORCS_STEP_S, time_s)
        self.lap_times_s.append(round(crossed_s - self._lap_start_s, 3))
        self._lap_start_s = crossed_s

    def _ranges(self, exact_m: Sequence[float], most_m: float, noise: float) -> Sequence[float]:
        if most_m < SCR_RANGE_M:
            exact_m = [min(reach_m, most_m) for reach_m in exact_m]
        if self._noise is None or exact_m[0] == OFF_TRACK:
            return exact_m
        return (exact_m * self._noise.normal(1.0, noise, len(exact_m))).tolist()

    def message(self) -> bytes:
        (ahead, left, up, height, revs, gear, fuel, damage, angle, across, *race) = self._scalars()
        station_m, laps, position, distance_m, time_s, lap_start_s, _ = race
        if laps > len(self.lap_times_s):
            self._end_lap(lap_start_s, time_s)
        beams_m, focus_m = self._beams(), NO_FOCUS_M
        if self._focused and beams_m[BEAMS] != OFF_TRACK:
            self._focus_ready_ms = self._time_ms[0] + _FOCUS_REST_MS
            focus_m = tuple(self._ranges(beams_m[BEAMS:], SCR_RANGE_M, FOCUS_NOISE))
        state = _STATE % (
            *(angle, round(time_s - self._lap_start_s, 6), damage, station_m, round(distance_m, 4)),
            *(fuel, gear, self.lap_times_s[-1] if self.lap_times_s else 0),
            *self._ranges(self._opponents(), self._range_m, OPPONENT_NOISE),
            *(position, np.float32(revs * RPM_PER_RAD_S)),
            *(ahead * KMH_PER_M_S, left * KMH_PER_M_S, up * KMH_PER_M_S),
            *self._ranges(beams_m[:BEAMS], self._range_m, BEAM_NOISE),
            *(across, *self._spins(), height, *focus_m),
        )
        x_m, y_m, yaw, roll, pitch = self._pose()
        speeds_m_s = self._engine.world_speed_m_s(self._car)
        whole = state + _POSE % (x_m, y_m, roll, pitch, yaw, *speeds_m_s)
        # Clients read 1,000 bytes, and the pose is no part of the manual's protocol.
        return whole if len(whole) < MAX_BYTES - 1 else state
