"""A peon's eight eyes and its feed-forward network, a vector of peons at a time, and new
networks from highly ranked ones."""

import math

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.memory import load, store
from hotlap.compiled.random import RandomStream, below, uniform
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import WIDTH, Vector, maximum, splat, sqrt, where
from hotlap.peons.world import MINE_RADIUS, PEONS, SEATS, Field, Peons

QUADRANTS = 4
EYES, HIDDEN, OUTPUTS = 2 * QUADRANTS, 6, 2
# Neuron by neuron, each with its bias first, so that a crossover keeps most neurons whole.
WEIGHTS = HIDDEN * (EYES + 1) + OUTPUTS * (HIDDEN + 1)
NEURON_VALUES = (EYES + HIDDEN) * WIDTH
_HALF_SIGHT = 0.25

_PARENTS = 6  # The best fifth.
_MUTANT_SHARE, _NOISE = 0.5, 0.3


@inline
def distance(east: Vector, north: Vector) -> Vector:
    return sqrt(east * east + north * north)


@inline
def _quadrant(east: Vector, north: Vector) -> Vector:
    """North-east, north-west, south-east or south-west."""
    return where(east < 0.0, 1.0, 0.0) + where(north < 0.0, 2.0, 0.0)


@inline
def _nearness(away: Vector) -> Vector:
    """An eye's reading: 1 for what touches it, fading to the 0 of an empty quadrant."""
    return _HALF_SIGHT / (away + _HALF_SIGHT)


@inline
def look(field: Field, peons: Peons, x: Vector, y: Vector) -> None:
    enemy_east, enemy_north = field.enemy_x - x, field.enemy_y - y
    enemy_nearness = _nearness(distance(enemy_east, enemy_north))
    for quadrant in range(QUADRANTS):
        total, count = splat(0.0), splat(0.0)
        for mine in range(field.mines):
            east, north = field.mine_x[mine] - x, field.mine_y[mine] - y
            seen = where(abs(_quadrant(east, north) - quadrant) < 0.5, 1.0, 0.0)
            total, count = total + seen * distance(east, north), count + seen
        mines = where(count > 0.0, _nearness(total / maximum(count, 1.0)), 0.0)
        enemy = where(abs(_quadrant(enemy_east, enemy_north) - quadrant) < 0.5, enemy_nearness, 0.0)
        store(peons.neurons, quadrant * WIDTH, mines)
        store(peons.neurons, (QUADRANTS + quadrant) * WIDTH, enemy)


@inline
def _fire(peons: Peons, first_seat: int, bias: int, first_source: int, sources: int) -> Vector:
    total = load(peons.weights, bias * SEATS + first_seat)
    for source in range(sources):
        weight = load(peons.weights, (bias + 1 + source) * SEATS + first_seat)
        total += weight * load(peons.neurons, (first_source + source) * WIDTH)
    return total / (abs(total) + 1.0)


@inline
def think(peons: Peons, first_seat: int) -> tuple[Vector, Vector]:
    """How far to go east and north, as shares of a full step."""
    for neuron in range(HIDDEN):
        fired = _fire(peons, first_seat, neuron * (EYES + 1), 0, EYES)
        store(peons.neurons, (EYES + neuron) * WIDTH, fired)
    east = _fire(peons, first_seat, HIDDEN * (EYES + 1), EYES, HIDDEN) * 2.0
    north = _fire(peons, first_seat, WEIGHTS - HIDDEN - 1, EYES, HIDDEN) * 2.0
    length = maximum(distance(east, north), 1.0)
    return east / length, north / length


@inline
def mine_reached(field: Field, x: Vector, y: Vector) -> Vector:
    reached = splat(-1.0)
    for mine in range(field.mines):
        away = distance(field.mine_x[mine] - x, field.mine_y[mine] - y)
        reached = where(away < MINE_RADIUS, float(mine), reached)
    return reached


@inline
def _gaussian(stream: RandomStream) -> float:
    return math.sqrt(-2.0 * math.log(1.0 - uniform(stream))) * math.cos(math.tau * uniform(stream))


@inline
def _parent(stream: RandomStream, fitness: Array) -> int:
    """Draw one of the best, by counting ranks: a kernel cannot allocate a sorted copy."""
    rank = below(stream, _PARENTS)
    for peon in range(PEONS):
        ahead = 0
        for other in range(PEONS):
            is_level = (fitness[other] == fitness[peon]) & (other < peon)
            ahead += (fitness[other] > fitness[peon]) | is_level
        if ahead == rank:
            return peon
    return 0


@inline
def bear(stream: RandomStream, fitness: Array, parents: Array, children: Array, seat: int) -> None:
    """A mutant of one parent, or a single-point crossover of two."""
    first = _parent(stream, fitness)
    if uniform(stream) < _MUTANT_SHARE:
        for weight in range(WEIGHTS):
            children[weight, seat] = parents[weight, first] + _NOISE * _gaussian(stream)
    else:
        second, cut = _parent(stream, fitness), 1 + below(stream, WEIGHTS - 1)
        for weight in range(WEIGHTS):
            children[weight, seat] = parents[weight, first if weight < cut else second]


@kernel
def bear_generation(streams: Array, fitness: Array, parents: Array, children: Array) -> None:
    for seat in range(PEONS):
        bear(streams[0], fitness, parents, children, seat)
