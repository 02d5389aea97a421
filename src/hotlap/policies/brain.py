"""A network at the wheel: from a frame to its inputs, and from its outputs to a command."""

from collections.abc import Sequence
from typing import Annotated, Any, get_args

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Flag, Float32, Int32, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.engines.sensors.opponents import sector_of
from hotlap.optimise.neat.network import activate
from hotlap.policies.chassis import Chassis
from hotlap.policies.command import Command
from hotlap.policies.senses import MAX_ANGLES, MAX_INPUTS, Input, Senses, Sensor

BEAMS, OPPONENTS, SPEED, ANGLE, TRACK_POSITION, GEAR, REVS, SPIN = range(8)


class Brain(Record):
    inputs: Int32
    neurons: Int32
    shifts_gear: Flag
    # Where an overtaker's numbers start in its car's rows of weights and values.
    first_weight: Int32
    first_value: Int32
    clear_road_input: Int32
    road_is_clear: Flag
    beam_range_m: Float32
    opponent_range_m: Float32
    sensors: Annotated[Array, (np.uint8, (MAX_INPUTS,))]
    # Input n reads the beams, sectors or wheel in `sources` from bound n up to bound n + 1.
    bounds: Annotated[Array, (np.uint8, (MAX_INPUTS + 1,))]
    sources: Annotated[Array, (np.uint8, (MAX_ANGLES + MAX_INPUTS,))]
    scales: Annotated[Array, (np.float32, (MAX_INPUTS,))]
    # Most inputs are one beam, and are read without a branch. The others are then put right.
    beams: Annotated[Array, (np.uint8, (MAX_INPUTS,))]
    others: Annotated[Array, (np.uint8, (MAX_INPUTS,))]
    other_count: Int32


def _sources(given: Input, beam_angles_deg: Sequence[float]) -> list[int]:
    find = beam_angles_deg.index if given.sensor == "beams" else sector_of
    return [find(angle) for angle in given.angles_deg] or [given.wheel]


def plan_brain(brain: Any, senses: Senses, outputs: int, beam_angles_deg: Sequence[float]) -> None:
    sources = [_sources(given, beam_angles_deg) for given in senses.inputs]
    brain["inputs"] = count = len(sources)
    brain["shifts_gear"] = outputs > 2
    brain["clear_road_input"] = -1 if senses.clear_road_input is None else senses.clear_road_input
    brain["beam_range_m"], brain["opponent_range_m"] = senses.beam_range_m, senses.opponent_range_m
    brain["sensors"][:count] = [get_args(Sensor).index(given.sensor) for given in senses.inputs]
    brain["bounds"][1 : count + 1] = np.cumsum([len(each) for each in sources])
    brain["sources"][: brain["bounds"][count]] = np.concatenate(sources)
    brain["scales"][:count] = [given.scale for given in senses.inputs]
    plain = (brain["sensors"][:count] == BEAMS) & (np.diff(brain["bounds"][: count + 1]) == 1)
    plain &= np.arange(count) != brain["clear_road_input"]
    brain["beams"][:count] = plain * [each[0] for each in sources]
    brain["other_count"] = np.count_nonzero(~plain)
    brain["others"][: brain["other_count"]] = np.flatnonzero(~plain)


@inline
def _longest_beam_m(brain: Brain, frame: Frame, index: int) -> float:
    at = brain.bounds[index]
    reach_m = frame.beams_m[brain.sources[at]]
    while at + 1 < brain.bounds[index + 1] and reach_m < brain.beam_range_m:
        at += 1
        reach_m = max(reach_m, frame.beams_m[brain.sources[at]])
    return min(reach_m, brain.beam_range_m)


@inline
def _other_reading(brain: Brain, frame: Frame, index: int) -> float:
    sensor = brain.sensors[index]
    if sensor == SPEED:
        return frame.speed_x_m_s
    if sensor == OPPONENTS:
        nearest_m = brain.opponent_range_m
        for at in range(brain.bounds[index], brain.bounds[index + 1]):
            nearest_m = min(nearest_m, frame.opponents_m[brain.sources[at]])
        return brain.opponent_range_m - nearest_m
    if sensor == SPIN:
        return frame.spin_rad_s[brain.sources[brain.bounds[index]]]
    if sensor == ANGLE:
        return frame.angle_rad
    if sensor == TRACK_POSITION:
        return frame.track_position
    return frame.revs_rad_s if sensor == REVS else float(frame.gear)


@inline
def read_inputs(brain: Brain, frame: Frame, values: Array) -> None:
    """Write the inputs and the bias."""
    range_m = brain.beam_range_m
    for index in range(brain.inputs):
        values[index] = min(frame.beams_m[brain.beams[index]], range_m) * brain.scales[index]
    for at in range(brain.other_count):
        index = brain.others[at]
        if brain.sensors[index] == BEAMS:
            reach_m = _longest_beam_m(brain, frame, index)
            values[index] = reach_m * brain.scales[index]
            if index == brain.clear_road_input:
                brain.road_is_clear = reach_m >= range_m
        else:
            values[index] = _other_reading(brain, frame, index) * brain.scales[index]
    values[brain.inputs] = 1.0


@inline
def fire_neurons(brain: Brain, weights: Array, values: Array) -> None:
    activate(weights, values, brain.inputs + 1, brain.neurons)


@inline
def read_outputs(brain: Brain, chassis: Chassis, values: Array, gear: int) -> Command:
    """`gear` is the programmed choice, which a third output overrules."""
    sensors = brain.inputs + 1
    pedal = 1.0 if brain.road_is_clear else 2.0 * values[sensors + 1] - 1.0
    if brain.shifts_gear:
        gear = min(1 + int(values[sensors + 2] * chassis.top_gear), chassis.top_gear)
    return Command(pedal, 2.0 * values[sensors] - 1.0, 0.0, gear)
