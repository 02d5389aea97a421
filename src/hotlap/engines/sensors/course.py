"""A track's plan as a table of the fewest straights and arcs, for compiled code to walk."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array
from hotlap.world.tracks.track import Track

# The tests for "past this piece's end" hold for arcs well under a half turn.
_MAX_ARC_RAD = math.pi / 3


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


def piece_table(track: Track) -> Array:
    """Join segments that continue one another, and cut long arcs."""
    curvatures, widths_m = track.column("curvature_per_m"), track.column("width_m")
    changes = np.flatnonzero((np.diff(curvatures) != 0) | (np.diff(widths_m) != 0)) + 1
    bounds_m = [0.0, *track.column("station_m")[changes], track.length_m]
    starts: list[float] = []
    for first, (start_m, end_m) in zip([0, *changes], itertools.pairwise(bounds_m), strict=True):
        count = int(abs(curvatures[first]) * (end_m - start_m) / _MAX_ARC_RAD) + 1
        starts.extend(np.linspace(start_m, end_m, count, endpoint=False))
    stations_m = np.array(starts)
    pose, segment = track.pose_at(stations_m), track.segment_at(stations_m)
    columns = Piece(
        x_m=pose.x_m,
        y_m=pose.y_m,
        cos=np.cos(pose.heading_rad),
        sin=np.sin(pose.heading_rad),
        curvature_per_m=curvatures[segment],
        length_m=np.diff(stations_m, append=track.length_m),
        station_m=stations_m,
        half_width_m=widths_m[segment] / 2,
    )
    return np.column_stack(columns).astype(np.float32)


def piece_index(pieces: Array, station_m: Array) -> Array:
    return np.searchsorted(Piece(*pieces.T).station_m, station_m, side="right") - 1


@inline
def piece_at(pieces: Array, index: int) -> Piece:
    row = pieces[index]
    return Piece(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])


@inline
def course_length_m(pieces: Array) -> float:
    last = piece_at(pieces, len(pieces) - 1)
    return last.station_m + last.length_m
