"""The programmed driver that takes over when a car is off the road, turned round or stalled."""

import math
from typing import Annotated

from pydantic import Field

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Float32, Float64, Int32, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.chassis import Chassis, worst_slips_m_s
from hotlap.policies.command import Command, within
from hotlap.validation import Model

IDLE, FORWARDS, BACKWARDS = range(3)

_STALLED_M_S = 1.0
_MANOEUVRE_M_S = 4.0
_MAX_APPROACH_RAD = 0.5
_BLOCKED_S = 1.2
_PROGRESS_RAD = 0.08
# Above this speed a car is crawling, as through deep sand, and not just pivoting on a wall. It then
# turns at least so much in each metre, or gains so much track position.
_CRAWL_M_S, _CRAWL_RAD_M, _CRAWL_POSITION = 0.1, 0.05, 0.004
_LINED_UP_RAD = 0.3
_MIN_REVERSE_S = 1.5
_WELL_ON_ROAD = 0.8


class RecoverySettings(Model):
    speed_m_s: Annotated[float, Field(ge=2 * _MANOEUVRE_M_S, le=100)] = 14.0
    wrong_way_rad: Annotated[float, Field(ge=0.5, le=math.pi)] = 1.2
    stalled_s: Annotated[float, Field(gt=0, le=1e6)] = 3.0


class Recovery(Record):
    # These are named as in `RecoverySettings`.
    speed_m_s: Float32
    wrong_way_rad: Float32
    stalled_s: Float32

    mode: Int32
    mode_since_s: Float64
    progress_s: Float64  # When the car last got somewhere.
    least_error_rad: Float64
    least_position: Float64


@inline
def _switch(recovery: Recovery, mode: int, time_s: float) -> None:
    recovery.mode, recovery.least_error_rad = mode, 2 * math.pi
    recovery.least_position = 1e9
    recovery.mode_since_s = recovery.progress_s = time_s


@inline
def watch_for_trouble(recovery: Recovery, frame: Frame, off_road: float) -> None:
    """Take the car over or hand it back, as this frame calls for."""
    position, angle_rad = abs(frame.track_position), abs(frame.angle_rad)
    if recovery.mode == IDLE:
        if frame.speed_x_m_s > _STALLED_M_S:
            recovery.progress_s = frame.time_s
        stalled = frame.time_s - recovery.progress_s > recovery.stalled_s
        if position > off_road or angle_rad > recovery.wrong_way_rad or stalled:
            _switch(recovery, FORWARDS, frame.time_s)
    elif (
        position < _WELL_ON_ROAD
        and angle_rad < _LINED_UP_RAD
        and frame.speed_x_m_s > _MANOEUVRE_M_S
    ):
        _switch(recovery, IDLE, frame.time_s)


@inline
def _heading_error_rad(frame: Frame) -> float:
    """How far to turn left, to point down the track and towards its middle."""
    error_rad = frame.angle_rad - within(
        0.35 * frame.track_position, -_MAX_APPROACH_RAD, _MAX_APPROACH_RAD
    )
    return error_rad - math.copysign(math.tau, error_rad) * (abs(error_rad) > math.pi)


@inline
def _is_getting_somewhere(recovery: Recovery, frame: Frame, error_rad: float) -> bool:
    """Whether the car has turned or neared the road since it last did, however slowly it goes."""
    crawling = abs(frame.speed_x_m_s) > _CRAWL_M_S
    rolled_m = abs(frame.speed_x_m_s) * max(frame.time_s - recovery.progress_s, _BLOCKED_S / 2)
    enough_rad = min(_CRAWL_RAD_M * rolled_m, _PROGRESS_RAD) if crawling else _PROGRESS_RAD
    if error_rad < recovery.least_error_rad - enough_rad:
        return True
    nearer = crawling and abs(frame.track_position) < recovery.least_position - _CRAWL_POSITION
    under_way = error_rad < 2 * _MAX_APPROACH_RAD and (nearer or frame.speed_x_m_s > _STALLED_M_S)
    skidding = frame.speed_x_m_s**2 + frame.speed_y_m_s**2 > (2 * _MANOEUVRE_M_S) ** 2
    return recovery.mode == FORWARDS and (under_way or skidding)


@inline
def _choose_direction(recovery: Recovery, frame: Frame, error_rad: float) -> None:
    """Change direction when the car gets nowhere: it can slide along a wall for ever."""
    if _is_getting_somewhere(recovery, frame, error_rad):
        recovery.least_error_rad, recovery.least_position = error_rad, abs(frame.track_position)
        recovery.progress_s = frame.time_s
    blocked = frame.time_s - recovery.progress_s > _BLOCKED_S
    if recovery.mode == FORWARDS:
        # Pulling away on grass or sand takes a while.
        if blocked and frame.time_s - recovery.mode_since_s > 2 * _BLOCKED_S:
            _switch(recovery, BACKWARDS, frame.time_s)
    elif frame.time_s - recovery.mode_since_s > _MIN_REVERSE_S and (
        blocked or error_rad < _LINED_UP_RAD
    ):
        _switch(recovery, FORWARDS, frame.time_s)


@inline
def _pedal(chassis: Chassis, frame: Frame, direction: float, target_m_s: float) -> float:
    """Reach a speed in the chosen direction without spinning or locking the wheels."""
    speed_m_s = direction * frame.speed_x_m_s
    spinning_m_s, locking_m_s = worst_slips_m_s(chassis, frame, direction)
    if speed_m_s < -_STALLED_M_S:
        return -0.5
    if speed_m_s > target_m_s:
        grip = within(1.5 - locking_m_s / (0.1 * speed_m_s + 0.5), 0.0, 1.0)
        return -within(0.1 * (speed_m_s - target_m_s), 0.0, 0.5) * grip
    return within(0.5 * (target_m_s - speed_m_s), 0.0, 1.0) * within(
        1.5 - 0.5 * spinning_m_s, 0.1, 1.0
    )


@inline
def recover(recovery: Recovery, chassis: Chassis, frame: Frame, gear: int) -> Command:
    error_rad = _heading_error_rad(frame)
    _choose_direction(recovery, frame, abs(error_rad))
    steer = within(error_rad / chassis.steer_lock_rad, -1.0, 1.0)
    if recovery.mode == BACKWARDS:
        return Command(_pedal(chassis, frame, -1.0, _MANOEUVRE_M_S), -steer, 0.0, -1)
    target_m_s = max(recovery.speed_m_s * (1.0 - abs(error_rad)), _MANOEUVRE_M_S)
    # At speed, full lock would spin the car.
    steer /= max(frame.speed_x_m_s / recovery.speed_m_s, 1.0) ** 2
    return Command(_pedal(chassis, frame, 1.0, target_m_s), steer, 0.0, gear)
