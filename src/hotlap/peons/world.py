"""The field and all that is on it. It is 1 by 1, with y upwards, and time goes in steps."""

from typing import Annotated, NamedTuple

import numpy as np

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
