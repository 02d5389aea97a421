"""Cars that hit each other, as boxes seen from above."""

from typing import NamedTuple

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.vectors import Mask, Vector, any_lane, copysign, floor, maximum, minimum, where
from hotlap.engines.sim.block import Block
from hotlap.sensors.state import TOWED_M_S

_MAX_PUSH_M = 0.5
_MAX_SPIN_RAD_S = 3.0
_DAMAGE_PER_N_S, _FRONT_DAMAGE = 0.08, 1.5
# Faces that meet at less than this angle rock onto each other, and push at their middle.
_FLUSH_RAD = 0.04


class Pair(NamedTuple):
    """East and north, or forward and left."""

    x: Vector
    y: Vector


class Face(NamedTuple):
    """A way to part two boxes, along the normal of one's face."""

    entered_s: Vector
    depth_m: Vector
    normal_x: Vector  # From the first car to the second.
    normal_y: Vector


@inline
def _to_car(car: Block, world: Pair) -> Pair:
    cos, sin = car.yaw_cos, car.yaw_sin
    return Pair(world.x * cos + world.y * sin, world.y * cos - world.x * sin)


@inline
def to_world(car: Block, own: Pair) -> Pair:
    cos, sin = car.yaw_cos, car.yaw_sin
    return Pair(own.x * cos - own.y * sin, own.x * sin + own.y * cos)


@inline
def _extent_m(car: Block, direction: Pair) -> Vector:
    own = _to_car(car, direction)
    return abs(own.x) * car.spec.half_length_m + abs(own.y) * car.spec.half_body_m


@inline
def _face(a: Block, b: Block, axis: Pair, approach: Pair) -> Face:
    apart_m = (b.x_m - a.x_m) * axis.x + (b.y_m - a.y_m) * axis.y
    side = copysign(1.0, apart_m)
    depth_m = _extent_m(a, axis) + _extent_m(b, axis) - abs(apart_m)
    closing_m_s = maximum(side * (approach.x * axis.x + approach.y * axis.y), 0.0)
    return Face(depth_m / (closing_m_s + 1.0), depth_m, side * axis.x, side * axis.y)


@inline
def _later(first: Face, second: Face) -> Face:
    """The face that was entered last. In a tick a fast car sinks deeper than its overlap across."""
    keep = first.entered_s < second.entered_s
    return Face(
        where(keep, first.entered_s, second.entered_s),
        where(keep, first.depth_m, second.depth_m),
        where(keep, first.normal_x, second.normal_x),
        where(keep, first.normal_y, second.normal_y),
    )


@inline
def _own_face(car: Block, a: Block, b: Block, approach: Pair) -> Face:
    ahead, left = Pair(car.yaw_cos, car.yaw_sin), Pair(-car.yaw_sin, car.yaw_cos)
    return _later(_face(a, b, ahead, approach), _face(a, b, left, approach))


@inline
def _touching_span_m(car: Block, towards: Pair, across: Pair) -> Pair:
    """The part of a car that leads `towards`, as two distances `across` from its centre."""
    way, side = _to_car(car, towards), _to_car(car, across)
    lean_x, lean_y = clamp(way.x / _FLUSH_RAD, -1.0, 1.0), clamp(way.y / _FLUSH_RAD, -1.0, 1.0)
    long_m, wide_m = car.spec.half_length_m * side.x, car.spec.half_body_m * side.y
    middle_m = lean_x * long_m + lean_y * wide_m
    half_m = (1.0 - abs(lean_x)) * abs(long_m) + (1.0 - abs(lean_y)) * abs(wide_m)
    return Pair(middle_m - half_m, middle_m + half_m)


@inline
def _levers_m(a: Block, b: Block, normal: Pair) -> Pair:
    """How far left of each car's centre the blow falls, looking along the normal."""
    across = Pair(-normal.y, normal.x)
    beside_m = (b.x_m - a.x_m) * across.x + (b.y_m - a.y_m) * across.y
    own = _touching_span_m(a, normal, across)
    other = _touching_span_m(b, Pair(-normal.x, -normal.y), across)
    lever_m = 0.5 * (maximum(own.x, other.x + beside_m) + minimum(own.y, other.y + beside_m))
    return Pair(lever_m, lever_m - beside_m)


@inline
def _per_kg(car: Block) -> Vector:
    return 1.0 / (car.spec.mass_kg + car.fuel_l)


@inline
def _take_blow(car: Block, hit: Mask, away: Pair, blow: Pair, lever_m: Vector) -> None:
    """`blow` is the impulse and the push. TORCS turns a car by its lever times its reach."""
    impulse_n_s, push_m = blow
    own, reach_m = _to_car(car, away), _extent_m(car, away)
    car.x_m = where(hit, car.x_m + push_m * away.x, car.x_m)
    car.y_m = where(hit, car.y_m + push_m * away.y, car.y_m)
    struck, gain_m_s = hit & (impulse_n_s > 0.0), impulse_n_s * _per_kg(car)
    car.speed_x_m_s = where(struck, car.speed_x_m_s + gain_m_s * own.x, car.speed_x_m_s)
    car.speed_y_m_s = where(struck, car.speed_y_m_s + gain_m_s * own.y, car.speed_y_m_s)
    spin = car.yaw_rate_rad_s - impulse_n_s * lever_m * reach_m * car.spec.per_yaw_inertia
    spin = clamp(spin, -_MAX_SPIN_RAD_S, _MAX_SPIN_RAD_S)
    car.yaw_rate_rad_s = where(struck, spin, car.yaw_rate_rad_s)
    forward_m, left_m = -reach_m * own.x - lever_m * own.y, lever_m * own.x - reach_m * own.y
    harm = impulse_n_s * _DAMAGE_PER_N_S * where(forward_m > 0.58 * abs(left_m), _FRONT_DAMAGE, 1.0)
    car.damage += where(struck, floor(harm), 0.0)
    car.touched = where(struck, 1.0, car.touched)


@inline
def _impulse_n_s(a: Block, b: Block, normal: Pair, levers_m: Pair, closing_m_s: Vector) -> Vector:
    """TORCS's elastic blow is too weak end on, and repeats until the cars stop closing."""
    reach_a, reach_b = _extent_m(a, normal), _extent_m(b, normal)
    turn_a, turn_b = reach_a * a.spec.per_yaw_inertia, reach_b * b.spec.per_yaw_inertia
    per_kg = _per_kg(a) + _per_kg(b)
    once = 2.0 / (per_kg + reach_a * turn_a + reach_b * turn_b)
    repeated = 1.0 / (per_kg + levers_m.x * levers_m.x * turn_a + levers_m.y * levers_m.y * turn_b)
    return closing_m_s * maximum(once, repeated)


@inline
def _is_solid(car: Block) -> Mask:
    return (car.retired == 0.0) | (abs(car.speed_x_m_s) > TOWED_M_S)


@inline
def collide(a: Block, b: Block) -> None:
    east_m, north_m = b.x_m - a.x_m, b.y_m - a.y_m
    reach_m = a.spec.half_length_m + b.spec.half_length_m + a.spec.half_body_m + b.spec.half_body_m
    if not any_lane(east_m * east_m + north_m * north_m < reach_m * reach_m):
        return
    speed_a = to_world(a, Pair(a.speed_x_m_s, a.speed_y_m_s))
    speed_b = to_world(b, Pair(b.speed_x_m_s, b.speed_y_m_s))
    approach = Pair(speed_a.x - speed_b.x, speed_a.y - speed_b.y)
    face = _later(_own_face(a, a, b, approach), _own_face(b, a, b, approach))
    # Where a track crosses itself, one car is on the bridge.
    level = abs(b.z_m - a.z_m) < a.spec.half_length_m
    hit = (face.depth_m > 0.0) & level & _is_solid(a) & _is_solid(b)
    if not any_lane(hit):
        return
    normal = Pair(face.normal_x, face.normal_y)
    levers_m = _levers_m(a, b, normal)
    swing_m_s = b.yaw_rate_rad_s * levers_m.y - a.yaw_rate_rad_s * levers_m.x
    closing_m_s = approach.x * normal.x + approach.y * normal.y + swing_m_s
    impulse_n_s = _impulse_n_s(a, b, normal, levers_m, closing_m_s)
    blow = Pair(impulse_n_s, minimum(0.5 * face.depth_m, _MAX_PUSH_M))
    _take_blow(a, hit, Pair(-normal.x, -normal.y), blow, -levers_m.x)
    _take_blow(b, hit, normal, blow, levers_m.y)
