"""What an environment reads of its cars at each step."""

import math

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import BEAMS, KMH_PER_M_S, RPM_PER_RAD_S
from hotlap.engines.sensors.observation import Observation

RANGE_M = 200.0
BOUND = 2.0
# Columns of an observation, by SCR's names.
SENSES = {
    "angle": slice(0, 1),
    "trackPos": slice(1, 2),
    "speedX": slice(2, 3),
    "speedY": slice(3, 4),
    "speedZ": slice(4, 5),
    "rpm": slice(5, 6),
    "gear": slice(6, 7),
    "z": slice(7, 8),
    "wheelSpinVel": slice(8, 12),
    "track": slice(12, 12 + BEAMS),
}
COLUMNS = SENSES["track"].stop
_SPINS, _BEAMS = SENSES["wheelSpinVel"].start, SENSES["track"].start
_PER_SPEED, _PER_REVS = KMH_PER_M_S / 300, RPM_PER_RAD_S / 10_000
INFO = ("distance_m", "time_s", "laps", "last_lap_s", "damage")


@inline
def _sense(seen: Observation, lane: int, row: Array) -> None:
    row[0], row[1] = seen.angle_rad[lane] * (1 / math.pi), seen.track_position[lane]
    row[2], row[3] = seen.speed_x_m_s[lane] * _PER_SPEED, seen.speed_y_m_s[lane] * _PER_SPEED
    row[4], row[5] = seen.speed_z_m_s[lane] * _PER_SPEED, seen.revs_rad_s[lane] * _PER_REVS
    row[6], row[7] = seen.gear[lane] * (1 / 6), seen.height_m[lane]
    for wheel in range(4):
        row[_SPINS + wheel] = seen.spin_rad_s[wheel, lane] * (1 / 300)
    for column in range(_BEAMS):
        row[column] = min(row[column], BOUND) if row[column] > -BOUND else -BOUND
    for beam in range(BEAMS):
        row[_BEAMS + beam] = seen.beams_m[beam, lane] * (1 / RANGE_M)


@kernel
def survey(
    blocks: Array, retired: Array, limits: Array, rows: Array, info: Array, ends: Array
) -> None:
    """Fill each car's row of `SENSES`, its column of `INFO`, and whether it has ended."""
    laps, widest, longest_s, lanes = limits[0], limits[1], limits[2], len(blocks[0].gear)
    for car in range(len(rows)):
        seen, lane = blocks[car // lanes], car % lanes
        _sense(seen, lane, rows[car])
        info[0, car], info[1, car] = seen.distance_m[lane], seen.time_s[lane]
        info[2, car], info[3, car] = seen.laps[lane], seen.last_lap_s[lane]
        info[4, car], is_off = seen.damage[lane], abs(seen.track_position[lane]) > widest
        ends[0, car] = is_over = retired[car] > 0 or seen.laps[lane] >= laps or is_off
        ends[1, car] = not is_over and seen.time_s[lane] >= longest_s
