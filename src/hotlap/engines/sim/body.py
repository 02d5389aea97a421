"""The body's motion. As in TORCS, springs push straight up and slopes act through gravity alone."""

from hotlap.cars.car import GRAVITY_M_S2
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, small_cos, small_sin
from hotlap.compiled.vectors import Vector, maximum, minimum, sqrt
from hotlap.engines.sim.aero import air_forces
from hotlap.engines.sim.block import Block
from hotlap.engines.sim.ground import downhill
from hotlap.engines.sim.wheels import total

_MAX_TILT_RAD = 1.04
_MAX_YAW_RATE_RAD_S = 9.0


@inline
def _turned(x: Vector, y: Vector, cos: Vector, sin: Vector) -> tuple[Vector, Vector]:
    return x * cos - y * sin, x * sin + y * cos


@inline
def _travel(
    car: Block, gain_x_m_s: Vector, gain_y_m_s: Vector, turn_rad: Vector, step_s: Vector
) -> None:
    """Turn half way, speed up and move, then turn the rest: right to second order in the step."""
    cos, sin = small_cos(0.5 * turn_rad), small_sin(0.5 * turn_rad)
    forward_m_s, left_m_s = _turned(car.speed_x_m_s, car.speed_y_m_s, cos, -sin)
    yaw_cos, yaw_sin = _turned(car.yaw_cos, car.yaw_sin, cos, sin)
    mean_x, mean_y = forward_m_s + 0.5 * gain_x_m_s, left_m_s + 0.5 * gain_y_m_s
    east_m_s, north_m_s = _turned(mean_x, mean_y, yaw_cos, yaw_sin)
    car.x_m += east_m_s * step_s
    car.y_m += north_m_s * step_s
    car.speed_x_m_s, car.speed_y_m_s = _turned(
        forward_m_s + gain_x_m_s, left_m_s + gain_y_m_s, cos, -sin
    )
    car.yaw_cos, car.yaw_sin = _turned(yaw_cos, yaw_sin, cos, sin)
    car.yaw_rad += turn_rad


@inline
def _tilt(car: Block, roll_nm: Vector, pitch_nm: Vector, step_s: Vector) -> None:
    car.roll_rate_rad_s += roll_nm * car.spec.per_roll_inertia * step_s
    car.pitch_rate_rad_s += pitch_nm * car.spec.per_pitch_inertia * step_s
    car.roll_rad = clamp(car.roll_rad + car.roll_rate_rad_s * step_s, -_MAX_TILT_RAD, _MAX_TILT_RAD)
    car.pitch_rad = clamp(
        car.pitch_rad + car.pitch_rate_rad_s * step_s, -_MAX_TILT_RAD, _MAX_TILT_RAD
    )


@inline
def feel_air_and_gravity(car: Block, ride_m: Vector, step_s: Vector) -> None:
    """Work out what the forces that change slowly add in each substep of this tick."""
    drag_n, downforce_n, car.air_pitch_nm = air_forces(car, ride_m)
    car.step_per_kg = step_s / (car.spec.mass_kg + car.fuel_l)
    downhill_x, downhill_y = downhill(car, GRAVITY_M_S2)
    car.drift_x_m_s = downhill_x * step_s - drag_n * car.step_per_kg
    car.drift_y_m_s = downhill_y * step_s
    car.drift_z_m_s = -GRAVITY_M_S2 * step_s - downforce_n * car.step_per_kg


@inline
def move_body(
    car: Block, forces_n: tuple[Vector, Vector, Vector], ride_m: Vector, step_s: Vector
) -> None:
    """Advance the body by one substep under the wheels' forward, leftward and upward forces."""
    spec, step_per_kg = car.spec, car.step_per_kg
    forward_n, left_n, load_n = forces_n

    roll_nm = total(load_n * spec.wheel_y_m + left_n * spec.roll_centre_m)
    squat_nm = total(load_n * spec.wheel_x_m + forward_n * (spec.centre_height_m + ride_m))
    _tilt(car, roll_nm, car.air_pitch_nm - squat_nm, step_s)
    rise_m_s = total(load_n) * step_per_kg + car.drift_z_m_s
    car.speed_z_m_s += rise_m_s * spec.heave_response
    car.z_m += car.speed_z_m_s * step_s

    rolling_n = total(load_n * car.rolling_resistance)
    speed_m_s = sqrt(car.speed_x_m_s * car.speed_x_m_s + car.speed_y_m_s * car.speed_y_m_s)
    slowing = minimum(rolling_n * step_per_kg / maximum(speed_m_s, 1e-3), 0.5)
    gain_x = total(forward_n) * step_per_kg + (car.drift_x_m_s - slowing * car.speed_x_m_s)
    gain_y = total(left_n) * step_per_kg + (car.drift_y_m_s - slowing * car.speed_y_m_s)

    yaw_rate = car.yaw_rate_rad_s
    scrub = 0.5 * rolling_n * spec.wheelbase_m * spec.per_yaw_inertia
    yaw_nm = total(left_n * spec.wheel_x_m - forward_n * spec.wheel_y_m)
    yaw_gain = (yaw_nm * spec.per_yaw_inertia - clamp(yaw_rate, -scrub, scrub)) * step_s
    car.yaw_rate_rad_s = clamp(yaw_rate + yaw_gain, -_MAX_YAW_RATE_RAD_S, _MAX_YAW_RATE_RAD_S)
    _travel(car, gain_x, gain_y, 0.5 * (yaw_rate + car.yaw_rate_rad_s) * step_s, step_s)
