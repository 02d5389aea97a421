"""Range finders: exact distances to the road's edge, for all of one car's beams at once."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.memory import row, store
from hotlap.compiled.records import Array, Float32, Int32, Record
from hotlap.compiled.vectors import Mask, Vector, any_lane, maximum, minimum, sqrt, where
from hotlap.sensors.course import Piece, piece_at
from hotlap.sensors.state import CarStates

MAX_BEAMS = 32
OFF_TRACK = -1.0
_GROUP = 16  # Beams in one vector.
_MAX_WALK = 1000


class Fan(Record):
    """The directions of a car's beams."""

    cos: Annotated[Array, (np.float32, (MAX_BEAMS // _GROUP, _GROUP))]
    sin: Annotated[Array, (np.float32, (MAX_BEAMS // _GROUP, _GROUP))]
    groups: Int32
    range_m: Float32


def aim(fan: Any, angles_deg: Sequence[float], range_m: float) -> None:
    """Set a `Fan`. As in SCR, angles grow clockwise from the nose, so negative is left."""
    # Spare lanes repeat a beam, so that they never lengthen the walk.
    angles_rad = -np.radians(np.pad(angles_deg, (0, MAX_BEAMS - len(angles_deg)), mode="edge"))
    fan["cos"] = np.cos(angles_rad).reshape(-1, _GROUP)
    fan["sin"] = np.sin(angles_rad).reshape(-1, _GROUP)
    fan["groups"] = -(-len(angles_deg) // _GROUP)
    fan["range_m"] = range_m


# Beams share an origin (x, y) and have directions (dx, dy), all in world axes.
Rays = tuple[float, float, Vector, Vector]


@inline
def _leftwardness(piece: Piece, rays: Rays) -> Vector:
    """Positive for beams that, at their origin, close on the piece's left edge."""
    x_m, y_m, dx, dy = rays
    bend = piece.curvature_per_m
    return dx * (bend * (piece.x_m - x_m) - piece.sin) + dy * (bend * (piece.y_m - y_m) + piece.cos)


@inline
def _reach_m(piece: Piece, rays: Rays, leftwards: Mask, range_m: float) -> Vector:
    """Where beams leave the road, if this piece went on for ever.

    In a piece's frame, k (x^2 + y^2) - 2 y is constant along each edge, for any curvature k. That
    is a quadratic in the distance t along a beam: k t^2 - 2 b t + c = 0.
    """
    bend, half_m = piece.curvature_per_m, piece.half_width_m
    east_m, north_m = rays[0] - piece.x_m, rays[1] - piece.y_m
    left_m = north_m * piece.cos - east_m * piece.sin
    level = bend * (east_m * east_m + north_m * north_m - half_m * half_m) - left_m - left_m
    c_left, c_right = level + half_m + half_m, level - half_m - half_m
    b = _leftwardness(piece, rays)
    room_left, room_right = b * b - bend * c_left, b * b - bend * c_right
    # A beam that heads for the inside of a turn and misses it ends on the outside.
    hits_left = (leftwards & (room_left >= 0.0)) | (~leftwards & (room_right < 0.0))
    root = sqrt(maximum(where(hits_left, room_left, room_right), 0.0))
    root = where(hits_left, root, -root)
    # Of the two ways to write the solution, take the one that subtracts no near-equal numbers.
    alike = b * root > 0.0
    c = where(hits_left, c_left, c_right)
    reach_m = where(alike, c, b - root) / where(alike, b + root, bend)
    return where(reach_m > -1.0, minimum(maximum(reach_m, 0.0), range_m), range_m)


@inline
def _past_start_m(piece: Piece, rays: Rays, reach_m: Vector) -> Vector:
    """How far beyond the line across the piece's start the beams end."""
    x_m, y_m, dx, dy = rays
    origin_m = (x_m - piece.x_m) * piece.cos + (y_m - piece.y_m) * piece.sin
    return reach_m * (dx * piece.cos + dy * piece.sin) + origin_m


@inline
def _neighbour(pieces: Array, index: int, step: int) -> int:
    index += step
    return 0 if index >= len(pieces) else len(pieces) - 1 if index < 0 else index


@inline
def _follow(
    pieces: Array, index: int, step: int, rays: Rays, reach_m: Vector, range_m: float
) -> Vector:
    """Follow the beams that leave a piece forwards (step 1) or backwards (-1) until they end."""
    dx, dy = rays[2], rays[3]
    ahead = 1 if step > 0 else 0
    travelling = reach_m >= 0.0
    for _ in range(_MAX_WALK):
        gate = piece_at(pieces, _neighbour(pieces, index, ahead))
        travelling &= _past_start_m(gate, rays, reach_m) * step > 0.0
        if not any_lane(travelling):
            break
        index = _neighbour(pieces, index, step)
        leftwards = dy * gate.cos > dx * gate.sin
        further_m = _reach_m(piece_at(pieces, index), rays, leftwards, range_m)
        reach_m = where(travelling, further_m, reach_m)
    return reach_m


@inline
def cast_beams(block: CarStates, lane: int, pieces: Array, fan: Fan, beams_m: Array) -> None:
    """Fill `beams_m` for one car. Off the road every beam reads -1, as in SCR."""
    on_road = abs(block.offset_m[lane]) <= block.half_width_m[lane]
    yaw_cos, yaw_sin = block.yaw_cos[lane], block.yaw_sin[lane]
    for group in range(fan.groups):
        cos, sin = row(fan.cos, group), row(fan.sin, group)
        if not on_road:
            store(beams_m, group * _GROUP, cos * 0.0 + OFF_TRACK)
            continue
        index = min(max(int(block.piece[lane]), 0), len(pieces) - 1)
        piece = piece_at(pieces, index)
        dx, dy = cos * yaw_cos - sin * yaw_sin, sin * yaw_cos + cos * yaw_sin
        rays = block.x_m[lane], block.y_m[lane], dx, dy
        here_m = _reach_m(piece, rays, _leftwardness(piece, rays) > 0.0, fan.range_m)
        ahead_m = _follow(pieces, index, 1, rays, here_m, fan.range_m)
        behind_m = _follow(pieces, index, -1, rays, here_m, fan.range_m)
        store(beams_m, group * _GROUP, where(ahead_m == here_m, behind_m, ahead_m))
