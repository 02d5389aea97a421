"""Range finders: distances to the road's edge, for all the beams of a block of cars.

A vector holds one beam of each car, or the beams of a car that is alone. Rays first walk from piece
to piece by a cheap test, and then meet the edge of the piece that they end in.
"""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import (
    as_vectors,
    gather,
    group_lanes,
    load_group,
    rows,
    store,
    store_rows,
)
from hotlap.compiled.records import LANES, Array, Int64, PerCar, PrecisePerCar, Record
from hotlap.compiled.vectors import Mask, Vector, any_lane, maximum, minimum, sqrt, where
from hotlap.engines.sensors.course import JOINED, Piece, next_index, piece_in
from hotlap.engines.sensors.state import CarStates

MAX_BEAMS = 32
OFF_TRACK = -1.0
_MAX_WALK = 2000

PerBeam = Annotated[Array, (np.float32, (MAX_BEAMS, LANES))]


class Ray(NamedTuple):
    """A ray in the piece that it has reached.

    In a piece's frame, k (x^2 + y^2) - 2 y is constant along each edge, for any curvature k. That
    is a quadratic in the distance t along a ray: k t^2 - 2 b t + c = 0.
    """

    piece: Vector
    lean: Vector  # To the left, on entering it.
    bend: Vector
    b: Vector
    c_left: Vector
    c_right: Vector


class Fans(Record):
    """The beams of a block of cars."""

    range_m: PerCar  # Of the cast, which with noise goes beyond the driver's own range.
    # These three are as in `ObservationSpec`.
    sight_m: PerCar
    sees_cars: PerCar
    is_exact: PerCar
    noise_key: PrecisePerCar  # 0 for no noise.
    cos: PerBeam
    sin: PerBeam
    reach_m: PerBeam
    # During a cast: each ray's direction, and its `Ray`.
    east: PerBeam
    north: PerBeam
    rays: Annotated[Array, (np.float32, (len(Ray._fields), MAX_BEAMS, LANES))]
    count: Int64  # The most beams that any of the cars has.


def aim(fans: Any, lane: int, angles_deg: Sequence[float], range_m: float) -> None:
    """Set one car's beams. As in SCR, angles grow clockwise from the nose, so negative is left."""
    # Spare rays repeat a beam, so that they never lengthen the walk.
    angles_rad = -np.radians(np.pad(angles_deg, (0, MAX_BEAMS - len(angles_deg)), mode="edge"))
    fans["cos"][:, lane], fans["sin"][:, lane] = np.cos(angles_rad), np.sin(angles_rad)
    fans["range_m"][lane] = range_m
    fans["count"] = max(fans["count"], len(angles_deg))


class Sight(NamedTuple):
    """A piece's start, from a car."""

    east_m: Vector
    north_m: Vector
    # The way to the centre of the piece's arc, times its curvature: a normal, on a straight.
    inward_x: Vector
    inward_y: Vector
    c_left: Vector
    c_right: Vector


@inline
def _sight(car: CarStates, piece: Piece) -> Sight:
    east_m, north_m, bend = piece.x_m - car.x_m, piece.y_m - car.y_m, piece.curvature_per_m
    half_m, right_m = piece.half_width_m, north_m * piece.cos - east_m * piece.sin
    squared = east_m * east_m + north_m * north_m - half_m * half_m
    level, width_m = bend * squared + (right_m + right_m), half_m + half_m
    inward_x, inward_y = bend * east_m - piece.sin, bend * north_m + piece.cos
    return Sight(east_m, north_m, inward_x, inward_y, level + width_m, level - width_m)


@inline
def _is_between(east: Vector, north: Vector, gate: Piece, sight: Sight, half_m: Vector) -> Mask:
    """Whether rays cross a piece's start within `half_m` of its middle; if negative, backwards."""
    beside_m = east * sight.north_m - north * sight.east_m
    return abs(beside_m) < half_m * (east * gate.cos + north * gate.sin)


@inline
def _point_rays(car: CarStates, fans: Fans, home: tuple[Vector, Piece], rays: int) -> int:
    """Start each ray in its car's piece. Returns a bit for each vector that may go out behind."""
    index, piece = home
    sight, backwards, bend = _sight(car, piece), 0, piece.curvature_per_m
    for start in range(0, rays, group_lanes(fans.cos)):
        cos, sin = load_group(fans.cos, start), load_group(fans.sin, start)
        east, north = cos * car.yaw_cos - sin * car.yaw_sin, sin * car.yaw_cos + cos * car.yaw_sin
        store(fans.east, start, east)
        store(fans.north, start, north)
        b = east * sight.inward_x + north * sight.inward_y
        store_rows(fans.rays, start, Ray(index, b, bend, b, sight.c_left, sight.c_right))
        behind = _is_between(east, north, piece, sight, -piece.half_width_m)
        backwards |= any_lane(behind) << start // group_lanes(fans.cos)
    return backwards


@inline
def _pass_gate(
    car: CarStates, fans: Fans, active: int, pieces: tuple[Piece, Piece], move: Any
) -> int:
    """Move on the rays that leave a piece through the gate, the line across its end or start.

    A ray that is between the gate's posts has not met the outside of a turn. It has met the inside
    only if it came parallel to the track on the way, too near the centre of the arc.
    """
    (piece, onward), (index, onward_index, step) = pieces, move
    sight, ahead = _sight(car, piece), _sight(car, onward)
    gate, post = (onward, ahead) if step > 0.0 else (piece, sight)
    limit_m = fans.range_m + gate.half_width_m
    in_range = post.east_m * post.east_m + post.north_m * post.north_m < limit_m * limit_m
    half_m = where(in_range, step * minimum(piece.half_width_m, gate.half_width_m), 0.0)
    inside = 1.0 - abs(piece.curvature_per_m) * piece.half_width_m
    passed = 0
    while active:
        group = trailing_zeros(active)
        active &= active - 1
        start = group * group_lanes(fans.cos)
        east, north = load_group(fans.east, start), load_group(fans.north, start)
        ray, lean = Ray(*rows(fans.rays, start)), north * gate.cos - east * gate.sin
        between = _is_between(east, north, gate, post, half_m)
        nearness = step * (east * sight.inward_y - north * sight.inward_x)
        passes = (ray.piece == index) & between & ((ray.lean * lean >= 0.0) | (nearness >= inside))
        moved = Ray(
            where(passes, onward_index, ray.piece),
            where(passes, lean, ray.lean),
            where(passes, onward.curvature_per_m, ray.bend),
            where(passes, east * ahead.inward_x + north * ahead.inward_y, ray.b),
            where(passes, ahead.c_left, ray.c_left),
            where(passes, ahead.c_right, ray.c_right),
        )
        store_rows(fans.rays, start, moved)
        passed |= any_lane(passes) << group
    return passed


@inline
def _walk(car: CarStates, fans: Fans, table: Array, home: Any, active: int, step: float) -> None:
    """Follow rays forwards (step 1) or backwards (-1) to the piece where they end."""
    (index, piece), on_road = home, abs(car.offset_m) <= car.half_width_m
    for _ in range(_MAX_WALK):
        if not active:
            break
        onward_index = next_index(index, step, piece_in(table[0]).length_m)
        onward, move = Piece(*gather(table, onward_index)), where(on_road, index, -1.0)
        active = _pass_gate(car, fans, active, (piece, onward), (move, onward_index, step))
        index, piece = onward_index, onward


@inline
def _reach_m(ray: Ray) -> Vector:
    """Where rays leave the road, if their piece went on for ever."""
    _, lean, bend, b, c_left, c_right = ray
    room_left, room_right = b * b - bend * c_left, b * b - bend * c_right
    # A ray that heads for the inside of a turn and misses it ends on the outside.
    hits_left = ((lean > 0.0) & (room_left >= 0.0)) | (~(lean > 0.0) & (room_right < 0.0))
    root = sqrt(maximum(where(hits_left, room_left, room_right), 0.0))
    root = where(hits_left, root, -root)
    # Of the two ways to write the solution, take the one that subtracts no near-equal numbers.
    alike = b * root > 0.0
    return where(alike, where(hits_left, c_left, c_right), b - root) / where(alike, b + root, bend)


@inline
def cast_beams(block: CarStates, block_fans: Fans, pieces: Array) -> None:
    """Fill `reach_m` for a block of cars. Off the road every beam reads -1, as in SCR."""
    car, fans, table = as_vectors(block), as_vectors(block_fans), pieces[JOINED]
    rays = fans.count * len(block.piece)
    if not rays:
        return
    index = Piece(*gather(table, car.piece)).station_m
    home = index, Piece(*gather(table, index))
    backwards = _point_rays(car, fans, home, rays)
    _walk(car, fans, table, home, (1 << -(-rays // group_lanes(fans.cos))) - 1, 1.0)
    _walk(car, fans, table, home, backwards, -1.0)
    on_road = abs(car.offset_m) <= car.half_width_m
    for start in range(0, rays, group_lanes(fans.cos)):
        reach_m = _reach_m(Ray(*rows(fans.rays, start)))
        reach_m = clamp(where(reach_m > -1.0, reach_m, fans.range_m), 0.0, fans.range_m)
        store(fans.reach_m, start, where(on_road, reach_m, OFF_TRACK))
