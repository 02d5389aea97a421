"""From frames to observations, and from actions to controls."""

import math

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import BEAMS, KMH_PER_M_S, RPM_PER_RAD_S
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.gearbox import choose_gear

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
_FIRST_SPIN, _FIRST_BEAM = SENSES["wheelSpinVel"].start, SENSES["track"].start
_PER_SPEED = KMH_PER_M_S / 300


@inline
def _observe(frame: Frame, row: Array) -> None:
    row[0], row[1] = frame.angle_rad / math.pi, frame.track_position
    row[2], row[3] = frame.speed_x_m_s * _PER_SPEED, frame.speed_y_m_s * _PER_SPEED
    row[4], row[5] = frame.speed_z_m_s * _PER_SPEED, frame.revs_rad_s * (RPM_PER_RAD_S / 10_000)
    row[6], row[7] = frame.gear * (1 / 6), frame.height_m
    for wheel in range(4):
        row[_FIRST_SPIN + wheel] = frame.spin_rad_s[wheel] * (1 / 300)
    for column in range(_FIRST_BEAM):
        row[column] = min(max(row[column], -BOUND), BOUND)
    for beam in range(BEAMS):
        row[_FIRST_BEAM + beam] = frame.beams_m[beam] * (1 / RANGE_M)


@kernel
def observe(frames: Array, observations: Array) -> None:
    for car in range(len(frames)):
        _observe(frames[car], observations[car])


@kernel
def act(actions: Array, frames: Array, shifts: Array, blocks: Array) -> None:
    lanes = len(blocks[0].gear)
    for car in range(len(actions)):
        block, lane, frame = blocks[car // lanes], car % lanes, frames[car]
        block.steer[lane] = actions[car, 0]
        block.throttle[lane], block.brake[lane] = actions[car, 1], actions[car, 2]
        block.wanted_gear[lane] = choose_gear(shifts[0], frame.gear, frame.speed_x_m_s)
