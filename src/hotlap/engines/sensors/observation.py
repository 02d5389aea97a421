"""What drivers sense, with the lap timing in it, for a block of cars at a time."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hotlap.compiled.hints import align_stack, seldom
from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.lanes import Lanes
from hotlap.compiled.maths import atan2
from hotlap.compiled.memory import as_vectors, lane_bits, row, set_row, spilled
from hotlap.compiled.records import LANES, Array, PerCar, PrecisePerCar
from hotlap.compiled.vectors import Mask, Vector, any_lane, floor, maximum, precise, sqrt, where
from hotlap.engines.sensors.beams import MAX_BEAMS, cast_beams
from hotlap.engines.sensors.course import course_length_m
from hotlap.engines.sensors.state import NOT_FINITE, CarStates, Readouts

SECTORS = 36
OPPONENT_RANGE_M = 200.0


class ObservationSpec(NamedTuple):
    """What a driver asks an engine to sense."""

    beam_angles_deg: Sequence[float]  # Clockwise from the nose.
    beam_range_m: float
    sees_cars: bool = False
    is_exact: bool = False  # Even on a noisy engine, because it adds the noise itself.


class Observation(Readouts):
    """SCR's senses, with its signs, in SI units."""

    angle_rad: PerCar  # Positive when the nose points right of the track's direction.
    track_position: PerCar  # +1 at the left edge, -1 at the right.
    station_m: PerCar
    laps: PerCar
    position: PerCar  # In the race, from 1.
    # Distance is kept as crossings of the line plus a station; a running sum would drift.
    crossings: PerCar
    start_station_m: PerCar
    distance_m: PrecisePerCar
    time_s: PrecisePerCar
    lap_start_s: PrecisePerCar
    last_lap_s: PrecisePerCar
    beams_m: Annotated[Array, (np.float32, (MAX_BEAMS, LANES))]
    # Between centres. Sectors run clockwise from behind, so 17 and 18 are ahead.
    opponents_m: Annotated[Array, (np.float32, (SECTORS, LANES))]


def sector_of(bearing_deg: float) -> int:
    """The sector that holds a bearing, which is clockwise from the nose."""
    return int((bearing_deg + 180) // (360 / SECTORS)) % SECTORS


def scalar_reader(observations: Lanes, car: int) -> Callable[[], tuple[float, ...]]:
    """A quick function that returns the readings of a car that are one number each."""
    return observations.reader(
        car,
        *("speed_x_m_s", "speed_y_m_s", "speed_z_m_s", "height_m", "revs_rad_s", "gear", "fuel_l"),
        *("damage", "angle_rad", "track_position", "station_m", "laps", "position", "distance_m"),
        *("time_s", "lap_start_s", "last_lap_s"),
    )


def start_clocks(observations: Lanes, stations_m: Array, length_m: float) -> None:
    """Start afresh. A negative station is behind the line, so lap 1 includes the run up."""
    observations.blocks.view(np.uint8)[:] = 0
    observations["crossings"] = np.floor(stations_m / length_m)
    observations["station_m"] = np.mod(stations_m, length_m)
    observations["start_station_m"] = stations_m
    observations["position"], observations["opponents_m"] = 1, OPPONENT_RANGE_M


@inline
def _time_laps(seen: Observation, station_m: Vector, time_s: Vector, length_m: float) -> None:
    moved_m = station_m - seen.station_m
    crossing = abs(moved_m + moved_m) > length_m
    if seldom(crossing):
        seen.crossings += where(crossing, where(moved_m < 0.0, 1.0, -1.0), 0.0)
        lapped = crossing & (seen.crossings > seen.laps)
        past_line = station_m / maximum(precise(moved_m + length_m), 1e-6)
        crossed_s = time_s - (time_s - seen.time_s) * past_line
        seen.laps += where(lapped, 1.0, 0.0)
        seen.last_lap_s = where(lapped, crossed_s - seen.lap_start_s, seen.last_lap_s)
        seen.lap_start_s = where(lapped, crossed_s, seen.lap_start_s)
    seen.station_m, seen.time_s = station_m, time_s
    seen.distance_m = precise(seen.crossings) * length_m + station_m - seen.start_station_m


@inline
def _observe(car: CarStates, seen: Observation, length_m: float) -> None:
    station_m, diverged = car.station_m, car.retired == NOT_FINITE
    if seldom(diverged):
        if not any_lane(~diverged):
            return
        station_m = where(diverged, seen.station_m, station_m)
    _time_laps(seen, station_m, car.time_ms * 0.001, length_m)
    seen.angle_rad, seen.track_position = car.angle_rad, car.offset_m / car.half_width_m
    seen.speed_x_m_s, seen.speed_y_m_s = car.speed_x_m_s, car.speed_y_m_s
    seen.speed_z_m_s, seen.height_m = car.speed_z_m_s, car.height_m
    seen.revs_rad_s, seen.spin_rad_s, seen.gear = car.revs_rad_s, car.spin_rad_s, car.gear
    seen.fuel_l, seen.damage = car.fuel_l, car.damage


@kernel
def sense_blocks(blocks: Array, fans: Array, observations: Array, pieces: Array) -> None:
    """Bring up to date all that each car would sense alone. Doing so twice changes nothing."""
    align_stack()
    for index in range(len(blocks)):
        fan, seen = fans[index], observations[index]
        cast_beams(blocks[index], fan, pieces)
        for beam in range(fan.count):
            set_row(seen.beams_m, beam, row(fan.reach_m, beam))
        _observe(as_vectors(blocks[index]), as_vectors(seen), course_length_m(pieces))


@inline
def _sense_opponents(race: Array, own: int, looking: Mask, nearest_m: Array) -> None:
    car = as_vectors(race[own])
    for sector in range(SECTORS):
        set_row(nearest_m, sector, where(looking, OPPONENT_RANGE_M, row(nearest_m, sector)))
    for index in range(len(race)):
        other = as_vectors(race[index])
        east_m, north_m = other.x_m - car.x_m, other.y_m - car.y_m
        distance_m = sqrt(east_m * east_m + north_m * north_m)
        near = lane_bits(looking & (distance_m < OPPONENT_RANGE_M)) if index != own else 0
        if near:
            turns = (car.yaw_rad - atan2(north_m, east_m)) * (1 / math.tau) + 0.5
            sectors, distances_m = spilled((turns - floor(turns)) * SECTORS), spilled(distance_m)
            while near:
                lane = trailing_zeros(near)
                near &= near - 1
                sector = int(sectors[lane]) % SECTORS
                nearest_m[sector, lane] = min(nearest_m[sector, lane], distances_m[lane])


@kernel
def sense_race(race: Array, fans: Array, observations: Array) -> None:
    """Bring up to date what the cars in each lane of these blocks sense of each other."""
    for own in range(len(race)):
        looking = as_vectors(fans[own]).sees_cars > 0.0
        if any_lane(looking):
            _sense_opponents(race, own, looking, observations[own].opponents_m)
        seen = as_vectors(observations[own])
        seen.position = 1.0
        for index in range(len(race)):
            other = as_vectors(observations[index])
            further = (other.crossings == seen.crossings) & (other.station_m > seen.station_m)
            seen.position += where(further | (other.crossings > seen.crossings), 1.0, 0.0)
