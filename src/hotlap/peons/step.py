"""The game's main loop, a vector of peons at a time: each peon's eight eyes, its feed-forward
network, and the breeding of its successor."""

import math

from hotlap.compiled.hints import align_stack
from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import load, store
from hotlap.compiled.random import RandomStream, below, uniform
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import WIDTH, Vector, maximum, splat, sqrt, where
from hotlap.peons import world

QUADRANTS = 4
EYES, HIDDEN, OUTPUTS = 2 * QUADRANTS, 6, 2
# Neuron by neuron, each with its bias first, so that a crossover keeps most neurons whole.
WEIGHTS = HIDDEN * (EYES + 1) + OUTPUTS * (HIDDEN + 1)
NEURON_VALUES = (EYES + HIDDEN) * WIDTH
_HALF_SIGHT = 0.25

_PARENTS = 6  # The best fifth.
_MUTANT_SHARE, _NOISE = 0.5, 0.3

_GOLD, _BIRTH_COST = 100.0, 1000.0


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
def look(field: world.Field, peons: world.Peons, x: Vector, y: Vector) -> None:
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
def _fire(
    peons: world.Peons, first_seat: int, bias: int, first_source: int, sources: int
) -> Vector:
    total = load(peons.weights, bias * world.SEATS + first_seat)
    for source in range(sources):
        weight = load(peons.weights, (bias + 1 + source) * world.SEATS + first_seat)
        total += weight * load(peons.neurons, (first_source + source) * WIDTH)
    return total / (abs(total) + 1.0)


@inline
def think(peons: world.Peons, first_seat: int) -> tuple[Vector, Vector]:
    """How far to go east and north, as shares of a full step."""
    for neuron in range(HIDDEN):
        fired = _fire(peons, first_seat, neuron * (EYES + 1), 0, EYES)
        store(peons.neurons, (EYES + neuron) * WIDTH, fired)
    east = _fire(peons, first_seat, HIDDEN * (EYES + 1), EYES, HIDDEN) * 2.0
    north = _fire(peons, first_seat, WEIGHTS - HIDDEN - 1, EYES, HIDDEN) * 2.0
    length = maximum(distance(east, north), 1.0)
    return east / length, north / length


@inline
def mine_reached(field: world.Field, x: Vector, y: Vector) -> Vector:
    reached = splat(-1.0)
    for mine in range(field.mines):
        away = distance(field.mine_x[mine] - x, field.mine_y[mine] - y)
        reached = where(away < world.MINE_RADIUS, float(mine), reached)
    return reached


@inline
def _gaussian(stream: RandomStream) -> float:
    return math.sqrt(-2.0 * math.log(1.0 - uniform(stream))) * math.cos(math.tau * uniform(stream))


@inline
def _parent(stream: RandomStream, fitness: Array) -> int:
    """Draw one of the best, by counting ranks: a kernel cannot allocate a sorted copy."""
    rank = below(stream, _PARENTS)
    for peon in range(world.PEONS):
        ahead = 0
        for other in range(world.PEONS):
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
    for seat in range(world.PEONS):
        bear(streams[0], fitness, parents, children, seat)


@inline
def productivity(mines_found: float, age: float) -> float:
    return (mines_found * _GOLD - _BIRTH_COST) / max(age, 1.0)


@inline
def _send_home(field: world.Field, peons: world.Peons, peon: int) -> None:
    """Put a peon anywhere in the base, so that copies of one network do not walk as one."""
    radius, turn_rad = world.BASE_RADIUS * math.sqrt(uniform(field)), math.tau * uniform(field)
    peons.x[peon] = world.BASE + radius * math.cos(turn_rad)
    peons.y[peon] = world.BASE + radius * math.sin(turn_rad)
    peons.journey_steps[peon] = 0.0


@inline
def _replace(field: world.Field, peons: world.Peons, peon: int, fitness: Array) -> None:
    peons.age[peon] = peons.mines_found[peon] = 0.0
    if field.evolving:
        for other in range(world.PEONS):
            fitness[other] = productivity(peons.mines_found[other], peons.age[other])
        bear(field, fitness, peons.weights, peons.weights, peon)
    _send_home(field, peons, peon)


@inline
def _walk(field: world.Field, peons: world.Peons, first: int) -> None:
    x, y = load(peons.x, first), load(peons.y, first)
    look(field, peons, x, y)
    east, north = think(peons, first)
    x, y = (
        clamp(x + east * world.PEON_SPEED, 0.0, 1.0),
        clamp(y + north * world.PEON_SPEED, 0.0, 1.0),
    )
    store(peons.x, first, x)
    store(peons.y, first, y)
    store(peons.reached, first, mine_reached(field, x, y))
    store(peons.age, first, load(peons.age, first) + 1.0)
    store(peons.journey_steps, first, load(peons.journey_steps, first) + 1.0)


@inline
def _is_caught(field: world.Field, x: float, y: float) -> bool:
    is_near = (x - field.enemy_x) ** 2 + (y - field.enemy_y) ** 2 < world.CATCH_RADIUS**2
    return is_near and (x - world.BASE) ** 2 + (y - world.BASE) ** 2 > world.BASE_RADIUS**2


@inline
def _meet_fate(field: world.Field, peons: world.Peons, peon: int, fitness: Array) -> None:
    if _is_caught(field, peons.x[peon], peons.y[peon]):
        field.caught += 1
        _replace(field, peons, peon, fitness)
    elif peons.reached[peon] >= 0.0:
        field.mines_found += 1
        field.last_mine = int(peons.reached[peon])
        peons.mines_found[peon] += 1.0
        _send_home(field, peons, peon)
    elif peons.journey_steps[peon] >= world.STARVING_STEPS:
        field.starved += 1
        _replace(field, peons, peon, fitness)


@kernel
def take_steps(fields: Array, peons: world.Peons, fitness: Array, steps: int) -> None:
    """Play some steps of the game. `fitness` is room to rank the peons in."""
    align_stack()
    field = fields[0]
    for _ in range(steps):
        for peon in range(world.PEONS if field.steps == 0 else 0):
            _send_home(field, peons, peon)
        field.steps += 1
        world.move_enemy(field, peons)
        for first in range(0, world.SEATS, WIDTH):
            _walk(field, peons, first)
        for peon in range(world.PEONS):
            _meet_fate(field, peons, peon, fitness)
