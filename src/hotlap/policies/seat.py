"""One car's driver as compiled code sees it, and the one definition of deciding."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Float32, Float64, Int32, Int64, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.engines.sensors.opponents import SECTORS
from hotlap.policies.brain import Brain, fire_neurons, read_inputs, read_outputs
from hotlap.policies.chassis import Chassis
from hotlap.policies.command import Command
from hotlap.policies.gearbox import ShiftPoints, choose_gear
from hotlap.policies.line import Follower, FollowerMemory, drive_line
from hotlap.policies.programs.brisk import Pace, drive_brisk
from hotlap.policies.programs.longest_beam import (
    FreeDistance,
    drive_free_distance,
    drive_longest_beam,
)
from hotlap.policies.programs.rules import Rules, drive_rules
from hotlap.policies.programs.sample import SamplePace, SampleState, drive_sample
from hotlap.policies.programs.turn_speeds import TurnSpeeds, drive_turn_speeds
from hotlap.policies.recovery import IDLE, Recovery, recover, watch_for_trouble
from hotlap.rollout.race_rules import CornerRule
from hotlap.rollout.tally import LAPS_PER_CALL, Tally

# An EMPTY seat's car is driven from elsewhere: by a robot of TORCS's, or an SCR client.
NEURAL, MIX, LINE, EMPTY = range(4)
SAMPLE, BRISK, LONGEST_BEAM, FREE_DISTANCE, TURN_SPEEDS, RULE_SET = range(4, 10)

# The track position past which recovery takes over. A line that strays a little mends itself.
_OFF_ROAD, _OFF_LINE = 1.0, 1.3


class Handover(Record):
    """A new network's controls fade in from the last ones over `ticks`."""

    ticks: Int64
    pedal: Float64
    steer: Float64
    held_pedal: Float64
    held_steer: Float64


class Seat(Record):
    kind: Int32
    delay: Float64  # The share of a tick for which the last controls still act.
    tally: Tally
    chassis: Chassis
    shifts: ShiftPoints
    recovery: Recovery
    handover: Handover
    brain: Brain
    # Each kind uses its own part of the rest.
    overtaker: Brain
    switch_m: Float32
    follower: Follower
    follower_memory: FollowerMemory
    sample: SampleState
    sample_pace: SamplePace
    pace: Pace
    free_distance: FreeDistance
    turn_speeds: TurnSpeeds
    rules: Rules

    corner_rule: CornerRule
    first_lap: Tally  # As it stood when the stint's first lap ended.
    lap_times_s: Annotated[Array, (np.float64, (LAPS_PER_CALL,))]


@inline
def _mixed(command: Command, pedal: float, steer: float, share: float) -> Command:
    return Command(
        command.pedal + share * (pedal - command.pedal),
        command.steer + share * (steer - command.steer),
        command.clutch,
        command.gear,
    )


@inline
def _blend(handover: Handover, tick: int, command: Command) -> Command:
    if tick == 0:
        handover.held_pedal, handover.held_steer = handover.pedal, handover.steer
    if tick >= handover.ticks:
        return command
    old = 1.0 - (tick + 1) / (handover.ticks + 1)
    return _mixed(command, handover.held_pedal, handover.held_steer, old)


@inline
def _has_company(frame: Frame, within_m: float) -> bool:
    """The paper's opponent sensors cover the front half only."""
    near = False
    for sector in range(SECTORS // 4, 3 * SECTORS // 4):
        near |= frame.opponents_m[sector] <= within_m
    return near


@inline
def _ask_networks(seat: Seat, frame: Frame, weights: Array, values: Array, gear: int) -> Command:
    command = read_outputs(seat.brain, seat.chassis, values, gear)
    if seat.kind == MIX:
        # Both always think, so that neither takes over with stale memories.
        brain = seat.overtaker
        own = values[brain.first_value :]
        read_inputs(brain, frame, own)
        fire_neurons(brain, weights[brain.first_weight :], own)
        if _has_company(frame, seat.switch_m):
            command = read_outputs(brain, seat.chassis, own, gear)
    return _blend(seat.handover, seat.tally.ticks, command)


@inline
def _run_program(seat: Seat, frame: Frame, gear: int) -> Command:
    if seat.kind == BRISK:
        return drive_brisk(seat.pace, seat.chassis, frame, gear)
    if seat.kind == LONGEST_BEAM:
        return drive_longest_beam(seat.chassis, frame, gear)
    if seat.kind == FREE_DISTANCE:
        return drive_free_distance(seat.free_distance, seat.chassis, frame, gear)
    if seat.kind == TURN_SPEEDS:
        return drive_turn_speeds(seat.turn_speeds, seat.chassis, frame, gear)
    return drive_rules(seat.rules, seat.chassis, frame)


@inline
def is_thinking(seat: Seat) -> bool:
    return seat.kind <= MIX and seat.recovery.mode == IDLE


@inline
def look(seat: Seat, frame: Frame, values: Array) -> None:
    if seat.kind != SAMPLE and seat.kind != EMPTY:
        watch_for_trouble(seat.recovery, frame, _OFF_LINE if seat.kind == LINE else _OFF_ROAD)
    if is_thinking(seat):
        read_inputs(seat.brain, frame, values)


@inline
def act(seat: Seat, frame: Frame, weights: Array, values: Array) -> Command:
    handover = seat.handover
    if seat.kind == SAMPLE:
        return drive_sample(seat.sample, seat.sample_pace, frame)
    gear = choose_gear(seat.shifts, frame.gear, frame.speed_x_m_s)
    if seat.recovery.mode != IDLE:
        command = recover(seat.recovery, seat.chassis, frame, gear)
        handover.held_pedal, handover.held_steer = command.pedal, command.steer
    elif seat.kind <= MIX:
        command = _ask_networks(seat, frame, weights, values, gear)
    elif seat.kind == LINE:
        memory = seat.follower_memory
        command = drive_line(seat.follower, memory, seat.chassis, weights, frame, gear)
    else:
        command = _run_program(seat, frame, gear)
    late = _mixed(command, handover.pedal, handover.steer, seat.delay)
    handover.pedal, handover.steer = command.pedal, command.steer
    return late


def decide(seat: Seat, frame: Frame, weights: Array, values: Array) -> Command:
    """What this driver does, from its frame alone. A block takes each step for all of its cars."""
    look(seat, frame, values)
    if is_thinking(seat):
        fire_neurons(seat.brain, weights, values)
    return act(seat, frame, weights, values)
