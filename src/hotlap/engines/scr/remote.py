"""An SCR server as an engine. It gives no pose to sense from, and brings its own readings."""

import math
from collections.abc import Sequence

import numpy as np

from hotlap.compiled.lanes import Cars
from hotlap.engines.engine import Engine
from hotlap.engines.scr.connection import SILENCE_S, START_S, Connection
from hotlap.engines.scr.messages import (
    BEAMS,
    KMH_PER_M_S,
    RESTART,
    RPM_PER_RAD_S,
    SHUTDOWN,
    USUAL_BEAMS_DEG,
    read_groups,
    write_groups,
)
from hotlap.engines.sensors.observation import SECTORS, ObservationSpec
from hotlap.engines.sensors.state import RACE_OVER, ControlledCars
from hotlap.errors import EngineError, InputError

_MEAN_TICK_S = 0.021
NO_FOCUS = 360
_MAX_COUNTDOWN_TICKS = _MAX_RESTART_TICKS = 1000
_IDLE = write_groups({"accel": [0], "brake": [1], "gear": [0], "focus": [NO_FOCUS]})
# Fields of an observation, with SCR's name for each and its scale.
SCALARS = {
    "angle_rad": ("angle", 1.0),
    "track_position": ("trackPos", 1.0),
    "speed_x_m_s": ("speedX", KMH_PER_M_S),
    "speed_y_m_s": ("speedY", KMH_PER_M_S),
    "revs_rad_s": ("rpm", RPM_PER_RAD_S),
    "fuel_l": ("fuel", 1.0),
    "damage": ("damage", 1.0),
    "station_m": ("distFromStart", 1.0),
    "distance_m": ("distRaced", 1.0),
    "gear": ("gear", 1.0),
    "position": ("racePos", 1.0),
    "last_lap_s": ("lastLapTime", 1.0),
    "speed_z_m_s": ("speedZ", KMH_PER_M_S),
    "height_m": ("z", 1.0),
}
_COUNTS = {name: 1 for name, _ in SCALARS.values()}
_COUNTS |= {"curLapTime": 1, "track": BEAMS, "wheelSpinVel": 4, "opponents": SECTORS}
# Not every server sends these.
_POSE = {"x_m": "x", "y_m": "y", "yaw_rad": "yaw"}


def all_beams(angles_deg: Sequence[float]) -> tuple[float, ...]:
    if len(angles_deg) > BEAMS:
        raise InputError(f"SCR has {BEAMS} beams; this driver needs {len(angles_deg)}")
    return (*angles_deg, *[0.0] * (BEAMS - len(angles_deg)))


class Remote(Engine):
    """One car. It connects when first sensed, and idles through the countdown."""

    def __init__(self, host: str, port: int) -> None:
        super().__init__(ControlledCars.zeros(1), 1)
        self._connection = Connection(host, port)
        self._angles_deg, self._range_m = USUAL_BEAMS_DEG, math.inf
        self._connected, self._seen = False, self.observed[0]
        self._lap_clock_s = self._furthest_m = 0.0

    @property
    def length_m(self) -> float:
        """Nearly: the grid is just short of the line."""
        self.sense()
        return self._furthest_m

    def aim(self, cars: Cars, spec: ObservationSpec) -> None:
        self._angles_deg, self._range_m = all_beams(spec.beam_angles_deg), spec.beam_range_m

    def sense(self) -> None:
        if not self._connected:
            self._join()

    def step(self) -> None:
        car = self.blocks[0]
        controls = {"accel": car["throttle"], "brake": car["brake"], "gear": car["wanted_gear"]}
        controls |= {"steer": car["steer"], "clutch": car["clutch"], "focus": [NO_FOCUS]}
        self._connection.send(write_groups(controls))
        before_s = float(self._seen["time_s"])
        if self._listen(SILENCE_S):
            elapsed_s = self._seen["time_s"] - before_s
            self.missed_ticks += max(round(elapsed_s / _MEAN_TICK_S) - 1, 0)

    def put_back_on_road(self, car: int) -> None:
        """All that SCR can do is to restart the race."""
        self.line_up()

    def line_up(self) -> None:
        self.sense()
        for _ in range(_MAX_RESTART_TICKS):
            self._connection.send(write_groups({"meta": [1]}))
            if self._connection.newest(SILENCE_S) in (RESTART, SHUTDOWN):
                break
        self._join()

    def close(self) -> None:
        self._connection.close()

    def _join(self) -> None:
        self._connection.identify(self._angles_deg)
        self._connected, self.observations.blocks[:], self.blocks[:] = True, 0, 0
        self._lap_clock_s = -math.inf
        for tick in range(_MAX_COUNTDOWN_TICKS):
            if not self._listen(SILENCE_S if tick else START_S) or self._lap_clock_s >= 0:
                return
            self._connection.send(_IDLE)

    def _listen(self, wait_s: float) -> bool:
        """Take in the next state, or end the car's race if the server has."""
        datagram = self._connection.newest(wait_s)
        if datagram in (RESTART, SHUTDOWN):
            self["retired"] = RACE_OVER
            return False
        self._take(self._numbers(datagram))
        return True

    def _numbers(self, datagram: bytes) -> dict[str, list[float]]:
        groups, state = read_groups(datagram), {}
        for name, count in (
            _COUNTS | {name: 1 for name in _POSE.values() if name in groups}
        ).items():
            try:
                state[name] = [float(word) for word in groups[name]]
            except (KeyError, ValueError):
                state[name] = []
            if len(state[name]) != count or not abs(sum(state[name])) < 1e9:
                raise EngineError(
                    f"the SCR server at {self._connection.place} sent no usable `{name}`; Hotlap "
                    "speaks the protocol of 2010 and later"
                )
        return state

    def _take(self, state: dict[str, list[float]]) -> None:
        seen, (clock_s,) = self._seen, state["curLapTime"]
        for field, (name, scale) in SCALARS.items():
            seen[field] = state[name][0] / scale
        seen["beams_m"][:BEAMS] = np.minimum(state["track"], self._range_m)
        seen["spin_rad_s"], seen["opponents_m"] = state["wheelSpinVel"], state["opponents"]
        if clock_s < self._lap_clock_s and seen["last_lap_s"] > 0:
            seen["laps"] += 1
            seen["lap_start_s"] += seen["last_lap_s"]
        seen["time_s"], self._lap_clock_s = seen["lap_start_s"] + clock_s, clock_s
        self._furthest_m = max(self._furthest_m, state["distFromStart"][0])
        for field, name in _POSE.items():
            self.blocks[field] = state.get(name, math.nan)
