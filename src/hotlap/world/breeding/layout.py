"""A bred track's phenotype: a flat, closed list of straights and turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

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

ROAD_M, _BORDER_M, _VERGE_M = 12.0, 1.0, 5.0
OVERALL_WIDTH_M = ROAD_M + 2 * (_BORDER_M + _VERGE_M)
_TARMAC, _KERB = Surface("tarmac", 1.2, 0.002), Surface("kerb", 1.1, 0.004)
_TURF, _RAIL = Surface("turf", 0.7, 0.02, 0.02, 5.0), Surface("rail", 0.1, 0.001)
_KERBED_RADIUS_M = 150.0
_COUNTED_TURN_RAD = 0.26  # A kink of less than 15 degrees is no turn.
# The places from which a shape is measured.
_PROBES_M = np.linspace(-750, 750, 13)
_PROBED_POINTS = 200


def _roadside(border: Surface) -> Roadside:
    return Roadside("flat", _BORDER_M, 0.0, border, (_VERGE_M, _VERGE_M), _TURF, _RAIL, True)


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
        moves = along_arc(
            Pose(zeros, zeros, headings_rad), self.curvatures_per_m, self.lengths_m, 0
        )
        return Pose(
            x_m + moves.x_m.cumsum() - moves.x_m, y_m + moves.y_m.cumsum() - moves.y_m, headings_rad
        )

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

    def track(self, name: str, title: str) -> Track:
        """Like one of TORCS's, it starts along x, and lies where x and y are positive."""
        outline = Layout((0.0, 0.0, 0.0), self.parts).sampled(_PROBED_POINTS)
        x_m, y_m = (OVERALL_WIDTH_M - float(each.min()) for each in (outline.x_m, outline.y_m))
        stations_m = self.lengths_m.cumsum() - self.lengths_m
        rows = np.column_stack([stations_m, *self._starts(x_m, y_m, 0.0), self.parts]).tolist()
        segments = []
        for station_m, x_m, y_m, heading_rad, length_m, curvature in rows:
            side = _roadside(_KERB if abs(curvature) > 1 / _KERBED_RADIUS_M else _TURF)
            shape = station_m, x_m, y_m, heading_rad, length_m, curvature, ROAD_M
            segments.append(Segment(*shape, (0.0, 0.0), (0.0, 0.0), _TARMAC, side, side))
        return Track(name, title, name, self.length_m, tuple(segments), Grid(), is_surveyed=True)
