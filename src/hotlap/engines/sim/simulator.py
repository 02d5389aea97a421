"""The simulator as an engine: cars on a track, which can be placed, stepped and saved."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hotlap.compiled.lanes import Lanes
from hotlap.compiled.linking import address_of
from hotlap.compiled.records import Array
from hotlap.engines.engine import FULL_WEAR, TrackEngine, Wear, lanes_for
from hotlap.engines.sensors.course import piece_index
from hotlap.engines.sensors.noise import add_noise
from hotlap.engines.sensors.observation import sense_blocks, sense_race
from hotlap.engines.sensors.state import ControlledCars
from hotlap.engines.sim.block import Block
from hotlap.engines.sim.spec import spec_values
from hotlap.engines.sim.step import meet, set_down, step_blocks
from hotlap.engines.sim.terrain import terrain_of
from hotlap.world.cars.car import Car
from hotlap.world.tracks.track import Track

_FIELDS = set(Block.dtype().names or ()) - {"spec"}
# What every release saves of a car. The rest follows from these.
_MOTION = (
    *(ControlledCars.dtype().names or ()),
    *("z_m", "roll_rate_rad_s", "pitch_rate_rad_s", "yaw_rate_rad_s", "steer_rad", "shift_left_s"),
    *("grip", "drag_share", "burns", "suffers"),
)


class Simulator(TrackEngine):
    """Races of `race_size` cars on one track, in the order of `seating`. They start on the grid."""

    def __init__(
        self, track: Track, cars: Sequence[Car], *, wear: Wear = FULL_WEAR, race_size: int = 1
    ) -> None:
        self.terrain = terrain_of(track)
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
        owners = np.take(
            [id(car) for car in cars], range(len(self.blocks) * self.lanes), mode="clip"
        )
        for car in {id(car): car for car in cars}.values():
            values = {f"spec.{name}": value for name, value in spec_values(car).items()}
            self.update(np.flatnonzero(owners == id(car)), values)

    def widen(self, margin_m: float) -> None:
        """Make each car this much wider on both sides, until the next `refit`."""
        self["spec.margin_m"] = margin_m

    def _stand(self, station_m: Array, offset_m: Array, angle_rad: Array) -> None:
        for field in _FIELDS:
            self[field] = 0
        pose = self.track.pose_at(station_m, offset_m)
        self["x_m"], self["y_m"], self["yaw_rad"] = pose.x_m, pose.y_m, pose.heading_rad - angle_rad
        self["piece"] = piece_index(self.pieces, station_m)
        self["fuel_l"] = [car.fuel_l for car in self.cars]
        self["revs_rad_s"] = [car.engine.idle_rad_s for car in self.cars]
        self["brake"] = 1.0
        self["burns"], self["suffers"] = self._wear
        self["grip"], self["drag_share"] = 1.0, 1.0
        set_down(self.blocks, self.terrain, True)

    def put_back_on_road(self, car: int) -> None:
        others = {index: self.plain(index) for index in range(self.count) if index != car}
        super().put_back_on_road(car)
        for index, state in others.items():
            self.update(index, state)

    def step(self) -> None:
        step_blocks(self.blocks, self.terrain)
        for first in range(0, len(self.blocks) if self.race_size > 1 else 0, self.race_size):
            meet(self.blocks[first : first + self.race_size])

    def kernels(self) -> Array:
        """The addresses of what `step` and `sense` call, in their order, or 0 where they do not."""
        arrays, is_race = (
            (self.blocks, self.fans.blocks, self.observations.blocks),
            self.race_size > 1,
        )
        addresses = [
            address_of(step_blocks, self.blocks, self.terrain),
            is_race and address_of(meet, self.blocks),
            address_of(sense_blocks, *arrays, self.pieces),
            is_race and address_of(sense_race, *arrays),
            self.is_noisy and address_of(add_noise, *arrays[1:], True),
        ]
        return np.array(addresses, np.int64)

    def restore(self, car: int, state: Mapping[str, Any]) -> None:
        """Put back what `plain` gave. If that had other fields, only the car's motion is kept."""
        if state.keys() != _FIELDS:
            spare, (block, lane) = (
                Lanes(Block.zeros(1, self.lanes), 1, self.lanes),
                self.locate(car),
            )
            spare.blocks["spec"] = self.blocks["spec"][block]
            spare.update(lane, {name: state[name] for name in _MOTION if name in state})
            set_down(spare.blocks, self.terrain, False)
            state = spare.plain(lane)
        self.update(car, state)
