"""Driving by keys that are only down or up, with the aids that this takes."""

from typing import Literal

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.records import PerCar
from hotlap.compiled.vectors import Vector, copysign, maximum, minimum, where
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.engines.sim.block import TICK_S
from hotlap.policies.gearbox import Chassis, steer_for, worst_slips_m_s
from hotlap.policies.policy import Action, Own, Params, Policy, Program, State
from hotlap.policies.programs.brisk import with_grip

Key = Literal["up", "down", "left", "right"]

_TURN_S, _CENTRE_S = 0.25, 0.1
# A held key asks for a turn at the limit of grip: this over the speed squared, and some slip.
_TURN_RAD_M2_S2, _SLIP_RAD = 50.0, 0.04
_COUNTER_STEER = 0.4
_STANDING_M_S, _REVERSE_M_S, _SPIN_M_S = 1.0, 10.0, 2.0


class Keys(Params):
    push: PerCar  # 1 is up, and -1 down.
    turn: PerCar  # 1 is left.


class SteeringWheel(State):
    wheel: PerCar


def key_params(keys: frozenset[Key]) -> dict[str, float]:
    """The fields of `Keys` while these are down."""
    return {"push": ("up" in keys) - ("down" in keys), "turn": ("left" in keys) - ("right" in keys)}


@inline
def _wheels_rad(turn: Vector, state: SteeringWheel, lock_rad: Vector, seen: Observation) -> Vector:
    most = where((turn * state.wheel >= 0.0) & (turn != 0.0), TICK_S / _TURN_S, TICK_S / _CENTRE_S)
    state.wheel += clamp(turn - state.wheel, -most, most)
    speed_m_s = maximum(seen.speed_x_m_s, 5.0)
    reach_rad = minimum(_TURN_RAD_M2_S2 / (speed_m_s * speed_m_s) + _SLIP_RAD, lock_rad)
    return state.wheel * reach_rad + _COUNTER_STEER * seen.speed_y_m_s / speed_m_s


@inline
def drive_by_keys(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    """Down brakes, and from a standstill reverses."""
    push, speed_m_s = own.params.push, seen.speed_x_m_s
    is_standing = abs(speed_m_s) < _STANDING_M_S
    way = copysign(1.0, where(is_standing, push, speed_m_s))
    braking = where((push == -way) | is_standing, -1.0, 0.0)
    pedal = where((push == way) & (speed_m_s > -_REVERSE_M_S), 1.0, braking)
    action.pedal = with_grip(pedal, worst_slips_m_s(chassis, seen, way), speed_m_s, _SPIN_M_S)
    wheels_rad = _wheels_rad(own.params.turn, own.state, chassis.steer_lock_rad, seen)
    action.steer, action.gear = steer_for(chassis, wheels_rad), where(way > 0.0, action.gear, -1.0)


class Keyboard(Policy):
    program = Program(drive_by_keys, Keys, SteeringWheel, off_road=0)

    @property
    def observation(self) -> ObservationSpec:
        return ObservationSpec((0.0,), 1.0)
