"""The drivers of an engine's cars."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotlap.cars.car import Car
from hotlap.compiled.records import Array, from_plain, to_plain
from hotlap.driving.driver import AnyDriver, Driver, beams_of
from hotlap.driving.gearbox import plan_gearbox, shift_points
from hotlap.driving.loop import Cockpits
from hotlap.driving.seat import NEURAL, SAMPLE, Seat
from hotlap.driving.senses import plan_inputs
from hotlap.engines.sim.simulator import Simulator
from hotlap.neat.network import Wiring, wire_genome
from hotlap.sensors.beams import Fans, aim
from hotlap.sensors.frame import start_frames

_CHANGING_PARTS = ("frame", "recovery", "handover", "sample")


class Crew:
    """One driver in each of an engine's cars, all on pole position at first."""

    def __init__(
        self, engine: Simulator, drivers: Sequence[AnyDriver], *, handover_ticks: int = 0
    ) -> None:
        self.engine = engine
        empty = np.zeros((len(drivers), 0), np.float32)
        self.cockpits = Cockpits(Seat.zeros(len(drivers)), empty, empty)
        self.seats = self.cockpits.seats
        self.fans = Fans.zeros(len(engine.blocks), engine.lanes)
        self.seats["handover"]["ticks"] = handover_ticks
        for index, (driver, car) in enumerate(zip(drivers, engine.cars, strict=True)):
            if isinstance(driver, Driver):
                _fit_seat(self.seats[index], driver, car)
                self.set_network(index, wire_genome(driver.network))
            else:
                self.seats[index]["kind"] = SAMPLE
            block, lane = divmod(index, engine.lanes)
            aim(self.fans[block], lane, *beams_of(driver))
        self.place(*engine.track.grid_slot())

    def place(
        self, station_m: ArrayLike, offset_m: ArrayLike = 0.0, angle_rad: ArrayLike = 0.0
    ) -> None:
        """Start afresh from rest. A negative station is behind the start line."""
        self.engine.place(station_m, offset_m, angle_rad)
        stations_m = np.broadcast_to(station_m, len(self.seats))
        start_frames(self.seats["frame"], stations_m, self.engine.track.length_m)
        self.seats["sample"] = 0
        self.cockpits.values[:] = 0
        for field in ("mode", "mode_since_s", "progress_s"):
            self.seats["recovery"][field] = 0

    def put_back_on_road(self) -> Array:
        """Stand the cars on the centre line where they are, with their clocks running."""
        stations_m = self.seats["frame"]["station_m"].astype(float)
        kept = {field: self.engine[field].copy() for field in ("time_ms", "fuel_l", "damage")}
        self.engine.place(stations_m)
        for field, values in kept.items():
            self.engine[field] = np.nan_to_num(values)
        return stations_m

    def set_network(self, index: int, wiring: Wiring) -> None:
        """Hand one car to another network, which starts at rest."""
        seats, weights, values = self.cockpits
        if len(wiring.weights) > weights.shape[1] or wiring.value_count > values.shape[1]:
            weights = np.pad(weights, ((0, 0), (0, max(len(wiring.weights) - weights.shape[1], 0))))
            values = np.pad(values, ((0, 0), (0, max(wiring.value_count - values.shape[1], 0))))
            self.cockpits = Cockpits(seats, weights, values)
        weights[index, : len(wiring.weights)] = wiring.weights
        values[index] = 0
        seats["neurons"][index] = wiring.neurons

    def state(self, index: int) -> dict[str, dict[str, Any]]:
        """What a car and its seat carry from one network's stint to the next, as JSON values."""
        seat = self.seats[index]
        return {"car": self.engine.state(index)} | {
            part: to_plain(seat[part]) for part in _CHANGING_PARTS
        }

    def restore(self, index: int, state: Mapping[str, Mapping[str, Any]]) -> None:
        self.engine.restore(index, state["car"])
        for part in _CHANGING_PARTS:
            from_plain(self.seats[index][part], state[part])


def _fit_seat(seat: Any, driver: Driver, car: Car) -> None:
    seat["kind"] = NEURAL
    plan_inputs(seat["inputs"], driver.senses)
    seat["shifts"] = shift_points(plan_gearbox(car, driver.gearbox))
    from_plain(seat["recovery"], dict(driver.recovery))
    seat["recovery"]["steer_lock_rad"] = car.steer_lock_rad
    seat["recovery"]["radii_m"] = [wheel.tyre.radius_m for wheel in car.wheels]
