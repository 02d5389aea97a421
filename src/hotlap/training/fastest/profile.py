"""A track as equal cells, the smoothest line through them, and from genes to a line's table: its
shape, and the speeds that a point mass could hold on it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Float64, Record
from hotlap.engines.sim.terrain import room_m
from hotlap.policies.line import COLUMNS, CURVATURE, HEADING, OFFSET, SPEED
from hotlap.world.cars.car import GRAVITY_M_S2, Car
from hotlap.world.tracks.track import Track

# A knot's genes: a move to the left in metres, and the logarithms of two factors.
SHIFT, CORNERING, BRAKING = range(3)
CHANNELS = 3
_CRAWL_M_S = 5.0
_LEAST_BRAKING_SHARE = 0.3

_CELL_M = 2.0
_STRIDES = 8, 4, 2, 1  # Long bends are smoothed quickly on few cells.
_SWEEPS, _MOMENTUM, _RELAXATION = 600, 0.95, 0.2
_FIRST_MARGIN_M = 1.0
_HILL_M = 6.0  # Springs and wheelbase hide what is shorter.


class Cell(Record):
    """A point of the centre line, and the first guess at a line there."""

    # The next point, as seen from this one.
    ahead_m: Float64
    left_m: Float64
    turn_rad: Float64
    turn_cos: Float64
    turn_sin: Float64

    half_width_m: Float64
    friction: Float64
    bank: Float64  # Rise per metre to the right.
    climb: Float64
    dip_per_m: Float64  # Vertical curvature; a crest's is negative.

    offset_m: Float64
    knot: Float64  # Its place among the knots.
    top_m_s: Float64  # Somewhat more than the car can reach here.
    pace: Float64  # Scales the speed, so that the first guess can be another driver's.


class Grip(NamedTuple):
    """A car as a point mass."""

    cornering: float  # Friction coefficients.
    braking: float
    downforce_per_m: float  # Acceleration per squared speed.
    drag_per_m: float
    hills: float  # The share of crests and dips that the tyres feel.


@inline
def _gene(genes: Array, knot: float, channel: int) -> float:
    """A closed cubic B-spline, on which each gene moves the four spans around its knot."""
    span, count = int(knot), len(genes)
    t = knot - span
    s = 1.0 - t
    first, last = s * s * s / 6, t * t * t / 6
    second = 2 / 3 - t * t * (1.0 - t / 2)
    return (
        first * genes[span - 1, channel]
        + second * genes[span, channel]
        + (1.0 - first - second - last) * genes[span + 1 - count, channel]
        + last * genes[span + 2 - count, channel]
    )


@inline
def _chord(cells: Array, table: Array, index: int) -> tuple[float, float]:
    """The line's direction and length from a cell to the next."""
    cell, offset_m = cells[index], table[index + 1 - len(cells), OFFSET]
    ahead_m = max(cell.ahead_m - offset_m * cell.turn_sin, 0.05 * cell.ahead_m)
    left_m = cell.left_m + offset_m * cell.turn_cos - table[index, OFFSET]
    return math.atan(left_m / ahead_m), math.sqrt(ahead_m * ahead_m + left_m * left_m)


@inline
def _wrapped(index: int, count: int) -> int:
    return index if 0 <= index < count else index % count


@kernel
def trace_line(cells: Array, first: int, count: int, table: Array) -> None:
    """Headings and curvatures from offsets. The column of speeds gets the chords' lengths."""
    before = _wrapped(first - 1, len(cells))
    arriving_rad, behind_m = _chord(cells, table, before)
    for step in range(first, first + count):
        index = _wrapped(step, len(cells))
        arriving_rad -= cells[before].turn_rad
        leaving_rad, length_m = _chord(cells, table, index)
        table[index, HEADING] = (arriving_rad + leaving_rad) / 2
        table[index, CURVATURE] = 2 * (leaving_rad - arriving_rad) / (behind_m + length_m)
        table[index, SPEED] = length_m
        before, arriving_rad, behind_m = index, leaving_rad, length_m


@inline
def _cornering_m_s(cell: Cell, grip: Grip, curvature_per_m: float) -> float:
    friction = grip.cornering * cell.friction
    held_m_s2 = GRAVITY_M_S2 * max(friction + math.copysign(1.0, curvature_per_m) * cell.bank, 0.1)
    pressed_per_m = grip.downforce_per_m + grip.hills * cell.dip_per_m
    unheld_per_m = abs(curvature_per_m) - friction * pressed_per_m
    return math.sqrt(held_m_s2 / max(unheld_per_m, held_m_s2 / cell.top_m_s**2))


@inline
def _slowing_m_s2(cell: Cell, grip: Grip, curvature_per_m: float, speed_m_s: float) -> float:
    """What brakes, air and slope can do, with the grip that the bend leaves."""
    squared = speed_m_s * speed_m_s
    pressed_per_m = grip.downforce_per_m + grip.hills * cell.dip_per_m
    load_m_s2 = cell.friction * max(GRAVITY_M_S2 + pressed_per_m * squared, 1.0)
    used = curvature_per_m * squared / (grip.cornering * load_m_s2)
    share = math.sqrt(max(1.0 - used * used, _LEAST_BRAKING_SHARE**2))
    resisting_m_s2 = grip.drag_per_m * squared + GRAVITY_M_S2 * cell.climb
    return max(grip.braking * load_m_s2 * share + resisting_m_s2, 0.5)


@inline
def _work_back(
    cells: Array, genes: Array, grip: Grip, table: Array, index: int, next_m_s: float
) -> float:
    """The speed in a cell that holds its bend, and from which the next cell's can be reached."""
    cell, curvature_per_m = cells[index], table[index, CURVATURE]
    bend_m_s = _cornering_m_s(cell, grip, curvature_per_m)
    bend_m_s = max(bend_m_s * math.exp(_gene(genes, cell.knot, CORNERING)), _CRAWL_M_S)
    if bend_m_s <= next_m_s:
        return bend_m_s
    slowing_m_s2 = _slowing_m_s2(cell, grip, curvature_per_m, next_m_s)
    slowing_m_s2 *= math.exp(_gene(genes, cell.knot, BRAKING))
    return min(bend_m_s, math.sqrt(next_m_s**2 + 2 * slowing_m_s2 * table[index, SPEED]))


@kernel
def lay_line(
    cells: Array, genes: Array, grip: Grip, first: int, count: int, lead_in: int, table: Array
) -> None:
    """Fill `count` rows from `first`, once round at most. `lead_in` cells beyond them are
    looked at for braking, and their rows are spoilt."""
    size = len(cells)
    for step in range(first - 1, first + min(count + lead_in + 1, size)):
        cell = cells[_wrapped(step, size)]
        table[_wrapped(step, size), OFFSET] = cell.offset_m + _gene(genes, cell.knot, SHIFT)
    trace_line(cells, first, min(count + lead_in, size), table)
    speed_m_s = math.inf
    for step in range(first + count + lead_in - 1, first - 1, -1):
        index = _wrapped(step, size)
        speed_m_s = _work_back(cells, genes, grip, table, index, speed_m_s)
        if step < first + count:
            table[index, SPEED] = speed_m_s * cells[index].pace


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
    half_car_m = car.overall_width_m / 2
    spare_m = (room_m(track, side)[segments] - half_car_m for side in ("right", "left"))
    right_m, left_m = (cells["half_width_m"] + each.clip(max=0) for each in spare_m)
    lows_m, highs_m = _FIRST_MARGIN_M - right_m, left_m - _FIRST_MARGIN_M
    cells["offset_m"] = _smoothest_offsets_m(track, lows_m.clip(max=0), highs_m.clip(min=0))
    return cells
