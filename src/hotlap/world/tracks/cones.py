"""The road between Formula Student cones: blue on the left, and yellow on the right."""

import re
from collections.abc import Sequence

import numpy as np

from hotlap.errors import InputError
from hotlap.world.tracks.survey import Survey
from hotlap.world.tracks.track import Floats

MAX_CONES = 2000  # Of each colour.
_KINDS = re.compile("blue|yellow|orange|start|midpoint")  # Simulators list the last two with them.
_MAX_GAP = 4  # Between two cones of a side, in their usual spacings.


def _steps_m(side_m: Floats) -> Floats:
    return np.hypot(*(np.roll(side_m, -1, axis=0) - side_m).T)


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
    side_m = min(listed_m, _chained(listed_m), key=lambda each: _steps_m(each).sum())
    steps_m = _steps_m(side_m)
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


def survey_cones(points_m: Floats, kinds: Sequence[str]) -> Survey:
    """The road's middle and width, from the big orange cones or else from the first blue one."""
    if odd := [kind for kind in kinds if not _KINDS.search(kind)]:
        raise InputError(f"a cone is {odd[0]!r:.30}, and not blue, yellow or orange")
    blue_m, yellow_m = (_side(points_m, kinds, colour) for colour in ("blue", "yellow"))
    across_m = blue_m - _nearest_on(yellow_m, blue_m)
    ahead_m = np.roll(blue_m, -1, axis=0) - np.roll(blue_m, 1, axis=0)
    leftwards = np.column_stack([-ahead_m[:, 1], ahead_m[:, 0]]) / np.hypot(*ahead_m.T)[:, None]
    # They are negative if the cones were chained against the way of driving.
    widths_m = np.copysign(np.hypot(*across_m.T), (across_m * leftwards).sum())
    middles_m = blue_m - leftwards * widths_m[:, None] / 2
    gate_m = points_m[["big" in kind or "large" in kind for kind in kinds]]
    first = np.hypot(*(middles_m - gate_m.mean(axis=0)).T).argmin() if len(gate_m) else 0
    order = (first + (1 if widths_m.sum() > 0 else -1) * np.arange(len(blue_m))) % len(blue_m)
    flat = np.zeros(len(order))
    return Survey(middles_m[order], abs(widths_m[order]), flat, flat)
