"""A closed chain of straights and arcs with its heights, and the track that is built from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hotlap.world.tracks.track import (
    Floats,
    Grid,
    Pose,
    Roadside,
    Segment,
    Surface,
    Track,
    along_arc,
)

ROAD_M, _BORDER_M, VERGE_M = 12.0, 1.0, 5.0
OVERALL_WIDTH_M = ROAD_M + 2 * (_BORDER_M + VERGE_M)
_TARMAC, _KERB = Surface("tarmac", 1.2, 0.002), Surface("kerb", 1.1, 0.004)
_TURF, _RAIL = Surface("turf", 0.7, 0.02, 0.02, 5.0), Surface("rail", 0.1, 0.001)
_KERBED_RADIUS_M = 150.0
_COUNTED_TURN_RAD = 0.26  # A kink of less than 15 degrees is no turn.
# The places from which a shape is measured.
_PROBES_M = np.linspace(-750, 750, 13)
_PROBED_POINTS = 200

MIN_RADIUS_M, MIN_START_STRAIGHT_M = 18.0, 160.0
SEGMENT_M = 8.0  # The longest on a track that is not flat.
_SAMPLE_M, _SPARE_M = 10.0, 6.0
# Places this far apart along the tightest turn are on opposite sides of it.
_SAME_STRETCH_M = math.pi * MIN_RADIUS_M

_shared_roadside = lru_cache(maxsize=256)(Roadside)  # Most segments have the same.


def _roadside(border: Surface, verge_m: float, curvature_per_m: float, road_m: float) -> Roadside:
    """With no verge there is no border either. Inside a tight turn, the verge is what fits."""
    border_m = min(verge_m, _BORDER_M)
    if curvature_per_m > 0:
        verge_m = min(verge_m, max(1 / curvature_per_m - road_m / 2 - 2 * _BORDER_M, 0.0))
    return _shared_roadside("flat", border_m, 0.0, border, (verge_m, verge_m), _TURF, _RAIL, True)


def _roadsides(curvature_per_m: float, road_m: float, verge_m: float) -> list[Roadside]:
    """Those on the left and on the right."""
    border = _KERB if abs(curvature_per_m) > 1 / _KERBED_RADIUS_M else _TURF
    return [_roadside(border, verge_m, way * curvature_per_m, road_m) for way in (1, -1)]


@dataclass(frozen=True)
class Layout:
    start: Sequence[float]  # The line's x, y and heading, about the genotype's origin.
    parts: Sequence[Sequence[float]]  # Each one's length in m, and its curvature to the left.
    # At even steps from the line: the middle's height, and the lean to the left. Empty if flat.
    heights_m: Sequence[float] = ()
    leans_deg: Sequence[float] = ()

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
    def whole_turns_rad(self) -> Floats:
        """Each turn's angle, with the arcs of a spiral as one."""
        firsts = np.flatnonzero(np.diff(np.sign(self.curvatures_per_m), prepend=2))
        turns_rad = np.add.reduceat(self.turns_rad, firsts)
        return turns_rad[turns_rad != 0]

    @cached_property
    def height_range_m(self) -> float:
        return max(self.heights_m, default=0.0)

    @property
    def length_m(self) -> float:
        return float(self.lengths_m.sum())

    @property
    def longest_straight_m(self) -> float:
        return float(self.lengths_m[0] + self.lengths_m[-1])

    @property
    def turns(self) -> int:
        return int((np.abs(self.whole_turns_rad) >= _COUNTED_TURN_RAD).sum())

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

    def part_at(self, stations_m: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.lengths_m.cumsum(), stations_m, side="right")

    def cut(self, longest_m: float) -> "Layout":
        """The same road, with no part longer than this."""
        parts: list[tuple[float, float]] = []
        for length_m, curvature in self.parts:
            count = max(math.ceil(length_m / longest_m), 1)
            parts += [(length_m / count, curvature)] * count
        return replace(self, parts=parts)

    def _edges_m(self, ends_m: Floats, road_m: float) -> Floats:
        """The heights of the left and of the right edge, of which the lowest is 0."""
        if not self.heights_m:
            return np.zeros((2, len(ends_m)))
        steps_m = np.linspace(0, self.length_m, len(self.heights_m), endpoint=False)
        middles_m, leans_deg = (
            np.interp(ends_m, steps_m, each, period=self.length_m)
            for each in (self.heights_m, self.leans_deg)
        )
        edges_m = middles_m + np.outer((-road_m / 2, road_m / 2), np.tan(np.radians(leans_deg)))
        return edges_m - edges_m.min()

    def sampled(self, count: int) -> Pose:
        """Evenly spaced poses, from the start line."""
        stations_m = np.linspace(0, self.length_m, count, endpoint=False)
        ends_m, part = self.lengths_m.cumsum(), self.part_at(stations_m)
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
        laid = self.cut(SEGMENT_M) if self.heights_m else self
        stations_m = laid.lengths_m.cumsum() - laid.lengths_m
        rows = np.column_stack([stations_m, *laid._starts(x_m, y_m, 0.0), laid.parts]).tolist()
        edges_m = map(
            pairwise, self._edges_m(np.append(stations_m, self.length_m), road_m).tolist()
        )
        sides = {bend: _roadsides(bend, road_m, verge_m) for _, bend in self.parts}
        segments = tuple(
            Segment(*row, road_m, left_m, right_m, _TARMAC, *sides[row[-1]])  # type: ignore[call-arg]
            for row, left_m, right_m in zip(rows, *edges_m, strict=True)
        )
        return Track(name, title, name, self.length_m, segments, Grid(), is_surveyed=True)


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
