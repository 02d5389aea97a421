"""The simulator's memory: a block of cars, each with its own constants and state, and the ways
between its per-wheel and per-car vectors."""

from typing import Annotated, NamedTuple

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import LANES, Array, PerCar, PerWheel, Record
from hotlap.compiled.vectors import Vector, join, maximum, quarters
from hotlap.engines.sensors.state import ControlledCars
from hotlap.engines.sim.terrain import Barrier, Span, Strip
from hotlap.world.cars.car import MAX_GEARS, MAX_TORQUE_POINTS

# Wheels, springs and the engine move in TORCS's own steps, since their quirks come from that
# length. The body's travel over the ground changes slowly, and moves in strides of several steps.
TICK_MS, STRIDES, STEPS_PER_STRIDE = 20, 2, 5
STEPS = STRIDES * STEPS_PER_STRIDE
TICK_S = TICK_MS / 1000
STRIDE_S, STEP_S = TICK_S / STRIDES, TICK_S / STEPS

MAX_DAMAGE = 10_000.0  # It doubles the drag, and ends a car's race.
TYRE_TERMS = 7
DAMPER_KNOTS = 3
KNOTS = MAX_TORQUE_POINTS + 2  # The curve goes on level at both ends.
GEAR_SLOTS = MAX_GEARS + 2  # Reverse and neutral come first.

PerAxle = Annotated[Array, (np.float32, (2, LANES))]


class Trace(NamedTuple):
    """A wheel's way over one plane of ground, as a straight line and a ripple on it."""

    line_m: Vector
    rise_m: Vector  # In a step.
    ripple_m: Vector
    before_m: Vector  # The ripple a step earlier. The next is `turn` times this one, less that.
    turn: Vector
    first_step: Vector  # In which it is on this plane.


class Spec(Record):
    """A car's constants in the form that the kernels use; see `spec.py`.

    Positions are from the centre of gravity. Springs and dampers are as they act at the wheel.
    """

    wheel_x_m: PerWheel
    wheel_y_m: PerWheel
    is_front: PerWheel
    toe_rad: PerWheel
    toe_cos: PerWheel
    toe_sin: PerWheel
    radius_m: PerWheel
    roll_centre_m: PerWheel
    brake_torque_nm: PerWheel

    ride_height_m: PerWheel
    travel_m: PerWheel
    packers_m: PerWheel
    preload_n: PerWheel  # The spring's force at zero length, plus `damper_offset_n`.
    spring_n_m: PerWheel
    droop_m_n: PerWheel  # How much further a newton moves a free wheel in each later step.
    rebound_stop_n_m: PerWheel  # The inverse.
    # A damper's force, from its squeeze in one step: the offset, plus the first rate times the
    # squeeze, plus for each knot the next rate times the larger of squeeze and knot.
    damper_offset_n: PerWheel
    damper_limit_m: PerWheel
    damper_knots_m: Annotated[Array, (np.float32, (DAMPER_KNOTS, 4, LANES))]
    damper_rates_n_m: Annotated[Array, (np.float32, (DAMPER_KNOTS + 1, 4, LANES))]
    bellcrank: PerWheel
    anti_roll_n_m: PerWheel
    heave_travel_m: PerWheel  # The axle's third spring, as each wheel's half of it.
    heave_preload_n: PerWheel
    heave_spring_n_m: PerWheel
    heave_bump_n_m: PerWheel
    heave_rebound_n_m: PerWheel

    # What the floor at a wheel gains in each later step, by the body's roll and pitch, for each
    # newton at that wheel, at the other side, at the other axle, and diagonally across.
    tilting_m_n: Annotated[Array, (np.float32, (4, 4, LANES))]
    rolling_m_nm: PerWheel
    pitching_m_nm: PerWheel
    # Weights that turn the floor's four heights back into the body's height, roll and pitch.
    heave_share: PerWheel
    roll_per_m: PerWheel
    pitch_per_m: PerWheel

    heavy_friction: PerWheel
    light_friction_terms: Annotated[Array, (np.float32, (4, 4, LANES))]
    heaviest_load_n: PerWheel
    soft_slip_squared: PerWheel
    tyre_terms: Annotated[Array, (np.float32, (TYRE_TERMS, 4, LANES))]
    stable_tyre_n_s_m: PerWheel  # The stiffest that a tyre can be without reversing a stride.

    drive_share: PerWheel  # Of the gearbox's torque, and of the speed that turns it.
    tyre_lever_m: PerWheel  # Through which the tyre's force slows its own wheel.
    spider_lever_m: PerWheel  # And the difference to the other side's, while the axle is open.
    axle_slip: PerAxle
    axle_lock_per_nm: PerAxle  # Of the gearbox's torque.
    axle_brake_lock_per_nm: PerAxle
    gear_responses_rad_s_nm: Annotated[Array, (np.float32, (GEAR_SLOTS, 4, LANES))]
    gear_ratios: Annotated[Array, (np.float32, (GEAR_SLOTS, LANES))]
    knot_revs_rad_s: Annotated[Array, (np.float32, (KNOTS, LANES))]
    knot_torques_nm: Annotated[Array, (np.float32, (KNOTS, LANES))]

    has_axle_springs: PerCar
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
    half_width_m: PerCar  # Likewise, with its wheels.
    half_height_m: PerCar
    margin_m: PerCar  # By how much more than their size walls keep its sides away.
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
    # What the last stride added to the speeds.
    gain_x_m_s: PerCar
    gain_y_m_s: PerCar
    yaw_gain_rad_s: PerCar
    steer_rad: PerCar
    shift_left_s: PerCar
    ratio: PerCar  # Of the present gear, final drive included.
    # The straight part of the torque curve that the revs are on, kept until they leave it.
    torque_from_rad_s: PerCar
    torque_to_rad_s: PerCar
    torque_from_nm: PerCar
    torque_slope_nm_s: PerCar
    grip: PerCar  # Scales every surface's friction.
    drag_share: PerCar  # What slipstream leaves of the body's drag.
    burns: PerCar  # 1 if fuel burns, else 0.
    suffers: PerCar  # 1 if damage slows and retires the car, else 0.
    towed_s: PerCar  # For how long a crane has had it.
    response_rad_s_nm: PerWheel  # What a step's torque adds to the spin, in the present gear.

    # What each wheel carries from one step to the next.
    spring_m: PerWheel  # How far below the floor it is.
    droop_m: PerWheel  # How much further it will drop in a step, unless the ground stops it.
    raw_spin_rad_s: PerWheel  # TORCS shows the mean of the last two of these.
    raw_drag_n: PerWheel  # The tyre's force backwards. TORCS applies the mean of the last two.

    # The floor above each wheel during this tick, from the ground at the tick's start.
    floor_m: PerWheel
    floor_rise_m: PerWheel  # In a step.
    # In this step, for the few cars that have them: anti-roll bars and third springs, and what a
    # centre differential adds to the spin.
    axle_push_n: PerWheel
    centre_spin_rad_s: PerWheel
    # Sums over this stride of each tyre's force per unit of slip, and of its force backwards.
    rates_n: PerWheel
    drags_n: PerWheel

    # Where each wheel is at the end of this tick, and the ground there, but for its ripples.
    zone: PerWheel
    wheel_station_m: PerWheel
    wheel_offset_m: PerWheel
    ground_m: PerWheel
    climb: PerWheel  # Per metre of the centre line.
    lean: PerWheel  # The slope to the left.
    ripple_height_m: PerWheel
    # Traces over the plane of ground that a wheel leaves in this tick, and over the one it is on.
    left_trace: Annotated[Array, (np.float32, (len(Trace._fields), 4, LANES))]
    trace: Annotated[Array, (np.float32, (len(Trace._fields), 4, LANES))]
    path_m: Annotated[Array, (np.float32, (STEPS, 4, LANES))]  # The ground in each step.

    # Rows of the terrain's tables, kept until a wheel, or for a barrier a corner, leaves them.
    span: Annotated[Array, (np.float32, (len(Span._fields), 4, LANES))]
    strip: Annotated[Array, (np.float32, (len(Strip._fields), 4, LANES))]
    strip_index: PerWheel
    barrier: Annotated[Array, (np.float32, (len(Barrier._fields), 4, LANES))]

    spec: Spec


@inline
def total(wheels: Vector) -> Vector:
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return (front_right + rear_right) + (front_left + rear_left)


@inline
def largest(wheels: Vector) -> Vector:
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return maximum(maximum(front_right, rear_right), maximum(front_left, rear_left))


@inline
def other_side(wheels: Vector) -> Vector:
    """For each wheel, the value of the other wheel on its axle."""
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return join(front_left, front_right, rear_left, rear_right)


@inline
def other_axle(wheels: Vector) -> Vector:
    """For each wheel, the value of the other wheel on its side."""
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return join(rear_right, rear_left, front_right, front_left)
