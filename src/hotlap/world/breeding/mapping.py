"""From a track's genes to its layout.

Each control point lies on the circle of one turn, and straights are the circles' common tangents.
So a track is smooth and closed by construction.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlap.world.breeding.genotype import (
    BANKING,
    HEIGHT,
    MAX_POINTS,
    MIN_POINTS,
    SLOPE,
    SPIRAL,
    Genotype,
)
from hotlap.world.breeding.layout import (
    MIN_RADIUS_M,
    MIN_START_STRAIGHT_M,
    SEGMENT_M,
    Layout,
    keeps_clear_of_itself,
)
from hotlap.world.tracks.track import Floats, wrapped

MAX_RADIUS_M = 400.0
MIN_LENGTH_M, MAX_LENGTH_M = 1200.0, 5000.0
_GRID_SHARE = 0.6  # Of the longest straight, behind the line.
_MIN_PART_M = 2.0
_FITTINGS, _TIGHTENING = 6, 0.7
_SLOPE_SHARE = 0.5  # Of the way from a corner's bisector to either chord.
_SPIRAL_STEP_RAD, _LEAST_SPIRAL = 0.25, 0.05
_HILL_REACH_M, _BANKING_REACH_M = 60.0, 25.0
# At 250 km/h, a sharper crest would take over half of the car's weight off its wheels.
STEEPEST, SHARPEST_CREST_PER_M = 0.15, 0.001


class _Plan(NamedTuple):
    """For each control point, its turn and the straight after it. Right turns are negative."""

    centres_m: Floats
    radii_m: Floats
    turns_rad: Floats
    straights_m: Floats
    headings_rad: Floats


def _radii_m(chords_m: Floats, corners_rad: Floats, slopes: Floats) -> Floats:
    """Each turn's radius: less for a sharp corner or short chords, more for a great slope."""
    room_m = np.minimum(chords_m, np.roll(chords_m, 1)) / (0.4 + np.abs(corners_rad) ** 1.3)
    return (room_m * (0.35 + 0.9 * np.abs(slopes))).clip(MIN_RADIUS_M, MAX_RADIUS_M)


def _tangents(centres_m: Floats, radii_m: Floats) -> tuple[Floats, Floats]:
    """The length and heading of the straight after each circle. Radii are negative to the right.

    Circles that overlap too far have no such straight, and get a length of zero.
    """
    to_next_m = np.roll(centres_m, -1, axis=0) - centres_m
    offsets_m = np.roll(radii_m, -1) - radii_m
    lengths_m = np.sqrt(((to_next_m**2).sum(axis=1) - offsets_m**2).clip(0))
    return lengths_m, np.arctan2(*to_next_m.T[::-1]) - np.arctan2(offsets_m, lengths_m)


def _joined(places_m: Floats, slopes: Floats) -> _Plan | None:
    legs_m = np.roll(places_m, -1, axis=0) - places_m
    chords_m, directions_rad = np.hypot(*legs_m.T), np.arctan2(*legs_m.T[::-1])
    corners_rad = wrapped(directions_rad - np.roll(directions_rad, 1))
    tangents_rad = directions_rad - corners_rad / 2 * (1 - _SLOPE_SHARE * slopes)
    lefts = np.column_stack([-np.sin(tangents_rad), np.cos(tangents_rad)])
    radii_m = np.copysign(_radii_m(chords_m, corners_rad, slopes), corners_rad)
    for _ in range(_FITTINGS):
        centres_m = places_m + radii_m[:, None] * lefts
        lengths_m, headings_rad = _tangents(centres_m, radii_m)
        turns_rad = corners_rad + wrapped(headings_rad - np.roll(headings_rad, 1) - corners_rad)
        cramped, backwards = lengths_m < _MIN_PART_M, turns_rad * radii_m < _MIN_PART_M
        if not (cramped.any() or backwards.any()):
            return _Plan(centres_m, radii_m, turns_rad, lengths_m, headings_rad)
        if cramped.any():
            tighter_m = np.maximum(np.abs(radii_m) * _TIGHTENING, MIN_RADIUS_M)
            tightened = cramped | np.roll(cramped, 1)
            radii_m = np.where(tightened, np.copysign(tighter_m, radii_m), radii_m)
        else:
            # Its neighbours' circles can make a slight corner bend the other way.
            radii_m = np.copysign(radii_m, turns_rad)
    return None


def _spiral(
    radius_m: float, turn_rad: float, gene: float, before_m: float, after_m: float
) -> tuple[list[tuple[float, float]], float]:
    """A turn's arcs, and the metres that it takes from the straight after and gives to the other.

    The radius changes evenly with the angle, as in TORCS. Such a turn still joins the same two
    tangents. It may use half of what either straight can spare.
    """
    steps = max(math.ceil(abs(turn_rad) / _SPIRAL_STEP_RAD), 2)
    step_rad, places = abs(turn_rad) / steps, [(2 * k + 1) / steps - 1 for k in range(steps)]
    across = sum(x * math.sin(x * abs(turn_rad) / 2) for x in places) * math.sin(step_rad / 2)
    slide_m = abs(radius_m) * across / math.sin(abs(turn_rad) / 2)  # For a gene of 1.
    spare_m = ((after_m if gene * slide_m > 0 else before_m) - _MIN_PART_M) / 2
    size = min(abs(gene), spare_m / abs(slide_m), (1 - MIN_RADIUS_M / abs(radius_m)) / places[-1])
    if size < _LEAST_SPIRAL or turn_rad * radius_m < 2 * steps * _MIN_PART_M:
        return [(turn_rad * radius_m, 1 / radius_m)], 0.0
    radii_m = [radius_m * (1 + math.copysign(size, gene) * x) for x in places]
    arcs = [(abs(each) * step_rad, 1 / each) for each in radii_m]
    return arcs, math.copysign(size, gene) * slide_m


def _from_start_line(plan: _Plan, spirals: Floats) -> tuple[Layout, Floats]:
    """The parts from the start line, which goes on the longest straight, and the stations at which
    each control point's turn starts and ends."""
    rows = plan.radii_m, plan.turns_rad, spirals, np.roll(plan.straights_m, 1), plan.straights_m
    shapes = [_spiral(*row) for row in np.column_stack(rows).tolist()]
    slides_m = np.array([slide_m for _, slide_m in shapes])
    straights_m = plan.straights_m - slides_m + np.roll(slides_m, -1)
    at, count = int(straights_m.argmax()), len(shapes)
    heading_rad, behind_m = float(plan.headings_rad[at]), _GRID_SHARE * float(straights_m[at])
    ahead = np.array([math.cos(heading_rad), math.sin(heading_rad)])
    exit_m = plan.centres_m[at] + plan.radii_m[at] * np.array([ahead[1], -ahead[0]])
    x_m, y_m = (exit_m + (slides_m[at] + behind_m) * ahead).tolist()
    parts, spans_m = [(float(straights_m[at]) - behind_m, 0.0)], np.zeros((count, 2))
    for point in ((at + 1 + k) % count for k in range(count)):
        for end, more in enumerate((shapes[point][0], [(float(straights_m[point]), 0.0)])):
            spans_m[point, end] = sum(length_m for length_m, _ in parts)
            parts += more
    return Layout((x_m, y_m, heading_rad), [*parts[:-1], (behind_m, 0.0)]), spans_m


def _eased(values: Floats, step_m: float, reach_m: float) -> Floats:
    """Values round a lap, blurred by a normal curve."""
    per_m = math.tau * np.fft.rfftfreq(len(values), step_m)
    return np.fft.irfft(np.fft.rfft(values) * np.exp(-0.5 * (per_m * reach_m) ** 2), len(values))


def _with_relief(layout: Layout, spans_m: Floats, turns: Floats) -> Layout:
    """Give each turn's middle its height, and lean it inwards. Hills that would be too steep or
    sharp are all made lower."""
    count = math.ceil(layout.length_m / SEGMENT_M)
    step_m = layout.length_m / count
    stations_m = np.linspace(0, layout.length_m, count, endpoint=False)
    knots = spans_m.mean(axis=1), turns[:, HEIGHT]
    heights_m = _eased(np.interp(stations_m, *knots, period=layout.length_m), step_m, _HILL_REACH_M)
    slopes = np.diff(heights_m, append=heights_m[0]) / step_m
    crests_per_m = np.diff(slopes, append=slopes[0]) / step_m
    heights_m /= max(
        abs(slopes).max() / STEEPEST, abs(crests_per_m).max() / SHARPEST_CREST_PER_M, 1
    )
    is_in_turn = (spans_m[:, 0] <= stations_m[:, None]) & (stations_m[:, None] < spans_m[:, 1])
    ways = np.sign(layout.curvatures_per_m[layout.part_at(stations_m)])
    leans_deg = _eased(ways * (is_in_turn @ turns[:, BANKING]), step_m, _BANKING_REACH_M)
    return replace(
        layout,
        heights_m=(heights_m - heights_m.min()).round(3).tolist(),
        leans_deg=leans_deg.round(2).tolist(),
    )


def lay_out(genotype: Genotype) -> Layout | None:
    """The track that these genes give, or None if they give none that can be raced."""
    if not MIN_POINTS <= len(genotype.points) <= MAX_POINTS:
        return None
    way = -1 if genotype.clockwise else 1
    turns = genotype.turns[::way]
    if (plan := _joined(genotype.places_m[::way], way * turns[:, SLOPE])) is None:
        return None
    layout, spans_m = _from_start_line(plan, way * turns[:, SPIRAL])
    fits = MIN_LENGTH_M <= layout.length_m <= MAX_LENGTH_M
    has_grid = layout.longest_straight_m >= MIN_START_STRAIGHT_M
    if not (fits and has_grid and keeps_clear_of_itself(layout)):
        return None
    return _with_relief(layout, spans_m, turns) if turns[:, [HEIGHT, BANKING]].any() else layout
