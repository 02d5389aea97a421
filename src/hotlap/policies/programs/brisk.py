"""The scripted driver `brisk`: it aims down the open beams, and brakes for the end of them."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Float32, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.chassis import Chassis, worst_slips_m_s
from hotlap.policies.command import Command, within

_ONE_SIDE_DEG = (2.0, 5.0, 9.0, 14.0, 20.0, 28.0, 38.0, 50.0, 70.0)
BEAM_ANGLES_DEG = (*(-angle for angle in reversed(_ONE_SIDE_DEG)), 0.0, *_ONE_SIDE_DEG)
BEAM_RANGE_M = 200.0
_AHEAD = len(_ONE_SIDE_DEG)
_BEARINGS_RAD = tuple(-math.radians(angle) for angle in BEAM_ANGLES_DEG)


class Pace(Record):
    crawl_m_s: Float32  # With no road ahead.
    slowing_m_s2: Float32  # What it counts on, to reach that by the end of the road in view.
    margin_m: Float32
    aim_gain: Float32
    edge_gain: Float32
    slide_gain: Float32
    calm_m_s: Float32
    spin_m_s: Float32


# Tuned on the simulator over 25 tracks and three cars, then eased a little.
BRISK_PACE = {
    "crawl_m_s": 4.0,
    "slowing_m_s2": 16.5,
    "margin_m": 7.0,
    "aim_gain": 2.4,
    "edge_gain": 0.04,
    "slide_gain": 0.2,
    "calm_m_s": 33.0,
    "spin_m_s": 2.4,
}
# That pace is a racing car's. In one of VDrift's it trusts as much grip as VDrift's own AI does.
TRUSTED_BRAKING = 0.68


@inline
def _open_bearing_rad(frame: Frame) -> float:
    """Where the road leads, to the left. A weighted mean moves smoothly as beams lengthen."""
    total = bearing_rad = 0.0
    for beam in range(len(_BEARINGS_RAD)):
        weight = (frame.beams_m[beam] / BEAM_RANGE_M) ** 4 + 1e-12
        total += weight
        bearing_rad += weight * _BEARINGS_RAD[beam]
    return bearing_rad / total


@inline
def _steer(pace: Pace, chassis: Chassis, frame: Frame) -> float:
    speed_m_s = max(frame.speed_x_m_s, 5.0)
    wheels_rad = pace.aim_gain * _open_bearing_rad(frame) - pace.edge_gain * frame.track_position**3
    wheels_rad /= max(speed_m_s / pace.calm_m_s, 1.0)
    wheels_rad += pace.slide_gain * frame.speed_y_m_s / speed_m_s
    return within(wheels_rad / chassis.steer_lock_rad, -1.0, 1.0)


@inline
def _pedal(pace: Pace, chassis: Chassis, frame: Frame) -> float:
    beams_m = frame.beams_m
    room_m = (beams_m[_AHEAD - 1] + beams_m[_AHEAD] + beams_m[_AHEAD + 1]) / 3 - pace.margin_m
    target_m_s = math.sqrt(pace.crawl_m_s**2 + 2 * pace.slowing_m_s2 * max(room_m, 0.0))
    pedal = within(0.25 * (target_m_s - frame.speed_x_m_s), -1.0, 1.0)
    spinning_m_s, locking_m_s = worst_slips_m_s(chassis, frame, 1.0)
    if pedal > 0.0:
        allowed_m_s = pace.spin_m_s + 0.04 * frame.speed_x_m_s
        return pedal * within(1.5 - spinning_m_s / allowed_m_s, 0.1, 1.0)
    return pedal * within(1.5 - locking_m_s / (0.12 * frame.speed_x_m_s + 0.5), 0.1, 1.0)


@inline
def drive_brisk(pace: Pace, chassis: Chassis, frame: Frame, gear: int) -> Command:
    return Command(_pedal(pace, chassis, frame), _steer(pace, chassis, frame), 0.0, gear)
