"""Where two boxes that overlap have met, seen from above."""

from typing import NamedTuple

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.vectors import Vector, copysign, maximum, minimum, where

# Faces that meet at less than this angle rock onto each other, and push at their middle.
_FLUSH_RAD = 0.004


class Pair(NamedTuple):
    """East and north, or forward and left."""

    x: Vector
    y: Vector


class Box(NamedTuple):
    centre_m: Pair
    ahead: Pair
    half_length_m: Vector
    half_width_m: Vector


class Face(NamedTuple):
    """A way to part two boxes, along the normal of one's face."""

    entered_s: Vector
    depth_m: Vector
    normal: Pair  # From the first box to the second.


@inline
def dot(a: Pair, b: Pair) -> Vector:
    return a.x * b.x + a.y * b.y


@inline
def leftwards(direction: Pair) -> Pair:
    return Pair(-direction.y, direction.x)


@inline
def seen_from(box: Box, world: Pair) -> Pair:
    """A direction in a box's own frame."""
    return Pair(dot(world, box.ahead), dot(world, leftwards(box.ahead)))


@inline
def extent_m(box: Box, direction: Pair) -> Vector:
    own = seen_from(box, direction)
    return abs(own.x) * box.half_length_m + abs(own.y) * box.half_width_m


@inline
def _apart_m(a: Box, b: Box, axis: Pair) -> Vector:
    return dot(Pair(b.centre_m.x - a.centre_m.x, b.centre_m.y - a.centre_m.y), axis)


@inline
def _face(a: Box, b: Box, axis: Pair, approach: Pair) -> Face:
    apart_m = _apart_m(a, b, axis)
    side = copysign(1.0, apart_m)
    depth_m = extent_m(a, axis) + extent_m(b, axis) - abs(apart_m)
    closing_m_s = maximum(side * dot(approach, axis), 0.0)
    return Face(depth_m / (closing_m_s + 1.0), depth_m, Pair(side * axis.x, side * axis.y))


@inline
def _later(first: Face, second: Face) -> Face:
    keep = first.entered_s < second.entered_s
    return Face(
        where(keep, first.entered_s, second.entered_s),
        where(keep, first.depth_m, second.depth_m),
        Pair(
            where(keep, first.normal.x, second.normal.x),
            where(keep, first.normal.y, second.normal.y),
        ),
    )


@inline
def last_face(a: Box, b: Box, approach: Pair) -> Face:
    """The face that was entered last, as `a` came up to `b`. Boxes that are apart give no depth.

    The shallowest would be wrong: in a tick a fast car sinks deeper than its overlap across.
    """
    return _later(
        _later(_face(a, b, a.ahead, approach), _face(a, b, leftwards(a.ahead), approach)),
        _later(_face(a, b, b.ahead, approach), _face(a, b, leftwards(b.ahead), approach)),
    )


@inline
def _touching_span_m(box: Box, towards: Pair, across: Pair) -> Pair:
    """The part of a box that leads `towards`, as two distances `across` from its centre."""
    way, side = seen_from(box, towards), seen_from(box, across)
    lean_x, lean_y = clamp(way.x / _FLUSH_RAD, -1.0, 1.0), clamp(way.y / _FLUSH_RAD, -1.0, 1.0)
    long_m, wide_m = box.half_length_m * side.x, box.half_width_m * side.y
    middle_m = lean_x * long_m + lean_y * wide_m
    half_m = (1.0 - abs(lean_x)) * abs(long_m) + (1.0 - abs(lean_y)) * abs(wide_m)
    return Pair(middle_m - half_m, middle_m + half_m)


@inline
def levers_m(a: Box, b: Box, normal: Pair) -> Pair:
    """How far left of each box's centre they touch, looking along the normal."""
    across = leftwards(normal)
    beside_m = _apart_m(a, b, across)
    own = _touching_span_m(a, normal, across)
    other = _touching_span_m(b, Pair(-normal.x, -normal.y), across)
    lever_m = 0.5 * (maximum(own.x, other.x + beside_m) + minimum(own.y, other.y + beside_m))
    return Pair(lever_m, lever_m - beside_m)
