"""The simulator's memory: a block of cars, each with its own constants and state."""

from typing import Annotated

import numpy as np

from hotlap.cars.car import MAX_GEARS, MAX_TORQUE_POINTS
from hotlap.compiled.records import LANES, Array, PerCar, PerWheel, Record
from hotlap.engines.controls import ControlledCars

TICK_MS = 20
SUBSTEPS = 2
TYRE_TERMS = 8
DAMPER_KNOTS = 4
KNOTS = MAX_TORQUE_POINTS + 2  # The curve goes on level at both ends.
GEAR_SLOTS = MAX_GEARS + 2  # Reverse and neutral come first.

PerAxle = Annotated[Array, (np.float32, (2, LANES))]


class Spec(Record):
    """A car's constants in the form that the kernels use; see `spec.py`.

    Positions are from the centre of gravity. Springs and dampers are as they act at the wheel.
    """

    wheel_x_m: PerWheel
    wheel_y_m: PerWheel
    corner_x_m: PerWheel
    corner_y_m: PerWheel
    is_front: PerWheel
    toe_rad: PerWheel
    toe_cos: PerWheel
    toe_sin: PerWheel
    radius_m: PerWheel
    roll_centre_m: PerWheel
    brake_torque_nm: PerWheel

    ride_height_m: PerWheel
    bellcrank: PerWheel
    travel_m: PerWheel
    packers_m: PerWheel
    preload_n: PerWheel  # The spring's force at zero length.
    spring_n_m: PerWheel
    anti_roll_n_m: PerWheel
    # A damper's force is its offset plus, for each knot, a rate times the larger of speed and knot.
    damper_offset_n: PerWheel
    damper_knots_m_s: Annotated[Array, (np.float32, (DAMPER_KNOTS, 4, LANES))]
    damper_rates_n_s_m: Annotated[Array, (np.float32, (DAMPER_KNOTS, 4, LANES))]
    heave_travel_m: PerWheel  # The axle's third spring, as each wheel's half of it.
    heave_preload_n: PerWheel
    heave_spring_n_m: PerWheel
    heave_bump_n_s_m: PerWheel
    heave_rebound_n_s_m: PerWheel

    heavy_friction: PerWheel
    light_friction_gain: PerWheel
    friction_fade_per_n: PerWheel
    tyre_slip_scale: PerWheel
    tyre_mass_kg: PerWheel  # The most mass that one tyre may stop in one substep.
    tyre_terms: Annotated[Array, (np.float32, (TYRE_TERMS, 4, LANES))]

    drive_share: PerWheel  # Of the gearbox's torque.
    revs_share: PerWheel  # Of the speed that turns the gearbox.
    axle_slip: PerAxle
    axle_lock_per_nm: PerAxle  # Of the gearbox's torque.
    axle_brake_lock_per_nm: PerAxle
    gear_inertias_kg_m2: Annotated[Array, (np.float32, (GEAR_SLOTS, 4, LANES))]
    gear_ratios: Annotated[Array, (np.float32, (GEAR_SLOTS, LANES))]
    knot_revs_rad_s: Annotated[Array, (np.float32, (KNOTS, LANES))]
    knot_torques_nm: Annotated[Array, (np.float32, (KNOTS, LANES))]

    has_heave_spring: PerCar
    four_wheel_drive: PerCar
    centre_min_bias: PerCar
    centre_bias_range: PerCar
    centre_viscosity_s: PerCar
    centre_slip: PerCar
    centre_lock_per_nm: PerCar
    centre_brake_lock_per_nm: PerCar
    top_gear: PerCar
    shift_time_s: PerCar
    idle_rad_s: PerCar
    limiter_rad_s: PerCar
    max_rad_s: PerCar
    engine_braking_s: PerCar
    per_engine_inertia: PerCar
    fuel_l_per_j: PerCar

    mass_kg: PerCar
    heave_response: PerCar
    per_roll_inertia: PerCar
    per_pitch_inertia: PerCar
    per_yaw_inertia: PerCar
    centre_height_m: PerCar
    wheelbase_m: PerCar
    per_wheelbase: PerCar
    per_track_width: PerCar
    ackermann: PerCar  # Track width over wheelbase.
    steer_lock_rad: PerCar
    steer_speed_rad_s: PerCar

    half_length_m: PerCar
    half_body_m: PerCar  # Across.
    wake_s: PerCar  # Its slipstream fades over the distance that it covers in this time.
    drag_kg_m: PerCar
    ground_effect_kg_m: PerCar
    ground_effect_moment_kg: PerCar
    front_wing_kg_m: PerCar
    front_wing_rad: PerCar
    front_wing_arm_m: PerCar  # Pitching moment per unit of its drag.
    rear_wing_kg_m: PerCar
    rear_wing_rad: PerCar
    rear_wing_arm_m: PerCar


class Block(ControlledCars):
    z_m: PerCar
    roll_rate_rad_s: PerCar
    pitch_rate_rad_s: PerCar
    yaw_rate_rad_s: PerCar
    steer_rad: PerCar
    shift_left_s: PerCar
    ratio: PerCar  # Of the present gear, final drive included.
    # The straight part of the torque curve that the revs are on, kept until they leave it.
    torque_from_rad_s: PerCar
    torque_to_rad_s: PerCar
    torque_from_nm: PerCar
    torque_slope_nm_s: PerCar
    tick_ms: PerCar
    grip: PerCar  # Scales every surface's friction.
    drag_share: PerCar  # What slipstream leaves of the body's drag.
    burns: PerCar  # 1 if fuel burns, else 0.
    suffers: PerCar  # 1 if damage slows and retires the car, else 0.
    inertia_kg_m2: PerWheel  # In the present gear.

    # What air and gravity do in each substep of this tick.
    drift_x_m_s: PerCar
    drift_y_m_s: PerCar
    drift_z_m_s: PerCar
    air_pitch_nm: PerCar
    step_per_kg: PerCar  # The speed that one newton adds.

    # The ground under each wheel during this tick.
    ground_m: PerWheel
    ground_rate_m_s: PerWheel
    ripple_m_s: PerWheel  # Of the ripples that are too short to follow.
    barrier_m: PerWheel
    # A row of the terrain's strips, kept until a wheel leaves it.
    strip: PerWheel
    friction: PerWheel
    rolling_resistance: PerWheel
    ripple_m: PerWheel
    ripples_per_m: PerWheel
    follows_banking: PerWheel
    kerb_slope: PerWheel
    barrier_bounce: PerWheel
    barrier_damage: PerWheel

    spec: Spec
