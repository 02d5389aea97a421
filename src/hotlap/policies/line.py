"""Following a racing line: steering, pedals with traction control and ABS, and the clutch."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.lanes import pick
from hotlap.compiled.maths import clamp
from hotlap.compiled.records import PerCar, PrecisePerCar
from hotlap.compiled.vectors import Vector, copysign, floor, maximum, minimum, rounded, where
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.gearbox import Chassis, steer_for, worst_slips_m_s
from hotlap.policies.policy import Action, Own, Params, State

# A line's table has these columns, and a row for each of the lap's equal cells.
OFFSET, HEADING, CURVATURE, SPEED, HALF_WIDTH = range(5)
COLUMNS = 5

_CRAWL_M_S = 5.0
_MAX_ERROR_M = 2.0  # From further away, as on the grid, the car merges gently.
# At rest TORCS's wheels jitter, which traction control would take for spin.
_PULLING_AWAY = 0.5
_YAW_SMOOTHING = 0.7
# With the pedal pressed this little, TORCS leaves the drive on during a shift.
_RESTING_CLUTCH = 0.02


class LineParams(Params):
    # These are named as in `Handling`, which explains them.
    wheelbase_m: PerCar
    understeer_rad_s2_m: PerCar
    steer_ahead_s: PerCar
    offset_gain_per_s2: PerCar
    course_gain_per_s: PerCar
    correction_rad_s2_m: PerCar
    slide_gain: PerCar
    yaw_gain_s: PerCar
    max_slip_rad: PerCar
    pedal_ahead_s: PerCar
    throttle_gain_s_m: PerCar
    brake_gain_s_m: PerCar
    wide_gain_per_s: PerCar
    spin_m_s: PerCar
    spin_share: PerCar
    throttle_slide_rad: PerCar
    throttle_rise: PerCar
    throttle_damping: PerCar
    lock_share: PerCar
    brake_slide_rad: PerCar
    brake_rise: PerCar
    brake_damping: PerCar
    launch_clutch: PerCar
    launch_m_s: PerCar

    cells_per_m: PerCar


class LineState(State):
    """Of the last tick that it drove."""

    time_s: PrecisePerCar
    nose_error_rad: PerCar
    yaw_error_rad_s: PerCar
    pedal: PerCar
    spinning: PerCar
    locking: PerCar


@inline
def _read(own: Own, station_m: Vector, column: int) -> Vector:
    place, cells = maximum(station_m * own.params.cells_per_m, 0.0), own.params.rows
    cell = floor(place)
    part, cell = place - cell, cell - cells * floor(cell / cells)
    here = pick(own.table, cell, column)
    return here + part * (
        pick(own.table, where(cell + 1.0 < cells, cell + 1.0, 0.0), column) - here
    )


@inline
def _yaw_error_rad_s(last: LineState, nose_error_rad: Vector, time_s: Vector) -> Vector:
    """How much faster the car turns left than the line does. SCR has no yaw sensor."""
    elapsed_s = rounded(time_s - last.time_s)
    is_known = (last.time_s > 0.0) & (elapsed_s > 0.0) & (elapsed_s < 0.2)
    rate_rad_s = (nose_error_rad - last.nose_error_rad) / maximum(elapsed_s, 1e-6)
    gain_rad_s = _YAW_SMOOTHING * (where(is_known, rate_rad_s, 0.0) - last.yaw_error_rad_s)
    last.yaw_error_rad_s += last.is_driving * gain_rad_s
    last.time_s = where(last.is_driving > 0.0, time_s, last.time_s)
    last.nose_error_rad = nose_error_rad
    return last.yaw_error_rad_s


@inline
def _wheels_rad(
    params: LineParams, squared: Vector, bend_per_m: Vector, error_m: Vector, drift_m_s: Vector
) -> Vector:
    """The steering for the bend ahead, and for a push back to the line, at a `squared` speed."""
    for_bend_rad = bend_per_m * (params.wheelbase_m + params.understeer_rad_s2_m * squared)
    push_m_s2 = params.offset_gain_per_s2 * error_m + params.course_gain_per_s * drift_m_s
    per_push = params.wheelbase_m / (squared + 4 * _CRAWL_M_S**2) + params.correction_rad_s2_m
    return for_bend_rad - push_m_s2 * per_push


@inline
def _held(
    last: Vector, strain: Vector, last_strain: Vector, rise: Vector, damping: Vector
) -> Vector:
    """The most of a pedal that keeps the tyres' strain near 1: a PI controller's next step."""
    step = rise * (1.0 - strain) - damping * (strain - last_strain)
    return clamp(maximum(last, 0.0) + step, 0.01, 1.0)


@inline
def _pedal(
    own: Own, chassis: Chassis, seen: Observation, short_m_s: Vector, slide_rad: Vector
) -> Vector:
    """Make up the speed that the car is short of, as far as the tyres allow."""
    params, last, speed_m_s = own.params, own.state, seen.speed_x_m_s
    spinning_m_s, locking_m_s = worst_slips_m_s(chassis, seen, 1.0)
    on_throttle, on_brake = (
        slide_rad / params.throttle_slide_rad,
        slide_rad / params.brake_slide_rad,
    )
    spinning = spinning_m_s / (params.spin_m_s + params.spin_share * abs(speed_m_s))
    spinning += on_throttle * on_throttle
    locking = locking_m_s / (params.lock_share * maximum(speed_m_s, _CRAWL_M_S))
    locking += on_brake * on_brake
    most = _held(last.pedal, spinning, last.spinning, params.throttle_rise, params.throttle_damping)
    most = maximum(most, _PULLING_AWAY * (1.0 - abs(speed_m_s) / _CRAWL_M_S))
    least = -_held(-last.pedal, locking, last.locking, params.brake_rise, params.brake_damping)
    gain_s_m = where(short_m_s > 0.0, params.throttle_gain_s_m, params.brake_gain_s_m)
    is_driving = last.is_driving > 0.0
    last.pedal = where(is_driving, clamp(gain_s_m * short_m_s, least, most), last.pedal)
    last.spinning = where(is_driving, spinning, last.spinning)
    last.locking = where(is_driving, locking, last.locking)
    return last.pedal


@inline
def follow_line(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    params, station_m = own.params, seen.station_m
    speed_m_s = maximum(seen.speed_x_m_s, _CRAWL_M_S)
    offset_m, squared = (
        seen.track_position * _read(own, station_m, HALF_WIDTH),
        speed_m_s * speed_m_s,
    )
    error_m = clamp(offset_m - _read(own, station_m, OFFSET), -_MAX_ERROR_M, _MAX_ERROR_M)
    nose_error_rad = -seen.angle_rad - _read(own, station_m, HEADING)
    slide_rad = seen.speed_y_m_s / speed_m_s
    drift_m_s = (nose_error_rad + slide_rad) * speed_m_s
    bend_per_m = _read(own, station_m + speed_m_s * params.steer_ahead_s, CURVATURE)

    wheels_rad = _wheels_rad(params, squared, bend_per_m, error_m, drift_m_s)
    wheels_rad += params.slide_gain * slide_rad
    wheels_rad -= params.yaw_gain_s * _yaw_error_rad_s(own.state, nose_error_rad, seen.time_s)
    # More lock than this would only scrub the front tyres.
    rolling_rad, slip_rad = slide_rad + params.wheelbase_m * bend_per_m, params.max_slip_rad
    action.steer = steer_for(
        chassis, clamp(wheels_rad, rolling_rad - slip_rad, rolling_rad + slip_rad)
    )

    target_m_s = _read(own, station_m + speed_m_s * params.pedal_ahead_s, SPEED)
    wide_m = -copysign(minimum(abs(bend_per_m) * squared * 0.1, 1.0), bend_per_m) * error_m
    target_m_s = maximum(target_m_s - params.wide_gain_per_s * wide_m, _CRAWL_M_S)
    action.pedal = _pedal(own, chassis, seen, target_m_s - seen.speed_x_m_s, slide_rad)
    # A slipping clutch lets the engine pull away at revs where it is strong.
    launching = (action.gear <= 1.0) & (seen.speed_x_m_s <= params.launch_m_s)
    action.clutch = maximum(where(launching, params.launch_clutch, 0.0), _RESTING_CLUTCH)
