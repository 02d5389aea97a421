"""The drivers of an engine's cars."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.records import Array, from_plain, to_plain
from hotlap.engines.engine import Engine, TrackEngine
from hotlap.engines.sim.simulator import Simulator
from hotlap.optimise.neat.network import Wiring, wire_genome
from hotlap.policies.brain import plan_brain
from hotlap.policies.catalogue import AnyDriver, main_driver
from hotlap.policies.command import Command
from hotlap.policies.driver import Driver, MixedDriver
from hotlap.policies.field import ScriptedDriver
from hotlap.policies.gearbox import plan_gearbox, shift_points
from hotlap.policies.line_driver import LineDriver
from hotlap.policies.programs.brisk import TRUSTED_BRAKING
from hotlap.policies.recovery import RecoverySettings
from hotlap.policies.seat import BRISK, EMPTY, LINE, MIX, NEURAL, Seat
from hotlap.rollout.loop import Cockpits
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.cars.vdrift_car import VDriftCar

_CHANGING_PARTS = ("recovery", "handover", "sample")


class Fitting(NamedTuple):
    """A driver made ready for one car."""

    seat: Any
    weights: Array  # Of its networks, or the table of its line.
    value_count: int


def fit_driver(driver: AnyDriver, car: AnyCar) -> Fitting:
    seat, evolved = Seat.zeros(1)[0], main_driver(driver)
    seat["shifts"] = shift_points(plan_gearbox(car, evolved.gearbox if evolved else None))
    from_plain(seat["recovery"], dict(evolved.recovery if evolved else RecoverySettings()))
    seat["chassis"] = car.steer_lock_rad, len(car.gears), car.wheel_radii_m
    if isinstance(driver, LineDriver):
        table = driver.line.table
        seat["kind"] = LINE
        cells = {"cells": len(table), "cells_per_m": len(table) / driver.line.length_m}
        from_plain(seat["follower"], dict(driver.handling) | cells)
        return Fitting(seat, table.ravel(), 0)

    networks: dict[str, Driver] = {}
    if isinstance(driver, ScriptedDriver):
        seat["kind"] = driver.kind
        for part, values in driver.parts.items():
            from_plain(seat[part], values)
        if driver.kind == BRISK and isinstance(car, VDriftCar):
            seat["pace"]["slowing_m_s2"] = TRUSTED_BRAKING * car.peak_braking_m_s2
    elif isinstance(driver, MixedDriver):
        seat["kind"], seat["switch_m"] = MIX, driver.within_m
        networks = {"brain": driver.driver, "overtaker": driver.overtaker}
    else:
        seat["kind"], networks = NEURAL, {"brain": driver}

    weights, value_count = np.zeros(0, np.float32), 0
    for part, own in networks.items():
        brain, wiring = seat[part], wire_genome(own.network)
        plan_brain(brain, own.senses, wiring.outputs, driver.sight.beam_angles_deg)
        brain["neurons"] = wiring.neurons
        brain["first_weight"], brain["first_value"] = len(weights), value_count
        weights, value_count = np.append(weights, wiring.weights), value_count + wiring.value_count
    return Fitting(seat, weights, value_count)


class Batch:
    """One driver in each of an engine's cars. None leaves a car to be driven from elsewhere."""

    def __init__(
        self,
        engine: Engine,
        drivers: Sequence[AnyDriver | None],
        cars: Sequence[AnyCar],
        *,
        handover_ticks: int = 0,
    ) -> None:
        self.engine = engine
        self.seats = Seat.zeros(len(drivers))
        empty = np.zeros((len(drivers), 0), np.float32)
        self.cockpits = Cockpits(engine.frames, self.seats, empty, empty)
        self.seats["kind"] = EMPTY
        self._neurons = self.seats["brain"]["neurons"]
        alike: dict[tuple[int, int], list[int]] = {}
        for index, (driver, car) in enumerate(zip(drivers, cars, strict=True)):
            alike.setdefault((id(driver), id(car)), []).append(index)
        for indices in alike.values():
            if driver := drivers[indices[0]]:
                if isinstance(driver, LineDriver) and isinstance(engine, TrackEngine):
                    driver.check_track(engine.track)
                self.set_driver(indices, fit_driver(driver, cars[indices[0]]))
                sight = driver.sight
                for index in indices:
                    engine.aim(index, *sight)
        self.seats["handover"]["ticks"] = handover_ticks

    def place(
        self, station_m: ArrayLike, offset_m: ArrayLike = 0.0, angle_rad: ArrayLike = 0.0
    ) -> None:
        """Start afresh from rest, on an engine that can place its cars."""
        assert isinstance(self.engine, TrackEngine)
        self.engine.place(station_m, offset_m, angle_rad)
        self.forget()

    def line_up(self) -> None:
        self.engine.line_up()
        self.forget()

    def rescue(self, car: int) -> None:
        """Free one stuck car. Only the simulator leaves the others as they are."""
        engine, time_s = self.engine, self.engine.frames["time_s"][car]
        if isinstance(engine, Simulator):
            others = {index: engine.state(index) for index in range(engine.count) if index != car}
            engine.put_back_on_road()
            for index, state in others.items():
                engine.restore(index, state)
        else:
            engine.put_back_on_road()
        if engine.frames["time_s"][car] < time_s:
            self.forget()

    def control(self, car: int, command: Command) -> None:
        """Work the controls of a car that has no driver."""
        pedals = {"throttle": max(command.pedal, 0), "brake": max(-command.pedal, 0)}
        rest = {"steer": command.steer, "clutch": command.clutch, "wanted_gear": command.gear}
        for field, value in (pedals | rest).items():
            self.engine.blocks[field].flat[car] = value

    def forget(self) -> None:
        """Clear what the drivers remember, for a race whose clock starts again."""
        self.seats["sample"] = self.seats["follower_memory"] = 0
        self.cockpits.values[:] = 0
        self.seats["handover"]["pedal"] = self.seats["handover"]["steer"] = 0
        for field in ("mode", "mode_since_s", "progress_s"):
            self.seats["recovery"][field] = 0

    def set_driver(self, cars: Any, fitting: Fitting) -> None:
        """Hand some cars to another driver. Their beams stay as they are."""
        self.seats[cars] = fitting.seat
        self._load(cars, fitting.weights, fitting.value_count)

    def set_network(self, cars: Any, wiring: Wiring) -> None:
        """Hand one car, or some, to another network on the same senses. It starts at rest."""
        self._load(cars, wiring.weights, wiring.value_count)
        self._neurons[cars] = wiring.neurons

    def _load(self, cars: Any, own_weights: Array, value_count: int) -> None:
        frames, seats, weights, values = self.cockpits
        if len(own_weights) > weights.shape[1] or value_count > values.shape[1]:
            weights = np.pad(weights, ((0, 0), (0, max(len(own_weights) - weights.shape[1], 0))))
            values = np.pad(values, ((0, 0), (0, max(value_count - values.shape[1], 0))))
            self.cockpits = Cockpits(frames, seats, weights, values)
        weights[cars, : len(own_weights)] = own_weights
        values[cars] = 0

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
