"""A `VDriftCar` as the records that the compiled physics works on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.bullet.parts import GRAVITY_M_S2, SUBSTEP_S, TORQUE_CELLS, Machine, WheelState
from hotlap.engines.bullet.wheels import (
    MAX_LOAD_KN,
    Curve,
    force_n,
    lateral_curve,
    longitudinal_curve,
)
from hotlap.world.cars.vdrift_car import VDriftCar

# Some curves never stop rising. The aids then aim for these, in percent and degrees.
_MOST_SLIP = np.linspace(0.25, 25, 100).tolist()


def _fill(record: Any, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        record[name] = value


def _peak_slip(curve: Curve) -> float:
    return max(_MOST_SLIP, key=lambda slip: force_n(curve, slip))


def assemble_wheels(car: VDriftCar) -> Array:
    wheels, loads_n = WheelState.zeros(4), car.load_shares * car.mass_kg * GRAVITY_M_S2
    for wheel, corner, load_n in zip(wheels, car.wheels, loads_n.clip(1.0), strict=True):
        _fill(wheel, corner.model_dump(exclude={"tyre"}) | corner.tyre.model_dump())
        load_kn = min(load_n / 1000, MAX_LOAD_KN)
        wheel["static_load_n"] = load_n
        wheel["peak_slip"] = _peak_slip(longitudinal_curve(wheel["longitudinal"], load_kn)) / 100
        wheel["peak_slip_rad"] = np.radians(_peak_slip(lateral_curve(wheel["lateral"], load_kn, 0)))
        # A stiffer damper would overshoot within a substep.
        wheel["damper_n_s_m"] = min(corner.damper_n_s_m, car.mass_kg / 16 / SUBSTEP_S)
    return wheels


def assemble_machine(car: VDriftCar) -> Array:
    """A car's record, standing in neutral at its tickover."""
    machines, motor = Machine.zeros(1), car.engine
    places_m = np.reshape([wing.position_m for wing in car.wings], (-1, 3))
    drags_m2 = np.array([wing.drag_area_m2 for wing in car.wings])
    lifts_m2 = np.array([wing.lift_area_m2 for wing in car.wings])
    values = {
        "per_kg": 1 / np.array([car.mass_kg] * 3 + [*car.inertia_kg_m2]),
        "drag_area_m2": drags_m2.sum(),
        "drag_moment_m3": drags_m2 @ places_m,
        "lift_area_m2": lifts_m2.sum(),
        "lift_moment_m3": lifts_m2 @ places_m,
        "idle_rad_s": motor.idle_rad_s,
        "limiter_rad_s": motor.limiter_rad_s,
        "engine_kg_m2": motor.inertia_kg_m2,
        "drag_nm": motor.drag_nm,
        "torques_nm": motor.torque_nm(np.linspace(0, motor.limiter_rad_s, TORQUE_CELLS + 1)),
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
