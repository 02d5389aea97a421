"""The scripted driver `sample`, written from a description of the SCR competition's example."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Float64, Int32, Record
from hotlap.driving.command import Command, within
from hotlap.sensors.frame import Frame

BEAM_ANGLES_DEG = (-5.0, 0.0, 5.0)
BEAM_RANGE_M = 200.0

# By present gear, in SCR's "rpm", which is ten times rad/s.
_UP_RPM = (0.0, 5000.0, 6000.0, 6000.0, 6500.0, 7000.0, math.inf)
_DOWN_RPM = (0.0, -1.0, 2500.0, 3000.0, 3000.0, 3500.0, 3500.0)
_LOCK_RAD = 0.366519
_TOP_KMH, _FULL_STEER_KMH = 150.0, 80.0
_CLEAR_M = 70.0
_FRONT_RADIUS_M, _REAR_RADIUS_M = 0.3306, 0.3276
_STUCK_RAD, _STUCK_TICKS = math.radians(30), 25
_SIN_5, _COS_5 = math.sin(math.radians(5)), math.cos(math.radians(5))


class SampleState(Record):
    askew_ticks: Int32
    clutch: Float64


@inline
def _gear(frame: Frame) -> int:
    if frame.gear < 1:
        return 1
    gear, rpm = min(frame.gear, 6), 10.0 * frame.revs_rad_s
    return gear + 1 if rpm >= _UP_RPM[gear] else gear - 1 if rpm <= _DOWN_RPM[gear] else gear


@inline
def _target_kmh(beams_m: Array) -> float:
    ahead_m, beside_m = beams_m[1], max(beams_m[0], beams_m[2])
    if ahead_m > _CLEAR_M or ahead_m >= beside_m:
        return _TOP_KMH
    across_m, along_m = ahead_m * _SIN_5, beside_m - ahead_m * _COS_5
    return _TOP_KMH * ahead_m / _CLEAR_M * along_m**2 / (across_m**2 + along_m**2)


@inline
def _pedal(frame: Frame) -> float:
    if abs(frame.track_position) >= 1.0:
        return 0.3
    pedal = math.tanh((_target_kmh(frame.beams_m) - 3.6 * frame.speed_x_m_s) / 2)
    if pedal >= 0.0 or frame.speed_x_m_s < 3.0:
        return pedal
    spin = frame.spin_rad_s
    tread_m_s = ((spin[0] + spin[1]) * _FRONT_RADIUS_M + (spin[2] + spin[3]) * _REAR_RADIUS_M) / 4
    return min(pedal + max(frame.speed_x_m_s - tread_m_s - 2.0, 0.0) / 3, 0.0)


@inline
def _clutch(state: SampleState, frame: Frame) -> float:
    """Slip the clutch off the grid, then let it in."""
    low_gear = frame.gear < 2
    ceiling = 0.65 if low_gear else 0.5
    if (low_gear and frame.time_s < 1.5) or state.clutch >= ceiling:
        state.clutch = ceiling - 0.01
    else:
        state.clutch = max(state.clutch - (0.025 if low_gear else 0.05), 0.0)
    return state.clutch


@inline
def drive_sample(state: SampleState, frame: Frame) -> Command:
    clutch = _clutch(state, frame)
    state.askew_ticks = state.askew_ticks + 1 if abs(frame.angle_rad) > _STUCK_RAD else 0
    if state.askew_ticks > _STUCK_TICKS:
        steer = within(frame.angle_rad / _LOCK_RAD, -1.0, 1.0)
        facing_centre = frame.angle_rad * frame.track_position > 0
        return Command(1.0, steer, clutch, 1) if facing_centre else Command(1.0, -steer, clutch, -1)
    steer = (frame.angle_rad - 0.5 * frame.track_position) / _LOCK_RAD
    excess_kmh = 3.6 * frame.speed_x_m_s - _FULL_STEER_KMH
    if excess_kmh > 0.0:
        steer /= excess_kmh
    return Command(_pedal(frame), within(steer, -1.0, 1.0), clutch, _gear(frame))
