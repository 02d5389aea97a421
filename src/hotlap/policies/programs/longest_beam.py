"""Two drivers that head down the longest beam, after the descriptions of Chiu's and Tan's."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Float32, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.chassis import Chassis
from hotlap.policies.command import Command, within
from hotlap.policies.programs.sample import pedal_for, turn_share

BEAM_ANGLES_DEG = tuple(float(angle) for angle in range(-90, 91, 10))
BEAM_RANGE_M = 100.0
AHEAD = 9
_SPACING_RAD = math.radians(10)
_KMH_PER_M, _AIM_GAIN, _CALM_M_S = 2.4, 0.9, 40.0


class FreeDistance(Record):
    crawl_kmh: Float32
    kmh_per_m: Float32
    clear_m: Float32  # With this much road ahead, it goes flat out.
    aim_gain: Float32
    edge_gain: Float32


@inline
def _longest(frame: Frame) -> int:
    """Of equals, the one nearest the nose."""
    best = AHEAD
    for out in range(1, AHEAD + 1):
        for beam in (AHEAD - out, AHEAD + out):
            if frame.beams_m[beam] > frame.beams_m[best]:
                best = beam
    return best


@inline
def drive_longest_beam(chassis: Chassis, frame: Frame, gear: int) -> Command:
    beams_m = frame.beams_m
    ahead_m, beside_m = beams_m[AHEAD], max(beams_m[AHEAD - 1], beams_m[AHEAD + 1])
    target_kmh = _KMH_PER_M * max(ahead_m, beside_m)
    if ahead_m < beside_m:
        target_kmh *= turn_share(ahead_m, beside_m, _SPACING_RAD)
    wheels_rad = _AIM_GAIN * (AHEAD - _longest(frame)) * _SPACING_RAD
    wheels_rad /= max(frame.speed_x_m_s / _CALM_M_S, 1.0)
    clear = max(ahead_m, beside_m) >= BEAM_RANGE_M
    pedal = 1.0 if clear else pedal_for(max(target_kmh, 50.0), frame)
    return Command(pedal, within(wheels_rad / chassis.steer_lock_rad, -1.0, 1.0), 0.0, gear)


@inline
def drive_free_distance(tune: FreeDistance, chassis: Chassis, frame: Frame, gear: int) -> Command:
    beam = min(max(_longest(frame), 1), 2 * AHEAD - 1)
    left_m, free_m, right_m = frame.beams_m[beam - 1], frame.beams_m[beam], frame.beams_m[beam + 1]
    # The neighbours place the opening between the beams.
    bearing_rad = (AHEAD - beam + (left_m - right_m) / (left_m + free_m + right_m)) * _SPACING_RAD
    wheels_rad = tune.aim_gain * bearing_rad - tune.edge_gain * frame.track_position
    target_kmh = tune.crawl_kmh + tune.kmh_per_m * free_m
    pedal = 1.0 if free_m >= tune.clear_m else pedal_for(target_kmh, frame)
    return Command(pedal, within(wheels_rad / chassis.steer_lock_rad, -1.0, 1.0), 0.0, gear)
