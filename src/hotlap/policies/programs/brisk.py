"""The scripted driver `brisk`: it aims down the open beams, and brakes for the end of them."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row
from hotlap.compiled.records import PerCar
from hotlap.compiled.vectors import Operand, Vector, maximum, sqrt, where
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.policies.gearbox import Chassis, steer_for, worst_slips_m_s
from hotlap.policies.policy import Action, Own, Params, Program
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.cars.vdrift_car import VDriftCar

_ONE_SIDE_DEG = (2.0, 5.0, 9.0, 14.0, 20.0, 28.0, 38.0, 50.0, 70.0)
_ANGLES_DEG = (*(-angle for angle in reversed(_ONE_SIDE_DEG)), 0.0, *_ONE_SIDE_DEG)
_RANGE_M = 200.0
_AHEAD = len(_ONE_SIDE_DEG)
_BEARINGS_RAD = tuple(-math.radians(angle) for angle in _ANGLES_DEG)


class BriskParams(Params):
    crawl_m_s: PerCar  # With no road ahead.
    slowing_m_s2: PerCar  # What it counts on, to reach that by the end of the road in view.
    margin_m: PerCar
    aim_gain: PerCar
    edge_gain: PerCar
    slide_gain: PerCar
    calm_m_s: PerCar
    spin_m_s: PerCar


# Tuned on the simulator over 25 tracks and three cars, then eased a little.
PACE = {
    "crawl_m_s": 4.0,
    "slowing_m_s2": 16.5,
    "margin_m": 7.0,
    "aim_gain": 2.4,
    "edge_gain": 0.04,
    "slide_gain": 0.2,
    "calm_m_s": 33.0,
    "spin_m_s": 2.4,
}
_TRUSTED_BRAKING = 0.68


def braking_share(car: AnyCar) -> float:
    """How much of a racing car's braking it counts on in this one. In one of VDrift's it trusts as
    much grip as VDrift's own AI does."""
    if isinstance(car, VDriftCar):
        return _TRUSTED_BRAKING * car.peak_braking_m_s2 / PACE["slowing_m_s2"]
    return 1.0


@inline
def _open_bearing_rad(seen: Observation) -> Vector:
    """Where the road leads, to the left. A weighted mean moves smoothly as beams lengthen."""
    total = bearing_rad = 0.0 * seen.gear
    for beam in range(len(_BEARINGS_RAD)):
        share = row(seen.beams_m, beam) * (1 / _RANGE_M)
        weight = (share * share) * (share * share) + 1e-12
        total += weight
        bearing_rad += weight * _BEARINGS_RAD[beam]
    return bearing_rad / total


@inline
def _wheels_rad(params: BriskParams, seen: Observation) -> Vector:
    speed_m_s, position = maximum(seen.speed_x_m_s, 5.0), seen.track_position
    wheels_rad = params.aim_gain * _open_bearing_rad(seen)
    wheels_rad -= params.edge_gain * position * position * position
    wheels_rad /= maximum(speed_m_s / params.calm_m_s, 1.0)
    return wheels_rad + params.slide_gain * seen.speed_y_m_s / speed_m_s


@inline
def with_grip(
    pedal: Vector, slips_m_s: tuple[Vector, Vector], speed_m_s: Vector, spin_m_s: Operand
) -> Vector:
    """The pedal after traction control, which allows `spin_m_s` at rest, and ABS."""
    spinning = slips_m_s[0] / (spin_m_s + 0.04 * abs(speed_m_s))
    locking = slips_m_s[1] / (0.12 * abs(speed_m_s) + 0.5)
    return pedal * clamp(1.5 - where(pedal > 0.0, spinning, locking), 0.1, 1.0)


@inline
def drive_brisk(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    params, beams_m = own.params, seen.beams_m
    room_m = (row(beams_m, _AHEAD - 1) + row(beams_m, _AHEAD) + row(beams_m, _AHEAD + 1)) * (1 / 3)
    braking = 2.0 * params.slowing_m_s2 * (room_m - params.margin_m)
    target_m_s = sqrt(params.crawl_m_s * params.crawl_m_s + maximum(braking, 0.0))
    pedal = clamp(0.25 * (target_m_s - seen.speed_x_m_s), -1.0, 1.0)
    slips_m_s = worst_slips_m_s(chassis, seen, 1.0)
    action.pedal = with_grip(pedal, slips_m_s, seen.speed_x_m_s, params.spin_m_s)
    action.steer = steer_for(chassis, _wheels_rad(params, seen))


BRISK = Program(drive_brisk, BriskParams), ObservationSpec(_ANGLES_DEG, _RANGE_M)
