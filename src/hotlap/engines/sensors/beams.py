"""Range finders: exact distances to the road's edge, for all the beams of a block of cars.

A vector holds eight rays: one beam of eight cars, or eight beams of a car that is alone. Rays first
walk from piece to piece by a cheap test, and then meet the edge of the piece that they end in.
"""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hotlap.compiled.kernel import inline
from hotlap.compiled.memory import as_vectors, gather, load_register, store
from hotlap.compiled.records import LANES, Array, Int64, PerCar, Record
from hotlap.compiled.vectors import (
    REGISTER_LANES,
    Mask,
    Vector,
    any_lane,
    maximum,
    minimum,
    sqrt,
    where,
)
from hotlap.engines.sensors.course import Piece
from hotlap.engines.sensors.state import CarStates

MAX_BEAMS = 32
OFF_TRACK = -1.0
_MAX_WALK = 2000

PerBeam = Annotated[Array, (np.float32, (MAX_BEAMS, LANES))]


class Fans(Record):
    """The beams of a block of cars."""

    range_m: PerCar
    sees_cars: PerCar  # 1 if its opponent sensors are wanted.
    cos: PerBeam
    sin: PerBeam
    reach_m: PerBeam
    # During a cast: each ray's direction, its piece, and how it leant to the left on entering that.
    east: PerBeam
    north: PerBeam
    piece: PerBeam
    lean: PerBeam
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


@inline
def _sight(car: CarStates, piece: Piece) -> Sight:
    east_m, north_m, bend = piece.x_m - car.x_m, piece.y_m - car.y_m, piece.curvature_per_m
    return Sight(east_m, north_m, bend * east_m - piece.sin, bend * north_m + piece.cos)


@inline
def _point_rays(car: CarStates, fans: Fans, home: Piece, rays: int) -> int:
    """Start every ray in its car's piece. Returns a bit for each vector that points backwards."""
    sight, backwards = _sight(car, home), 0
    for start in range(0, rays, REGISTER_LANES):
        cos, sin = load_register(fans.cos, start), load_register(fans.sin, start)
        east, north = cos * car.yaw_cos - sin * car.yaw_sin, sin * car.yaw_cos + cos * car.yaw_sin
        store(fans.east, start, east)
        store(fans.north, start, north)
        store(fans.piece, start, where(east == east, car.piece, car.piece))
        store(fans.lean, start, east * sight.inward_x + north * sight.inward_y)
        backwards |= any_lane(east * home.cos + north * home.sin < 0.0) << (start // REGISTER_LANES)
    return backwards


@inline
def _pass_gate(
    car: CarStates, fans: Fans, active: int, pieces: tuple[Piece, Piece], move: Any
) -> int:
    """Move on the rays that leave a piece through the gate, the line across its end or start.

    A ray that is between the gate's posts has not met the outside of a turn. It has met the inside
    only if it came parallel to the track on the way, too near the centre of the arc.
    """
    piece, gate = pieces
    index, onward_index, step = move
    sight, post = _sight(car, piece), _sight(car, gate)
    half_m = step * minimum(piece.half_width_m, gate.half_width_m)
    inside = 1.0 - abs(piece.curvature_per_m) * piece.half_width_m
    passed = 0
    while active:
        group = trailing_zeros(active)
        active &= active - 1
        start = group * REGISTER_LANES
        east, north = load_register(fans.east, start), load_register(fans.north, start)
        ray_index, lean = load_register(fans.piece, start), load_register(fans.lean, start)
        new_lean = north * gate.cos - east * gate.sin
        beside_m = east * post.north_m - north * post.east_m
        between = abs(beside_m) < half_m * (east * gate.cos + north * gate.sin)
        nearness = step * (east * sight.inward_y - north * sight.inward_x)
        clear = (lean * new_lean >= 0.0) | (nearness >= inside)
        passes = (ray_index == index) & between & clear
        # As sums, because LLVM would turn plain choices into masked stores, which AMD's chips
        # take a dozen cycles over.
        store(fans.piece, start, ray_index + where(passes, onward_index - index, 0.0))
        store(fans.lean, start, lean + where(passes, new_lean - lean, 0.0))
        passed |= any_lane(passes) << group
    return passed


@inline
def _walk(car: CarStates, fans: Fans, pieces: Array, home: Piece, active: int, step: float) -> int:
    """Follow rays forwards (step 1) or backwards (-1) to the piece where they end. Returns a bit
    for each vector in which one left its car's piece."""
    index, piece, count, moved = car.piece, home, len(pieces), 0
    on_road = abs(car.offset_m) <= car.half_width_m
    for _ in range(_MAX_WALK):
        if not active:
            break
        onward_index = index + step
        onward_index = where(
            onward_index < 0.0, count - 1, where(onward_index >= count, 0.0, onward_index)
        )
        onward = Piece(*gather(pieces, onward_index))
        gate = onward if step > 0.0 else piece
        post, limit_m = _sight(car, gate), fans.range_m + gate.half_width_m
        in_range = post.east_m * post.east_m + post.north_m * post.north_m < limit_m * limit_m
        move = where(in_range & on_road, index, -1.0), onward_index, step
        active = _pass_gate(car, fans, active, (piece, gate), move)
        index, piece, moved = onward_index, onward, moved | active
    return moved


@inline
def _reach_m(car: CarStates, piece: Piece, east: Vector, north: Vector, leftwards: Mask) -> Vector:
    """Where rays leave the road, if their piece went on for ever.

    In a piece's frame, k (x^2 + y^2) - 2 y is constant along each edge, for any curvature k. That
    is a quadratic in the distance t along a ray: k t^2 - 2 b t + c = 0.
    """
    bend, half_m, sight = piece.curvature_per_m, piece.half_width_m, _sight(car, piece)
    right_m = sight.north_m * piece.cos - sight.east_m * piece.sin
    squared = sight.east_m * sight.east_m + sight.north_m * sight.north_m - half_m * half_m
    level, width_m = bend * squared + (right_m + right_m), half_m + half_m
    c_left, c_right = level + width_m, level - width_m
    b = east * sight.inward_x + north * sight.inward_y
    room_left, room_right = b * b - bend * c_left, b * b - bend * c_right
    # A ray that heads for the inside of a turn and misses it ends on the outside.
    hits_left = (leftwards & (room_left >= 0.0)) | (~leftwards & (room_right < 0.0))
    root = sqrt(maximum(where(hits_left, room_left, room_right), 0.0))
    root = where(hits_left, root, -root)
    # Of the two ways to write the solution, take the one that subtracts no near-equal numbers.
    alike = b * root > 0.0
    c = where(hits_left, c_left, c_right)
    return where(alike, c, b - root) / where(alike, b + root, bend)


@inline
def cast_beams(block: CarStates, block_fans: Fans, pieces: Array) -> None:
    """Fill `reach_m` for a block of cars. Off the road every beam reads -1, as in SCR."""
    car, fans = as_vectors(block), as_vectors(block_fans)
    rays = fans.count * len(block.piece)
    home = Piece(*gather(pieces, car.piece))
    backwards = _point_rays(car, fans, home, rays)
    moved = _walk(car, fans, pieces, home, (1 << -(-rays // REGISTER_LANES)) - 1, 1.0)
    moved |= _walk(car, fans, pieces, home, backwards, -1.0)
    on_road = abs(car.offset_m) <= car.half_width_m
    for start in range(0, rays, REGISTER_LANES):
        east, north = load_register(fans.east, start), load_register(fans.north, start)
        leftwards = load_register(fans.lean, start) > 0.0
        if moved >> (start // REGISTER_LANES) & 1:
            piece = Piece(*gather(pieces, load_register(fans.piece, start)))
            reach_m = _reach_m(car, piece, east, north, leftwards)
        else:
            reach_m = _reach_m(car, home, east, north, leftwards)
        reach_m = minimum(maximum(where(reach_m > -1.0, reach_m, fans.range_m), 0.0), fans.range_m)
        store(fans.reach_m, start, where(on_road, reach_m, OFF_TRACK))
