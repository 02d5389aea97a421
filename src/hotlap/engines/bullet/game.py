"""The Bullet engine: one race of full 3D cars at 100 Hz, each assembled from a `VDriftCar`."""

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.bullet import parts
from hotlap.engines.bullet.ground import Ground, track_ground
from hotlap.engines.bullet.scene import Scene
from hotlap.engines.bullet.step import push_bodies, read_bodies
from hotlap.engines.engine import TrackEngine
from hotlap.engines.sensors.course import piece_index, piece_table
from hotlap.engines.sensors.state import ControlledCars
from hotlap.world.algebra import weighted_sum
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.track import Track

_NEAR_M = 20.0
_TICKS_PER_LOOK = 8  # For the stretches that are near. A car covers under 10 m in that time.
_SOLID_FLOOR_TICKS = 50
_OVERTURNED_TICKS = 500
_FROM_EDGE_M = 1.5


def _fill(record: Any, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        record[name] = value


def assemble_wheels(car: VDriftCar) -> Array:
    wheels, loads_n = parts.WheelState.zeros(4), car.load_shares * car.mass_kg * parts.GRAVITY_M_S2
    for wheel, corner, load_n in zip(wheels, car.wheels, loads_n.clip(1.0), strict=True):
        _fill(wheel, corner.model_dump(exclude={"tyre"}) | corner.tyre.model_dump())
        wheel["static_load_n"] = wheel["load_n"] = load_n
        # A stiffer damper would overshoot within a substep.
        wheel["damper_n_s_m"] = min(corner.damper_n_s_m, car.mass_kg / 16 / parts.SUBSTEP_S)
    return wheels


def assemble_machine(car: VDriftCar) -> Array:
    """A car's record, standing in neutral at its tickover."""
    machines, motor = parts.Machine.zeros(1), car.engine
    places_m = np.reshape([wing.position_m for wing in car.wings], (-1, 3))
    drags_m2 = np.array([wing.drag_area_m2 for wing in car.wings])
    lifts_m2 = np.array([wing.lift_area_m2 for wing in car.wings])
    values = {
        "per_kg": 1 / np.array([car.mass_kg] * 3 + [*car.inertia_kg_m2]),
        "drag_area_m2": drags_m2.sum(),
        "drag_moment_m3": weighted_sum(drags_m2, places_m),
        "lift_area_m2": lifts_m2.sum(),
        "lift_moment_m3": weighted_sum(lifts_m2, places_m),
        "idle_rad_s": motor.idle_rad_s,
        "limiter_rad_s": motor.limiter_rad_s,
        "engine_kg_m2": motor.inertia_kg_m2,
        "drag_nm": motor.drag_nm,
        "torques_nm": motor.torque_nm(np.linspace(0, motor.limiter_rad_s, parts.TORQUE_CELLS + 1)),
        "clutch_torque_nm": car.clutch_torque_nm,
        "shift_time_s": car.shift_time_s,
        "top_gear": len(car.gears),
        "anti_slip_nm": car.anti_slip,
        "revs_rad_s": motor.idle_rad_s,
        "since_shift_s": car.shift_time_s,
    }
    _fill(machines[0], values)
    machines["ratios"][0, : len(car.gears) + 2] = car.reverse, 0.0, *car.gears
    return machines


class Bullet(TrackEngine):
    """The cars start on the grid in their order. They burn no fuel and take no damage."""

    tick_ms = parts.TICK_MS

    def __init__(
        self, track: Track, cars: Sequence[VDriftCar], ground: Ground | None = None
    ) -> None:
        count = len(cars)
        super().__init__(ControlledCars.zeros(count), count, track, piece_table(track), count)
        self.cars, self._ground = cars, ground or track_ground(track)
        self._scene = Scene(self._ground, cars)
        self._new_machines = np.concatenate([assemble_machine(car) for car in cars])
        self._new_wheels = np.stack([assemble_wheels(car) for car in cars])
        self._stations_m = self.blocks["station_m"][:, 0]
        self.line_up()

    def _near(self, station_m: float) -> int:
        """A bit for each stretch of ground around a station."""
        count = len(self._ground.stretches)
        laps = ((station_m + way_m) / self.length_m for way_m in (-_NEAR_M, _NEAR_M))
        behind, ahead = (math.floor(lap * count) % count for lap in laps)
        return 1 << behind | 1 << ahead

    def _resting_pose(
        self, car: VDriftCar, station_m: float, offset_m: float, angle_rad: float
    ) -> Array:
        """Its three axes and its centre of mass, square on the ground."""
        x_m, y_m, heading_rad = map(float, self.track.pose_at(station_m, offset_m))
        above_m = x_m, y_m, float(self.track.height_at(station_m)) + abs(offset_m) + 2.0
        found = self._scene.ground_under(above_m, self._near(station_m))
        point_m, up = found or (np.array(above_m), np.array([0.0, 0.0, 1.0]))
        yaw_rad = heading_rad - angle_rad
        ahead = np.cross((-math.sin(yaw_rad), math.cos(yaw_rad), 0.0), up)
        ahead /= math.hypot(*ahead)
        height_m = weighted_sum(car.load_shares, [w.radius_m - w.hub_m[2] for w in car.wheels])
        return np.array([ahead, np.cross(up, ahead), up, point_m + height_m * up])

    def _stand(self, station_m: Array, offset_m: Array, angle_rad: Array) -> None:
        places = zip(self.cars, station_m, offset_m, angle_rad, strict=True)
        self._scene.stand([self._resting_pose(*place) for place in places])
        self._machines, self._wheels = self._new_machines.copy(), self._new_wheels.copy()
        self._stretches, self._solid_stretches = [0] * self.count, 0
        self._ticks = self._solid_until = 0
        self._by_barrier = True
        self.blocks[:] = 0
        self["piece"], self["brake"] = piece_index(self.pieces, station_m), 1.0
        self["fuel_l"] = [car.fuel_l for car in self.cars]
        self._read()

    def _read(self) -> None:
        ports, feet_m, was_near = self._scene.ports, self._ground.barriers_m, self._by_barrier
        self._by_barrier = read_bodies(
            self.blocks, self._machines, self._wheels, ports, self.pieces, feet_m
        )
        if self._by_barrier or was_near:
            self._scene.move_barriers()

    def _follow_cars(self) -> None:
        for car, station_m in enumerate(self._stations_m.tolist()):
            if (near := self._near(station_m)) != self._stretches[car]:
                self._stretches[car] = near
                self._scene.set_stretches(car, near)

    def _right_overturned(self) -> None:
        """Stand a car that stays off its wheels on the road beside it."""
        for car in np.flatnonzero(self._machines["airborne_ticks"] > _OVERTURNED_TICKS).tolist():
            station_m, room_m = self["station_m"][car], self["half_width_m"][car] - _FROM_EDGE_M
            offset_m = np.clip(self["offset_m"][car], -room_m, room_m)
            self._scene.stand_one(car, self._resting_pose(self.cars[car], station_m, offset_m, 0.0))
            self._machines[car], self._wheels[car] = self._new_machines[car], self._new_wheels[car]
            self._read()

    def _watch_floor(self, unsettled: bool) -> None:
        if unsettled:
            self._solid_until = self._ticks + _SOLID_FLOOR_TICKS
        near = functools.reduce(operator.or_, self._stretches)
        if (wanted := near * (self._ticks < self._solid_until)) != self._solid_stretches:
            self._solid_stretches = wanted
            self._scene.set_solid_floor(wanted)

    def step(self) -> None:
        scene, blocks, machines, wheels = self._scene, self.blocks, self._machines, self._wheels
        if self._ticks % _TICKS_PER_LOOK == 0:
            if self._solid_stretches:
                self._right_overturned()
            self._follow_cars()
        self._ticks += 1
        scene.cast_rays()
        unsettled = push_bodies(
            blocks, machines, wheels, scene.ports, scene.hits, self._ground.materials
        )
        if unsettled or self._solid_stretches:
            self._watch_floor(unsettled)
        scene.advance()
        self._read()
        if self.count > 1:
            blocks["touched"][:, 0] = scene.cars_in_contact()
