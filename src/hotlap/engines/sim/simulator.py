"""The simulator as an engine: cars on a track, which can be placed, stepped and saved."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotlap.cars.car import Car
from hotlap.compiled.records import Array, from_plain, to_plain
from hotlap.engines.sim.block import TICK_MS, Block
from hotlap.engines.sim.spec import spec_values
from hotlap.engines.sim.step import set_down, step_blocks
from hotlap.engines.sim.terrain import build_terrain
from hotlap.sensors.course import piece_index
from hotlap.tracks.track import Track

BATCH_LANES = 8


class Simulator:
    """Cars that share a track and do not meet. They start on pole position.

    Without `wear`, fuel does not burn and damage is counted but does no harm.
    """

    name = "sim"

    def __init__(self, track: Track, cars: Sequence[Car], *, wear: bool = True) -> None:
        self.track, self.count = track, len(cars)
        self.terrain = build_terrain(track)
        # A car alone goes faster in narrow vectors, across its wheels only. The results are equal.
        self.lanes = 1 if self.count == 1 else BATCH_LANES
        self.blocks = Block.zeros(-(-self.count // self.lanes), self.lanes)
        self.cars, self._wear = cars, wear
        padded = self._padded([id(car) for car in cars])
        for car in {id(car): car for car in cars}.values():
            block, lane = np.divmod(np.flatnonzero(padded == id(car)), self.lanes)
            for name, value in spec_values(car).items():
                self.blocks["spec"][name][block, ..., lane] = value
        self.place(*track.grid_slot())

    def _padded(self, values: ArrayLike) -> Array:
        """One value per lane. Spare lanes in the last block repeat the last car's."""
        values = np.asarray(values)
        if values.ndim == 0:
            values = values[None]
        return values[np.minimum(np.arange(len(self.blocks) * self.lanes), len(values) - 1)]

    def __getitem__(self, field: str) -> Array:
        """A copy of one field of `Block`, with a row per car."""
        values = np.moveaxis(self.blocks[field], -1, 1)
        return values.reshape(-1, *values.shape[2:])[: self.count]

    def __setitem__(self, field: str, values: ArrayLike) -> None:
        """Set one field of `Block` from one number, or from a row per car."""
        lanes = self._padded(values)
        lanes = np.moveaxis(lanes.reshape(-1, self.lanes, *lanes.shape[1:]), 1, -1)
        target = self.blocks[field]
        target[...] = lanes if lanes.ndim == target.ndim else lanes[:, None]

    def place(
        self, station_m: ArrayLike, offset_m: ArrayLike = 0.0, angle_rad: ArrayLike = 0.0
    ) -> None:
        """Stand all cars at rest, as new. `angle_rad` turns the nose right of the track."""
        for field in Block.dtype().names or ():
            if field != "spec":
                self.blocks[field] = 0
        station_m = np.mod(station_m, self.track.length_m)
        pose = self.track.pose_at(station_m, offset_m)
        self["x_m"], self["y_m"], self["yaw_rad"] = (
            pose.x_m,
            pose.y_m,
            np.subtract(pose.heading_rad, angle_rad),
        )
        self["piece"] = piece_index(self.terrain.pieces, station_m)
        self["fuel_l"] = [car.fuel_l for car in self.cars]
        self["revs_rad_s"] = [car.engine.idle_rad_s for car in self.cars]
        self["tick_ms"], self["wear"], self["brake"] = TICK_MS, self._wear, 1.0
        self["strip"] = -1
        set_down(self.blocks, self.terrain)

    def step(self) -> None:
        """Advance every car by one tick under its present controls."""
        step_blocks(self.blocks, self.terrain)

    def state(self, car: int) -> dict[str, Any]:
        """All that changes about one car, as JSON values."""
        return to_plain(self.blocks[car // self.lanes], car % self.lanes)

    def restore(self, car: int, state: Mapping[str, Any]) -> None:
        from_plain(self.blocks[car // self.lanes], state, car % self.lanes)
