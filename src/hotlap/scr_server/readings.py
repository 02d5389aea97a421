"""One car's state message, from its observation."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import BEAMS, KMH_PER_M_S, MAX_BYTES, RPM_PER_RAD_S, write_groups
from hotlap.engines.sensors.beams import OFF_TRACK
from hotlap.engines.sensors.observation import ObservationSpec

_FOCUS_FAN_DEG = (-2, -1, 0, 1, 2)
_NO_FOCUS = [OFF_TRACK] * len(_FOCUS_FAN_DEG)
_FOCUS_LIMIT_DEG, _FOCUS_REST_MS = 90, 1000
_FOCUS_RANGE_M = 200.0  # Whatever the range of the other sensors.
_NOISE = {"track": 0.1, "opponents": 0.02, "focus": 0.01}
_TORCS_STEP_S = 0.002


class Instruments:
    """A client's sensors. With a generator, its range finders are noisy."""

    def __init__(
        self, engine: TrackEngine, car: int, range_m: float, noise: np.random.Generator | None
    ) -> None:
        self._engine, self._car, self._range_m, self._noise = engine, car, range_m, noise
        self._aimed_deg: Sequence[float] = ()
        self._focused, self._focus_ready_ms = False, 0
        self._lap_start_s = 0.0
        self.lap_times_s: list[float] = []

    def aim(self, angles_deg: Sequence[float], focus_deg: float) -> None:
        """Call this before the engine senses."""
        rested = self._time_ms >= self._focus_ready_ms
        self._focused = rested and abs(focus_deg) <= _FOCUS_LIMIT_DEG
        if self._focused or self._aimed_deg != angles_deg:
            fan_deg = [focus_deg + offset for offset in _FOCUS_FAN_DEG]
            spec = ObservationSpec([*angles_deg, *fan_deg], _FOCUS_RANGE_M, sees_cars=True)
            self._engine.aim(self._car, spec)
            self._aimed_deg = angles_deg

    @property
    def _time_ms(self) -> int:
        return int(self._engine.blocks["time_ms"].flat[self._car])

    @property
    def lap_clock_s(self) -> float:
        return self._engine.observed["time_s"][self._car] - self._lap_start_s

    def _time_laps(self, seen: Any) -> None:
        if seen["laps"] > len(self.lap_times_s):
            # TORCS notices the line at the end of one of its steps.
            crossed_s = min(
                math.ceil(seen["lap_start_s"] / _TORCS_STEP_S) * _TORCS_STEP_S, seen["time_s"]
            )
            self.lap_times_s.append(round(float(crossed_s - self._lap_start_s), 3))
            self._lap_start_s = crossed_s

    def _ranges(self, name: str, exact_m: Array) -> list[float]:
        if self._noise is None or exact_m[0] == OFF_TRACK:
            return exact_m.tolist()
        return (exact_m * self._noise.normal(1.0, _NOISE[name], len(exact_m))).tolist()

    def message(self) -> bytes:
        seen = self._engine.observed[self._car]
        self._time_laps(seen)
        focus_m = seen["beams_m"][BEAMS : BEAMS + len(_FOCUS_FAN_DEG)]
        if self._focused and focus_m[0] != OFF_TRACK:
            self._focus_ready_ms = self._time_ms + _FOCUS_REST_MS
        state = write_groups(
            {
                "angle": [seen["angle_rad"]],
                "curLapTime": [round(self.lap_clock_s, 6)],
                "damage": [seen["damage"]],
                "distFromStart": [seen["station_m"]],
                "distRaced": [round(seen["distance_m"], 4)],
                "fuel": [seen["fuel_l"]],
                "gear": [seen["gear"]],
                "lastLapTime": self.lap_times_s[-1:] or [0],
                "opponents": self._ranges("opponents", seen["opponents_m"].clip(max=self._range_m)),
                "racePos": [seen["position"]],
                "rpm": [seen["revs_rad_s"] * RPM_PER_RAD_S],
                "speedX": [float(seen["speed_x_m_s"]) * KMH_PER_M_S],
                "speedY": [float(seen["speed_y_m_s"]) * KMH_PER_M_S],
                "speedZ": [float(seen["speed_z_m_s"]) * KMH_PER_M_S],
                "track": self._ranges("track", seen["beams_m"][:BEAMS].clip(max=self._range_m)),
                "trackPos": [seen["track_position"]],
                "wheelSpinVel": seen["spin_rad_s"].tolist(),
                "z": [seen["height_m"]],
                "focus": self._ranges("focus", focus_m) if self._focused else _NO_FOCUS,
            }
        )
        whole = state + self._pose()
        # Clients read 1,000 bytes, and the pose is no part of the manual's protocol.
        return whole if len(whole) < MAX_BYTES - 1 else state

    def _pose(self) -> bytes:
        blocks, car = self._engine.blocks, self._car
        fields = {
            "x": "x_m",
            "y": "y_m",
            "roll": "roll_rad",
            "pitch": "pitch_rad",
            "yaw": "yaw_rad",
        }
        east_m_s, north_m_s = self._engine.world_speed_m_s(car)
        pose = {name: [blocks[field].flat[car]] for name, field in fields.items()}
        return write_groups(pose | {"speedGlobalX": [east_m_s], "speedGlobalY": [north_m_s]})
