"""The compiled loop over sensing, deciding and the simulator's step; one tick of it for others."""

from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from hotlap.compiled.hints import align_stack, plain_index
from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Flag, Float32, Record
from hotlap.engines.controls import ControlledCars
from hotlap.engines.sensors.beams import cast_beams
from hotlap.engines.sensors.frame import Frame, sense, sense_races
from hotlap.engines.sim.step import step_races
from hotlap.engines.sim.terrain import Terrain
from hotlap.optimise.neat.network import add_up, squash
from hotlap.policies.command import Command
from hotlap.policies.seat import EMPTY, Seat, act, is_thinking, look
from hotlap.rollout.race_rules import judge_lap, judge_tick, wave_flags
from hotlap.rollout.tally import LAPS_PER_CALL, Tally, overrun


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
def _total_up(tally: Tally, frame: Frame) -> None:
    tally.time_s = frame.time_s - tally.start_s
    tally.distance_m = frame.distance_m - tally.start_m
    tally.damage = frame.damage - tally.start_damage


@inline
def _note_lap(seat: Seat, frame: Frame) -> None:
    tally = seat.tally
    seat.lap_times_s[tally.laps_noted] = frame.last_lap_s
    tally.laps_noted += 1
    tally.laps += 1
    if tally.longest_lap_s:
        judge_lap(tally, frame.last_lap_s)
    if tally.laps == 1:
        _total_up(tally, frame)
        seat.first_lap = tally


@inline
def _keep_tally(seat: Seat, frame: Frame, block: ControlledCars, lane: int) -> None:
    """Note a finished lap, and end the stint if it is over."""
    tally = seat.tally
    if tally.ticks == 0:
        tally.start_s, tally.start_m = frame.time_s, frame.distance_m
        tally.start_damage, tally.start_laps = frame.damage, frame.laps
    if frame.laps - tally.start_laps > tally.laps and tally.laps_noted < LAPS_PER_CALL:
        _note_lap(seat, frame)
    if tally.longest_lap_s:
        wave_flags(tally, frame, block, lane)
    retired = int(block.retired[lane])
    over = tally.ticks >= tally.tick_limit or tally.laps >= tally.lap_limit
    over |= frame.distance_m >= tally.end_m
    over |= tally.until_recovered and seat.recovery.mode == 0
    if over or retired or tally.ticks_recovering >= tally.recovery_limit:
        tally.done, tally.retired = True, retired
        _total_up(tally, frame)


@inline
def _count_tick(seat: Seat, frame: Frame, block: ControlledCars, lane: int) -> None:
    tally = seat.tally
    tally.ticks += 1
    tally.ticks_off_track += abs(frame.track_position) > 1.0
    if abs(frame.track_position) > tally.safe_position:
        tally.overrun += overrun(frame.track_position, tally.safe_position)
    tally.ticks_recovering += seat.recovery.mode != 0
    tally.ticks_in_contact += block.touched[lane] > 0.0
    tally.scraped_m += block.scraped_m[lane]
    tally.skimmed_m2 += block.skimmed_m2[lane]
    tally.ticks_behind += frame.position > 1
    if tally.longest_lap_s:
        judge_tick(tally, seat.corner_rule, frame, block, lane)


@inline
def _apply(block: ControlledCars, lane: int, command: Command) -> None:
    block.throttle[lane], block.brake[lane] = max(command.pedal, 0.0), max(-command.pedal, 0.0)
    block.steer[lane], block.clutch[lane] = command.steer, command.clutch
    block.wanted_gear[lane] = command.gear


@inline
def _note(block: ControlledCars, lane: int, frame: Frame, seat: Seat, reading: Reading) -> None:
    reading.frame = frame
    reading.x_m, reading.y_m = block.x_m[lane], block.y_m[lane]
    reading.yaw_rad, reading.recovering = block.yaw_rad[lane], seat.recovery.mode != 0
    reading.throttle, reading.brake = block.throttle[lane], block.brake[lane]
    reading.steer, reading.clutch = block.steer[lane], block.clutch[lane]
    reading.wanted_gear = block.wanted_gear[lane]


@inline
def _indices(cars: range, place: int) -> tuple[int, int]:
    """The lane of one of a block's cars, and its row among all cars."""
    return plain_index(place), plain_index(cars.start + place)


@inline
def _keep_tallies(block: ControlledCars, cars: range, cockpits: Cockpits) -> int:
    """End the stints that are over, and return how many go on. Doing so twice changes nothing."""
    going = 0
    for place in range(len(cars)):
        lane, car = _indices(cars, place)
        seat = cockpits.seats[car]
        if not seat.tally.done:
            _keep_tally(seat, cockpits.frames[car], block, lane)
        going += not seat.tally.done
    return going


@inline
def _drive_cars(
    block: ControlledCars, cars: range, cockpits: Cockpits, racing: bool, tick: int, readings: Array
) -> None:
    """Set a block's controls from fresh frames.

    When `racing`, a car whose stint is over drives on, so as not to stand in the others' way.
    """
    frames, seats, weights, values = cockpits
    # In short loops the processor overlaps the cars' networks, each a long chain of waits.
    thinking = 0
    for place in range(len(cars)):
        lane, car = _indices(cars, place)
        if racing or not seats[car].tally.done:
            look(seats[car], frames[car], values[car])
            thinking |= is_thinking(seats[car]) << place
    for squashing in range(2):
        lanes = thinking
        while lanes:
            car = plain_index(cars.start + trailing_zeros(lanes))
            brain, lanes = seats[car].brain, lanes & (lanes - 1)
            if squashing:
                squash(values[car], brain.inputs + 1, brain.neurons)
            else:
                add_up(weights[car], values[car], brain.inputs + 1, brain.neurons)
    for place in range(len(cars)):
        lane, car = _indices(cars, place)
        frame, seat = frames[car], seats[car]
        if seat.tally.done and not racing:
            continue
        if seat.kind != EMPTY:
            _apply(block, lane, act(seat, frame, weights[car], values[car]))
        if not seat.tally.done:
            _count_tick(seat, frame, block, lane)
        if car < readings.shape[1]:
            _note(block, lane, frame, seat, readings[tick, car])


@inline
def _cars_of(blocks: Array, index: int, count: int) -> range:
    lanes = len(blocks[index].gear)
    return range(index * lanes, min((index + 1) * lanes, count))


@inline
def _sense_race(
    blocks: Array, fans: Array, pieces: Array, cockpits: Cockpits, first: int, size: int
) -> None:
    for index in range(first, first + size):
        cast_beams(blocks[index], fans[index], pieces)
        cars = _cars_of(blocks, index, len(cockpits.seats))
        for place in range(len(cars)):
            lane, car = _indices(cars, place)
            if size > 1 or not cockpits.seats[car].tally.done:
                sense(blocks[index], lane, pieces, fans[index], cockpits.frames[car])
    if size > 1:
        frames = cockpits.frames[first * len(blocks[first].gear) :]
        sense_races(blocks[first : first + size], fans[first:], frames)


@inline
def _decide_race(
    blocks: Array,
    first: int,
    size: int,
    cockpits: Cockpits,
    fewest: int,
    tick: int,
    readings: Array,
) -> bool:
    going, count = 0, len(cockpits.seats)
    for index in range(first, first + size):
        going += _keep_tallies(blocks[index], _cars_of(blocks, index, count), cockpits)
    if going < fewest:
        return False
    for index in range(first, first + size):
        cars = _cars_of(blocks, index, count)
        _drive_cars(blocks[index], cars, cockpits, size > 1, tick, readings)
    return True


@kernel
def drive_blocks(
    blocks: Array,
    fans: Array,
    terrain: Terrain,
    cockpits: Cockpits,
    race_size: int,
    fewest: int,
    ticks: int,
    readings: Array,
) -> None:
    """Drive the simulator's races for up to `ticks`, while at least `fewest` stints go on in their
    blocks. The first cars each fill a column of `readings`."""
    align_stack()
    for first in range(0, len(blocks), race_size):
        for tick in range(ticks):
            _sense_race(blocks, fans, terrain.pieces, cockpits, first, race_size)
            if not _decide_race(blocks, first, race_size, cockpits, fewest, tick, readings):
                break
            step_races(blocks[first : first + race_size], terrain)


@kernel
def set_controls(
    blocks: Array,
    frames: Array,
    seats: Array,
    weights: Array,
    values: Array,
    fewest: int,
    tick: int,
    readings: Array,
) -> bool:
    """One tick's decisions in one race. Numba takes in plain arrays far faster than a tuple."""
    cockpits = Cockpits(frames, seats, weights, values)
    return _decide_race(blocks, 0, len(blocks), cockpits, fewest, tick, readings)
