"""What every engine offers: cars in blocks that take controls, move by ticks, and are sensed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.lanes import Cars, Lanes
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import REGISTER_LANES
from hotlap.engines.sensors.beams import Fans, aim
from hotlap.engines.sensors.noise import SCR_RANGE_M, add_noise
from hotlap.engines.sensors.observation import (
    Observation,
    ObservationSpec,
    sense_blocks,
    sense_race,
    start_clocks,
)
from hotlap.world.tracks.track import Track

BATCH_LANES = REGISTER_LANES

Item = TypeVar("Item")


def lanes_for(races: int) -> int:
    """One race goes faster in narrow vectors, across each car's wheels. The results are equal."""
    return 1 if races == 1 else BATCH_LANES


def seating(races: int, size: int) -> Array:
    """The engine's index of each car, with a row per race. Spare rows fill the last blocks."""
    lanes = lanes_for(races)
    indices = np.arange(-(-races // lanes) * lanes * size)
    return indices.reshape(-1, size, lanes).swapaxes(1, 2).reshape(-1, size)


def seated(grids: Sequence[Sequence[Item]]) -> list[Item]:
    """Each race's items in the engine's order. Spare races repeat the last."""
    size = len(grids[0])
    races, places = np.divmod(seating(len(grids), size).argsort(axis=None), size)
    return [grids[min(r, len(grids) - 1)][k] for r, k in zip(races, places, strict=True)]


class Controls(NamedTuple):
    """What a driver does in one tick. A value beyond its range counts as the nearer end."""

    steer: float = 0.0  # From -1 to +1, which is full left.
    throttle: float = 0.0  # 0 to 1.
    brake: float = 0.0  # 0 to 1.
    gear: int | None = None  # -1 is reverse, and 0 neutral. With None, gears are automatic.
    clutch: float = 0.0  # 1 is the pedal down.


class Wear(NamedTuple):
    """Whether fuel burns, and whether damage slows and retires a car. It is counted either way."""

    fuel: bool = True
    damage: bool = True


FULL_WEAR, NO_WEAR = Wear(), Wear(fuel=False, damage=False)


class Engine(Lanes, ABC):
    """Its own fields are those of `ControlledCars`, and `observations` those of `Observation`."""

    race_size = 1
    tick_ms = 20  # TORCS takes 22 for some.
    missed_ticks = 0  # Ticks that went by without our controls.
    is_noisy = False

    def __init__(self, blocks: Array, count: int) -> None:
        lanes = blocks["gear"].shape[1]
        super().__init__(blocks, count, lanes)
        self.fans = Lanes(Fans.zeros(len(blocks), lanes), count, lanes)
        self.observations = Lanes(Observation.zeros(len(blocks), lanes), count, lanes)
        self.closing = ExitStack()  # What ends with it, such as its drivers' programs.

    @cached_property
    def observed(self) -> Array:
        """In an engine that holds one race: each car's `Observation`, as a record of numbers."""
        assert self.lanes == 1
        return self.observations.blocks.view(Observation.dtype(0))

    @property
    @abstractmethod
    def length_m(self) -> float:
        """The length of a lap."""

    @abstractmethod
    def step(self) -> None:
        """Advance every car by one tick under its present controls."""

    @abstractmethod
    def sense(self) -> None:
        """Bring `observations` up to date."""

    @abstractmethod
    def put_back_on_road(self, car: int) -> None:
        """Free a car that is stuck. Only the simulator leaves the others as they are."""

    @abstractmethod
    def line_up(self) -> None:
        """Start afresh from the grid."""

    def aim(self, cars: Cars, spec: ObservationSpec) -> None:
        """Set some cars' beams, and whether they sense other cars, which takes time."""
        fan = Lanes(Fans.zeros(1), 1, 1)
        aim(fan.blocks[0], 0, spec.beam_angles_deg, spec.beam_range_m)
        values = {"sees_cars": spec.sees_cars, "is_exact": spec.is_exact}
        values |= {name: fan[name, 0] for name in ("cos", "sin")}
        range_m = max(spec.beam_range_m, SCR_RANGE_M * self.is_noisy)
        self.fans.update(cars, values | {"range_m": range_m, "sight_m": spec.beam_range_m})
        self.fans["count"] = max(self.fans.blocks["count"][0], len(spec.beam_angles_deg))

    def set_noise(self, keys: ArrayLike, cars: Cars | None = None) -> None:
        """Give cars `noise_keys`. The first call must come before any `aim`."""
        self.is_noisy = True
        self.fans["noise_key", np.arange(self.count) if cars is None else cars] = keys

    def close(self) -> None:
        """End any process or connection."""
        self.closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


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
        start_clocks(self.observations, stations_m, self.length_m)

    def line_up(self) -> None:
        slots = np.array([self.track.grid_slot(position) for position in range(self.race_size)])
        self.place(*slots[np.arange(self.count) // self.lanes % self.race_size].T)

    def put_back_on_road(self, car: int) -> None:
        """Stand the cars on the centre line where they are, with their clocks running."""
        kept = {field: self[field] for field in ("time_ms", "fuel_l", "damage")}
        stations_m = self.observations["station_m"].astype(float) % self.length_m
        straight = np.zeros(self.count)
        self._stand(stations_m, straight, straight)
        for field, values in kept.items():
            self[field] = np.nan_to_num(values)

    def sense(self) -> None:
        arrays, size = (self.blocks, self.fans.blocks, self.observations.blocks), self.race_size
        sense_blocks(*arrays, self.pieces)
        for first in range(0, len(self.blocks) if size > 1 else 0, size):
            sense_race(*(each[first : first + size] for each in arrays))
        if self.is_noisy:
            add_noise(*arrays[1:], size == 1)

    def world_speed_m_s(self, car: int) -> tuple[float, float]:
        """A car's speed along the world's x and y."""
        block, lane = self.blocks[car // self.lanes], car % self.lanes
        cos, sin = block["yaw_cos"][lane], block["yaw_sin"][lane]
        forward, left = block["speed_x_m_s"][lane], block["speed_y_m_s"][lane]
        return forward * cos - left * sin, forward * sin + left * cos
