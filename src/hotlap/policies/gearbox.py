"""What a driver knows of its car, and the programmed gear changes.

Those go by road speed, which wheelspin does not fool as it does revs.
"""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row
from hotlap.compiled.records import LANES, Array, PerCar, PerWheel, Record
from hotlap.compiled.vectors import Operand, Vector, maximum, precise, quarters, rounded, where
from hotlap.engines.sensors.observation import Observation
from hotlap.errors import InputError
from hotlap.validation import Model
from hotlap.world.cars.car import MAX_GEARS
from hotlap.world.cars.catalogue import AnyCar

# Driven wheels slip a little, so the engine meets its limiter before the road speed says so.
_LIMITER_SHARE = 0.94
_DOWNSHIFT_SHARE = 0.88
_MAX_SPEED_M_S = 1e6

Speed = Annotated[float, Field(ge=0, le=_MAX_SPEED_M_S)]
Speeds = Annotated[tuple[Speed, ...], Field(max_length=MAX_GEARS)]


class Gearbox(Model):
    """Entry n of each list is for the change between gears n + 1 and n + 2."""

    top_speeds_m_s: Speeds  # In each gear, at the limiter: this identifies the gearing.
    up_m_s: Speeds
    down_m_s: Speeds

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not len(self.up_m_s) == len(self.down_m_s) == len(self.top_speeds_m_s) - 1:
            raise ValueError("it needs one speed up and one down between each two gears")
        return self


def plan_gearbox(car: AnyCar, known: Gearbox | None = None) -> Gearbox:
    """Shift up where the next gear pulls harder. A plan made for the same gearing is kept."""
    engine, revs_per_m = car.engine, car.revs_per_m
    tops_m_s = car.limiter_rad_s / revs_per_m
    if not tops_m_s.max() <= _MAX_SPEED_M_S:
        raise InputError(f"{car.name}: one of its gear ratios is too near to 0")
    same_gears = known is not None and len(known.top_speeds_m_s) == len(tops_m_s)
    if known is not None and same_gears and np.allclose(known.top_speeds_m_s, tops_m_s, atol=0.01):
        return known
    speeds_m_s = np.linspace(0.5, _LIMITER_SHARE, 100) * tops_m_s[:-1, None]
    this, following = revs_per_m[:-1, None], revs_per_m[1:, None]
    better = following * engine.torque_nm(speeds_m_s * following) > this * engine.torque_nm(
        speeds_m_s * this
    )
    better[:, -1] = True
    up_m_s = speeds_m_s[np.arange(len(speeds_m_s)), better.argmax(axis=1)]
    return Gearbox(
        top_speeds_m_s=tops_m_s.round(3).tolist(),
        up_m_s=up_m_s.round(2).tolist(),
        down_m_s=(up_m_s * _DOWNSHIFT_SHARE).round(2).tolist(),
    )


class Chassis(Record):
    """The little that a policy knows of its car."""

    steer_lock_rad: PerCar
    top_gear: PerCar
    radii_m: PerWheel
    # Row n is for the change out of gear n + 1.
    up_m_s: Annotated[Array, (np.float32, (MAX_GEARS, LANES))]
    down_m_s: Annotated[Array, (np.float32, (MAX_GEARS, LANES))]


def chassis_values(car: AnyCar, gearbox: Gearbox) -> dict[str, Any]:
    """The fields of the `Chassis` in `Aids`."""
    spare = MAX_GEARS - len(gearbox.up_m_s)
    return {
        "chassis.steer_lock_rad": car.steer_lock_rad,
        "chassis.top_gear": len(car.gears),
        "chassis.radii_m": car.wheel_radii_m,
        "chassis.up_m_s": [*gearbox.up_m_s, *[math.inf] * spare],
        "chassis.down_m_s": [-math.inf, *gearbox.down_m_s, *[-math.inf] * (spare - 1)],
    }


@inline
def choose_gear(chassis: Chassis, seen: Observation) -> Vector:
    """The gear for the present speed, one change away at the most."""
    up_m_s, down_m_s = row(chassis.up_m_s, 0), row(chassis.down_m_s, 0)
    for index in range(1, MAX_GEARS):
        up_m_s = where(seen.gear > index, row(chassis.up_m_s, index), up_m_s)
        down_m_s = where(seen.gear > index, row(chassis.down_m_s, index), down_m_s)
    change = where(seen.speed_x_m_s > up_m_s, 1.0, where(seen.speed_x_m_s < down_m_s, -1.0, 0.0))
    return where((seen.gear >= 1.0) & (seen.gear <= MAX_GEARS), seen.gear + change, 1.0)


@inline
def worst_slips_m_s(chassis: Chassis, seen: Observation, way: Operand) -> tuple[Vector, Vector]:
    """By how much the fastest tread outruns the car, and the slowest lags it. `way` is 1 for
    forwards, and -1 for backwards."""
    spins_rad_s, radii_m = quarters(seen.spin_rad_s), quarters(chassis.radii_m)
    spinning_m_s = locking_m_s = 0.0 * seen.gear
    for wheel in range(4):
        tread_m_s = rounded(precise(spins_rad_s[wheel]) * radii_m[wheel])
        slip_m_s = way * (tread_m_s - seen.speed_x_m_s)
        spinning_m_s, locking_m_s = maximum(slip_m_s, spinning_m_s), maximum(-slip_m_s, locking_m_s)
    return spinning_m_s, locking_m_s


@inline
def steer_for(chassis: Chassis, wheels_rad: Vector) -> Vector:
    """The steering that turns the front wheels so far, or as far as they go."""
    return clamp(wheels_rad / chassis.steer_lock_rad, -1.0, 1.0)
