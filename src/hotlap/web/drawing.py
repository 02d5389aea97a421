"""The coordinates of the pages' SVG pictures."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from hotlap.world.breeding.algorithm import BEST, WORST

# The style sheet has a colour for each band.
SLOWEST_KMH, BAND_KMH, BANDS = 50, 20, 10
_ASPECT, _MARGIN = 4 / 3, 1.16
CHART_WIDTH, CHART_HEIGHT = 800, 160
_PROFILE_M, _PROFILE_POINTS = 30.0, 60


class Map(NamedTuple):
    view_box: str
    unit: float  # A hundredth of the width.
    road: str
    stretches: list[tuple[int, str]]  # Each one's band of speed, and its points.
    start: str  # The transform that puts an arrow on the line.


def track_map(outline: dict[str, Any]) -> Map:
    xs, ys = outline["x_m"], [-y for y in outline["y_m"]]
    width = _MARGIN * max(max(xs) - min(xs), _ASPECT * (max(ys) - min(ys)))
    left, top = (max(xs) + min(xs) - width) / 2, (max(ys) + min(ys) - width / _ASPECT) / 2
    points = [f"{x},{y}" for x, y in zip(xs + xs[:1], ys + ys[:1], strict=True)]
    speeds_kmh = outline["speed_kmh"]
    bands = [min(max((kmh - SLOWEST_KMH) // BAND_KMH, 0), BANDS - 1) for kmh in speeds_kmh]
    stretches, first = [], 0
    for band, run in groupby(bands):
        last = first + len(list(run))
        stretches.append((band, " ".join(points[first : last + 1])))
        first = last
    east, south, unit = xs[3] - xs[-3], ys[3] - ys[-3], width / 100
    cos, sin = (unit * each / (east**2 + south**2) ** 0.5 for each in (east, south))
    start = f"matrix({cos:.2f} {sin:.2f} {-sin:.2f} {cos:.2f} {xs[0]} {ys[0]})"
    view_box = f"{left:.0f} {top:.0f} {width:.0f} {width / _ASPECT:.0f}"
    return Map(view_box, unit, " ".join(points), stretches, start)


def height_range_m(outline: dict[str, Any]) -> float:
    return max(outline.get("height_m", [0.0]))


def height_profile(outline: dict[str, Any]) -> str:
    """A polygon's points in a box of 100 by 10. Low hills look low, so that cards compare."""
    heights_m, top_m = outline.get("height_m", [0.0]), max(height_range_m(outline), _PROFILE_M)
    shown_m = [*heights_m[:: len(heights_m) // _PROFILE_POINTS + 1], heights_m[0]]
    step = 100 / (len(shown_m) - 1)
    points = (f"{k * step:.1f},{9 - 9 * each / top_m:.1f}" for k, each in enumerate(shown_m))
    return f"0,10 {' '.join(points)} 100,10"


def score_y(score: float) -> float:
    return round(CHART_HEIGHT * (BEST - score) / (BEST - WORST), 1)


def score_dots(scores: Sequence[float | None]) -> list[tuple[float, float]]:
    """The chart's dots, for the generations that have a score."""
    step = CHART_WIDTH / len(scores)
    return [(round(step * (k + 0.5), 1), score_y(each)) for k, each in enumerate(scores) if each]


def lap_time(time_s: float | None) -> str:
    if time_s is None:
        return "no lap"
    minutes, tenths = divmod(round(10 * time_s), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
