"""The game's main loop."""

import math

from hotlap.compiled.hints import align_stack
from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import load, store
from hotlap.compiled.random import uniform
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import WIDTH
from hotlap.peons.brain import bear, look, mine_reached, think
from hotlap.peons.world import (
    BASE,
    BASE_RADIUS,
    CATCH_RADIUS,
    PEON_SPEED,
    PEONS,
    SEATS,
    STARVING_STEPS,
    Field,
    Peons,
    move_enemy,
)

_GOLD, _BIRTH_COST = 100.0, 1000.0


@inline
def productivity(mines_found: float, age: float) -> float:
    return (mines_found * _GOLD - _BIRTH_COST) / max(age, 1.0)


@inline
def _send_home(field: Field, peons: Peons, peon: int) -> None:
    """Put a peon anywhere in the base, so that copies of one network do not walk as one."""
    radius, turn_rad = BASE_RADIUS * math.sqrt(uniform(field)), math.tau * uniform(field)
    peons.x[peon] = BASE + radius * math.cos(turn_rad)
    peons.y[peon] = BASE + radius * math.sin(turn_rad)
    peons.journey_steps[peon] = 0.0


@inline
def _replace(field: Field, peons: Peons, peon: int, fitness: Array) -> None:
    peons.age[peon] = peons.mines_found[peon] = 0.0
    if field.evolving:
        for other in range(PEONS):
            fitness[other] = productivity(peons.mines_found[other], peons.age[other])
        bear(field, fitness, peons.weights, peons.weights, peon)
    _send_home(field, peons, peon)


@inline
def _walk(field: Field, peons: Peons, first: int) -> None:
    x, y = load(peons.x, first), load(peons.y, first)
    look(field, peons, x, y)
    east, north = think(peons, first)
    x, y = clamp(x + east * PEON_SPEED, 0.0, 1.0), clamp(y + north * PEON_SPEED, 0.0, 1.0)
    store(peons.x, first, x)
    store(peons.y, first, y)
    store(peons.reached, first, mine_reached(field, x, y))
    store(peons.age, first, load(peons.age, first) + 1.0)
    store(peons.journey_steps, first, load(peons.journey_steps, first) + 1.0)


@inline
def _is_caught(field: Field, x: float, y: float) -> bool:
    is_near = (x - field.enemy_x) ** 2 + (y - field.enemy_y) ** 2 < CATCH_RADIUS**2
    return is_near and (x - BASE) ** 2 + (y - BASE) ** 2 > BASE_RADIUS**2


@inline
def _meet_fate(field: Field, peons: Peons, peon: int, fitness: Array) -> None:
    if _is_caught(field, peons.x[peon], peons.y[peon]):
        field.caught += 1
        _replace(field, peons, peon, fitness)
    elif peons.reached[peon] >= 0.0:
        field.mines_found += 1
        field.last_mine = int(peons.reached[peon])
        peons.mines_found[peon] += 1.0
        _send_home(field, peons, peon)
    elif peons.journey_steps[peon] >= STARVING_STEPS:
        field.starved += 1
        _replace(field, peons, peon, fitness)


@kernel
def take_steps(fields: Array, peons: Peons, fitness: Array, steps: int) -> None:
    """Play some steps of the game. `fitness` is room to rank the peons in."""
    align_stack()
    field = fields[0]
    for _ in range(steps):
        for peon in range(PEONS if field.steps == 0 else 0):
            _send_home(field, peons, peon)
        field.steps += 1
        move_enemy(field, peons)
        for first in range(0, SEATS, WIDTH):
            _walk(field, peons, first)
        for peon in range(PEONS):
            _meet_fate(field, peons, peon, fitness)
