"""A track's plan as tables of the fewest straights and arcs, for compiled code to walk.

`pieces[EXACT]` follows the track. `pieces[JOINED]` is for beams, and has longer arcs in place of
the many short ones of a spiral. It has no use for lengths and stations, so those two columns hold
its number of rows, and for each exact piece the row that covers it.
"""

import cmath
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Operand, Vector, where
from hotlap.world.tracks.track import Track

# The tests for "past this piece's end" hold for arcs well under a half turn.
_MAX_ARC_RAD = math.pi / 3
_JOINED_WITHIN_M = 0.0015
_SAMPLES = 3  # Of each piece, at which that is checked.
EXACT, JOINED = range(2)


class Piece(NamedTuple):
    """A row of the table: a column of NumPy values, a vector, or a number, by context."""

    x_m: Any
    y_m: Any
    cos: Any
    sin: Any
    curvature_per_m: Any
    length_m: Any
    station_m: Any
    half_width_m: Any


def _arc_along(points_m: list[complex], turn_rad: float) -> tuple[float, float, float] | None:
    """The first cosine and sine, and the curvature, of an arc that keeps to these points."""
    chord_m = points_m[-1] - points_m[0]
    ahead = cmath.rect(1, cmath.phase(chord_m) - turn_rad / 2)
    bend = 2 * math.sin(turn_rad / 2) / max(abs(chord_m), 1e-9)
    seen_m = ((point_m - points_m[0]) / ahead for point_m in points_m)
    fits = all(abs(bend * abs(each) ** 2 / 2 - each.imag) < _JOINED_WITHIN_M for each in seen_m)
    return (ahead.real, ahead.imag, bend) if fits else None


def _joined(track: Track, exact: Piece) -> Piece:
    """Put one arc in place of each run of pieces that it can follow closely."""
    shares = np.arange(_SAMPLES) / _SAMPLES
    pose = track.pose_at((exact.station_m[:, None] + exact.length_m[:, None] * shares).ravel())
    points_m = (pose.x_m + 1j * pose.y_m).tolist()
    turns_rad = exact.curvature_per_m * exact.length_m
    count, rows, owners, first = len(turns_rad), list[Piece](), list[int](), 0
    while first < count:
        row = Piece(*(column[first] for column in exact))
        end, turn_rad = first + 1, turns_rad[first]
        # The last piece stays alone, since most tracks do not quite close.
        while end < count - 1 and exact.half_width_m[end] == row.half_width_m:
            turn_rad += turns_rad[end]
            arc = _arc_along(points_m[first * _SAMPLES : (end + 1) * _SAMPLES + 1], turn_rad)
            if not arc or abs(turn_rad) > _MAX_ARC_RAD:
                break
            row, end = row._replace(cos=arc[0], sin=arc[1], curvature_per_m=arc[2]), end + 1
        owners, first = owners + [len(rows)] * (end - first), end
        rows.append(row)
    padded = Piece(*np.resize(rows, (count, len(exact))).T)
    return padded._replace(length_m=np.full(count, len(rows)), station_m=owners)


def piece_table(track: Track) -> Array:
    """Join segments that continue one another, and cut long arcs."""
    curvatures, widths_m = track.column("curvature_per_m"), track.column("width_m")
    changes = np.flatnonzero((np.diff(curvatures) != 0) | (np.diff(widths_m) != 0)) + 1
    bounds_m = [0.0, *track.column("station_m")[changes], track.length_m]
    starts: list[float] = []
    for first, (start_m, end_m) in zip([0, *changes], itertools.pairwise(bounds_m), strict=True):
        count = int(abs(curvatures[first]) * (end_m - start_m) / _MAX_ARC_RAD) + 1
        # `np.linspace` gives the same, but is slow for the many short arcs of spirals.
        starts.extend(k * ((end_m - start_m) / count) + start_m for k in range(count))
    stations_m = np.array(starts)
    pose, segment = track.pose_at(stations_m), track.segment_at(stations_m)
    exact = Piece(
        x_m=pose.x_m,
        y_m=pose.y_m,
        cos=np.cos(pose.heading_rad),
        sin=np.sin(pose.heading_rad),
        curvature_per_m=curvatures[segment],
        length_m=np.diff(stations_m, append=track.length_m),
        station_m=stations_m,
        half_width_m=widths_m[segment] / 2,
    )
    return np.array([exact, _joined(track, exact)], np.float32).transpose(0, 2, 1).copy()


def piece_index(pieces: Array, station_m: Array) -> Array:
    return np.searchsorted(Piece(*pieces[EXACT].T).station_m, station_m, side="right") - 1


@inline
def piece_in(row: Array) -> Piece:
    return Piece(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])


@inline
def course_length_m(pieces: Array) -> float:
    last = piece_in(pieces[EXACT, -1])
    return last.station_m + last.length_m


@inline
def next_index(index: Vector, step: Operand, count: float) -> Vector:
    """The row after (step 1) or before (-1) each of these, round a lap of `count` rows."""
    index = index + step
    return where(index < 0.0, count - 1, where(index >= count, 0.0, index))
