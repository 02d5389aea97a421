"""The frame of sensor values that a driver reads, and the lap timing in it."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Float32, Float64, Int32, Record
from hotlap.engines.sensors.beams import MAX_BEAMS, Fans, cast_beams
from hotlap.engines.sensors.course import course_length_m
from hotlap.engines.sensors.opponents import OPPONENT_RANGE_M, SECTORS, sense_opponents
from hotlap.engines.sensors.state import NOT_FINITE, CarStates

_USUAL_BEAMS = 9


class Frame(Record):
    """One car's senses: SCR's, with its signs, in SI units."""

    beams_m: Annotated[Array, (np.float32, (MAX_BEAMS,))]
    spin_rad_s: Annotated[Array, (np.float32, (4,))]
    angle_rad: Float32  # Positive when the nose points right of the track's direction.
    track_position: Float32  # +1 at the left edge, -1 at the right.
    speed_x_m_s: Float32
    speed_y_m_s: Float32
    speed_z_m_s: Float32
    height_m: Float32
    revs_rad_s: Float32
    fuel_l: Float32
    damage: Float32
    station_m: Float32
    gear: Int32
    laps: Int32
    time_s: Float64
    lap_start_s: Float64
    last_lap_s: Float64
    distance_m: Float64
    # Distance is kept as crossings of the line plus a station; a running sum would drift.
    crossings: Int32
    start_station_m: Float32
    position: Int32  # In the race, from 1.
    opponents_m: Annotated[Array, (np.float32, (SECTORS,))]


def start_frames(frames: Array, stations_m: Array, length_m: float) -> None:
    """Start the clocks. A negative station is behind the line, so lap 1 includes the run up."""
    frames[:] = 0
    frames["crossings"] = np.floor(stations_m / length_m)
    frames["station_m"] = np.mod(stations_m, length_m)
    frames["start_station_m"] = stations_m
    frames["position"], frames["opponents_m"] = 1, OPPONENT_RANGE_M


@inline
def _time_laps(frame: Frame, station_m: float, time_s: float, length_m: float) -> None:
    moved_m = station_m - frame.station_m
    if abs(moved_m + moved_m) > length_m:
        frame.crossings += 1 if moved_m < 0.0 else -1
        if frame.crossings > frame.laps:
            past_line = station_m / max(moved_m + length_m, 1e-6)
            crossed_s = time_s - (time_s - frame.time_s) * past_line
            frame.laps += 1
            frame.last_lap_s = crossed_s - frame.lap_start_s
            frame.lap_start_s = crossed_s
    frame.station_m = station_m
    frame.time_s = time_s
    frame.distance_m = frame.crossings * float(length_m) + station_m - frame.start_station_m


@inline
def sense(block: CarStates, lane: int, pieces: Array, fans: Fans, frame: Frame) -> None:
    """Bring one car's frame up to date, after a cast. Doing so twice changes nothing."""
    if block.retired[lane] == NOT_FINITE:
        return
    # A fixed count unrolls into plain moves.
    for beam in range(_USUAL_BEAMS):
        frame.beams_m[beam] = fans.reach_m[beam, lane]
    for beam in range(_USUAL_BEAMS, fans.count):
        frame.beams_m[beam] = fans.reach_m[beam, lane]
    _time_laps(frame, block.station_m[lane], block.time_ms[lane] * 0.001, course_length_m(pieces))
    frame.angle_rad = block.angle_rad[lane]
    frame.track_position = block.offset_m[lane] / block.half_width_m[lane]
    frame.speed_x_m_s = block.speed_x_m_s[lane]
    frame.speed_y_m_s = block.speed_y_m_s[lane]
    frame.speed_z_m_s = block.speed_z_m_s[lane]
    frame.height_m = block.height_m[lane]
    frame.revs_rad_s = block.revs_rad_s[lane]
    frame.fuel_l = block.fuel_l[lane]
    frame.damage = block.damage[lane]
    frame.gear = int(block.gear[lane])
    for wheel in range(4):
        frame.spin_rad_s[wheel] = block.spin_rad_s[wheel, lane]


@inline
def _is_ahead(frame: Frame, other: Frame) -> bool:
    if frame.crossings == other.crossings:
        return frame.station_m > other.station_m
    return frame.crossings > other.crossings


@inline
def sense_races(race: Array, fans: Array, frames: Array) -> None:
    """What the cars in each lane of these blocks sense of each other."""
    lanes = len(race[0].gear)
    for own in range(len(race)):
        for lane in range(lanes):
            frame = frames[own * lanes + lane]
            if fans[own].sees_cars[lane]:
                sense_opponents(race, own, lane, frame.opponents_m)
            frame.position = 1
            for other in range(len(race)):
                frame.position += _is_ahead(frames[other * lanes + lane], frame)


@kernel
def sense_blocks(blocks: Array, fans: Array, pieces: Array, frames: Array, race_size: int) -> None:
    lanes = len(blocks[0].gear)
    for index in range(len(blocks)):
        cast_beams(blocks[index], fans[index], pieces)
        for lane in range(min(lanes, len(frames) - index * lanes)):
            sense(blocks[index], lane, pieces, fans[index], frames[index * lanes + lane])
    for first in range(0, len(blocks) if race_size > 1 else 0, race_size):
        sense_races(blocks[first : first + race_size], fans[first:], frames[first * lanes :])
