"""From genes to a line's table: its shape, and the speeds that a point mass could hold on it."""

import math
from typing import NamedTuple

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Float64, Record
from hotlap.policies.line import CURVATURE, HEADING, OFFSET, SPEED
from hotlap.world.cars.car import GRAVITY_M_S2

# A knot's genes: a move to the left in metres, and the logarithms of two factors.
SHIFT, CORNERING, BRAKING = range(3)
CHANNELS = 3
_CRAWL_M_S = 5.0
_LEAST_BRAKING_SHARE = 0.3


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
