"""The drivers of an engine's cars."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotlap.cars.car import Car
from hotlap.compiled.records import from_plain, to_plain
from hotlap.driving.brisk import BRISK_PACE
from hotlap.driving.driver import AnyDriver, Driver, beams_of
from hotlap.driving.gearbox import plan_gearbox, shift_points
from hotlap.driving.loop import Cockpits
from hotlap.driving.recovery import RecoverySettings
from hotlap.driving.seat import NEURAL, Seat
from hotlap.driving.senses import plan_inputs
from hotlap.engines.engine import Engine, TrackEngine
from hotlap.engines.sim.simulator import Simulator
from hotlap.neat.network import Wiring, wire_genome

_CHANGING_PARTS = ("recovery", "handover", "sample")


class Crew:
    """One driver in each of an engine's cars."""

    def __init__(
        self,
        engine: Engine,
        drivers: Sequence[AnyDriver],
        cars: Sequence[Car],
        *,
        handover_ticks: int = 0,
    ) -> None:
        self.engine = engine
        self.seats = Seat.zeros(len(drivers))
        empty = np.zeros((len(drivers), 0), np.float32)
        self.cockpits = Cockpits(engine.frames, self.seats, empty, empty)
        self.seats["handover"]["ticks"] = handover_ticks
        for index, (driver, car) in enumerate(zip(drivers, cars, strict=True)):
            _fit_seat(self.seats[index], driver, car)
            engine.aim(index, *beams_of(driver))
            if isinstance(driver, Driver):
                self.set_network(index, wire_genome(driver.network))

    def place(
        self, station_m: ArrayLike, offset_m: ArrayLike = 0.0, angle_rad: ArrayLike = 0.0
    ) -> None:
        """Start afresh from rest, on an engine that can place its cars."""
        assert isinstance(self.engine, TrackEngine)
        self.engine.place(station_m, offset_m, angle_rad)
        self.forget()

    def forget(self) -> None:
        """Clear what the drivers remember, for a race whose clock starts again."""
        self.seats["sample"] = 0
        self.cockpits.values[:] = 0
        for field in ("mode", "mode_since_s", "progress_s"):
            self.seats["recovery"][field] = 0

    def set_network(self, index: int, wiring: Wiring) -> None:
        """Hand one car to another network, which starts at rest."""
        frames, seats, weights, values = self.cockpits
        if len(wiring.weights) > weights.shape[1] or wiring.value_count > values.shape[1]:
            weights = np.pad(weights, ((0, 0), (0, max(len(wiring.weights) - weights.shape[1], 0))))
            values = np.pad(values, ((0, 0), (0, max(wiring.value_count - values.shape[1], 0))))
            self.cockpits = Cockpits(frames, seats, weights, values)
        weights[index, : len(wiring.weights)] = wiring.weights
        values[index] = 0
        seats["neurons"][index] = wiring.neurons

    def state(self, index: int) -> dict[str, dict[str, Any]]:
        """What a car and its seat carry from one network's stint to the next, as JSON values.

        Only the simulator can save a car.
        """
        if not isinstance(self.engine, Simulator):
            return {}
        state = {"car": self.engine.state(index), "frame": to_plain(self.engine.frames[index])}
        return state | {part: to_plain(self.seats[index][part]) for part in _CHANGING_PARTS}

    def restore(self, index: int, state: Mapping[str, Mapping[str, Any]]) -> None:
        if isinstance(self.engine, Simulator):
            self.engine.restore(index, state["car"])
            from_plain(self.engine.frames[index], state["frame"])
            for part in _CHANGING_PARTS:
                from_plain(self.seats[index][part], state[part])


def _fit_seat(seat: Any, driver: AnyDriver, car: Car) -> None:
    evolved = driver if isinstance(driver, Driver) else None
    seat["kind"] = NEURAL if isinstance(driver, Driver) else driver.kind
    if evolved:
        plan_inputs(seat["inputs"], evolved.senses)
    seat["shifts"] = shift_points(plan_gearbox(car, evolved.gearbox if evolved else None))
    from_plain(seat["recovery"], dict(evolved.recovery if evolved else RecoverySettings()))
    seat["pace"] = BRISK_PACE
    seat["chassis"]["steer_lock_rad"] = car.steer_lock_rad
    seat["chassis"]["radii_m"] = [wheel.tyre.radius_m for wheel in car.wheels]
