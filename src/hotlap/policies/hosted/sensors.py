"""One car's readings, as Python code takes them."""

from collections.abc import Callable
from typing import NamedTuple

from hotlap.engines.engine import Engine
from hotlap.engines.scr.messages import NO_STAGE
from hotlap.engines.sensors.observation import scalar_reader


class Sensors(NamedTuple):
    """What a Python driver is given at each tick: SCR's readings, in SI units."""

    angle_rad: float  # Positive when the nose points right of the track's direction.
    track_position: float  # +1 at the left edge, -1 at the right.
    speed_x_m_s: float  # Forwards.
    speed_y_m_s: float  # To the left.
    speed_z_m_s: float  # Upwards.
    beams_m: tuple[float, ...]  # To the road's edge, or -1 off the road.
    opponents_m: tuple[float, ...]  # In 36 sectors, clockwise from behind.
    station_m: float  # From the start line.
    distance_m: float  # Since the start.
    revs_rad_s: float
    gear: int
    spin_rad_s: tuple[float, ...]  # Front right, front left, rear right, rear left.
    fuel_l: float
    damage: float
    height_m: float
    position: int  # In the race, from 1.
    laps: int  # That it has finished.
    time_s: float
    lap_time_s: float  # So far.
    last_lap_s: float
    stage: str = NO_STAGE  # Or `warm-up`, `qualifying` or `race`.


def sensor_reader(engine: Engine, car: int, beam_count: int, stage: str) -> Callable[[], Sensors]:
    """A quick function that returns what a car senses now."""
    seen = engine.observations
    scalars, beams = scalar_reader(seen, car), seen.reader(car, "beams_m", most=beam_count)
    opponents, spins = seen.reader(car, "opponents_m"), seen.reader(car, "spin_rad_s")

    def read() -> Sensors:
        (ahead, left, up, height, revs, gear, fuel, damage, angle, across, station, laps, position,
         distance, time_s, lap_start_s, last_lap_s) = scalars()  # fmt: skip
        # This is twice as quick as calling the class.
        return tuple.__new__(Sensors, (
            angle, across, ahead, left, up, beams(), opponents(), station, distance, revs,
            int(gear), spins(), fuel, damage, height, int(position), int(laps), time_s,
            time_s - lap_start_s, last_lap_s, stage,
        ))  # fmt: skip

    return read
