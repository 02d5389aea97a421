"""An SCR server as an engine. It gives no pose to sense from, and brings its own readings."""

import math
import socket
import time
from collections.abc import Sequence

import numpy as np

from hotlap.compiled.lanes import Cars
from hotlap.engines.engine import Engine
from hotlap.engines.scr import messages
from hotlap.engines.sensors.noise import add_noise
from hotlap.engines.sensors.observation import SECTORS, ObservationSpec
from hotlap.engines.sensors.state import RACE_OVER, ControlledCars
from hotlap.errors import EngineError, InputError

CONNECT_S = 15.0
START_S = 60.0  # The race may be waiting for other clients.
SILENCE_S = 10.0
_RETRY_S = 1.0
_MAX_BACKLOG = 10_000

_MEAN_TICK_S = 0.021
NO_FOCUS = 360
_MAX_COUNTDOWN_TICKS = _MAX_RESTART_TICKS = 1000
_IDLE = messages.write_groups({"accel": [0], "brake": [1], "gear": [0], "focus": [NO_FOCUS]})
# Fields of an observation, with SCR's name for each and its scale.
SCALARS = {
    "angle_rad": ("angle", 1.0),
    "track_position": ("trackPos", 1.0),
    "speed_x_m_s": ("speedX", messages.KMH_PER_M_S),
    "speed_y_m_s": ("speedY", messages.KMH_PER_M_S),
    "revs_rad_s": ("rpm", messages.RPM_PER_RAD_S),
    "fuel_l": ("fuel", 1.0),
    "damage": ("damage", 1.0),
    "station_m": ("distFromStart", 1.0),
    "distance_m": ("distRaced", 1.0),
    "gear": ("gear", 1.0),
    "position": ("racePos", 1.0),
    "last_lap_s": ("lastLapTime", 1.0),
    "speed_z_m_s": ("speedZ", messages.KMH_PER_M_S),
    "height_m": ("z", 1.0),
}
_COUNTS = {name: 1 for name, _ in SCALARS.values()}


class Connection:
    """A client's end of an SCR conversation. Every wait is bounded."""

    def __init__(self, host: str, port: int) -> None:
        self.place = f"{host}:{port}"
        self._ending: bytes | None = None
        try:
            # SCR servers listen on IPv4 only.
            address = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_DGRAM)[0][4]
        except (OSError, ValueError):
            raise InputError(f"host: {host!r:.80} is not a known name or IPv4 address") from None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.connect(address)

    def close(self) -> None:
        self._socket.close()

    def send(self, datagram: bytes) -> None:
        try:  # noqa: SIM105 - `suppress` is slow for every tick
            self._socket.send(datagram)
        except ConnectionError:
            pass

    def _receive(self, deadline_s: float) -> bytes | None:
        """The next datagram. One that is waiting is returned even after the deadline."""
        while True:
            self._socket.settimeout(max(deadline_s - time.monotonic(), 0.0))
            try:
                return self._socket.recv(4096).rstrip(b"\0")
            except (TimeoutError, BlockingIOError):
                return None
            except ConnectionError:
                # An earlier datagram found the port closed. The server may yet start.
                continue

    def identify(self, beam_angles_deg: Sequence[float]) -> None:
        self._ending, give_up_s = None, time.monotonic() + CONNECT_S
        while time.monotonic() < give_up_s:
            self.send(messages.CLIENT_ID + messages.write_groups({"init": beam_angles_deg}))
            retry_s = time.monotonic() + _RETRY_S
            while time.monotonic() < retry_s:
                if self._receive(retry_s) == messages.IDENTIFIED:
                    return
        raise EngineError(
            f"no SCR server answered at {self.place} within {CONNECT_S:.0f} s; start `hotlap scr "
            f"serve`, or a race with scr_server in a TORCS that has the SCR patch, and check the "
            f"port: the first car's is {messages.FIRST_PORT}"
        )

    def newest(self, wait_s: float) -> bytes:
        """The newest state, or else `RESTART` or `SHUTDOWN`.

        Answering every state of a backlog would leave all later answers late.
        """
        state, deadline_s = None, time.monotonic() + wait_s
        for _ in range(_MAX_BACKLOG):
            datagram = None if self._ending else self._receive(0.0 if state else deadline_s)
            if datagram is None:
                break
            if datagram in (messages.RESTART, messages.SHUTDOWN):
                self._ending = datagram
            elif datagram.startswith(b"("):
                state = datagram
        if found := state or self._ending:
            return found
        raise EngineError(
            f"the SCR server at {self.place} has been silent for {wait_s:.0f} s; it may have "
            "crashed, be paused, or be waiting for another client"
        )


_COUNTS |= {"curLapTime": 1, "track": messages.BEAMS, "wheelSpinVel": 4, "opponents": SECTORS}
# Not every server sends these.
_POSE = {"x_m": "x", "y_m": "y", "yaw_rad": "yaw"}


def all_beams(angles_deg: Sequence[float]) -> tuple[float, ...]:
    if len(angles_deg) > messages.BEAMS:
        raise InputError(f"SCR has {messages.BEAMS} beams; this driver needs {len(angles_deg)}")
    return (*angles_deg, *[0.0] * (messages.BEAMS - len(angles_deg)))


class Remote(Engine):
    """One car. It connects when first sensed, and idles through the countdown."""

    def __init__(self, host: str, port: int) -> None:
        super().__init__(ControlledCars.zeros(1), 1)
        self._connection = Connection(host, port)
        self.closing.callback(self._connection.close)
        self._angles_deg, self._range_m = messages.USUAL_BEAMS_DEG, math.inf
        self._connected, self._seen = False, self.observed[0]
        self._lap_clock_s = self._furthest_m = 0.0

    @property
    def length_m(self) -> float:
        """Nearly: the grid is just short of the line."""
        self.sense()
        return self._furthest_m

    def aim(self, cars: Cars, spec: ObservationSpec) -> None:
        super().aim(cars, spec)
        self._angles_deg, self._range_m = all_beams(spec.beam_angles_deg), self.fans["range_m", 0]

    def sense(self) -> None:
        if not self._connected:
            self._join()

    def step(self) -> None:
        car = self.blocks[0]
        controls = {"accel": car["throttle"], "brake": car["brake"], "gear": car["wanted_gear"]}
        controls |= {"steer": car["steer"], "clutch": car["clutch"], "focus": [NO_FOCUS]}
        self._connection.send(messages.write_groups(controls))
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
            self._connection.send(messages.write_groups({"meta": [1]}))
            if self._connection.newest(SILENCE_S) in (messages.RESTART, messages.SHUTDOWN):
                break
        self._join()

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
        if datagram in (messages.RESTART, messages.SHUTDOWN):
            self["retired"] = RACE_OVER
            return False
        self._take(self._numbers(datagram))
        return True

    def _numbers(self, datagram: bytes) -> dict[str, list[float]]:
        groups, state = messages.read_groups(datagram), {}
        counts = _COUNTS | {name: 1 for name in _POSE.values() if name in groups}
        for name, count in counts.items():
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
        seen["beams_m"][: messages.BEAMS] = np.minimum(state["track"], self._range_m)
        seen["spin_rad_s"], seen["opponents_m"] = state["wheelSpinVel"], state["opponents"]
        if clock_s < self._lap_clock_s and seen["last_lap_s"] > 0:
            seen["laps"] += 1
            seen["lap_start_s"] += seen["last_lap_s"]
        seen["time_s"], self._lap_clock_s = seen["lap_start_s"] + clock_s, clock_s
        self._furthest_m = max(self._furthest_m, state["distFromStart"][0])
        for field, name in _POSE.items():
            self.blocks[field] = state.get(name, math.nan)
        if self.is_noisy:
            add_noise(self.fans.blocks, self.observations.blocks, False)
