"""A user's own game as an engine. It moves one car, and Hotlap does the sensing and the timing."""

import math
from typing import NamedTuple, Protocol, runtime_checkable

from hotlap.compiled.kernel import kernel
from hotlap.compiled.memory import as_vectors
from hotlap.compiled.records import Array
from hotlap.engines.engine import Controls, TrackEngine
from hotlap.engines.sensors.course import piece_index, piece_table
from hotlap.engines.sensors.position import locate
from hotlap.engines.sensors.state import NOT_FINITE, WRECKED, ControlledCars
from hotlap.errors import InputError
from hotlap.plugins import import_object
from hotlap.world.tracks.track import Track

_PEDALS_AND_WHEEL = "steer", "throttle", "brake", "clutch"


class Motion(NamedTuple):
    """Where a car is on the track's map, and how it moves."""

    x_m: float
    y_m: float
    yaw_rad: float  # Anticlockwise from x.
    speed_x_m_s: float  # Forwards.
    speed_y_m_s: float = 0.0  # To the left.
    revs_rad_s: float = 0.0
    wrecked: bool = False  # This ends its stint.


@runtime_checkable
class Game(Protocol):
    """What `engine="module:Class"` must offer. Its `close` is called at the end, if it has one."""

    tick_ms: int  # The length of a tick, from 1 to 1,000.

    def place(self, track: Track, x_m: float, y_m: float, yaw_rad: float) -> None:
        """Stand the car here, at rest and as new."""

    def step(self, controls: Controls) -> Motion:
        """Advance by one tick."""


def find_game(name: str) -> Game:
    game = import_object(name, "engine")
    if not isinstance(game, Game):
        raise InputError(f"engine: {name!r:.80} must have `tick_ms`, `place` and `step`")
    if not isinstance(game.tick_ms, int) or not 1 <= game.tick_ms <= 1000:
        raise InputError("engine: `tick_ms` must be a whole number from 1 to 1000")
    return game


@kernel
def _locate(blocks: Array, pieces: Array) -> None:
    locate(as_vectors(blocks[0]), pieces)


class OwnGame(TrackEngine):
    def __init__(self, game: Game, track: Track, wheel_radii_m: list[float]) -> None:
        super().__init__(ControlledCars.zeros(1), 1, track, piece_table(track))
        self._game, self._radii_m, self.tick_ms = game, wheel_radii_m, game.tick_ms
        self._car = {name: self.blocks[name].reshape(-1) for name in self.blocks.dtype.names or ()}
        if close := getattr(game, "close", None):
            self.closing.callback(close)
        self.line_up()

    def _note(self, motion: Motion) -> None:
        car = self._car
        if not isinstance(motion, Motion):
            raise InputError(f"engine: `step` must return a hotlap.Motion, not {motion!r:.60}")
        if not all(math.isfinite(value) and abs(value) < 1e30 for value in motion):
            car["retired"][0] = NOT_FINITE
            return
        for name, value in zip(Motion._fields[:-1], motion, strict=False):
            car[name][0] = value
        car["yaw_rad"][0] = math.remainder(motion.yaw_rad, math.tau)
        car["spin_rad_s"][:] = [motion.speed_x_m_s / radius_m for radius_m in self._radii_m]
        car["retired"][0] = car["retired"][0] or WRECKED * motion.wrecked
        _locate(self.blocks, self.pieces)

    def _stand(self, station_m: Array, offset_m: Array, angle_rad: Array) -> None:
        x_m, y_m, heading_rad = map(float, self.track.pose_at(station_m[0], offset_m[0]))
        pose = x_m, y_m, heading_rad - float(angle_rad[0])
        self.blocks[:] = 0
        self["piece"] = piece_index(self.pieces, station_m)
        self._game.place(self.track, *pose)
        self._note(Motion(*pose, 0.0))

    def step(self) -> None:
        car = self._car
        steer, throttle, brake, clutch = (float(car[name][0]) for name in _PEDALS_AND_WHEEL)
        car["gear"][0] = gear = int(car["wanted_gear"][0])
        car["time_ms"][0] += self.tick_ms
        self._note(self._game.step(Controls(steer, throttle, brake, gear, clutch)))
