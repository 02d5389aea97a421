"""The compiled loop over deciding, the simulator's step and sensing; one decision for the rest.

Arrays have an entry for each block. Policies and the simulator are called by their addresses.
"""

from typing import Any

from numba import types

from hotlap.compiled.hints import align_stack
from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.lanes import count_lanes, exchange
from hotlap.compiled.linking import array_at, call
from hotlap.compiled.memory import as_vectors
from hotlap.compiled.records import Array, Flag, Float32, Record
from hotlap.compiled.vectors import Mask, Vector, any_lane, maximum, where
from hotlap.engines.sensors.observation import Observation
from hotlap.engines.sensors.state import ControlledCars
from hotlap.engines.sim.terrain import Terrain
from hotlap.policies.aids import IDLE, Aids, assist, watch_for_trouble
from hotlap.policies.dense.control import DECISION_TICKS
from hotlap.policies.gearbox import choose_gear
from hotlap.rollout.tally import count_tick, keep_tally

# A row of `calls`, which has one for each block and group of policies: addresses, and shapes.
ACT, PARAMS, STATE, TABLE, MEMORY, ROWS, COLUMNS, MEMORY_ROWS = range(8)
SHARED, SHARED_ROWS, SHARED_COLUMNS, CALL_COLUMNS = range(8, 12)
_STEP, _MEET, _SENSE, _SENSE_RACE, _ADD_NOISE = range(5)  # As `Simulator.kernels` lists them.


class Reading(Record):
    """One tick of a car that has a block to itself: what it sensed, and what its driver did."""

    observation: Observation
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
def _run_policy(row: Array, aids: Aids, seen: Observation, is_driving: Vector) -> None:
    array_at(row[STATE], is_driving, (1,))[0] = is_driving  # The first field of every `State`.
    table = array_at(row[TABLE], is_driving, (row[ROWS], row[COLUMNS]))
    memory = array_at(row[MEMORY], is_driving, (row[MEMORY_ROWS], row[ROWS] + row[COLUMNS]))
    shared = array_at(row[SHARED], types.float32, (row[SHARED_ROWS], row[SHARED_COLUMNS]))
    own = row[PARAMS], row[STATE], table, memory, shared
    call(row[ACT], (own, aids.chassis, seen, aids.action))


@inline
def _act(car: ControlledCars, seen: Observation, aids: Aids, calls: Array, tick: Vector) -> None:
    """Set the controls of each car of a block that has a policy."""
    action, driven, gear = aids.action, aids.group > 0.0, choose_gear(aids.chassis, seen)
    watch_for_trouble(aids.recovery, seen)
    pedal, steer, clutch, wanted = action.pedal, action.steer, action.clutch, action.gear
    for group in range(len(calls)):
        own = aids.group == group + 1
        if any_lane(own):
            action.clutch, action.gear = 0.0 * gear, gear
            _run_policy(
                calls[group], aids, seen, where(own & (aids.recovery.mode == IDLE), 1.0, 0.0)
            )
            pedal, steer = where(own, action.pedal, pedal), where(own, action.steer, steer)
            clutch, wanted = where(own, action.clutch, clutch), where(own, action.gear, wanted)
    action.pedal, action.steer, action.clutch, action.gear = pedal, steer, clutch, wanted
    assist(aids, seen, gear, tick)
    car.throttle = where(driven, maximum(action.pedal, 0.0), car.throttle)
    car.brake = where(driven, maximum(-action.pedal, 0.0), car.brake)
    car.steer = where(driven, action.steer, car.steer)
    car.clutch = where(driven, action.clutch, car.clutch)
    car.wanted_gear = where(
        driven, action.gear, where(aids.is_automatic > 0.0, gear, car.wanted_gear)
    )


@inline
def _note(car: ControlledCars, seen: Observation, recovering: Mask, readings: Any, at: Any) -> None:
    if readings is not None and len(readings):
        reading = readings[at]
        reading.observation, reading.recovering = seen, any_lane(recovering)
        reading.x_m, reading.y_m, reading.yaw_rad = car.x_m[0], car.y_m[0], car.yaw_rad[0]
        reading.throttle, reading.brake, reading.steer = car.throttle[0], car.brake[0], car.steer[0]
        reading.clutch, reading.wanted_gear = car.clutch[0], car.wanted_gear[0]


@inline
def _keep_tallies(blocks: Array, observations: Array, aids: Array, tallies: Array) -> int:
    """Returns how many stints go on."""
    count = 0
    for index in range(len(blocks)):
        car, recovering = as_vectors(blocks[index]), as_vectors(aids[index]).recovery.mode != IDLE
        count += count_lanes(keep_tally(tallies[index], observations[index], car, recovering))
    return count


@inline
def _decide(
    race: tuple[Array, Array, Array, Array], calls: Array, readings: Any, tick: int
) -> None:
    """A car whose stint is over drives on, so as not to stand in the others' way."""
    blocks, observations, all_aids, tallies = race
    for index in range(len(blocks)):
        car, seen = as_vectors(blocks[index]), as_vectors(observations[index])
        aids, tally = as_vectors(all_aids[index]), as_vectors(tallies[index])
        if any_lane(seen.time_s >= 0.0):  # Nobody drives in a countdown.
            _act(car, seen, aids, calls[index], tally.ticks)
        recovering = aids.recovery.mode != IDLE
        count_tick(tally, seen, car, recovering)
        _note(blocks[index], observations[index], recovering, readings, (tick, index))


@kernel
def decide(
    blocks: Array,
    observations: Array,
    aids: Array,
    tallies: Array,
    calls: Array,
    readings: Array,
    fewest: int,
    tick: int,
    ticks: int,
) -> bool:
    """One race's part of `drive_blocks` between sensing and a step. Returns whether to step."""
    if _keep_tallies(blocks, observations, aids, tallies) < fewest or tick == ticks:
        return False
    _decide((blocks, observations, aids, tallies), calls, readings, tick)
    return True


@kernel
def drive_blocks(
    kernels: Array,
    terrain: Terrain,
    fans: Array,
    blocks: Array,
    observations: Array,
    aids: Array,
    tallies: Array,
    calls: Array,
    readings: Any,
    size: int,
    fewest: int,
    ticks: int,
    sensed_ticks: int,
) -> int:
    """Drive each `size` blocks of the simulator for up to `ticks`, while at least `fewest` stints
    go on in them. Returns how many ticks the last ones drove.

    `sensed_ticks` is 1 if the observations are fresh, as they are afterwards. `readings` is None,
    empty, or has a row for each tick and a column for each block.
    """
    align_stack()
    tick = 0
    for first in range(0, len(blocks), size):
        own = slice(first, first + size)
        race = blocks[own], observations[own], aids[own], tallies[own]
        for tick in range(ticks + 1):
            if tick >= sensed_ticks:
                call(kernels[_SENSE], (race[0], fans[own], race[1], terrain.pieces))
                if size > 1:
                    call(kernels[_SENSE_RACE], (race[0], fans[own], race[1]))
                if kernels[_ADD_NOISE]:
                    call(kernels[_ADD_NOISE], (fans[own], race[1], size == 1))
            if _keep_tallies(race[0], race[1], race[2], race[3]) < fewest or tick == ticks:
                break
            _decide(race, calls[own], readings, tick)
            call(kernels[_STEP], (race[0], terrain))
            if size > 1:
                call(kernels[_MEET], (race[0],))
    return tick


@inline
def _going(tallies: Array, size: int, race: int) -> int:
    lanes, count = len(tallies[0].done), 0
    for index in range(race // lanes * size, (race // lanes + 1) * size):
        count += not tallies[index].done[race % lanes]
    return count


@inline
def _swap(places: Array, words: Array, lanes: int, size: int, lane: int, race: int) -> None:
    """Swap the race in a lane of the first blocks with another."""
    for slot in range(size if race != lane else 0):
        here, there = slot * lanes + lane, (race // lanes * size + slot) * lanes + race % lanes
        for turn in range(3):
            exchange(places, lanes, there if turn == 1 else here, words, turn < 2, turn > 0)


@kernel
def drive_queue(
    drive: int, first: Any, tallies: Array, places: Array, words: Array, guests: Array, ticks: int
) -> None:
    """Drive all races in the lanes of the first blocks, each of which takes the next race as soon
    as its own is over. After `ticks`, every car is back in its place.

    `drive` is the address of `drive_blocks`, and `first` its arguments for those blocks, up to
    `size`. `places` is the `word_map` of all the blocks. `words` and `guests` are room.
    """
    lanes, size = len(guests), first[-1]
    waiting, races = lanes, len(tallies) // size * lanes
    for lane in range(lanes):
        guests[lane] = lane
    going = 1
    while going and ticks > 0:
        going = 0
        for lane in range(lanes):
            while waiting < races and not _going(tallies, size, lane):
                if _going(tallies, size, waiting):
                    _swap(places, words, lanes, size, lane, guests[lane])
                    _swap(places, words, lanes, size, lane, waiting)
                    guests[lane] = waiting
                waiting += 1
            going += _going(tallies, size, lane)
        if going:
            driven = call(drive, (*first, going, ticks, 0))
            # A dense network thinks whenever one of its lanes is due, so all start on its beat.
            ticks -= driven + call(drive, (*first, 1, -driven % DECISION_TICKS, 1))
    for lane in range(lanes):
        _swap(places, words, lanes, size, lane, guests[lane])
