"""The body's travel, under its tyres, drag, wings and ground effect.

As in TORCS, springs push straight up and slopes act through gravity alone.
"""

from typing import NamedTuple

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, decay, small_cos, small_sin
from hotlap.compiled.vectors import Operand, Vector, maximum, minimum, sqrt
from hotlap.engines.sim.block import MAX_DAMAGE, STEP_S, STEPS_PER_STRIDE, STRIDE_S, Block, total
from hotlap.engines.sim.ground import downhill, surface
from hotlap.world.cars.car import GRAVITY_M_S2

WING_LIFT_PER_DRAG = 4.0
GAP_PER_M, SUCTION_FADE = 1.5, 3.0
_MAX_YAW_RATE_RAD_S = 9.0


class Drift(NamedTuple):
    """What air and gravity do during one tick."""

    per_kg: Vector
    forward_m_s: Vector  # In each stride.
    left_m_s: Vector
    sag_m: Vector  # What each step adds to the floor's rise.


@inline
def turned(x: Vector, y: Vector, cos: Operand, sin: Vector) -> tuple[Vector, Vector]:
    """Turn (x, y) anticlockwise by the angle that has this cosine and sine."""
    return x * cos - y * sin, x * sin + y * cos


@inline
def _travel(car: Block, gain_x_m_s: Vector, gain_y_m_s: Vector, yaw_gain_rad_s: Vector) -> None:
    """Turn half way, speed up and move, then turn the rest: right to second order in the stride.

    In TORCS the speeds that tyres and sensors get are along the axes that the car had a step ago.
    """
    yaw_rate_rad_s = car.yaw_rate_rad_s + 0.5 * yaw_gain_rad_s
    lag_rad, turn_rad = yaw_rate_rad_s * STEP_S, yaw_rate_rad_s * STRIDE_S
    half_rad = 0.5 * (turn_rad - yaw_gain_rad_s * STEP_S)
    cos, sin = small_cos(half_rad), small_sin(half_rad)
    gain_x_m_s, gain_y_m_s = turned(gain_x_m_s, gain_y_m_s, 1.0, 0.5 * lag_rad)
    forward_m_s, left_m_s = turned(car.speed_x_m_s, car.speed_y_m_s, cos, -sin)
    yaw_cos, yaw_sin = turned(car.yaw_cos, car.yaw_sin, cos, sin)
    mean_x, mean_y = forward_m_s + 0.5 * gain_x_m_s, left_m_s + 0.5 * gain_y_m_s
    mean_x, mean_y = turned(mean_x, mean_y, 1.0, -lag_rad)
    east_m_s, north_m_s = turned(mean_x, mean_y, yaw_cos, yaw_sin)
    car.x_m += east_m_s * STRIDE_S
    car.y_m += north_m_s * STRIDE_S
    forward_m_s, left_m_s = turned(forward_m_s + gain_x_m_s, left_m_s + gain_y_m_s, cos, -sin)
    car.gain_x_m_s, car.gain_y_m_s = forward_m_s - car.speed_x_m_s, left_m_s - car.speed_y_m_s
    car.speed_x_m_s, car.speed_y_m_s, car.yaw_gain_rad_s = forward_m_s, left_m_s, yaw_gain_rad_s
    car.yaw_cos, car.yaw_sin = turned(yaw_cos, yaw_sin, cos, sin)
    car.yaw_rad += turn_rad
    car.yaw_rate_rad_s += yaw_gain_rad_s


@inline
def _air_forces(car: Block, ride_m: Vector) -> tuple[Vector, Vector, Vector]:
    """Drag and downforce in N, and the moment in Nm that lowers the nose."""
    # They are held for a tick, so they go by the speed in its middle.
    spec, speed_m_s = car.spec, car.speed_x_m_s + car.gain_x_m_s
    forward_m_s = maximum(speed_m_s, 0.0)
    squared = forward_m_s * forward_m_s
    sideways = car.speed_y_m_s * car.speed_y_m_s + car.speed_z_m_s * car.speed_z_m_s
    per_speed = 1.0 / maximum(sqrt(squared + sideways), 1.0)

    attack_rad = clamp(car.pitch_rad + car.speed_z_m_s * per_speed, -0.5, 0.5)
    front_n = spec.front_wing_kg_m * squared * small_sin(attack_rad + spec.front_wing_rad)
    rear_n = spec.rear_wing_kg_m * squared * small_sin(attack_rad + spec.rear_wing_rad)

    # The floor sucks less as the car rises, and as it slides.
    gap = GAP_PER_M * total(ride_m)
    suction = (
        2.0 * squared * forward_m_s * per_speed * decay(SUCTION_FADE * (gap * gap) * (gap * gap))
    )

    dented = 1.0 + car.suffers * car.damage * (1 / MAX_DAMAGE)
    return (
        dented * (car.drag_share * spec.drag_kg_m * speed_m_s * abs(speed_m_s) + front_n + rear_n),
        WING_LIFT_PER_DRAG * (front_n + rear_n) + spec.ground_effect_kg_m * suction,
        front_n * spec.front_wing_arm_m
        + rear_n * spec.rear_wing_arm_m
        + spec.ground_effect_moment_kg * suction,
    )


@inline
def feel_air_and_gravity(car: Block, ride_m: Vector, ground_m: Vector) -> Drift:
    """Work out the forces that change slowly, for a tick over this ground."""
    drag_n, downforce_n, pitch_nm = _air_forces(car, ride_m)
    per_kg = 1.0 / (car.spec.mass_kg + car.fuel_l)
    downhill_x, downhill_y = downhill(car, ground_m)
    return Drift(
        per_kg,
        (downhill_x * GRAVITY_M_S2 - drag_n * per_kg) * STRIDE_S,
        downhill_y * (GRAVITY_M_S2 * STRIDE_S),
        car.spec.pitching_m_nm * pitch_nm - (GRAVITY_M_S2 + downforce_n * per_kg) * STEP_S**2,
    )


@inline
def move_body(
    car: Block, drift: Drift, forces_n: tuple[Vector, Vector, Vector], ride_m: Vector
) -> None:
    """Advance the body by one stride under the tyres' forward, leftward and upward forces."""
    spec, stride_per_kg = car.spec, drift.per_kg * STRIDE_S
    forward_n, left_n, load_n = forces_n

    roll_nm = total(left_n * spec.roll_centre_m) * STEPS_PER_STRIDE
    squat_nm = total(forward_n * (spec.centre_height_m + ride_m)) * STEPS_PER_STRIDE
    car.floor_rise_m += spec.rolling_m_nm * roll_nm - spec.pitching_m_nm * squat_nm

    rolling_n = total(load_n * surface(car).rolling_resistance)
    speed_m_s = sqrt(car.speed_x_m_s * car.speed_x_m_s + car.speed_y_m_s * car.speed_y_m_s)
    slowing = minimum(rolling_n * stride_per_kg / maximum(speed_m_s, 1e-3), 0.5)
    gain_x = total(forward_n) * stride_per_kg + (drift.forward_m_s - slowing * car.speed_x_m_s)
    gain_y = total(left_n) * stride_per_kg + (drift.left_m_s - slowing * car.speed_y_m_s)

    yaw_rate = car.yaw_rate_rad_s
    scrub = 0.5 * rolling_n * spec.wheelbase_m * spec.per_yaw_inertia
    yaw_nm = total(left_n * spec.wheel_x_m - forward_n * spec.wheel_y_m)
    # Below the scrub's size, TORCS takes the yaw rate itself for the deceleration.
    yaw_gain = (yaw_nm * spec.per_yaw_inertia - clamp(yaw_rate, -scrub, scrub)) * STRIDE_S
    limited = clamp(yaw_rate + yaw_gain, -_MAX_YAW_RATE_RAD_S, _MAX_YAW_RATE_RAD_S)
    _travel(car, gain_x, gain_y, limited - yaw_rate)


@inline
def track_direction(car: Block) -> tuple[Vector, Vector]:
    """East and north along the track, abreast of a located car."""
    return turned(car.yaw_cos, car.yaw_sin, car.angle_cos, car.angle_sin)


@inline
def shove(car: Block, forward_m: Vector, left_m: Vector) -> None:
    """Move a located car a little, and keep its offset true."""
    east_m, north_m = turned(forward_m, left_m, car.yaw_cos, car.yaw_sin)
    car.x_m += east_m
    car.y_m += north_m
    car.offset_m += left_m * car.angle_cos - forward_m * car.angle_sin


@inline
def twist(car: Block, turn_rad: Vector) -> None:
    """Turn a located car a little, and leave its way over the ground as it is."""
    cos, sin = small_cos(turn_rad), small_sin(turn_rad)
    car.speed_x_m_s, car.speed_y_m_s = turned(car.speed_x_m_s, car.speed_y_m_s, cos, -sin)
    car.yaw_cos, car.yaw_sin = turned(car.yaw_cos, car.yaw_sin, cos, sin)
    car.angle_cos, car.angle_sin = turned(car.angle_cos, car.angle_sin, cos, -sin)
    car.yaw_rad += turn_rad
    car.angle_rad -= turn_rad
