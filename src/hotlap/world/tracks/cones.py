"""A road from its two edges: Formula Student's cones, or the rings of a polygon.

Blue cones are on the left, and yellow ones on the right.
"""

import re
from collections.abc import Sequence

import numpy as np

from hotlap.errors import InputError
from hotlap.world.tracks.survey import Survey, distinct_points, polygon_steps_m
from hotlap.world.tracks.track import Floats

MAX_CONES = 2000  # Of each colour.
_KINDS = re.compile("blue|yellow|orange|start|midpoint")  # Simulators list the last two with them.
_MAX_GAP = 4  # Between two cones of a side, in their usual spacings.
_EDGE_STEP_M = 4.0


def _chained(cones_m: Floats) -> Floats:
    """From the first cone on, each followed by the nearest. One to the side counts as three
    times as far as one straight ahead."""
    chain, left_m, ahead = [cones_m[0]], cones_m[1:], np.zeros(2)
    while len(left_m):
        to_m = left_m - chain[-1]
        distances_m = np.hypot(*to_m.T)
        nearest = (3 * distances_m - 2 * to_m @ ahead).argmin()
        ahead = to_m[nearest] / distances_m[nearest]
        chain.append(left_m[nearest])
        left_m = np.delete(left_m, nearest, axis=0)
    return np.array(chain)


def _side(points_m: Floats, kinds: Sequence[str], colour: str) -> Floats:
    """One colour's cones in order round the lap: as they are listed, unless that is further."""
    listed_m = points_m[[colour in kind for kind in kinds]].round(3)
    listed_m = listed_m[np.sort(np.unique(listed_m, axis=0, return_index=True)[1])]
    if not 4 <= len(listed_m) <= MAX_CONES:
        raise InputError(f"it has {len(listed_m)} {colour} cones, and may have 4 to {MAX_CONES:,}")
    side_m = min(listed_m, _chained(listed_m), key=lambda each: polygon_steps_m(each).sum())
    steps_m = polygon_steps_m(side_m)
    if steps_m.max() > _MAX_GAP * np.percentile(steps_m, 75):
        raise InputError(f"not a circuit: its {colour} cones leave a gap of {steps_m.max():.0f} m")
    return side_m


def _nearest_on(side_m: Floats, points_m: Floats) -> Floats:
    """For each point, the nearest one on the polygon through a side's cones."""
    edges_m = np.roll(side_m, -1, axis=0) - side_m
    shares = ((points_m[:, None] - side_m) * edges_m).sum(axis=2) / (edges_m**2).sum(axis=1)
    feet_m = side_m + shares.clip(0, 1)[..., None] * edges_m
    nearest = ((feet_m - points_m[:, None]) ** 2).sum(axis=2).argmin(axis=1)
    return feet_m[np.arange(len(points_m)), nearest]


def _middles(left_m: Floats, right_m: Floats) -> Survey:
    """Abreast of each point of the left edge, in the order that keeps that edge on the left."""
    across_m = left_m - _nearest_on(right_m, left_m)
    ahead_m = np.roll(left_m, -1, axis=0) - np.roll(left_m, 1, axis=0)
    leftwards = np.column_stack([-ahead_m[:, 1], ahead_m[:, 0]])
    leftwards /= np.hypot(*ahead_m.T).clip(1e-9)[:, None]
    # They are negative if the points go against the way of driving.
    widths_m = np.copysign(np.hypot(*across_m.T), (across_m * leftwards).sum())
    middles_m = left_m - leftwards * widths_m[:, None] / 2
    order = (1 if widths_m.sum() > 0 else -1) * np.arange(len(left_m))
    flat = np.zeros(len(order))
    return Survey(middles_m[order], abs(widths_m[order]), flat, flat)


def survey_cones(points_m: Floats, kinds: Sequence[str]) -> Survey:
    """The road's middle and width, from the big orange cones or else from the first blue one."""
    if odd := [kind for kind in kinds if not _KINDS.search(kind)]:
        raise InputError(f"a cone is {odd[0]!r:.30}, and not blue, yellow or orange")
    survey = _middles(*(_side(points_m, kinds, colour) for colour in ("blue", "yellow")))
    gate_m = points_m[["big" in kind or "large" in kind for kind in kinds]]
    first = np.hypot(*(survey.points_m - gate_m.mean(axis=0)).T).argmin() if len(gate_m) else 0
    return Survey(*(np.roll(column, -first, axis=0) for column in survey))


def _evenly(ring_m: Floats) -> Floats:
    ring_m = ring_m[distinct_points(ring_m)]
    stations_m = np.append(0.0, polygon_steps_m(ring_m).cumsum())
    count = int(np.clip(stations_m[-1] / _EDGE_STEP_M, 4, MAX_CONES))
    at_m = np.linspace(0, stations_m[-1], count, endpoint=False)
    return np.transpose([np.interp(at_m, stations_m, [*axis, axis[0]]) for axis in ring_m.T])


def between_rings(outer_m: Floats, inner_m: Floats) -> tuple[Floats, Floats]:
    """Points on the middle of the road between two rings, and its widths there."""
    outer_m = _evenly(outer_m)
    across_m = _nearest_on(_evenly(inner_m), outer_m) - outer_m
    return outer_m + across_m / 2, np.hypot(*across_m.T)
