"""What every engine offers: cars that take controls, move by ticks, and are sensed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.records import Array
from hotlap.engines.sensors.beams import Fans, aim
from hotlap.engines.sensors.frame import Frame, sense_blocks, start_frames
from hotlap.world.tracks.track import Track


class Wear(NamedTuple):
    """Whether fuel burns, and whether damage slows and retires a car. It is counted either way."""

    fuel: bool = True
    damage: bool = True


FULL_WEAR, NO_WEAR = Wear(), Wear(fuel=False, damage=False)


class Engine(ABC):
    """`blocks` holds `ControlledCars`, `lanes` cars to a block, and `frames` a `Frame` per car."""

    name: ClassVar[str]
    race_size = 1
    tick_ms = 20  # TORCS takes 22 for some.
    missed_ticks = 0  # Ticks that went by without our controls.

    def __init__(self, blocks: Array, count: int) -> None:
        self.blocks, self.count = blocks, count
        self.lanes = blocks["gear"].shape[1]
        self.fans = Fans.zeros(len(blocks), self.lanes)
        self.frames = Frame.zeros(count)

    @property
    @abstractmethod
    def length_m(self) -> float:
        """The length of a lap."""

    @abstractmethod
    def step(self) -> None:
        """Advance every car by one tick under its present controls."""

    @abstractmethod
    def sense(self) -> None:
        """Bring `frames` up to date."""

    @abstractmethod
    def put_back_on_road(self) -> None:
        """Free cars that are stuck."""

    @abstractmethod
    def line_up(self) -> None:
        """Start afresh from the grid."""

    def aim(
        self, car: int, angles_deg: Sequence[float], range_m: float, sees_cars: bool = True
    ) -> None:
        """Set one car's beams, and whether it senses other cars, which takes time."""
        fans, lane = self.fans[car // self.lanes], car % self.lanes
        aim(fans, lane, angles_deg, range_m)
        fans["sees_cars"][lane] = sees_cars

    def close(self) -> None:  # noqa: B027 - not every engine holds anything
        """End any process or connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _padded(self, values: ArrayLike) -> Array:
        """One value per lane. Spare lanes in the last block repeat the last car's."""
        values = np.asarray(values)
        if values.ndim == 0:
            values = values[None]
        return values[np.minimum(np.arange(len(self.blocks) * self.lanes), len(values) - 1)]

    def __getitem__(self, field: str) -> Array:
        """A copy of one field of the blocks, with a row per car."""
        values = np.moveaxis(self.blocks[field], -1, 1)
        return values.reshape(-1, *values.shape[2:])[: self.count].copy()

    def __setitem__(self, field: str, values: ArrayLike) -> None:
        """Set one field of the blocks from one number, or from a row per car."""
        lanes = self._padded(values)
        lanes = np.moveaxis(lanes.reshape(-1, self.lanes, *lanes.shape[1:]), 1, -1)
        target = self.blocks[field]
        target[...] = lanes if lanes.ndim == target.ndim else lanes[:, None]


class TrackEngine(Engine):
    """An engine that gives poses on a known track, from which Hotlap's own sensors work.

    Cars that can meet are in the same lane of `race_size` successive blocks.
    """

    def __init__(
        self, blocks: Array, count: int, track: Track, pieces: Array, race_size: int = 1
    ) -> None:
        super().__init__(blocks, count)
        self.track, self.pieces, self.race_size = track, pieces, race_size

    @property
    def length_m(self) -> float:
        return self.track.length_m

    @abstractmethod
    def _stand(self, station_m: Array, offset_m: Array, angle_rad: Array) -> None:
        """Stand the cars at rest, as new, with their clocks at zero."""

    def place(
        self, station_m: ArrayLike, offset_m: ArrayLike = 0.0, angle_rad: ArrayLike = 0.0
    ) -> None:
        """Start afresh from rest. A negative station is behind the start line, and `angle_rad`
        turns the nose right of the track."""
        stations_m, offsets_m, angles_rad = (
            np.broadcast_to(values, self.count) for values in (station_m, offset_m, angle_rad)
        )
        self._stand(np.mod(stations_m, self.length_m), offsets_m, angles_rad)
        start_frames(self.frames, stations_m, self.length_m)

    def line_up(self) -> None:
        slots = np.array([self.track.grid_slot(position) for position in range(self.race_size)])
        self.place(*slots[np.arange(self.count) // self.lanes % self.race_size].T)

    def put_back_on_road(self) -> None:
        """Stand the cars on the centre line where they are, with their clocks running."""
        kept = {field: self[field] for field in ("time_ms", "fuel_l", "damage")}
        straight = np.zeros(self.count)
        self._stand(self.frames["station_m"].astype(float) % self.length_m, straight, straight)
        for field, values in kept.items():
            self[field] = np.nan_to_num(values)

    def sense(self) -> None:
        sense_blocks(self.blocks, self.fans, self.pieces, self.frames, self.race_size)

    def world_speed_m_s(self, car: int) -> tuple[float, float]:
        """A car's speed along the world's x and y."""
        block, lane = self.blocks[car // self.lanes], car % self.lanes
        cos, sin = block["yaw_cos"][lane], block["yaw_sin"][lane]
        forward, left = block["speed_x_m_s"][lane], block["speed_y_m_s"][lane]
        return forward * cos - left * sin, forward * sin + left * cos
