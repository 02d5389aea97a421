"""Turns a `Car` into the constants of a `Spec`.

Where TORCS's car departs from the textbook one, these follow TORCS: it is the judge.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.block import GEAR_SLOTS, KNOTS, STEP_S, STRIDE_S
from hotlap.engines.sim.body import GAP_PER_M, SUCTION_FADE, WING_LIFT_PER_DRAG
from hotlap.engines.sim.drivetrain import FREE_SLIP
from hotlap.engines.sim.tyres import FADE_TERMS, FULL_FADE, fit_tyre_curve
from hotlap.world.cars.car import Axle, Car, Differential, Gear, Wheel

Values = dict[str, Any]

_MAX_DAMPER_M_S = 10.0
_AIR_KG_M3 = 1.23
_HALF_AIR_KG_M3 = 0.645  # TORCS uses denser air for the body than for the wings.


def spec_values(car: Car) -> Values:
    """One lane of a `Spec`, by field."""
    values = _geometry(car) | _suspension(car) | _tyres(car) | _engine(car) | _transmission(car)
    return values | _aerodynamics(car) | _inertias(car, values)


def _per_wheel(car: Car, value: Callable[[Wheel], Any]) -> Array:
    return np.array([value(wheel) for wheel in car.wheels], float)


def _per_axle(car: Car, value: Callable[[Axle], float]) -> Array:
    return np.repeat([value(car.front), value(car.rear)], 2)


def _geometry(car: Car) -> Values:
    wheel_y_m = _per_wheel(car, lambda wheel: wheel.y_m)
    toe_rad = _per_wheel(car, lambda wheel: wheel.toe_rad)
    wheelbase_m, track_width_m = car.front.x_m - car.rear.x_m, wheel_y_m @ [-1, 1, -1, 1] / 2
    return {
        "wheel_x_m": _per_axle(car, lambda axle: axle.x_m) - car.centre_x_m,
        "wheel_y_m": wheel_y_m - car.centre_y_m,
        "half_length_m": car.length_m / 2,
        "half_body_m": car.width_m / 2,
        "half_width_m": car.overall_width_m / 2,
        "half_height_m": car.height_m / 2,
        "margin_m": 0.0,
        "is_front": [1, 1, 0, 0],
        "toe_rad": toe_rad,
        "toe_cos": np.cos(toe_rad),
        "toe_sin": np.sin(toe_rad),
        "radius_m": _per_wheel(car, lambda wheel: wheel.tyre.radius_m),
        "roll_centre_m": _per_axle(car, lambda axle: axle.roll_centre_m),
        "centre_height_m": car.centre_height_m,
        "wheelbase_m": wheelbase_m,
        "per_wheelbase": 1 / wheelbase_m,
        "per_track_width": 1 / track_width_m,
        "ackermann": track_width_m / wheelbase_m,
        "steer_lock_rad": car.steer_lock_rad,
        "steer_speed_rad_s": car.steer_speed_rad_s,
    }


def _suspension(car: Car) -> Values:
    bellcrank = _per_wheel(car, lambda wheel: wheel.spring.bellcrank)
    rate_n_m = _per_wheel(car, lambda wheel: wheel.spring.rate_n_m)
    ride_m = _per_wheel(car, lambda wheel: wheel.ride_height_m)
    static_n = _per_wheel(car, lambda wheel: wheel.static_load_n)
    heave_half = _per_axle(car, lambda axle: axle.heave_spring.bellcrank / 2)
    heave_n_m = heave_half * _per_axle(car, lambda axle: axle.heave_spring.rate_n_m)
    heave_travel_m = _per_axle(car, lambda axle: axle.heave_spring.travel_m)
    anti_roll_n_m = _per_axle(car, lambda axle: axle.anti_roll_n_m)
    droop_m_n = STEP_S**2 / _per_wheel(car, lambda wheel: wheel.mass_kg)
    dampers = _dampers(car)
    return dampers | {
        "ride_height_m": ride_m,
        "bellcrank": bellcrank,
        "travel_m": _per_wheel(car, lambda wheel: wheel.spring.travel_m) / bellcrank,
        "packers_m": _per_wheel(car, lambda wheel: wheel.spring.packers_m),
        "preload_n": rate_n_m * bellcrank**2 * ride_m + static_n + dampers["damper_offset_n"],
        "spring_n_m": rate_n_m * bellcrank**2,
        "droop_m_n": droop_m_n,
        "rebound_stop_n_m": -1 / droop_m_n,
        "anti_roll_n_m": anti_roll_n_m,
        "has_axle_springs": heave_travel_m.any() or anti_roll_n_m.any(),
        "heave_travel_m": heave_travel_m,
        "heave_preload_n": heave_n_m * heave_travel_m * 2 * heave_half,
        "heave_spring_n_m": heave_n_m,
        "heave_bump_n_m": (heave_half / STEP_S)
        * _per_axle(car, lambda axle: axle.heave_spring.bump.slow_n_s_m),
        "heave_rebound_n_m": (heave_half / STEP_S)
        * _per_axle(car, lambda axle: axle.heave_spring.rebound.slow_n_s_m),
    }


def _dampers(car: Car) -> Values:
    """Four straight lines, from fast rebound to fast bump, that end at a top speed."""

    def knots_m_s(wheel: Wheel) -> list[float]:
        return [-wheel.spring.rebound.knee_m_s, 0.0, wheel.spring.bump.knee_m_s]

    def slopes_n_s_m(wheel: Wheel) -> list[float]:
        bump, rebound = wheel.spring.bump, wheel.spring.rebound
        return [rebound.fast_n_s_m, rebound.slow_n_s_m, bump.slow_n_s_m, bump.fast_n_s_m]

    lever = _per_wheel(car, lambda wheel: wheel.spring.bellcrank)
    knots_m = _per_wheel(car, knots_m_s).T * STEP_S / lever
    rates_n_m = np.diff(_per_wheel(car, slopes_n_s_m), prepend=0.0).T * lever**2 / STEP_S
    return {
        "damper_offset_n": -(rates_n_m[1:] * knots_m.clip(min=0)).sum(axis=0),
        "damper_limit_m": _MAX_DAMPER_M_S * STEP_S / lever,
        "damper_knots_m": knots_m,
        "damper_rates_n_m": rates_n_m,
    }


def _tyres(car: Car) -> Values:
    camber_gain = 1 + 0.05 * np.sin(-18 * _per_wheel(car, lambda wheel: wheel.camber_rad))
    friction = camber_gain * _per_wheel(car, lambda wheel: wheel.tyre.friction)
    light = _per_wheel(car, lambda wheel: wheel.tyre.light_load_grip)
    heavy = _per_wheel(car, lambda wheel: wheel.tyre.heavy_load_grip)
    # Grip fades from light towards heavy, and passes 1 at the operating load.
    fade = np.log((light - heavy) / (1 - heavy)) / _per_wheel(
        car, lambda w: w.tyre.operating_load_n
    )
    gain = np.sqrt(friction * (light - heavy))
    softs, terms = zip(*(fit_tyre_curve(wheel.tyre) for wheel in car.wheels), strict=True)
    return {
        "heavy_friction": friction * heavy,
        "light_friction_terms": gain * FADE_TERMS[:, None] * fade ** np.arange(4)[:, None],
        "heaviest_load_n": FULL_FADE / fade,
        "soft_slip_squared": np.square(softs),
        "tyre_terms": np.transpose(terms),
    }


def _engine(car: Car) -> Values:
    engine = car.engine
    revs, torques = np.transpose(engine.torque_curve)
    spare = 1, KNOTS - 1 - len(revs)
    return {
        "knot_revs_rad_s": np.pad(revs, spare, constant_values=(min(revs[0], 0) - 1, 1e13)),
        "knot_torques_nm": np.pad(torques, spare, mode="edge"),
        "idle_rad_s": engine.idle_rad_s,
        "limiter_rad_s": min(engine.limiter_rad_s, engine.max_rad_s),
        "max_rad_s": engine.max_rad_s,
        "engine_braking_s": engine.braking / (engine.max_rad_s - engine.idle_rad_s),
        "per_engine_inertia": 1 / engine.inertia_kg_m2,
        "fuel_l_per_j": engine.fuel_factor * 1e-7,
    }


def _locking(differential: Differential) -> tuple[float, float, float]:
    """The slip that a differential allows, and how drive and braking torque take that away."""
    if differential.kind == "limited slip":
        locks_nm = differential.locking_torque_nm, differential.locking_brake_torque_nm
        return differential.max_slip, 1 / locks_nm[0], 1 / locks_nm[1]
    return (0.0 if differential.kind == "spool" else FREE_SLIP), 0.0, 0.0


def _transmission(car: Car) -> Values:
    driven = np.array({"fwd": [1, 1, 0, 0], "rwd": [0, 0, 1, 1], "4wd": [1, 1, 1, 1]}[car.layout])
    share = driven / driven.sum()
    centre, all_wheels = car.centre_differential, car.layout == "4wd"
    # TORCS's centre differential takes the wheels' torques once more, over its ratio.
    resisting = 1 + 1 / centre.ratio if all_wheels else 1.0
    radius_m = np.array(car.wheel_radii_m)
    own_inertia = _per_wheel(car, lambda wheel: wheel.inertia_kg_m2)
    own_inertia += _per_axle(car, lambda axle: axle.inertia_kg_m2 / 2)
    gears = [car.reverse, Gear(ratio=0, inertia_kg_m2=0, efficiency=1), *car.gears]
    gears += [gears[1]] * (GEAR_SLOTS - len(gears))
    ratios = [gear.ratio * car.final_drive.ratio for gear in gears]
    # In TORCS the engine's inertia never reaches the wheels, and efficiency only scales theirs.
    inertias = [
        np.where(driven, own_inertia / gear.efficiency, own_inertia)
        + share * gear.inertia_kg_m2 * ratio**2
        for gear, ratio in zip(gears, ratios, strict=True)
    ]
    unpowered = centre.model_copy(update={"kind": "free"})
    axles = [
        _locking(a.differential if driven[2 * k] else unpowered)
        for k, a in enumerate((car.front, car.rear))
    ]
    axle_slip, axle_lock, axle_brake_lock = np.transpose(axles)
    axle_share = 2 * share[::2] / resisting
    centre_slip, centre_lock, centre_brake_lock = _locking(centre if all_wheels else unpowered)
    viscous = all_wheels and centre.kind == "viscous coupler"
    return {
        "drive_share": share,
        # These are halved, as they meet the sum of a tyre's last two forces.
        "tyre_lever_m": radius_m * resisting / 2,
        "spider_lever_m": radius_m * driven * (2 - resisting) / 4,
        "brake_torque_nm": _per_wheel(car, lambda wheel: wheel.brake_torque_nm) * resisting,
        "gear_ratios": ratios,
        "gear_responses_rad_s_nm": STEP_S / np.array(inertias),
        "top_gear": len(car.gears),
        "shift_time_s": car.shift_time_s,
        "axle_slip": axle_slip,
        "axle_lock_per_nm": axle_lock * axle_share,
        "axle_brake_lock_per_nm": axle_brake_lock * axle_share,
        "four_wheel_drive": all_wheels,
        "centre_min_bias": centre.min_bias if viscous else 0.5,
        "centre_bias_range": max(centre.max_bias - centre.min_bias, 0.0) if viscous else 0.0,
        "centre_viscosity_s": centre.viscosity_s,
        "centre_slip": centre_slip,
        "centre_lock_per_nm": centre_lock,
        "centre_brake_lock_per_nm": centre_brake_lock,
    }


def _aerodynamics(car: Car) -> Values:
    axles = {"front": car.front, "rear": car.rear}
    values = {
        "drag_kg_m": _HALF_AIR_KG_M3 * car.drag_area_m2,
        "ground_effect_kg_m": sum(axle.ground_effect_kg_m for axle in axles.values()),
        "ground_effect_moment_kg": sum(
            axle.ground_effect_kg_m * (axle.x_m - car.centre_x_m) for axle in axles.values()
        ),
    }
    for end, axle in axles.items():
        wing = axle.wing
        values[f"{end}_wing_kg_m"] = _AIR_KG_M3 * wing.area_m2
        values[f"{end}_wing_rad"] = wing.angle_rad
        values[f"{end}_wing_arm_m"] = WING_LIFT_PER_DRAG * (wing.x_m - car.centre_x_m) + wing.z_m
    rear_wing_kg_m = values["rear_wing_kg_m"] * math.sin(car.rear.wing.angle_rad)
    return values | {"wake_s": max(values["drag_kg_m"] + rear_wing_kg_m, 1e-6) / 2}


def level_air_kg_m(car: Car) -> tuple[float, float]:
    """Drag and downforce per squared speed, for a car that runs straight at its ride height."""
    air = _aerodynamics(car)
    wings_kg_m = sum(
        air[f"{end}_wing_kg_m"] * math.sin(air[f"{end}_wing_rad"]) for end in ("front", "rear")
    )
    gap = GAP_PER_M * sum(wheel.ride_height_m for wheel in car.wheels)
    floor_kg_m = air["ground_effect_kg_m"] * 2 * math.exp(-SUCTION_FADE * gap**4)
    return air["drag_kg_m"] + wings_kg_m, WING_LIFT_PER_DRAG * wings_kg_m + floor_kg_m


def _inertias(car: Car, spec: Values) -> Values:
    """The body as a box."""
    x_m, y_m = spec["wheel_x_m"], spec["wheel_y_m"]

    def box(a_m: float, b_m: float) -> float:
        return car.mass_kg * (a_m**2 + b_m**2) / 12

    rolling = y_m * STEP_S**2 / box(car.width_m, car.height_m)
    pitching = -x_m * STEP_S**2 / box(car.length_m, car.height_m)
    tilting, wheels = np.outer(rolling, y_m) - np.outer(pitching, x_m), np.arange(4)
    heave, roll, pitch = np.linalg.pinv(np.column_stack([np.ones(4), y_m, -x_m]))
    yaw_inertia = box(car.width_m, car.mass_spread * car.length_m)
    load_share = _per_wheel(car, lambda wheel: wheel.static_load_n)
    load_share /= math.fsum(load_share)
    lightest_kg = min(car.mass_kg, yaw_inertia / (load_share @ (x_m**2 + y_m**2)))
    return {
        "mass_kg": car.mass_kg,
        "rolling_m_nm": rolling,
        "pitching_m_nm": pitching,
        "tilting_m_n": [tilting[wheels, wheels ^ other] for other in range(4)],
        "heave_share": heave,
        "roll_per_m": roll,
        "pitch_per_m": pitch,
        "per_yaw_inertia": 1 / yaw_inertia,
        "stable_tyre_n_s_m": load_share * lightest_kg / STRIDE_S,
    }
