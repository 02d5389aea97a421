"""The simulator as an engine: cars on a track, which can be placed, stepped and saved."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hotlap.compiled.records import Array, from_plain, to_plain
from hotlap.engines.controls import ControlledCars
from hotlap.engines.engine import FULL_WEAR, TrackEngine, Wear
from hotlap.engines.seating import lanes_for
from hotlap.engines.sensors.course import piece_index
from hotlap.engines.sim.block import Block
from hotlap.engines.sim.spec import spec_values
from hotlap.engines.sim.step import set_down, step_blocks
from hotlap.engines.sim.terrain import build_terrain
from hotlap.world.cars.car import Car
from hotlap.world.tracks.track import Track

# What every release saves of a car. The rest follows from these.
_MOTION = (
    *(ControlledCars.dtype().names or ()),
    *("z_m", "roll_rate_rad_s", "pitch_rate_rad_s", "yaw_rate_rad_s", "steer_rad", "shift_left_s"),
    *("grip", "drag_share", "burns", "suffers"),
)


@functools.cache
def _float_rows(lanes: int) -> Array:
    """Where the changing floats are, when a block is seen as rows of one float per car."""
    marked = Block.zeros(1, lanes)
    for field in set(marked.dtype.names or ()) - {"spec", "time_ms"}:
        marked[field] = 1
    return np.flatnonzero(marked.view(np.float32)[::lanes])


class Simulator(TrackEngine):
    """Races of `race_size` cars on one track, in the order of `seating`. They start on the grid."""

    name = "sim"

    def __init__(
        self, track: Track, cars: Sequence[Car], *, wear: Wear = FULL_WEAR, race_size: int = 1
    ) -> None:
        self.terrain = build_terrain(track)
        lanes = lanes_for(len(cars) // race_size)
        assert race_size == 1 or len(cars) % (lanes * race_size) == 0
        blocks = Block.zeros(-(-len(cars) // lanes), lanes)
        super().__init__(blocks, len(cars), track, self.terrain.pieces, race_size)
        self._wear = wear
        self.refit(cars)
        self.line_up()

    def refit(self, cars: Sequence[Car]) -> None:
        """Change the cars for as many others. Place them before they move."""
        self.cars = cars
        padded = self._padded([id(car) for car in cars])
        for car in {id(car): car for car in cars}.values():
            block, lane = np.divmod(np.flatnonzero(padded == id(car)), self.lanes)
            for name, value in spec_values(car).items():
                self.blocks["spec"][name][block, ..., lane] = value

    def widen(self, margin_m: float) -> None:
        """Make each car this much wider on both sides, until the next `refit`."""
        self.blocks["spec"]["margin_m"] = margin_m

    def _stand(self, station_m: Array, offset_m: Array, angle_rad: Array) -> None:
        for field in Block.dtype().names or ():
            if field != "spec":
                self.blocks[field] = 0
        pose = self.track.pose_at(station_m, offset_m)
        self["x_m"], self["y_m"], self["yaw_rad"] = pose.x_m, pose.y_m, pose.heading_rad - angle_rad
        self["piece"] = piece_index(self.pieces, station_m)
        self["fuel_l"] = [car.fuel_l for car in self.cars]
        self["revs_rad_s"] = [car.engine.idle_rad_s for car in self.cars]
        self["brake"] = 1.0
        self["burns"], self["suffers"] = self._wear
        self["grip"], self["drag_share"] = 1.0, 1.0
        set_down(self.blocks, self.terrain, True)

    def step(self) -> None:
        step_blocks(self.blocks, self.terrain, self.race_size)

    def copy_cars(self, targets: Array, source: "Simulator", originals: Array) -> None:
        """Give some cars the state and frames of equal cars in another simulator of this size."""
        (block, lane), (from_block, from_lane) = (
            divmod(k, self.lanes) for k in (targets, originals)
        )
        rows = _float_rows(self.lanes)
        copied = source._floats()[from_block[:, None], rows, from_lane[:, None]]
        self._floats()[block[:, None], rows, lane[:, None]] = copied
        self.blocks["time_ms"][block, lane] = source.blocks["time_ms"][from_block, from_lane]
        self.frames[targets] = source.frames[originals]

    def _floats(self) -> Array:
        return self.blocks.view(np.float32).reshape(len(self.blocks), -1, self.lanes)

    def state(self, car: int) -> dict[str, Any]:
        """All that changes about one car, as JSON values."""
        return to_plain(self.blocks[car // self.lanes], car % self.lanes)

    def restore(self, car: int, state: Mapping[str, Any]) -> None:
        """Put back a `state`. One saved by a simulator with other fields keeps the car's motion."""
        index, lane = divmod(car, self.lanes)
        if state.keys() != self.state(car).keys():
            spare = Block.zeros(1, self.lanes)
            spare["spec"] = self.blocks["spec"][index]
            from_plain(spare[0], {name: state[name] for name in _MOTION if name in state}, lane)
            set_down(spare, self.terrain, False)
            state = to_plain(spare[0], lane)
        from_plain(self.blocks[index], state, lane)
