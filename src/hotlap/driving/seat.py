"""One car's driver as compiled code sees it, and the one definition of deciding."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Flag, Float64, Int32, Int64, Record
from hotlap.driving.brisk import Pace, drive_brisk
from hotlap.driving.chassis import Chassis
from hotlap.driving.command import Command
from hotlap.driving.gearbox import ShiftPoints, choose_gear
from hotlap.driving.recovery import Recovery, is_recovering, recover
from hotlap.driving.sample import SampleState, drive_sample
from hotlap.driving.senses import InputPlan, read_inputs
from hotlap.neat.network import activate
from hotlap.sensors.frame import Frame

NEURAL, SAMPLE, BRISK = range(3)
LAPS_PER_CALL = 64


class Tally(Record):
    """The limits of a car's present stint, and what it has counted."""

    tick_limit: Int64
    lap_limit: Int64
    done: Flag
    retired: Int32
    laps: Int32
    laps_noted: Int32  # In `Seat.lap_times_s`, since Python last emptied it.
    ticks: Int64
    ticks_off_track: Int64
    ticks_recovering: Int64
    start_s: Float64
    start_m: Float64
    start_damage: Float64
    start_laps: Int32
    # These are known once it is done.
    time_s: Float64
    distance_m: Float64
    damage: Float64


class Handover(Record):
    """A new network's controls fade in from the last ones over `ticks`."""

    ticks: Int64
    pedal: Float64
    steer: Float64
    held_pedal: Float64
    held_steer: Float64


class Seat(Record):
    kind: Int32
    neurons: Int32
    delay: Float64  # The share of a tick for which the last controls still act.
    inputs: InputPlan
    chassis: Chassis
    shifts: ShiftPoints
    pace: Pace
    recovery: Recovery
    handover: Handover
    sample: SampleState
    tally: Tally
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
def _ask_network(seat: Seat, frame: Frame, weights: Array, values: Array, gear: int) -> Command:
    clear = read_inputs(seat.inputs, frame, values)
    sensors = seat.inputs.count + 1
    activate(weights, values, sensors, seat.neurons)
    pedal = 1.0 if clear else 2.0 * values[sensors + 1] - 1.0
    return Command(pedal, 2.0 * values[sensors] - 1.0, 0.0, gear)


@inline
def decide(seat: Seat, frame: Frame, weights: Array, values: Array) -> Command:
    """What this driver does, from its frame alone."""
    handover = seat.handover
    if seat.kind == SAMPLE:
        return drive_sample(seat.sample, frame)
    gear = choose_gear(seat.shifts, frame.gear, frame.speed_x_m_s)
    if is_recovering(seat.recovery, frame):
        seat.tally.ticks_recovering += 1
        command = recover(seat.recovery, seat.chassis, frame, gear)
        handover.held_pedal, handover.held_steer = command.pedal, command.steer
    elif seat.kind == BRISK:
        command = drive_brisk(seat.pace, seat.chassis, frame, gear)
    else:
        wanted = _ask_network(seat, frame, weights, values, gear)
        command = _blend(handover, seat.tally.ticks, wanted)
    late = _mixed(command, handover.pedal, handover.steer, seat.delay)
    handover.pedal, handover.steer = command.pedal, command.steer
    return late
