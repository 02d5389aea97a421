"""The messages that pass between Hotlap and its robot. `robot/robot.c` has the same records."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.memory import as_vectors
from hotlap.compiled.records import Array, Float32, Int32, Record
from hotlap.engines.sensors.position import locate
from hotlap.engines.sensors.state import (
    DRIVER_CRASHED,
    ELIMINATED,
    OUT_OF_FUEL,
    RUNNING,
    WRECKED,
    ControlledCars,
)

# Flags in TORCS's state of a car.
_BROKEN, _DRY, _EXCLUDED = 0x200, 0x400, 0x800


class Greeting(Record):
    layout_holds: Int32
    car_count: Int32
    length_m: Float32
    start_right_m: Annotated[Array, (np.float32, (2,))]  # The right end of the start line.


class WireControls(Record):
    steer: Float32
    throttle: Float32
    brake: Float32
    clutch: Float32
    gear: Int32


class CarReport(Record):
    x_m: Float32
    y_m: Float32
    z_m: Float32
    roll_rad: Float32
    pitch_rad: Float32
    yaw_rad: Float32
    speed_m_s: Annotated[Array, (np.float32, (3,))]
    world_speed_m_s: Annotated[Array, (np.float32, (2,))]
    height_m: Float32
    revs_rad_s: Float32
    spin_rad_s: Annotated[Array, (np.float32, (4,))]
    fuel_l: Float32
    gear: Int32
    state: Int32
    new_damage: Int32
    touched: Int32
    hit_barrier: Int32
    elapsed_ms: Int32
    controls: WireControls


class Order(WireControls):
    finished: Int32
    eliminated: Int32
    place: Int32  # If any order has this, those cars are placed and no time passes.
    station_m: Float32
    x_m: Float32
    y_m: Float32
    yaw_rad: Float32


@inline
def _retirement(state: int) -> int:
    if state & _EXCLUDED:
        return ELIMINATED
    return WRECKED if state & _BROKEN else OUT_OF_FUEL if state & _DRY else RUNNING


@inline
def _read_report(report: CarReport, car: ControlledCars) -> None:
    car.x_m[0], car.y_m[0], car.yaw_rad[0] = report.x_m, report.y_m, report.yaw_rad
    car.roll_rad[0], car.pitch_rad[0] = report.roll_rad, report.pitch_rad
    car.speed_x_m_s[0], car.speed_y_m_s[0] = report.speed_m_s[0], report.speed_m_s[1]
    car.speed_z_m_s[0], car.height_m[0] = report.speed_m_s[2], report.height_m
    car.revs_rad_s[0], car.gear[0], car.fuel_l[0] = report.revs_rad_s, report.gear, report.fuel_l
    for wheel in range(4):
        car.spin_rad_s[wheel, 0] = report.spin_rad_s[wheel]
    car.damage[0] += report.new_damage
    car.time_ms[0] += report.elapsed_ms
    car.retired[0], car.touched[0] = _retirement(report.state), report.touched
    car.hit_barrier[0] = report.hit_barrier


@kernel
def read_reports(
    reports: Array, blocks: Array, pieces: Array, origin_m: Array, ours: Array
) -> None:
    for index in range(len(blocks)):
        reports[index].x_m -= origin_m[0]
        reports[index].y_m -= origin_m[1]
        _read_report(reports[index], blocks[index])
        locate(as_vectors(blocks[index]), pieces)
        if not ours[index]:
            car, controls = blocks[index], reports[index].controls
            car.steer[0], car.throttle[0] = controls.steer, controls.throttle
            car.brake[0], car.wanted_gear[0] = controls.brake, controls.gear


@kernel
def write_orders(blocks: Array, orders: Array) -> None:
    for index in range(len(blocks)):
        car, order = blocks[index], orders[index]
        order.steer, order.clutch = car.steer[0], car.clutch[0]
        order.throttle, order.brake = car.throttle[0], car.brake[0]
        order.gear = int(car.wanted_gear[0]) if abs(car.wanted_gear[0]) < 100 else int(car.gear[0])
        order.eliminated = car.retired[0] == ELIMINATED or car.retired[0] >= DRIVER_CRASHED
        order.finished, order.place = int(car.finished[0]), 0
