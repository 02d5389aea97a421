"""Where on the track each car of a block is."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import atan2, clamp, cos, sin
from hotlap.compiled.memory import gather
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Vector, any_lane, maximum, sqrt, where
from hotlap.engines.sensors.course import EXACT, Piece, course_length_m, next_index
from hotlap.engines.sensors.state import CarStates

_MAX_WALK = 64


@inline
def _project(car: CarStates, piece: Piece) -> Vector:
    """Set the cars' places relative to these pieces, and return how far along them they are."""
    east_m, north_m = car.x_m - piece.x_m, car.y_m - piece.y_m
    ahead_m = east_m * piece.cos + north_m * piece.sin
    left_m = north_m * piece.cos - east_m * piece.sin
    bend = piece.curvature_per_m
    # The track's direction abreast of the car, in the piece's frame. These forms stay exact as
    # the curvature goes to zero, where an arc's centre and radius would not.
    tangent_x, tangent_y = 1.0 - bend * left_m, bend * ahead_m
    size = maximum(sqrt(tangent_x * tangent_x + tangent_y * tangent_y), 1e-9)
    car.offset_m = (left_m + left_m * tangent_x - ahead_m * tangent_y) / (1.0 + size)
    nose_x = car.yaw_cos * piece.cos + car.yaw_sin * piece.sin
    nose_y = car.yaw_sin * piece.cos - car.yaw_cos * piece.sin
    car.angle_cos = (tangent_x * nose_x + tangent_y * nose_y) / size
    car.angle_sin = (tangent_y * nose_x - tangent_x * nose_y) / size
    car.half_width_m = piece.half_width_m
    car.curvature_per_m = bend
    return where(bend == 0.0, ahead_m, atan2(tangent_y, tangent_x) / bend)


@inline
def locate(car: CarStates, pieces: Array) -> None:
    """Walk from each car's last piece to its present one.

    The nearest point on the map would be wrong where a track crosses itself. A car walks one way
    only, so that it cannot bounce across the gap that most tracks have at their start line.
    """
    car.yaw_cos, car.yaw_sin = cos(car.yaw_rad), sin(car.yaw_rad)
    walked = 0.0 * car.piece
    for _ in range(_MAX_WALK):
        piece = Piece(*gather(pieces[EXACT], car.piece))
        along_m = _project(car, piece)
        station_m = piece.station_m + clamp(along_m, 0.0, piece.length_m)
        car.station_m = clamp(station_m, 0.0, course_length_m(pieces))
        onwards = (along_m > piece.length_m) & (walked >= 0.0)
        backwards = (along_m < 0.0) & (walked <= 0.0)
        if not any_lane(onwards | backwards):
            break
        step = where(onwards, 1.0, where(backwards, -1.0, 0.0))
        walked += step
        car.piece = next_index(car.piece, step, len(pieces[EXACT]))
    car.angle_rad = atan2(car.angle_sin, car.angle_cos)
