"""What wraps every policy: recovery, a gentle handover, and late controls.

Recovery is a programmed driver that takes over when a car is off the road, turned round or stalled.
"""

import math
from typing import Annotated, Any

from pydantic import Field

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.records import PerCar, PrecisePerCar, Record
from hotlap.compiled.vectors import (
    Mask,
    Vector,
    any_lane,
    copysign,
    maximum,
    minimum,
    precise,
    where,
)
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.gearbox import (
    Chassis,
    chassis_values,
    plan_gearbox,
    steer_for,
    worst_slips_m_s,
)
from hotlap.policies.policy import Action, Fit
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
    # These are named as in `RecoverySettings` and `Program`.
    speed_m_s: PerCar
    wrong_way_rad: PerCar
    stalled_s: PerCar
    off_road: PerCar

    mode: PerCar
    mode_since_s: PrecisePerCar
    progress_s: PrecisePerCar  # When the car last got somewhere.
    least_error_rad: PrecisePerCar
    least_position: PrecisePerCar


@inline
def _switch(recovery: Recovery, switching: Mask, mode: Vector, time_s: Vector) -> None:
    if any_lane(switching):
        recovery.mode = where(switching, mode, recovery.mode)
        recovery.least_error_rad = where(switching, math.tau, recovery.least_error_rad)
        recovery.least_position = where(switching, 1e9, recovery.least_position)
        recovery.mode_since_s = where(switching, time_s, recovery.mode_since_s)
        recovery.progress_s = where(switching, time_s, recovery.progress_s)


@inline
def watch_for_trouble(recovery: Recovery, seen: Observation) -> None:
    """Take each car over or hand it back, as its observation calls for."""
    position, angle_rad = abs(seen.track_position), abs(seen.angle_rad)
    watching = (recovery.mode == IDLE) & (recovery.off_road > 0.0)
    moving = watching & (seen.speed_x_m_s > _STALLED_M_S)
    recovery.progress_s = where(moving, seen.time_s, recovery.progress_s)
    stalled = seen.time_s - recovery.progress_s > recovery.stalled_s
    lost = watching & (
        (position > recovery.off_road) | (angle_rad > recovery.wrong_way_rad) | stalled
    )
    found = (recovery.mode != IDLE) & (position < _WELL_ON_ROAD) & (angle_rad < _LINED_UP_RAD)
    found &= seen.speed_x_m_s > _MANOEUVRE_M_S
    _switch(recovery, lost | found, where(lost, FORWARDS, IDLE), seen.time_s)


@inline
def _heading_error_rad(seen: Observation) -> Vector:
    """How far to turn left, to point down the track and towards its middle."""
    approach_rad = 0.35 * precise(seen.track_position)
    error_rad = seen.angle_rad - clamp(approach_rad, -_MAX_APPROACH_RAD, _MAX_APPROACH_RAD)
    return where(abs(error_rad) > math.pi, error_rad - copysign(math.tau, error_rad), error_rad)


@inline
def _is_getting_somewhere(recovery: Recovery, seen: Observation, error_rad: Vector) -> Mask:
    """Whether the car has turned or neared the road since it last did, however slowly it goes."""
    ahead_m_s, left_m_s = seen.speed_x_m_s, seen.speed_y_m_s
    crawling = abs(ahead_m_s) > _CRAWL_M_S
    rolled_m = abs(ahead_m_s) * maximum(seen.time_s - recovery.progress_s, _BLOCKED_S / 2)
    enough_rad = where(crawling, minimum(_CRAWL_RAD_M * rolled_m, _PROGRESS_RAD), _PROGRESS_RAD)
    turned = error_rad < recovery.least_error_rad - enough_rad
    nearer = crawling & (abs(seen.track_position) < recovery.least_position - _CRAWL_POSITION)
    under_way = (error_rad < 2 * _MAX_APPROACH_RAD) & (nearer | (ahead_m_s > _STALLED_M_S))
    skidding = ahead_m_s * ahead_m_s + left_m_s * left_m_s > (2 * _MANOEUVRE_M_S) ** 2
    return turned | ((recovery.mode == FORWARDS) & (under_way | skidding))


@inline
def _choose_direction(recovery: Recovery, seen: Observation, error_rad: Vector) -> None:
    """Change direction when the car gets nowhere: it can slide along a wall for ever."""
    gaining = (recovery.mode != IDLE) & _is_getting_somewhere(recovery, seen, error_rad)
    recovery.least_error_rad = where(gaining, error_rad, recovery.least_error_rad)
    recovery.least_position = where(gaining, abs(seen.track_position), recovery.least_position)
    recovery.progress_s = where(gaining, seen.time_s, recovery.progress_s)
    blocked = seen.time_s - recovery.progress_s > _BLOCKED_S
    spent_s = seen.time_s - recovery.mode_since_s
    # Pulling away on grass or sand takes a while.
    backing = (recovery.mode == FORWARDS) & blocked & (spent_s > 2 * _BLOCKED_S)
    backed = (recovery.mode == BACKWARDS) & (spent_s > _MIN_REVERSE_S)
    backed &= blocked | (error_rad < _LINED_UP_RAD)
    _switch(recovery, backing | backed, where(backing, BACKWARDS, FORWARDS), seen.time_s)


@inline
def _pedal(chassis: Chassis, seen: Observation, way: Vector, target_m_s: Vector) -> Vector:
    """Reach a speed in the chosen direction without spinning or locking the wheels."""
    speed_m_s = precise(way * seen.speed_x_m_s)
    spinning_m_s, locking_m_s = worst_slips_m_s(chassis, seen, way)
    grip = clamp(1.5 - locking_m_s / (0.1 * abs(speed_m_s) + 0.5), 0.0, 1.0)
    brake = clamp(0.1 * (speed_m_s - target_m_s), 0.0, 0.5) * grip
    traction = clamp(1.5 - 0.5 * precise(spinning_m_s), 0.1, 1.0)
    throttle = clamp(0.5 * (target_m_s - speed_m_s), 0.0, 1.0) * traction
    return where(speed_m_s < -_STALLED_M_S, -0.5, throttle - brake)


@inline
def recover(recovery: Recovery, chassis: Chassis, seen: Observation) -> tuple[Vector, Vector]:
    """The pedal and steering of the cars that are being recovered."""
    error_rad = _heading_error_rad(seen)
    _choose_direction(recovery, seen, abs(error_rad))
    backwards, steer = recovery.mode == BACKWARDS, steer_for(chassis, error_rad)
    target_m_s = maximum(recovery.speed_m_s * (1.0 - abs(error_rad)), _MANOEUVRE_M_S)
    target_m_s = where(backwards, _MANOEUVRE_M_S, target_m_s)
    # At speed, full lock would spin the car.
    haste = precise(maximum(seen.speed_x_m_s / recovery.speed_m_s, 1.0))
    pedal = _pedal(chassis, seen, where(backwards, -1.0, 1.0), target_m_s)
    return pedal, where(backwards, -steer, steer / (haste * haste))


# What is zero at a start.
REMEMBERED = (
    *("recovery.mode", "recovery.mode_since_s", "recovery.progress_s"),
    *("handover.pedal", "handover.steer"),
)


class Handover(Record):
    """A new stint's controls fade in from the last ones over `ticks`."""

    ticks: PrecisePerCar
    pedal: PrecisePerCar
    steer: PrecisePerCar
    held_pedal: PrecisePerCar
    held_steer: PrecisePerCar


class Aids(Record):
    group: PerCar  # Numbers the car's policy among its batch's, from 1. With 0 it has none.
    is_automatic: PerCar  # 1 if the gears of a car with no policy are changed for it.
    delay: PrecisePerCar  # The share of a tick for which the last controls still act.
    chassis: Chassis
    recovery: Recovery
    handover: Handover
    action: Action


def aid_values(fit: Fit) -> dict[str, Any]:
    """The fields of `Aids` that a policy and its car decide."""
    evolved = fit.policy.evolved
    recovery = dict(evolved.recovery if evolved else RecoverySettings())
    recovery["off_road"] = fit.policy.program.off_road
    chassis = chassis_values(fit.car, plan_gearbox(fit.car, evolved and evolved.gearbox))
    return chassis | {f"recovery.{name}": value for name, value in recovery.items()}


@inline
def _towards(value: Vector, other: Vector, share: Vector) -> Vector:
    return value + share * (other - value)


@inline
def assist(aids: Aids, seen: Observation, gear: Vector, tick: Vector) -> None:
    """Turn a policy's action into the car's, in this `tick` of its stint and with the gearbox's
    `gear`. `watch_for_trouble` comes before the policy."""
    action, handover = aids.action, aids.handover
    pedal, steer = action.pedal, action.steer
    if any_lane(tick < handover.ticks):
        handover.held_pedal = where(tick == 0.0, handover.pedal, handover.held_pedal)
        handover.held_steer = where(tick == 0.0, handover.steer, handover.held_steer)
        old = maximum(1.0 - (tick + 1.0) / (handover.ticks + 1.0), 0.0)
        pedal = _towards(pedal, handover.held_pedal, old)
        steer = _towards(steer, handover.held_steer, old)
    recovering = aids.recovery.mode != IDLE
    if any_lane(recovering):
        own_pedal, own_steer = recover(aids.recovery, aids.chassis, seen)
        pedal, steer = where(recovering, own_pedal, pedal), where(recovering, own_steer, steer)
        handover.held_pedal = where(recovering, pedal, handover.held_pedal)
        handover.held_steer = where(recovering, steer, handover.held_steer)
        gear = where(aids.recovery.mode == BACKWARDS, -1.0, gear)
        action.clutch = where(recovering, 0.0, action.clutch)
        action.gear = where(recovering, gear, action.gear)
    action.pedal = _towards(pedal, handover.pedal, aids.delay)
    action.steer = _towards(steer, handover.steer, aids.delay)
    handover.pedal, handover.steer = pedal, steer
