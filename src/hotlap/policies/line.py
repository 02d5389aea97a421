"""Following a racing line: steering, pedals with traction control and ABS, and the clutch."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Float32, Float64, Int32, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.chassis import Chassis, worst_slips_m_s
from hotlap.policies.command import Command, within

# A line is a flat table with these columns, and a row for each of the lap's equal cells.
OFFSET, HEADING, CURVATURE, SPEED, HALF_WIDTH = range(5)
COLUMNS = 5

_CRAWL_M_S = 5.0
_MAX_ERROR_M = 2.0  # From further away, as on the grid, the car merges gently.
# At rest TORCS's wheels jitter, which traction control would take for spin.
_PULLING_AWAY = 0.5
_YAW_SMOOTHING = 0.7
# With the pedal pressed this little, TORCS leaves the drive on during a shift.
_RESTING_CLUTCH = 0.02


class Follower(Record):
    # These are named as in `Handling`, which explains them.
    wheelbase_m: Float32
    understeer_rad_s2_m: Float32
    steer_ahead_s: Float32
    offset_gain_per_s2: Float32
    course_gain_per_s: Float32
    correction_rad_s2_m: Float32
    slide_gain: Float32
    yaw_gain_s: Float32
    max_slip_rad: Float32
    pedal_ahead_s: Float32
    throttle_gain_s_m: Float32
    brake_gain_s_m: Float32
    wide_gain_per_s: Float32
    spin_m_s: Float32
    spin_share: Float32
    throttle_slide_rad: Float32
    throttle_rise: Float32
    throttle_damping: Float32
    lock_share: Float32
    brake_slide_rad: Float32
    brake_rise: Float32
    brake_damping: Float32
    launch_clutch: Float32
    launch_m_s: Float32

    cells: Int32
    cells_per_m: Float32


class FollowerMemory(Record):
    """Of the last tick."""

    time_s: Float64
    nose_error_rad: Float64
    yaw_error_rad_s: Float64
    pedal: Float64
    spinning: Float64
    locking: Float64


@inline
def _read(follower: Follower, line: Array, station_m: float, column: int) -> float:
    place = max(station_m * follower.cells_per_m, 0.0)
    cell = int(place)
    part = place - cell
    if cell >= follower.cells:
        cell %= follower.cells
    here = line[cell * COLUMNS + column]
    following = line[(cell + 1 if cell + 1 < follower.cells else 0) * COLUMNS + column]
    return here + part * (following - here)


@inline
def _yaw_error_rad_s(memory: FollowerMemory, nose_error_rad: float, time_s: float) -> float:
    """How much faster the car turns left than the line does. SCR has no yaw sensor."""
    elapsed_s = time_s - memory.time_s
    rate_rad_s = 0.0
    if memory.time_s > 0.0 and 0.0 < elapsed_s < 0.2:
        rate_rad_s = (nose_error_rad - memory.nose_error_rad) / elapsed_s
    memory.yaw_error_rad_s += _YAW_SMOOTHING * (rate_rad_s - memory.yaw_error_rad_s)
    memory.time_s, memory.nose_error_rad = time_s, nose_error_rad
    return memory.yaw_error_rad_s


@inline
def _wheels_rad(
    follower: Follower, speed_m_s: float, bend_per_m: float, error_m: float, drift_m_s: float
) -> float:
    """The steering for the bend ahead, and for a sideways push back to the line."""
    squared = speed_m_s * speed_m_s
    for_bend_rad = bend_per_m * (follower.wheelbase_m + follower.understeer_rad_s2_m * squared)
    push_m_s2 = follower.offset_gain_per_s2 * error_m + follower.course_gain_per_s * drift_m_s
    per_push = follower.wheelbase_m / (squared + 4 * _CRAWL_M_S**2) + follower.correction_rad_s2_m
    return for_bend_rad - push_m_s2 * per_push


@inline
def _held(last: float, strain: float, last_strain: float, rise: float, damping: float) -> float:
    """The most of a pedal that keeps the tyres' strain near 1: a PI controller's next step."""
    step = rise * (1.0 - strain) - damping * (strain - last_strain)
    return within(max(last, 0.0) + step, 0.01, 1.0)


@inline
def _pedal(
    follower: Follower,
    memory: FollowerMemory,
    slips_m_s: tuple[float, float],
    speed_m_s: float,
    short_m_s: float,
    slide_rad: float,
) -> float:
    """Make up the speed that the car is short of, as far as the tyres allow."""
    spinning = slips_m_s[0] / (follower.spin_m_s + follower.spin_share * abs(speed_m_s))
    spinning += (slide_rad / follower.throttle_slide_rad) ** 2
    locking = slips_m_s[1] / (follower.lock_share * max(speed_m_s, _CRAWL_M_S))
    locking += (slide_rad / follower.brake_slide_rad) ** 2
    if short_m_s > 0.0:
        rise, damping = follower.throttle_rise, follower.throttle_damping
        most = _held(memory.pedal, spinning, memory.spinning, rise, damping)
        most = max(most, _PULLING_AWAY * (1.0 - abs(speed_m_s) / _CRAWL_M_S))
        memory.pedal = min(follower.throttle_gain_s_m * short_m_s, most)
    else:
        rise, damping = follower.brake_rise, follower.brake_damping
        most = _held(-memory.pedal, locking, memory.locking, rise, damping)
        memory.pedal = max(follower.brake_gain_s_m * short_m_s, -most)
    memory.spinning, memory.locking = spinning, locking
    return memory.pedal


@inline
def _clutch(follower: Follower, frame: Frame, gear: int) -> float:
    """A slipping clutch lets the engine pull away at revs where it is strong."""
    if gear > 1 or frame.speed_x_m_s > follower.launch_m_s:
        return _RESTING_CLUTCH
    return max(follower.launch_clutch, _RESTING_CLUTCH)


@inline
def drive_line(
    follower: Follower,
    memory: FollowerMemory,
    chassis: Chassis,
    line: Array,
    frame: Frame,
    gear: int,
) -> Command:
    station_m, speed_m_s = frame.station_m, max(frame.speed_x_m_s, _CRAWL_M_S)
    offset_m = frame.track_position * _read(follower, line, station_m, HALF_WIDTH)
    error_m = offset_m - _read(follower, line, station_m, OFFSET)
    error_m = within(error_m, -_MAX_ERROR_M, _MAX_ERROR_M)
    nose_error_rad = -frame.angle_rad - _read(follower, line, station_m, HEADING)
    slide_rad = frame.speed_y_m_s / speed_m_s
    drift_m_s = (nose_error_rad + slide_rad) * speed_m_s
    bend_per_m = _read(follower, line, station_m + speed_m_s * follower.steer_ahead_s, CURVATURE)

    wheels_rad = _wheels_rad(follower, speed_m_s, bend_per_m, error_m, drift_m_s)
    wheels_rad += follower.slide_gain * slide_rad
    wheels_rad -= follower.yaw_gain_s * _yaw_error_rad_s(memory, nose_error_rad, frame.time_s)
    # More lock than this would only scrub the front tyres.
    rolling_rad, slip_rad = slide_rad + follower.wheelbase_m * bend_per_m, follower.max_slip_rad
    wheels_rad = within(wheels_rad, rolling_rad - slip_rad, rolling_rad + slip_rad)

    target_m_s = _read(follower, line, station_m + speed_m_s * follower.pedal_ahead_s, SPEED)
    wide_m = -math.copysign(min(abs(bend_per_m) * speed_m_s**2 / 10, 1.0), bend_per_m) * error_m
    target_m_s = max(target_m_s - follower.wide_gain_per_s * wide_m, _CRAWL_M_S)
    slips_m_s, short_m_s = worst_slips_m_s(chassis, frame, 1.0), target_m_s - frame.speed_x_m_s
    return Command(
        _pedal(follower, memory, slips_m_s, frame.speed_x_m_s, short_m_s, slide_rad),
        within(wheels_rad / chassis.steer_lock_rad, -1.0, 1.0),
        _clutch(follower, frame, gear),
        gear,
    )
