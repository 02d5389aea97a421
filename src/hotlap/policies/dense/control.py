"""How a dense network drives: a decision in every fourth tick, and traction control in each."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row
from hotlap.compiled.records import LANES, Array, Int32, PerCar, PrecisePerCar
from hotlap.compiled.vectors import Mask, Vector, any_lane, maximum, minimum, rounded, where
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.dense.inputs import Impressions, feel, fill_inputs, nearest_gap_m
from hotlap.policies.dense.network import EVEN_OUTPUTS, ODD_OUTPUTS, VALUES, run_network
from hotlap.policies.dense.notes import NO_LIMIT_M_S, OFFSETS, PEDAL, SPEED, STEERING, TOP_SPEED
from hotlap.policies.gearbox import Chassis, steer_for, worst_slips_m_s
from hotlap.policies.line import RESTING_CLUTCH, held_pedal, read_table
from hotlap.policies.policy import Action, Own, Params, Program, State

DECISION_TICKS = 4
DECISION_S = 0.075  # Four ticks, whether they last 20 ms or 22.
PEDAL_OUTPUT, GRIP_OUTPUT, STEERING_OUTPUT = EVEN_OUTPUTS, EVEN_OUTPUTS + 1, ODD_OUTPUTS

# The share of its correction that the estimate of grip takes, and how fast the least is forgotten.
_GRIP_GAIN, _FORGETTING = 0.25, 0.002
# Notes are for an empty road, so they fade as a car is about to be within these distances.
# With less trust the driver cannot pass, and with more it hits the other car.
_ALONE_M, _CROWDED_M, _FORESIGHT_S = 15.0, 5.0, 1.0
_LEAST_TRUST, _TRUST_GAIN = 0.4, 0.3
# Traction control and ABS: the slip that each allows, and its gains per tick.
_SPIN_M_S, _SPIN_SHARE, _LOCK_SHARE = 2.0, 0.15, 0.18
_RISE, _THROTTLE_DAMPING, _BRAKE_DAMPING = 0.25, 0.3, 0.2
_SLOW_M_S, _LAUNCH_M_S, _LAUNCH_CLUTCH = 5.0, 8.0, 0.6
_GOVERNOR_S_M = 0.5
# At speed, less lock does as much: a steering of 1 turns the wheels by 5 / (15 + speed) radians.
LOCK_RAD_M_S, LOCK_M_S = 5.0, 15.0
_OFF_ROAD = 1.25  # A track position. A car that strays less mends its own way.


class DenseParams(Params):
    cells_per_m: PerCar
    most_throttle: PerCar  # Less than 1 makes a slower car to train against.
    trim: Annotated[Array, (np.float32, (OFFSETS, LANES))]
    layers: Int32
    pairs: Int32


class DenseState(State):
    # What training adds to the outputs, to explore.
    pedal_nudge: PerCar
    steering_nudge: PerCar
    has_begun: PerCar
    doubt: PerCar  # The share of its notes that it ignores.
    top_m_s: PerCar
    # Of the last tick.
    pedal: PerCar
    spinning: PerCar
    locking: PerCar
    decided_s: PrecisePerCar
    felt: Impressions
    values: Annotated[Array, (np.float32, (VALUES, LANES))]


@inline
def _noted(own: Own, seen: Observation, column: int, otherwise: float) -> Vector:
    has_notes = own.params.rows > 0.0
    if not any_lane(has_notes):
        return 0.0 * own.params.rows + otherwise
    return where(has_notes, read_table(own, seen.station_m, column), otherwise)


@inline
def _offset(own: Own, seen: Observation, column: int) -> Vector:
    return row(own.params.trim, column) + (1.0 - own.state.doubt) * _noted(own, seen, column, 0.0)


@inline
def _think(own: Own, seen: Observation, due: Mask) -> None:
    state, felt, values = own.state, own.state.felt, own.state.values
    elapsed_s = clamp(rounded(seen.time_s - state.decided_s), DECISION_S, 1.0)
    fill_inputs(values, felt, seen, due, elapsed_s, state.pedal, _offset(own, seen, SPEED))
    run_network(own.shared, values, own.params.layers, own.params.pairs)
    pedal = row(values, PEDAL_OUTPUT) + state.pedal_nudge + _offset(own, seen, PEDAL)
    steering = row(values, STEERING_OUTPUT) + state.steering_nudge + _offset(own, seen, STEERING)
    felt.pedal = where(due, clamp(pedal, -1.0, 1.0), felt.pedal)
    felt.steering = where(due, clamp(steering, -4.0, 4.0), felt.steering)

    grip = clamp(felt.grip + _GRIP_GAIN * row(values, GRIP_OUTPUT), -6.0, 4.0)
    least = minimum(felt.least_grip + _FORGETTING * (grip - felt.least_grip), grip)
    felt.grip, felt.least_grip = where(due, grip, felt.grip), where(due, least, felt.least_grip)
    crowding = clamp(
        (_ALONE_M - nearest_gap_m(felt, _FORESIGHT_S)) / (_ALONE_M - _CROWDED_M), 0.0, 1.0
    )
    doubt = state.doubt + _TRUST_GAIN * ((1.0 - _LEAST_TRUST) * crowding - state.doubt)
    state.doubt = where(due, doubt, state.doubt)
    state.top_m_s = where(due, _noted(own, seen, TOP_SPEED, NO_LIMIT_M_S), state.top_m_s)
    state.decided_s = where(due, seen.time_s, state.decided_s)


@inline
def _work_pedals(own: Own, chassis: Chassis, seen: Observation) -> None:
    """Give as much of the pedal as the tyres can take."""
    state, speed_m_s = own.state, abs(seen.speed_x_m_s)
    spinning_m_s, locking_m_s = worst_slips_m_s(chassis, seen, 1.0)
    spinning = spinning_m_s / (_SPIN_M_S + _SPIN_SHARE * speed_m_s)
    locking = locking_m_s / (_LOCK_SHARE * maximum(speed_m_s, _SLOW_M_S))
    most = held_pedal(state.pedal, spinning, state.spinning, _RISE, _THROTTLE_DAMPING)
    # At rest TORCS's wheels jitter, which traction control would take for spin.
    most = minimum(maximum(most, 0.5 * (1.0 - speed_m_s / _SLOW_M_S)), own.params.most_throttle)
    most = minimum(most, _GOVERNOR_S_M * (state.top_m_s - speed_m_s))
    least = -held_pedal(-state.pedal, locking, state.locking, _RISE, _BRAKE_DAMPING)
    state.pedal = maximum(minimum(state.felt.pedal, most), least)
    state.spinning, state.locking = spinning, locking


@inline
def drive_dense(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    """It goes on thinking while recovery has the car, so that its memories are never stale."""
    state = own.state
    is_new, state.has_begun = state.has_begun == 0.0, 1.0
    feel(state.felt, chassis, seen, is_new)
    # A clock that has gone back belongs to a new race.
    due = is_new | (abs(seen.time_s - state.decided_s) > DECISION_S)
    if any_lane(due):
        _think(own, seen, due)
    _work_pedals(own, chassis, seen)
    wheels_rad = state.felt.steering * LOCK_RAD_M_S / (LOCK_M_S + abs(seen.speed_x_m_s))
    action.pedal, action.steer = state.pedal, steer_for(chassis, wheels_rad)
    launching = (action.gear <= 1.0) & (seen.speed_x_m_s <= _LAUNCH_M_S)
    action.clutch = where(launching, _LAUNCH_CLUTCH, RESTING_CLUTCH)


DENSE = Program(drive_dense, DenseParams, DenseState, off_road=_OFF_ROAD)
