"""The barriers at the outside of the verges, which stop a car's corners and may turn it."""

from typing import NamedTuple

from hotlap.compiled.hints import unknown
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.vectors import (
    Mask,
    Vector,
    any_lane,
    copysign,
    floor,
    maximum,
    minimum,
    sqrt,
    where,
)
from hotlap.engines.sim.block import STEP_S, STEPS, TICK_S, Block, largest
from hotlap.engines.sim.body import shove, twist
from hotlap.engines.sim.damage import harm
from hotlap.engines.sim.terrain import Barrier

_TURN_PER_M2, _MAX_SPIN_RAD_S = 0.1, 6.0
_IMPACT_DAMAGE, _SCRAPING_DAMAGE = 0.5, 0.005
_MOST_TYRES_GAIN_M_S = 0.6  # In a tick.
# A corner that a barrier has just stopped dead is still pressed against it.
_TOUCHING_M, _PRESSING_M_S = -1e-5, -1e-3
_MEAN_LAG = 0.5 - 0.5 / STEPS  # Of a tick's steps behind its last, in ticks.
_NOWHERE = -1e3


class ScrapingCorner(NamedTuple):
    """A corner's way across the barrier, during one step of the last tick."""

    depth_m: Vector
    closing_m_s: Vector
    # What each step adds to those: by the tyres' push, and as the barrier curves from its chord.
    gain_m_s: Vector
    creep_m: Vector
    lever_m: Vector  # Along the barrier, from the centre of gravity.


class Fence(NamedTuple):
    """The barrier at a car's deepest corner. Its normal points outwards, in the car's frame."""

    normal_x: Vector
    normal_y: Vector
    friction: Vector
    rebound: Vector
    damage: Vector


@inline
def _rewound(car: Block, depth_m: Vector, outwards_m_s: Vector, lever_m: Vector) -> ScrapingCorner:
    """A corner at the start of the last tick, from its end. One that scrapes began it there."""
    closing_m_s = outwards_m_s + car.yaw_rate_rad_s * lever_m
    gain_m_s = (closing_m_s - depth_m * (1 / TICK_S)) * (1 / _MEAN_LAG)
    pressed = (car.scraped_m > 0.0) & (depth_m > 0.0)
    gain_m_s = where(pressed, clamp(gain_m_s, 0.0, _MOST_TYRES_GAIN_M_S), 0.0)
    free_m = depth_m - (closing_m_s - gain_m_s * _MEAN_LAG) * TICK_S
    start_m = minimum(free_m, maximum(closing_m_s, 0.0) * STEP_S)
    each_m_s, creep_m = gain_m_s * (1 / STEPS), (free_m - start_m) * (1 / STEPS)
    return ScrapingCorner(start_m, closing_m_s - gain_m_s + each_m_s, each_m_s, creep_m, lever_m)


@inline
def _moved(
    corner: ScrapingCorner, push_m: Vector, kick_m_s: Vector, spin_rad_s: Vector
) -> ScrapingCorner:
    """A corner a step later, after the barrier's push, kick and clockwise spin to the car.

    TORCS looks at the corners before it moves the car, so the kick comes too late for this step.
    """
    depth_m, closing_m_s, gain_m_s, creep_m, lever_m = corner
    depth_m = (depth_m + creep_m - push_m) + closing_m_s * STEP_S
    closing_m_s = (closing_m_s + gain_m_s - kick_m_s) - spin_rad_s * lever_m
    return ScrapingCorner(depth_m, closing_m_s, gain_m_s, creep_m, lever_m)


@inline
def _struck(corner: ScrapingCorner, fence: Fence, hit: Mask) -> tuple[Vector, Vector, Vector]:
    """The speed that friction takes and that the rebound takes, and 1 if it does damage."""
    touching = hit & (corner.depth_m > _TOUCHING_M)
    blow = touching & (corner.closing_m_s > _PRESSING_M_S)
    rubbed_m_s = where(touching, corner.closing_m_s * fence.friction, 0.0)
    return rubbed_m_s, where(blow, fence.rebound * corner.closing_m_s, 0.0), where(blow, 1.0, 0.0)


@inline
def _damage(outwards_m_s: Vector, along_m_s: Vector) -> Vector:
    speed_m_s = maximum(sqrt(outwards_m_s * outwards_m_s + along_m_s * along_m_s), 1.0)
    square_on_m_s = outwards_m_s * outwards_m_s / speed_m_s
    scraping_m_s = speed_m_s + outwards_m_s
    return _IMPACT_DAMAGE * square_on_m_s * square_on_m_s + _SCRAPING_DAMAGE * scraping_m_s


@inline
def _rebound(car: Block, fence: Fence, depths_m: tuple[Vector, Vector], hit: Mask) -> None:
    """Play the last tick again in TORCS's steps, across the barrier, for two leading corners.

    In each step a barrier takes a share of every touching corner's closing speed from the whole
    car. Its friction also turns the car, clockwise on either side of the road.
    """
    normal_x, normal_y = fence.normal_x, fence.normal_y
    ahead_m = copysign(car.spec.half_length_m, normal_x)
    left_m = copysign(car.spec.half_width_m, normal_y)
    # The second corner is at the other end of the side that lies flatter against the barrier.
    flip = where(ahead_m * normal_x < left_m * normal_y, -1.0, 1.0)
    turning = (ahead_m * normal_x + left_m * normal_y) * _TURN_PER_M2
    second_turning = (ahead_m * normal_x - left_m * normal_y) * flip * _TURN_PER_M2
    outwards_m_s = car.speed_x_m_s * normal_x + car.speed_y_m_s * normal_y
    along_m_s = car.speed_x_m_s * normal_y - car.speed_y_m_s * normal_x
    first = _rewound(car, depths_m[0], outwards_m_s, ahead_m * normal_y - left_m * normal_x)
    second = _rewound(
        car, depths_m[1], outwards_m_s, (ahead_m * normal_y + left_m * normal_x) * flip
    )
    lost_m_s = spun_rad_s = back_m = turned_rad = points = 0.0 * car.grip
    for _ in range(unknown(STEPS)):
        rubbed_m_s, bounced_m_s, blows = _struck(first, fence, hit)
        also_rubbed_m_s, also_bounced_m_s, more_blows = _struck(second, fence, hit)
        kick_m_s = (rubbed_m_s + also_rubbed_m_s) + (bounced_m_s + also_bounced_m_s)
        spin_rad_s = turning * rubbed_m_s + second_turning * also_rubbed_m_s
        push_m = maximum(first.depth_m, 0.0) + maximum(second.depth_m, 0.0)
        first = _moved(first, push_m, kick_m_s, spin_rad_s)
        second = _moved(second, push_m, kick_m_s, spin_rad_s)
        each = floor(fence.damage * _damage(outwards_m_s - lost_m_s, along_m_s))
        points += each * (blows + more_blows)
        back_m, turned_rad = back_m + push_m + lost_m_s * STEP_S, turned_rad + spun_rad_s * STEP_S
        lost_m_s, spun_rad_s = lost_m_s + kick_m_s, spun_rad_s - spin_rad_s

    harm(car, points)
    car.scraped_m = back_m = where(hit, back_m, 0.0)
    car.speed_x_m_s -= lost_m_s * normal_x
    car.speed_y_m_s -= lost_m_s * normal_y
    yaw_rate_rad_s = clamp(car.yaw_rate_rad_s + spun_rad_s, -_MAX_SPIN_RAD_S, _MAX_SPIN_RAD_S)
    car.yaw_rate_rad_s = where(hit, yaw_rate_rad_s, car.yaw_rate_rad_s)
    car.hit_barrier = where(lost_m_s > 0.0, 1.0, 0.0)
    shove(car, -back_m * normal_x, -back_m * normal_y)
    twist(car, turned_rad)


@inline
def _at(deepest: Mask, values: Vector, hit: Mask) -> Vector:
    return where(hit, largest(where(deepest, values, _NOWHERE)), 0.0)


@inline
def hit_barriers(car: Block, barrier: Barrier, corners: tuple[Vector, Vector], near: Mask) -> None:
    """Put those of the `near` cars whose corners have run into a barrier back inside it."""
    stations_m, offsets_m = corners
    beyond_m = barrier.beyond_m + barrier.taper * (stations_m - barrier.from_m)
    depths_m = abs(offsets_m) - (car.half_width_m - car.spec.margin_m) - beyond_m
    deepest_m = largest(depths_m)
    hit = near & (deepest_m > 0.0)
    if not any_lane(hit):
        car.scraped_m = 0.0 * car.grip
        return
    deepest = depths_m == deepest_m
    east, north = _at(deepest, barrier.normal_east, hit), _at(deepest, barrier.normal_north, hit)
    fence = Fence(
        east * car.yaw_cos + north * car.yaw_sin,
        north * car.yaw_cos - east * car.yaw_sin,
        _at(deepest, barrier.friction, hit),
        _at(deepest, barrier.rebound, hit),
        _at(deepest, barrier.damage, hit),
    )
    beside = (barrier.side == _at(deepest, barrier.side, hit)) & ~deepest
    _rebound(car, fence, (deepest_m, largest(where(beside, depths_m, _NOWHERE))), hit)
