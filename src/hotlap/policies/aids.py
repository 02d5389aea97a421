"""What wraps every policy: automatic gears, recovery, a gentle handover, and late controls."""

from typing import Any

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import PerCar, PrecisePerCar, Record
from hotlap.compiled.vectors import Vector, any_lane, maximum, where
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.gearbox import Chassis, chassis_values, plan_gearbox
from hotlap.policies.policy import Action, Fit
from hotlap.policies.recovery import BACKWARDS, IDLE, Recovery, RecoverySettings, recover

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
