"""The scripted driver `sample`, written from a description of the SCR competition's example."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Float64, Int32, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.command import Command, within

BEAM_ANGLES_DEG = (-5.0, 0.0, 5.0)
BEAM_RANGE_M = 200.0

# By present gear, in SCR's "rpm", which is ten times rad/s.
_UP_RPM = (0.0, 5000.0, 6000.0, 6000.0, 6500.0, 7000.0, math.inf)
_DOWN_RPM = (0.0, -1.0, 2500.0, 3000.0, 3000.0, 3500.0, 3500.0)
_LOCK_RAD = 0.366519
_FULL_STEER_KMH = 80.0
_FRONT_RADIUS_M, _REAR_RADIUS_M = 0.3306, 0.3276
_STUCK_RAD, _STUCK_TICKS = math.radians(30), 25
_SPACING_RAD = math.radians(5)


class SamplePace(Record):
    top_kmh: Float64
    clear_m: Float64  # With this much road ahead, it does not slow.
    lane: Float64  # The track position that it holds.
    # Above 80 km/h, steering is divided by the base plus this much of the excess.
    calm_base: Float64
    calm_per_kmh: Float64


USUAL_PACE = {"top_kmh": 150.0, "clear_m": 70.0, "calm_base": 0.0, "calm_per_kmh": 1.0}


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
def turn_share(ahead_m: float, beside_m: float, between_rad: float) -> float:
    """Near 1 where two beams meet the road's edge at a glance, and near 0 where head on."""
    across_m, along_m = ahead_m * math.sin(between_rad), beside_m - ahead_m * math.cos(between_rad)
    return along_m**2 / (across_m**2 + along_m**2)


@inline
def _target_kmh(pace: SamplePace, beams_m: Array) -> float:
    ahead_m, beside_m = beams_m[1], max(beams_m[0], beams_m[2])
    if ahead_m >= pace.clear_m or ahead_m >= beside_m:
        return pace.top_kmh
    return pace.top_kmh * ahead_m / pace.clear_m * turn_share(ahead_m, beside_m, _SPACING_RAD)


@inline
def pedal_for(target_kmh: float, frame: Frame) -> float:
    """With the example's ABS."""
    pedal = math.tanh((target_kmh - 3.6 * frame.speed_x_m_s) / 2)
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
def drive_sample(state: SampleState, pace: SamplePace, frame: Frame) -> Command:
    clutch = _clutch(state, frame)
    state.askew_ticks = state.askew_ticks + 1 if abs(frame.angle_rad) > _STUCK_RAD else 0
    if state.askew_ticks > _STUCK_TICKS:
        steer = within(frame.angle_rad / _LOCK_RAD, -1.0, 1.0)
        facing_centre = frame.angle_rad * frame.track_position > 0
        return Command(1.0, steer, clutch, 1) if facing_centre else Command(1.0, -steer, clutch, -1)
    steer = (frame.angle_rad - 0.5 * (frame.track_position - pace.lane)) / _LOCK_RAD
    excess_kmh = 3.6 * frame.speed_x_m_s - _FULL_STEER_KMH
    if excess_kmh > 0.0:
        steer /= pace.calm_base + pace.calm_per_kmh * excess_kmh
    on_road = abs(frame.track_position) < 1.0
    pedal = pedal_for(_target_kmh(pace, frame.beams_m), frame) if on_road else 0.3
    return Command(pedal, within(steer, -1.0, 1.0), clutch, _gear(frame))
