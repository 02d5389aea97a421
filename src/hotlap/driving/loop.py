"""The compiled loop over sensing, deciding and the simulator's step; one tick of it for others."""

from typing import NamedTuple

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Flag, Float32, Record
from hotlap.driving.command import Command
from hotlap.driving.seat import LAPS_PER_CALL, Seat, decide
from hotlap.engines.controls import ControlledCars
from hotlap.engines.sim.step import step
from hotlap.engines.sim.terrain import Terrain
from hotlap.sensors.beams import cast_beams
from hotlap.sensors.frame import Frame, sense


class Cockpits(NamedTuple):
    """A row per car."""

    frames: Array
    seats: Array
    weights: Array
    values: Array


class Reading(Record):
    """One tick of telemetry: what a driver sensed, and what it did about it."""

    frame: Frame
    x_m: Float32
    y_m: Float32
    yaw_rad: Float32
    throttle: Float32
    brake: Float32
    steer: Float32
    clutch: Float32
    wanted_gear: Float32
    recovering: Flag


@inline
def _keep_tally(seat: Seat, frame: Frame, retired: int) -> None:
    """Note a finished lap, and end the stint if it is over."""
    tally = seat.tally
    if tally.ticks == 0:
        tally.start_s, tally.start_m = frame.time_s, frame.distance_m
        tally.start_damage, tally.start_laps = frame.damage, frame.laps
    if frame.laps - tally.start_laps > tally.laps and tally.laps_noted < LAPS_PER_CALL:
        seat.lap_times_s[tally.laps_noted] = frame.last_lap_s
        tally.laps_noted += 1
        tally.laps += 1
    if tally.ticks >= tally.tick_limit or tally.laps >= tally.lap_limit or retired:
        tally.done, tally.retired = True, retired
        tally.time_s = frame.time_s - tally.start_s
        tally.distance_m = frame.distance_m - tally.start_m
        tally.damage = frame.damage - tally.start_damage


@inline
def _apply(block: ControlledCars, lane: int, command: Command) -> None:
    block.throttle[lane], block.brake[lane] = max(command.pedal, 0.0), max(-command.pedal, 0.0)
    block.steer[lane], block.clutch[lane] = command.steer, command.clutch
    block.wanted_gear[lane] = command.gear


@inline
def _note(block: ControlledCars, frame: Frame, seat: Seat, reading: Reading) -> None:
    reading.frame = frame
    reading.x_m, reading.y_m, reading.yaw_rad = block.x_m[0], block.y_m[0], block.yaw_rad[0]
    reading.throttle, reading.brake = block.throttle[0], block.brake[0]
    reading.steer, reading.clutch = block.steer[0], block.clutch[0]
    reading.wanted_gear, reading.recovering = block.wanted_gear[0], seat.recovery.mode != 0


@inline
def _drive_cars(
    block: ControlledCars, cars: range, cockpits: Cockpits, tick: int, readings: Array
) -> bool:
    """Set a block's controls from fresh frames. Returns whether any stint goes on."""
    frames, seats, weights, values = cockpits
    driving = False
    for lane, car in enumerate(cars):
        frame, seat = frames[car], seats[car]
        if not seat.tally.done:
            _keep_tally(seat, frame, int(block.retired[lane]))
        if seat.tally.done:
            continue
        driving = True
        _apply(block, lane, decide(seat, frame, weights[car], values[car]))
        seat.tally.ticks += 1
        seat.tally.ticks_off_track += abs(frame.track_position) > 1.0
        if car == 0 and tick < len(readings):
            _note(block, frame, seat, readings[tick])
    return driving


@inline
def _cars_of(blocks: Array, index: int, count: int) -> range:
    lanes = len(blocks[index].gear)
    return range(index * lanes, min((index + 1) * lanes, count))


@kernel
def drive_blocks(
    blocks: Array, fans: Array, terrain: Terrain, cockpits: Cockpits, ticks: int, readings: Array
) -> None:
    """Drive each of the simulator's blocks for up to `ticks`; the first car fills `readings`."""
    for index in range(len(blocks)):
        block, cars = blocks[index], _cars_of(blocks, index, len(cockpits.seats))
        for tick in range(ticks):
            cast_beams(block, fans[index], terrain.pieces)
            for lane, car in enumerate(cars):
                if not cockpits.seats[car].tally.done:
                    sense(block, lane, terrain.pieces, fans[index], cockpits.frames[car])
            if not _drive_cars(block, cars, cockpits, tick, readings):
                break
            step(block, terrain)


@kernel
def set_controls(
    blocks: Array,
    frames: Array,
    seats: Array,
    weights: Array,
    values: Array,
    tick: int,
    readings: Array,
) -> bool:
    """One tick's decisions on any engine. Numba takes in plain arrays far faster than a tuple."""
    cockpits, driving = Cockpits(frames, seats, weights, values), False
    for index in range(len(blocks)):
        cars = _cars_of(blocks, index, len(seats))
        driving |= _drive_cars(blocks[index], cars, cockpits, tick, readings)
    return driving
