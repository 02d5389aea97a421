"""A track's genes, which are polar control points with slopes, their variation, and the closed
layout of straights and turns that they map to.

Each control point lies on the circle of one turn, and straights are the circles' common tangents.
So a track is smooth and closed by construction.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hotlap.world.tracks.track import (
    Floats,
    Grid,
    Pose,
    Roadside,
    Segment,
    Surface,
    Track,
    along_arc,
    wrapped,
)

MIN_POINTS, MAX_POINTS = 6, 22
_FIRST_POINTS = 9, 17
_SPACING_M = 60.0
_MOVE_M, _SLOPE_STEP = 70.0, 0.3
_MOVED_POINTS = 1.5  # In an average mutation.
_INSERT_CHANCE = _DELETE_CHANCE = 0.15
_REVERSE_CHANCE = 0.02

ROAD_M, _BORDER_M, VERGE_M = 12.0, 1.0, 5.0
OVERALL_WIDTH_M = ROAD_M + 2 * (_BORDER_M + VERGE_M)
_TARMAC, _KERB = Surface("tarmac", 1.2, 0.002), Surface("kerb", 1.1, 0.004)
_TURF, _RAIL = Surface("turf", 0.7, 0.02, 0.02, 5.0), Surface("rail", 0.1, 0.001)
_KERBED_RADIUS_M = 150.0
_COUNTED_TURN_RAD = 0.26  # A kink of less than 15 degrees is no turn.
# The places from which a shape is measured.
_PROBES_M = np.linspace(-750, 750, 13)
_PROBED_POINTS = 200

MIN_RADIUS_M, MAX_RADIUS_M = 18.0, 400.0
MIN_LENGTH_M, MAX_LENGTH_M = 1200.0, 5000.0
MIN_START_STRAIGHT_M = 160.0
_GRID_SHARE = 0.6  # Of that straight, behind the line.
_MIN_PART_M = 2.0
_FITTINGS, _TIGHTENING = 6, 0.7
_SLOPE_SHARE = 0.5  # Of the way from a corner's bisector to either chord.
_SAMPLE_M, _SPARE_M = 10.0, 6.0
# Places this far apart along the tightest turn are on opposite sides of it.
_SAME_STRETCH_M = math.pi * MIN_RADIUS_M


class Genotype(NamedTuple):
    """A track's control points, anticlockwise along the road from the one of least angle."""

    points: tuple[tuple[float, float, float], ...]  # Radius in m, angle in rad, slope in -1 to 1.
    clockwise: bool  # The way that it is driven.

    @property
    def places_m(self) -> Floats:
        radii_m, angles_rad, _ = np.transpose(self.points)
        return np.column_stack([radii_m * np.cos(angles_rad), radii_m * np.sin(angles_rad)])

    @property
    def slopes(self) -> Floats:
        return np.array(self.points)[:, 2]

    @classmethod
    def through(cls, places_m: Floats, slopes: Floats, clockwise: bool) -> Self:
        angles_rad = np.arctan2(*places_m.T[::-1]) % math.tau
        rows = np.column_stack([np.hypot(*places_m.T), angles_rad, slopes.clip(-1, 1)])
        rows = np.roll(rows, -int(angles_rad.argmin()), axis=0).round(4)
        return cls(tuple(map(tuple, rows.tolist())), clockwise)


def _untangled(places_m: Floats) -> Floats:
    """A short anticlockwise tour, by 2-opt. Unlike an order by angle, it can fold into bays."""
    apart_m = np.linalg.norm(places_m[:, None] - places_m, axis=2)
    order = np.arange(len(places_m))
    while True:
        after = np.roll(order, -1)
        legs_m = apart_m[order, after]
        swapped_m = apart_m[np.ix_(order, order)] + apart_m[np.ix_(after, after)]
        gains_m = np.triu(legs_m[:, None] + legs_m - swapped_m, 2)
        first, last = np.unravel_index(gains_m.argmax(), gains_m.shape)
        if gains_m[first, last] < 1e-6:
            break
        order[first + 1 : last + 1] = order[first + 1 : last + 1][::-1]
    (x_m, y_m), (next_x_m, next_y_m) = places_m[order].T, places_m[after].T
    return places_m[order if x_m @ next_y_m > y_m @ next_x_m else order[::-1]]


def random_genotype(rng: Generator) -> Genotype:
    count = int(rng.integers(*_FIRST_POINTS, endpoint=True))
    long_m = rng.uniform(380, 720)
    half_axes_m = long_m * np.array([1.0, rng.uniform(0.45, 0.9)])
    radii, angles_rad = np.sqrt(rng.random(3 * count)), rng.uniform(0, math.tau, 3 * count)
    directions = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    places_m = half_axes_m * (radii[:, None] * directions)
    crowded = np.tril(np.linalg.norm(places_m[:, None] - places_m, axis=2) < _SPACING_M, -1)
    places_m = _untangled(places_m[~crowded.any(axis=1)][:count])
    count = len(places_m)
    if rng.random() < 0.6:
        # Without the points between two others, a long straight joins them.
        gap = (rng.integers(count) + np.arange(min(3, count - MIN_POINTS))) % count
        places_m = np.delete(places_m, gap, axis=0)
    return Genotype.through(places_m, rng.uniform(-1, 1, len(places_m)), rng.random() < 0.5)


def crossover(first: Genotype, second: Genotype, rng: Generator) -> Genotype:
    """Cross two parents at one angle, since they differ in their number of points."""
    cut_rad = rng.uniform(0, math.tau)

    def cut(parent: Genotype) -> int:
        beyond = (k for k, point in enumerate(parent.points) if point[1] >= cut_rad)
        return next(beyond, len(parent.points))

    return Genotype(first.points[: cut(first)] + second.points[cut(second) :], first.clockwise)


def mutate(genotype: Genotype, rng: Generator) -> Genotype:
    places_m, slopes = genotype.places_m, genotype.slopes
    count = len(slopes)
    moved = rng.random(count) < _MOVED_POINTS / count
    places_m += moved[:, None] * rng.normal(0, _MOVE_M, (count, 2))
    slopes += moved * rng.normal(0, _SLOPE_STEP, count)
    at, chance = int(rng.integers(count)), rng.random()
    if chance < _INSERT_CHANCE:
        middle_m = (places_m[at - 1] + places_m[at]) / 2 + rng.normal(0, _MOVE_M, 2)
        places_m = np.insert(places_m, at, middle_m, axis=0)
        slopes = np.insert(slopes, at, rng.uniform(-1, 1))
    elif chance < _INSERT_CHANCE + _DELETE_CHANCE and count > MIN_POINTS:
        places_m, slopes = np.delete(places_m, at, axis=0), np.delete(slopes, at)
    clockwise = genotype.clockwise != (rng.random() < _REVERSE_CHANCE)
    return Genotype.through(places_m, slopes, clockwise)


_shared_roadside = lru_cache(maxsize=256)(Roadside)  # Most segments have the same.


def _roadside(border: Surface, verge_m: float, curvature_per_m: float, road_m: float) -> Roadside:
    """With no verge there is no border either. Inside a tight turn, the verge is what fits."""
    border_m = min(verge_m, _BORDER_M)
    if curvature_per_m > 0:
        verge_m = min(verge_m, max(1 / curvature_per_m - road_m / 2 - 2 * _BORDER_M, 0.0))
    return _shared_roadside("flat", border_m, 0.0, border, (verge_m, verge_m), _TURF, _RAIL, True)


@dataclass(frozen=True)
class Layout:
    start: Sequence[float]  # The line's x, y and heading, about the genotype's origin.
    parts: Sequence[Sequence[float]]  # Each one's length in m, and its curvature to the left.

    @cached_property
    def lengths_m(self) -> Floats:
        return np.array(self.parts)[:, 0]

    @cached_property
    def curvatures_per_m(self) -> Floats:
        return np.array(self.parts)[:, 1]

    @property
    def turns_rad(self) -> Floats:
        return self.lengths_m * self.curvatures_per_m

    @property
    def length_m(self) -> float:
        return float(self.lengths_m.sum())

    @property
    def longest_straight_m(self) -> float:
        return float(self.lengths_m[0] + self.lengths_m[-1])

    @property
    def turns(self) -> int:
        return int((np.abs(self.turns_rad) >= _COUNTED_TURN_RAD).sum())

    @property
    def clockwise(self) -> bool:
        return bool(self.turns_rad.sum() < 0)

    def _starts(self, x_m: float, y_m: float, heading_rad: float) -> Pose:
        headings_rad = heading_rad + np.cumsum(self.turns_rad) - self.turns_rad
        zeros = np.zeros(len(headings_rad))
        starts = Pose(zeros, zeros, headings_rad)
        moves = along_arc(starts, self.curvatures_per_m, self.lengths_m, 0)
        starts_m = x_m + moves.x_m.cumsum() - moves.x_m, y_m + moves.y_m.cumsum() - moves.y_m
        return Pose(*starts_m, headings_rad)

    def sampled(self, count: int) -> Pose:
        """Evenly spaced poses, from the start line."""
        stations_m = np.linspace(0, self.length_m, count, endpoint=False)
        ends_m = self.lengths_m.cumsum()
        part = np.searchsorted(ends_m, stations_m, side="right")
        start = Pose(*(values[part] for values in self._starts(*self.start)))
        along_m = stations_m - (ends_m - self.lengths_m)[part]
        return along_arc(start, self.curvatures_per_m[part], along_m, 0.0)

    @cached_property
    def _nearness_m(self) -> Floats:
        """How far the road is from each probe."""
        pose = self.sampled(_PROBED_POINTS)
        east, north = (np.subtract.outer(_PROBES_M, each) ** 2 for each in (pose.x_m, pose.y_m))
        return np.sqrt((east[:, None] + north).min(axis=2))

    def distance_m(self, other: "Layout") -> float:
        """About how far one road strays from the other at most: their Hausdorff distance."""
        return float(np.abs(self._nearness_m - other._nearness_m).max())

    def track(
        self, name: str, title: str, road_m: float = ROAD_M, verge_m: float = VERGE_M
    ) -> Track:
        """Build its track. Like TORCS's, it starts along x, where x and y are positive."""
        outline = Layout((0.0, 0.0, 0.0), self.parts).sampled(_PROBED_POINTS)
        overall_m = road_m + 2 * (_BORDER_M + verge_m)
        x_m, y_m = (overall_m - float(each.min()) for each in (outline.x_m, outline.y_m))
        stations_m = self.lengths_m.cumsum() - self.lengths_m
        rows = np.column_stack([stations_m, *self._starts(x_m, y_m, 0.0), self.parts]).tolist()
        segments = []
        for station_m, x_m, y_m, heading_rad, length_m, curvature in rows:
            border = _KERB if abs(curvature) > 1 / _KERBED_RADIUS_M else _TURF
            left, right = (_roadside(border, verge_m, way * curvature, road_m) for way in (1, -1))
            shape = station_m, x_m, y_m, heading_rad, length_m, curvature, road_m
            segments.append(Segment(*shape, (0.0, 0.0), (0.0, 0.0), _TARMAC, left, right))
        return Track(name, title, name, self.length_m, tuple(segments), Grid(), is_surveyed=True)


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


def _from_start_line(
    centres_m: Floats, radii_m: Floats, turns_rad: Floats, lengths_m: Floats, headings_rad: Floats
) -> Layout:
    """List the parts from the start line, which goes on the longest straight."""
    at = int(lengths_m.argmax())
    heading_rad, behind_m = float(headings_rad[at]), _GRID_SHARE * float(lengths_m[at])
    ahead = np.array([math.cos(heading_rad), math.sin(heading_rad)])
    x_m, y_m = centres_m[at] + radii_m[at] * np.array([ahead[1], -ahead[0]]) + behind_m * ahead
    pairs = np.column_stack([turns_rad * radii_m, 1 / radii_m, lengths_m, 0 * lengths_m])
    parts = np.roll(pairs, -at - 1, axis=0).reshape(-1, 2)[:-1].tolist()
    parts = [[lengths_m[at] - behind_m, 0.0], *parts, [behind_m, 0.0]]
    return Layout((float(x_m), float(y_m), heading_rad), [(float(a), b) for a, b in parts])


def _joined(places_m: Floats, slopes: Floats) -> Layout | None:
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
            return _from_start_line(centres_m, radii_m, turns_rad, lengths_m, headings_rad)
        if cramped.any():
            tighter_m = np.maximum(np.abs(radii_m) * _TIGHTENING, MIN_RADIUS_M)
            tightened = cramped | np.roll(cramped, 1)
            radii_m = np.where(tightened, np.copysign(tighter_m, radii_m), radii_m)
        else:
            # Its neighbours' circles can make a slight corner bend the other way.
            radii_m = np.copysign(radii_m, turns_rad)
    return None


def keeps_clear_of_itself(layout: Layout, overall_m: float = OVERALL_WIDTH_M) -> bool:
    count = math.ceil(layout.length_m / _SAMPLE_M)
    pose = layout.sampled(count)
    east_m, north_m = np.subtract.outer(pose.x_m, pose.x_m), np.subtract.outer(pose.y_m, pose.y_m)
    squares = east_m**2 + north_m**2
    first, second = np.nonzero(squares < (overall_m + _SPARE_M) ** 2)
    steps = np.minimum(abs(first - second), count - abs(first - second))
    return bool(
        steps.max() * layout.length_m / count <= _SAME_STRETCH_M * overall_m / OVERALL_WIDTH_M
    )


def lay_out(genotype: Genotype) -> Layout | None:
    """The track that these genes give, or None if they give none that can be raced."""
    if not MIN_POINTS <= len(genotype.points) <= MAX_POINTS:
        return None
    way = -1 if genotype.clockwise else 1
    layout = _joined(genotype.places_m[::way], way * genotype.slopes[::way])
    if layout is None or not MIN_LENGTH_M <= layout.length_m <= MAX_LENGTH_M:
        return None
    has_grid = layout.longest_straight_m >= MIN_START_STRAIGHT_M
    return layout if has_grid and keeps_clear_of_itself(layout) else None
