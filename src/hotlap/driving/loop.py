"""The compiled loop over sensing, deciding and the simulator's step."""

from typing import NamedTuple

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Flag, Float32, Record
from hotlap.driving.command import Command
from hotlap.driving.seat import LAPS_PER_CALL, Seat, decide
from hotlap.engines.controls import ControlledCars
from hotlap.engines.sim.step import step
from hotlap.engines.sim.terrain import Terrain
from hotlap.sensors.beams import Fans, cast_beams
from hotlap.sensors.frame import Frame, sense


class Cockpits(NamedTuple):
    """A row per car."""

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
def _observe(block: ControlledCars, lane: int, pieces: Array, fans: Fans, seat: Seat) -> None:
    """Sense, note a finished lap, and end the stint if it is over."""
    frame, tally = seat.frame, seat.tally
    laps, time_s, distance_m, damage = frame.laps, frame.time_s, frame.distance_m, frame.damage
    sense(block, lane, pieces, fans, frame)
    tally.time_s += frame.time_s - time_s
    tally.distance_m += frame.distance_m - distance_m
    tally.damage += frame.damage - damage
    if frame.laps > laps and tally.laps_noted < LAPS_PER_CALL:
        seat.lap_times_s[tally.laps_noted] = frame.last_lap_s
        tally.laps_noted += 1
    at_limit = tally.ticks >= tally.tick_limit or frame.laps >= tally.lap_limit
    tally.retired = int(block.retired[lane])
    tally.done = at_limit or tally.retired > 0


@inline
def _apply(block: ControlledCars, lane: int, command: Command) -> None:
    block.throttle[lane], block.brake[lane] = max(command.pedal, 0.0), max(-command.pedal, 0.0)
    block.steer[lane], block.clutch[lane] = command.steer, command.clutch
    block.wanted_gear[lane] = command.gear


@inline
def _note(block: ControlledCars, seat: Seat, reading: Reading) -> None:
    reading.frame = seat.frame
    reading.x_m, reading.y_m, reading.yaw_rad = block.x_m[0], block.y_m[0], block.yaw_rad[0]
    reading.throttle, reading.brake, reading.steer = (
        block.throttle[0],
        block.brake[0],
        block.steer[0],
    )
    reading.clutch, reading.wanted_gear = block.clutch[0], block.wanted_gear[0]
    reading.recovering = seat.recovery.mode != 0


@kernel
def drive_blocks(
    blocks: Array, fans: Array, terrain: Terrain, cockpits: Cockpits, ticks: int, readings: Array
) -> None:
    """Drive each block for up to `ticks`, and fill any `readings` from the first car."""
    seats, weights, values = cockpits
    for index in range(len(blocks)):
        block, first = blocks[index], index * len(blocks[index].gear)
        lanes = min(len(seats) - first, len(block.gear))
        for lane in range(lanes):
            seats[first + lane].tally.laps_noted = 0
        # The last round only senses, so that frames show where the cars have got to.
        for tick in range(ticks + 1):
            driving = False
            cast_beams(block, fans[index], terrain.pieces)
            for lane in range(lanes):
                seat = seats[first + lane]
                if not seat.tally.done:
                    _observe(block, lane, terrain.pieces, fans[index], seat)
            for lane in range(lanes if tick < ticks else 0):
                car = first + lane
                seat = seats[car]
                if seat.tally.done:
                    continue
                driving = True
                _apply(block, lane, decide(seat, weights[car], values[car]))
                seat.tally.ticks += 1
                seat.tally.ticks_off_track += abs(seat.frame.track_position) > 1.0
                if car == 0 and tick < len(readings):
                    _note(block, seat, readings[tick])
            if not driving:
                break
            step(block, terrain)
