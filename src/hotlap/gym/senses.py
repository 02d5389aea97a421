"""What an environment does to its cars at each step, and what it reads of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import BEAMS, KMH_PER_M_S, RPM_PER_RAD_S
from hotlap.engines.sensors.noise import SCR_RANGE_M
from hotlap.engines.sensors.observation import SECTORS, Observation
from hotlap.policies.hosted.sensors import Sensors

BOUND = 2.0
# The columns of an observation, as slices by SCR's names. Only some environments have `opponents`.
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
    "opponents": slice(12 + BEAMS, 12 + BEAMS + SECTORS),
}
_SPINS, _BEAMS, _OPPONENTS = (SENSES[name].start for name in ("wheelSpinVel", "track", "opponents"))
_PER_ANGLE, _PER_SPEED, _PER_REVS = 1 / math.pi, KMH_PER_M_S / 300, RPM_PER_RAD_S / 10_000
_PER_GEAR, _PER_SPIN, _PER_RANGE = 1 / 6, 1 / 300, 1 / SCR_RANGE_M
_SCALES = np.repeat(
    [_PER_ANGLE, 1, _PER_SPEED, _PER_REVS, _PER_GEAR, 1, _PER_SPIN, _PER_RANGE],
    [1, 1, 3, 1, 1, 1, 4, BEAMS + SECTORS],
)
WHOLE_INFO = ("laps", "position", "track")
INFO = ("distance_m", "time_s", "last_lap_s", "damage", *WHOLE_INFO)


class Transition(NamedTuple):
    """What some agents are told."""

    observations: Array  # A row for each.
    rewards: Array
    ends: Array  # Whether each is terminated, and in a second row whether it is truncated.
    info: Array  # A row for each of `INFO`.

    @classmethod
    def empty(cls, agents: int, columns: int) -> "Transition":
        ends, info = np.empty((2, agents), bool), np.empty((len(INFO), agents))
        return cls(np.empty((agents, columns), np.float32), np.empty(agents), ends, info)


def observation_of(seen: Sensors, columns: int) -> Array:
    """The row that `survey` gives a car with these readings."""
    motion = *seen[:5], seen.revs_rad_s, seen.gear, seen.height_m, *seen.spin_rad_s
    scaled = _SCALES * (*motion, *seen.beams_m, *seen.opponents_m)
    return scaled[:columns].clip(-BOUND, BOUND).astype(np.float32)


@inline
def _sense(seen: Observation, lane: int, row: Array) -> None:
    row[0], row[1] = seen.angle_rad[lane] * _PER_ANGLE, seen.track_position[lane]
    row[2], row[3] = seen.speed_x_m_s[lane] * _PER_SPEED, seen.speed_y_m_s[lane] * _PER_SPEED
    row[4], row[5] = seen.speed_z_m_s[lane] * _PER_SPEED, seen.revs_rad_s[lane] * _PER_REVS
    row[6], row[7] = seen.gear[lane] * _PER_GEAR, seen.height_m[lane]
    for wheel in range(4):
        row[_SPINS + wheel] = seen.spin_rad_s[wheel, lane] * _PER_SPIN
    for column in range(_BEAMS):
        row[column] = min(row[column], BOUND) if row[column] > -BOUND else -BOUND
    for beam in range(BEAMS):
        row[_BEAMS + beam] = seen.beams_m[beam, lane] * _PER_RANGE
    for sector in range(len(row) - _OPPONENTS):
        row[_OPPONENTS + sector] = seen.opponents_m[sector, lane] * _PER_RANGE


@inline
def _locate(car: int, lanes: int) -> tuple[Any, Any]:
    """A block and a lane. Unsigned, they are not tested for being negative at each use."""
    return np.uint64(car) // np.uint64(lanes), np.uint64(car) % np.uint64(lanes)


@kernel
def work_controls(blocks: Array, cars: Array, agents: Array, actions: Array) -> None:
    """Give each car its agent's row of steering, throttle and brake."""
    lanes = len(blocks[0].gear)
    for index in range(len(cars)):
        block, lane = _locate(cars[index], lanes)
        car, action = blocks[block], actions[np.uint64(agents[index])]
        car.steer[lane], car.throttle[lane], car.brake[lane] = action[0], action[1], action[2]


@kernel
def survey(
    blocks: Array,
    observed: Array,
    rules: Array,
    counted_m: Array,
    cars: Array,
    agents: Array,
    rows: Array,
    rewards: Array,
    ends: Array,
    info: Array,
) -> None:
    """Fill in each agent's `Transition`. `counted_m` is each agent's distance at its last."""
    laps, widest, longest_s, lanes = rules[0], rules[1], rules[2], len(blocks[0].gear)
    for index in range(len(cars)):
        (block, lane), own = _locate(cars[index], lanes), np.uint64(agents[index])
        seen = observed[block]
        _sense(seen, lane, rows[own])
        rewards[own], counted_m[own] = seen.distance_m[lane] - counted_m[own], seen.distance_m[lane]
        info[0, own], info[1, own] = seen.distance_m[lane], seen.time_s[lane]
        info[2, own], info[3, own] = seen.last_lap_s[lane], seen.damage[lane]
        info[4, own], info[5, own], info[6, own] = seen.laps[lane], seen.position[lane], rules[3]
        is_out = blocks[block].retired[lane] > 0 or abs(seen.track_position[lane]) > widest
        ends[0, own] = is_over = is_out or seen.laps[lane] >= laps
        ends[1, own] = not is_over and seen.time_s[lane] >= longest_s
