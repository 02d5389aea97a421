"""A track as equal cells, and the smoothest line through them."""

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.records import Array
from hotlap.engines.sim.terrain import room_m
from hotlap.policies.line import COLUMNS, CURVATURE, OFFSET, SPEED
from hotlap.training.fastest.profile import Cell, trace_line
from hotlap.world.cars.car import Car
from hotlap.world.tracks.track import Track

_CELL_M = 2.0
_STRIDES = 8, 4, 2, 1  # Long bends are smoothed quickly on few cells.
_SWEEPS, _MOMENTUM, _RELAXATION = 600, 0.95, 0.2
_FIRST_MARGIN_M = 1.0
_HILL_M = 6.0  # Springs and wheelbase hide what is shorter.


def resampled(values: ArrayLike, count: int) -> Array:
    """Values that are evenly spaced round a lap, at `count` even places."""
    known = np.arange(np.size(values)) / np.size(values)
    return np.interp(np.arange(count) / count, known, np.asarray(values), period=1)


def _stations_m(track: Track, count: int) -> Array:
    return np.arange(count) * (track.length_m / count)


def _plan_view(track: Track, count: int) -> Array:
    """The last cell ends at the track's own end, which may miss its start."""
    pose = track.pose_at(np.append(_stations_m(track, count), track.length_m - 1e-9))
    east_m, north_m = np.diff(pose.x_m), np.diff(pose.y_m)
    cos, sin = np.cos(pose.heading_rad[:-1]), np.sin(pose.heading_rad[:-1])
    cells, turns_rad = Cell.zeros(count), np.diff(np.unwrap(pose.heading_rad))
    cells["ahead_m"], cells["left_m"] = east_m * cos + north_m * sin, north_m * cos - east_m * sin
    cells["turn_rad"] = turns_rad
    cells["turn_cos"], cells["turn_sin"] = np.cos(turns_rad), np.sin(turns_rad)
    return cells


def _smoothest_offsets_m(track: Track, lows_m: Array, highs_m: Array) -> Array:
    """Each point moves until its curvature is the mean of its neighbours', or it meets a bound."""
    offsets_m = np.zeros(2)
    for stride in _STRIDES:
        count = len(lows_m) // stride
        cells, table = _plan_view(track, count), np.zeros((count, COLUMNS), np.float32)
        offsets_m = last_m = resampled(offsets_m, count)
        behind, ahead = np.arange(count) - 1, np.arange(count) + 1 - count
        for _ in range(_SWEEPS):
            table[:, OFFSET] = offsets_m
            trace_line(cells, 0, count, table)
            bends, chords_m = table[:, CURVATURE], table[:, SPEED]
            excess = bends - (bends[behind] + bends[ahead]) / 2
            move_m = _RELAXATION * excess * np.minimum(chords_m, chords_m[behind]) ** 2
            moved_m = offsets_m + move_m + _MOMENTUM * (offsets_m - last_m)
            offsets_m, last_m = moved_m.clip(lows_m[::stride], highs_m[::stride]), offsets_m
    return offsets_m


def _blurred(values: Array, width: float) -> Array:
    """A Gaussian blur round the lap, `width` entries wide."""
    fading = np.exp(-2 * (np.pi * width * np.fft.rfftfreq(len(values))) ** 2)
    return np.fft.irfft(np.fft.rfft(values) * fading, len(values))


def survey(track: Track, car: Car) -> Array:
    """The track's cells, with the smoothest line."""
    size = _STRIDES[0] * round(track.length_m / _CELL_M / _STRIDES[0])
    cells, places_m = _plan_view(track, size), _stations_m(track, size)
    cell_m, segments = track.length_m / size, track.segment_at(places_m)
    cells["half_width_m"] = track.column("width_m")[segments] / 2
    cells["friction"] = np.array([s.surface.friction for s in track.segments])[segments]
    falls_m = track.column("right_heights_m") - track.column("left_heights_m")
    cells["bank"] = track.between(falls_m, places_m) / (2 * cells["half_width_m"])
    rises_m = track.height_at(places_m + cell_m / 2) - track.height_at(places_m - cell_m / 2)
    cells["climb"] = climbs = _blurred(rises_m / cell_m, _HILL_M / cell_m)
    cells["dip_per_m"] = (np.roll(climbs, -1) - np.roll(climbs, 1)) / (2 * cell_m)
    cells["pace"] = 1.0
    right_m, left_m = (
        cells["half_width_m"]
        + (room_m(track, side)[segments] - car.overall_width_m / 2).clip(max=0)
        for side in ("right", "left")
    )
    lows_m, highs_m = _FIRST_MARGIN_M - right_m, left_m - _FIRST_MARGIN_M
    cells["offset_m"] = _smoothest_offsets_m(track, lows_m.clip(max=0), highs_m.clip(min=0))
    return cells
