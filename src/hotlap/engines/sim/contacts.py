"""Cars that shelter or hit each other, or hit a pit wall.

TORCS's blow is meant to be elastic, but it takes a car's reach towards the blow for its lever. End
on it is too weak, so it comes again in each step until the two stop closing.
"""

import math
from typing import NamedTuple

from hotlap.compiled.hints import unknown
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, growth
from hotlap.compiled.vectors import Mask, Vector, any_lane, maximum, minimum, quarters, sqrt, where
from hotlap.engines.sim.block import STEP_S, STEPS, TICK_S, Block
from hotlap.engines.sim.body import shove, track_direction, turned
from hotlap.engines.sim.boxes import (
    Box,
    Pair,
    dot,
    extent_m,
    last_face,
    leftwards,
    levers_m,
    seen_from,
)
from hotlap.engines.sim.damage import harm
from hotlap.engines.sim.ground import shortest_m
from hotlap.engines.sim.terrain import SEMI_PRO_DAMAGE, Barrier

_MAX_PUSH_M, _WALL_PUSH_M = 0.05, 0.02  # In a step.
_MAX_SPIN_RAD_S = 3.0
_DAMAGE_PER_N_S, _FRONT_DAMAGE = 0.1 * SEMI_PRO_DAMAGE, 1.5
_WALL_DAMAGE_PER_N_S, _WALL_SPIN = 2e-5, 0.5  # As shares of a car's.
_FRONT_SLOPE = 3**-0.5  # A blow within 60 degrees of the nose is at the front.
_SLIPSTREAM_M_S = 10.0  # The least speed that has one.
_ALIGNED_COS, _WAKE_COS = math.cos(math.radians(8)), math.cos(math.radians(10))


class Point(NamedTuple):
    """Where a car is struck."""

    outwards: Pair  # In the car's frame.
    reach_m: Vector  # Of the point that way, from the centre.
    lever_m: Vector  # Of the point to the left of that.
    damage_per_n_s: Vector


@inline
def _to_world(car: Block, own: Pair) -> Pair:
    return Pair(*turned(own.x, own.y, car.yaw_cos, car.yaw_sin))


@inline
def _velocity_m_s(car: Block) -> Pair:
    return Pair(car.speed_x_m_s, car.speed_y_m_s)


@inline
def _box(car: Block, centre_m: Pair, margin_m: Vector | float) -> Box:
    spec = car.spec
    return Box(
        centre_m, Pair(car.yaw_cos, car.yaw_sin), spec.half_length_m, spec.half_body_m + margin_m
    )


@inline
def _point(box: Box, normal: Pair, lever_m: Vector) -> Point:
    outwards, reach_m = seen_from(box, normal), extent_m(box, normal)
    forward_m = reach_m * outwards.x - lever_m * outwards.y
    left_m = reach_m * outwards.y + lever_m * outwards.x
    at_front = forward_m > _FRONT_SLOPE * abs(left_m)
    return Point(outwards, reach_m, lever_m, _DAMAGE_PER_N_S * where(at_front, _FRONT_DAMAGE, 1.0))


@inline
def _closing_m_s(car: Block, point: Point) -> Vector:
    return dot(_velocity_m_s(car), point.outwards) - car.yaw_rate_rad_s * point.lever_m


@inline
def _per_kg(car: Block, point: Point) -> Vector:
    """How easily TORCS takes the point to give way. It leaves out the fuel."""
    return 1.0 / car.spec.mass_kg + point.reach_m * point.reach_m * car.spec.per_yaw_inertia


@inline
def _take_blow(car: Block, point: Point, impulse_n_s: Vector, spin_share: float) -> None:
    struck, loss_m_s = impulse_n_s > 0.0, impulse_n_s / car.spec.mass_kg
    car.speed_x_m_s = where(struck, car.speed_x_m_s - loss_m_s * point.outwards.x, car.speed_x_m_s)
    car.speed_y_m_s = where(struck, car.speed_y_m_s - loss_m_s * point.outwards.y, car.speed_y_m_s)
    gain_rad_s = impulse_n_s * point.lever_m * point.reach_m * car.spec.per_yaw_inertia
    spin = clamp(car.yaw_rate_rad_s + spin_share * gain_rad_s, -_MAX_SPIN_RAD_S, _MAX_SPIN_RAD_S)
    car.yaw_rate_rad_s = where(struck, spin, car.yaw_rate_rad_s)


@inline
def _back_off(car: Block, point: Point, hit: Mask, push_m: Vector) -> None:
    back_m = Pair(push_m * point.outwards.x, push_m * point.outwards.y)
    shove(car, where(hit, -back_m.x, 0.0), where(hit, -back_m.y, 0.0))


@inline
def _lean_m(car: Block) -> Pair:
    """How far pitch and roll move the top of a car's box.

    Boxes touch at their top or bottom, and TORCS pushes them apart by the distance between those
    points at floor level. That parts cars that only lean on each other, with no blow.
    """
    height_m = car.spec.half_height_m
    return _to_world(car, Pair(height_m * car.pitch_rad, -height_m * car.roll_rad))


@inline
def collide(a: Block, b: Block) -> None:
    apart_m = Pair(b.x_m - a.x_m, b.y_m - a.y_m)
    reach_m = a.spec.half_length_m + b.spec.half_length_m + a.spec.half_body_m + b.spec.half_body_m
    if not any_lane(dot(apart_m, apart_m) < reach_m * reach_m):
        return
    box_a, box_b = _box(a, Pair(0.0 * reach_m, 0.0 * reach_m), 0.0), _box(b, apart_m, 0.0)
    speed_a, speed_b = _to_world(a, _velocity_m_s(a)), _to_world(b, _velocity_m_s(b))
    approach = Pair(speed_a.x - speed_b.x, speed_a.y - speed_b.y)
    face = last_face(box_a, box_b, approach)
    # Where a track crosses itself, one car is on the bridge.
    level = abs(b.z_m - a.z_m) < a.spec.half_length_m
    hit = (face.depth_m > 0.0) & level & (a.towed_s + b.towed_s == 0.0)
    if not any_lane(hit):
        return
    levers = levers_m(box_a, box_b, face.normal)
    point_a = _point(box_a, face.normal, levers.x)
    point_b = _point(box_b, Pair(-face.normal.x, -face.normal.y), -levers.y)
    elastic_kg = 2.0 / (_per_kg(a, point_a) + _per_kg(b, point_b))
    lean_a, lean_b = _lean_m(a), _lean_m(b)
    lean_m, across = Pair(lean_a.x - lean_b.x, lean_a.y - lean_b.y), leftwards(face.normal)
    gap_m = abs(dot(lean_m, face.normal))
    slide_m = abs(dot(lean_m, across)) + abs(dot(approach, across)) * STEP_S

    # The last tick again, in TORCS's steps, along the normal alone.
    closing_m_s = _closing_m_s(a, point_a) + _closing_m_s(b, point_b)
    depth_m = face.depth_m - maximum(closing_m_s, 0.0) * TICK_S
    for _ in range(unknown(STEPS)):
        depth_m += closing_m_s * STEP_S
        touching = hit & (depth_m > 0.0)
        push_m = sqrt((depth_m - gap_m) * (depth_m - gap_m) + slide_m * slide_m)
        depth_m -= where(touching, 2.0 * minimum(push_m, _MAX_PUSH_M), 0.0)
        impulse_n_s = where(touching, maximum(closing_m_s, 0.0) * elastic_kg, 0.0)
        for car, point in ((a, point_a), (b, point_b)):
            _take_blow(car, point, impulse_n_s, 1.0)
            harm(car, impulse_n_s * point.damage_per_n_s)
            car.touched = where(impulse_n_s > 0.0, 1.0, car.touched)
        closing_m_s = _closing_m_s(a, point_a) + _closing_m_s(b, point_b)
    parted_m = maximum(0.5 * (face.depth_m - depth_m), 0.0)
    _back_off(a, point_a, hit, parted_m)
    _back_off(b, point_b, hit, parted_m)


@inline
def _pit_wall(car: Block, barrier: Barrier, lap_m: float) -> Box:
    """The wall by a car's first corner, straightened, and with the car at the origin."""
    along = Pair(*track_direction(car))
    across, half_width_m = leftwards(along), 0.5 * quarters(barrier.wall_width_m)[0]
    ahead_m = shortest_m(quarters(barrier.wall_station_m)[0] - car.station_m, lap_m)
    left_m = quarters(barrier.side)[0] * (car.half_width_m + half_width_m) - car.offset_m
    centre_m = Pair(ahead_m * along.x + left_m * across.x, ahead_m * along.y + left_m * across.y)
    return Box(centre_m, along, quarters(barrier.wall_half_length_m)[0], half_width_m)


@inline
def hit_pit_wall(car: Block, barrier: Barrier, near: Mask, lap_m: float) -> None:
    """Bounce the `near` cars off the wall beside the road: off either side of it, or its end."""
    spec = car.spec
    underside_m = car.height_m - spec.centre_height_m - spec.half_height_m
    low = near & (underside_m < quarters(barrier.wall_height_m)[0])
    if not any_lane(low & (quarters(barrier.wall_width_m)[0] > 0.0)):
        return
    box = _box(car, Pair(0.0 * car.grip, 0.0 * car.grip), spec.margin_m)
    wall = _pit_wall(car, barrier, lap_m)
    face = last_face(box, wall, _to_world(car, _velocity_m_s(car)))
    hit = low & (wall.half_width_m > 0.0) & (face.depth_m > 0.0)
    if not any_lane(hit):
        return
    point = _point(box, face.normal, levers_m(box, wall, face.normal).x)
    elastic_kg = 2.0 / _per_kg(car, point)
    for _ in range(unknown(STEPS)):
        impulse_n_s = where(hit, maximum(_closing_m_s(car, point), 0.0) * elastic_kg, 0.0)
        _take_blow(car, point, impulse_n_s, _WALL_SPIN)
        harm(car, impulse_n_s * impulse_n_s * _WALL_DAMAGE_PER_N_S * point.damage_per_n_s)
    _back_off(car, point, hit, maximum(face.depth_m, _WALL_PUSH_M))
    car.scraped_m += where(hit, face.depth_m, 0.0)


@inline
def _shelter(car: Block, other: Block, to_other: Pair, gap_m: Vector, together: Mask) -> None:
    speed = _to_world(car, _velocity_m_s(car))
    size = gap_m * sqrt(speed.x * speed.x + speed.y * speed.y)
    ahead = (speed.x * to_other.x + speed.y * to_other.y) / size
    behind_other, before_other = together & (ahead > _WAKE_COS), together & (ahead < -_ALIGNED_COS)
    if any_lane(behind_other | before_other):
        wake_m = where(
            behind_other,
            other.spec.wake_s * other.speed_x_m_s,
            0.25 * car.spec.wake_s * car.speed_x_m_s,
        )
        air = 1.0 - where(behind_other, 1.0, 0.15) / growth(gap_m / wake_m)
        sheltered = minimum(air * air, car.drag_share)
        car.drag_share = where(behind_other | before_other, sheltered, car.drag_share)


@inline
def share_slipstream(a: Block, b: Block) -> None:
    """Give a car that is close behind another less drag, and the one in front a little less."""
    aligned = a.yaw_cos * b.yaw_cos + a.yaw_sin * b.yaw_sin > _ALIGNED_COS
    together = aligned & (minimum(a.speed_x_m_s, b.speed_x_m_s) > _SLIPSTREAM_M_S)
    if any_lane(together):
        east_m, north_m = b.x_m - a.x_m, b.y_m - a.y_m
        gap_m = sqrt(east_m * east_m + north_m * north_m)
        _shelter(a, b, Pair(east_m, north_m), gap_m, together)
        _shelter(b, a, Pair(-east_m, -north_m), gap_m, together)
