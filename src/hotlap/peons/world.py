"""The field, the peons and enemies on it, and the scenarios in which they meet.

The field is 1 by 1, with y upwards, and time goes in steps. Four layouts of mines have four
enemies each, and a seventeenth scenario shares neither.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
import pydantic

from hotlap.compiled.kernel import inline
from hotlap.compiled.random import RandomStream
from hotlap.compiled.records import Array, Flag, Float32, Int32, Int64
from hotlap.compiled.vectors import WIDTH

PEONS = 30
SEATS = -(-PEONS // WIDTH) * WIDTH  # The spare lanes never play.
MAX_MINES = 4
STEPS_PER_S = 250

BASE = 0.5  # Its x and its y.
BASE_RADIUS = 0.07  # Nobody is caught inside it.
MINE_RADIUS, CATCH_RADIUS = 0.03, 0.05
PEON_SPEED = 0.004
# The paper's fitness rises with age alone, so a peon that hid for ever would come to lead.
STARVING_STEPS = 400

PerMine = Annotated[Array, (np.float32, (MAX_MINES,))]

CHASER, GUARD, PATROL, AMBUSHER, BLOCKER, PERSON = range(6)
# A hunter as fast as its prey would leave nothing to learn.
_HUNTING_SPEED, _MARCHING_SPEED, _PERSON_SPEED = 0.5 * PEON_SPEED, PEON_SPEED, 2 * PEON_SPEED
_GUARD_RADIUS, _SWEEP, _SWEEP_STEPS = 0.07, 0.12, 200


class Field(RandomStream):
    mines: Int32
    mine_x: PerMine
    mine_y: PerMine
    last_mine: Int32  # The one that a peon last reached.
    enemy: Int32  # Its kind.
    enemy_x: Float32
    enemy_y: Float32
    patrol_mine: Int32
    pointer_x: Float32
    pointer_y: Float32
    evolving: Flag
    steps: Int64
    mines_found: Int64
    caught: Int64
    starved: Int64


class Peons(NamedTuple):
    """Floats, with an entry or a column per seat."""

    x: Array
    y: Array
    age: Array
    journey_steps: Array
    mines_found: Array
    weights: Array
    # Room to work in.
    reached: Array  # A mine's number, or -1.
    neurons: Array


@inline
def _head_for(field: Field, x: float, y: float, speed: float) -> bool:
    """Move the enemy a step towards a place, and say whether it has arrived."""
    east, north = x - field.enemy_x, y - field.enemy_y
    share = speed / max(math.sqrt(east * east + north * north), speed)
    field.enemy_x += share * east
    field.enemy_y += share * north
    return share >= 1.0


@inline
def _hunt_near(field: Field, peons: Peons, x: float, y: float) -> None:
    """Go for the peon outside the base that is nearest to a place."""
    least, prey_x, prey_y = math.inf, x, y
    for peon in range(PEONS):
        square = (peons.x[peon] - x) ** 2 + (peons.y[peon] - y) ** 2
        is_out = (peons.x[peon] - BASE) ** 2 + (peons.y[peon] - BASE) ** 2 > BASE_RADIUS**2
        if is_out and square < least:
            least, prey_x, prey_y = square, peons.x[peon], peons.y[peon]
    _head_for(field, prey_x, prey_y, _HUNTING_SPEED)


@inline
def _guard(field: Field) -> None:
    turn_rad = math.tau * field.steps / _SWEEP_STEPS
    x = field.mine_x[0] + _GUARD_RADIUS * math.cos(turn_rad)
    _head_for(field, x, field.mine_y[0] + _GUARD_RADIUS * math.sin(turn_rad), _MARCHING_SPEED)


@inline
def _patrol(field: Field) -> None:
    mine = field.patrol_mine % field.mines
    arrived = _head_for(field, field.mine_x[mine], field.mine_y[mine], _MARCHING_SPEED)
    field.patrol_mine = mine + arrived


@inline
def _block(field: Field) -> None:
    east, north = field.mine_x[field.last_mine] - BASE, field.mine_y[field.last_mine] - BASE
    across = _SWEEP * math.sin(math.tau * field.steps / _SWEEP_STEPS)
    across /= max(math.sqrt(east * east + north * north), BASE_RADIUS)
    x, y = BASE + east / 2 - across * north, BASE + north / 2 + across * east
    _head_for(field, x, y, _MARCHING_SPEED)


@inline
def move_enemy(field: Field, peons: Peons) -> None:
    if field.enemy == CHASER:
        _hunt_near(field, peons, field.enemy_x, field.enemy_y)
    elif field.enemy == GUARD:
        _guard(field)
    elif field.enemy == PATROL:
        _patrol(field)
    elif field.enemy == AMBUSHER:
        _hunt_near(field, peons, field.mine_x[field.last_mine], field.mine_y[field.last_mine])
    elif field.enemy == BLOCKER:
        _block(field)
    else:
        _head_for(field, field.pointer_x, field.pointer_y, _PERSON_SPEED)


class PeonScenario(NamedTuple):
    layout: str
    mines: tuple[tuple[float, float], ...]
    enemy: str
    enemy_kind: int


# A guard takes the first mine, so none is nearer to the base than that one.
_LAYOUTS = {
    "four corners": ((0.2, 0.8), (0.8, 0.8), (0.8, 0.2), (0.2, 0.2)),
    "east and west": ((0.14, 0.56), (0.9, 0.4)),
    "near and far": ((0.68, 0.66), (0.18, 0.86), (0.14, 0.2)),
    "the north": ((0.5, 0.88), (0.82, 0.84), (0.18, 0.84)),
}
_ENEMIES = {"chaser": CHASER, "guard": GUARD, "patrol": PATROL, "ambusher": AMBUSHER}
_KNOWN = [
    PeonScenario(*layout, *enemy) for layout in _LAYOUTS.items() for enemy in _ENEMIES.items()
]
_NOVEL = PeonScenario("the far south-east", ((0.74, 0.12), (0.9, 0.24)), "blocker", BLOCKER)

SCENARIOS = dict(enumerate([*_KNOWN, _NOVEL], 1))
TRAINING, NOVEL = range(1, len(_KNOWN) + 1), len(SCENARIOS)
ScenarioNumber = Annotated[int, pydantic.Field(ge=1, le=NOVEL)]
