"""From genes to a closed list of straights and turns, or to nothing if they give no track.

Each control point lies on the circle of one turn, and straights are the circles' common tangents.
So a track is smooth and closed by construction.
"""

import math

import numpy as np

from hotlap.world.breeding.genotype import MAX_POINTS, MIN_POINTS, Genotype
from hotlap.world.breeding.layout import OVERALL_WIDTH_M, Layout
from hotlap.world.tracks.track import Floats, wrapped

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


def _radii_m(chords_m: Floats, corners_rad: Floats, slopes: Floats) -> Floats:
    """Sharper corners and shorter chords leave less room. A greater slope opens the turn."""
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
    """The line is on the longest straight."""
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
            radii_m = np.where(
                cramped | np.roll(cramped, 1), np.copysign(tighter_m, radii_m), radii_m
            )
        else:
            # Its neighbours' circles can make a slight corner bend the other way.
            radii_m = np.copysign(radii_m, turns_rad)
    return None


def _keeps_clear_of_itself(layout: Layout) -> bool:
    count = math.ceil(layout.length_m / _SAMPLE_M)
    pose = layout.sampled(count)
    squares = (
        np.subtract.outer(pose.x_m, pose.x_m) ** 2 + np.subtract.outer(pose.y_m, pose.y_m) ** 2
    )
    first, second = np.nonzero(squares < (OVERALL_WIDTH_M + _SPARE_M) ** 2)
    steps = np.minimum(abs(first - second), count - abs(first - second))
    return bool(steps.max() * layout.length_m / count <= _SAME_STRETCH_M)


def lay_out(genotype: Genotype) -> Layout | None:
    if not MIN_POINTS <= len(genotype.points) <= MAX_POINTS:
        return None
    way = -1 if genotype.clockwise else 1
    layout = _joined(genotype.places_m[::way], way * genotype.slopes[::way])
    if layout is None or not MIN_LENGTH_M <= layout.length_m <= MAX_LENGTH_M:
        return None
    has_grid = layout.longest_straight_m >= MIN_START_STRAIGHT_M
    return layout if has_grid and _keeps_clear_of_itself(layout) else None
