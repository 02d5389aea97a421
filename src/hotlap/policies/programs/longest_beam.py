"""Two drivers that head down the longest beam, after the descriptions of Chiu's and Tan's."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row
from hotlap.compiled.records import PerCar
from hotlap.compiled.vectors import Vector, maximum, where
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.policies.gearbox import Chassis, steer_for
from hotlap.policies.policy import Action, Own, Params, Program
from hotlap.policies.programs.sample import pedal_for, turn_share

_RANGE_M, _AHEAD, _SPACING_RAD = 100.0, 9, math.radians(10)
_BEAMS = ObservationSpec(tuple(float(angle) for angle in range(-90, 91, 10)), _RANGE_M)


class LongestBeamParams(Params):
    kmh_per_m: PerCar
    aim_gain: PerCar
    calm_m_s: PerCar


PACE = {"kmh_per_m": 2.4, "aim_gain": 0.9, "calm_m_s": 40.0}


class FreeDistanceParams(Params):
    crawl_kmh: PerCar
    kmh_per_m: PerCar
    clear_m: PerCar  # With this much road ahead, it goes flat out.
    aim_gain: PerCar
    edge_gain: PerCar


@inline
def _longest(seen: Observation) -> Vector:
    """The number of the longest beam. Of equals, it is the one nearest the nose."""
    best, longest_m = 0.0 * seen.gear + _AHEAD, row(seen.beams_m, _AHEAD)
    for out in range(1, _AHEAD + 1):
        for beam in (_AHEAD - out, _AHEAD + out):
            best = where(row(seen.beams_m, beam) > longest_m, beam, best)
            longest_m = maximum(row(seen.beams_m, beam), longest_m)
    return best


@inline
def _beam_m(seen: Observation, beams: Vector) -> Vector:
    reach_m = row(seen.beams_m, 0)
    for beam in range(1, 2 * _AHEAD + 1):
        reach_m = where(beams == beam, row(seen.beams_m, beam), reach_m)
    return reach_m


@inline
def drive_longest_beam(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    params, ahead_m = own.params, row(seen.beams_m, _AHEAD)
    beside_m = maximum(row(seen.beams_m, _AHEAD - 1), row(seen.beams_m, _AHEAD + 1))
    room_m = maximum(ahead_m, beside_m)
    share = where(ahead_m < beside_m, turn_share(ahead_m, beside_m, _SPACING_RAD), 1.0)
    target_kmh = maximum(params.kmh_per_m * room_m * share, 50.0)
    action.pedal = where(room_m >= _RANGE_M, 1.0, pedal_for(target_kmh, seen))
    wheels_rad = params.aim_gain * (_AHEAD - _longest(seen)) * _SPACING_RAD
    action.steer = steer_for(chassis, wheels_rad / maximum(seen.speed_x_m_s / params.calm_m_s, 1.0))


@inline
def drive_free_distance(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    params, beam = own.params, clamp(_longest(seen), 1.0, 2 * _AHEAD - 1)
    left_m, free_m, right_m = _beam_m(seen, beam - 1), _beam_m(seen, beam), _beam_m(seen, beam + 1)
    # The neighbours place the opening between the beams.
    between = (left_m - right_m) / maximum(left_m + free_m + right_m, 1e-6)
    wheels_rad = params.aim_gain * (_AHEAD - beam + between) * _SPACING_RAD
    action.steer = steer_for(chassis, wheels_rad - params.edge_gain * seen.track_position)
    target_kmh = params.crawl_kmh + params.kmh_per_m * free_m
    action.pedal = where(free_m >= params.clear_m, 1.0, pedal_for(target_kmh, seen))


LONGEST_BEAM = Program(drive_longest_beam, LongestBeamParams), _BEAMS
FREE_DISTANCE = Program(drive_free_distance, FreeDistanceParams), _BEAMS
