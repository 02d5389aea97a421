"""A circuit from a CSV file: a line with the road's widths, or the cones along its sides.

The cones are Formula Student's: blue on the left, and yellow on the right.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hotlap.errors import InputError, naming
from hotlap.storage import MB, read_text
from hotlap.text import readable
from hotlap.world.tracks.csv_table import HEIGHT, LEFT, RIGHT, WIDTH, X, Y, number, read_points
from hotlap.world.tracks.survey import Survey, distinct_points, polygon_steps_m, surveyed_track
from hotlap.world.tracks.track import Floats, Track

MAX_CONES = 2000  # Of each colour.
_KINDS = re.compile("blue|yellow|orange|start|midpoint")  # Simulators list the last two with them.
_MAX_GAP = 4  # Between two cones of a side, in their usual spacings.

SUFFIXES = (".csv", ".tsv")
LIMIT_BYTES = 20 * MB
SCALE_MARK = "@"

_CLOSING_STEPS = 3  # The last point may be this many of the longest steps from the first.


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


def _survey_line(points_m: Floats, columns: dict[str, Floats]) -> Survey:
    heights_m = columns.get(HEIGHT, np.zeros(len(points_m)))
    if np.ptp(heights_m) > np.ptp(points_m, axis=0).min():
        raise InputError("its heights span more than its map does; x and y are level, and z is up")
    kept = distinct_points(points_m)
    halves_m = (columns[side] if side in columns else columns[WIDTH] / 2 for side in (RIGHT, LEFT))
    right_m, left_m = (each[kept] for each in halves_m)
    if min(right_m.min(), left_m.min()) < 0:
        raise InputError("a width is negative; both are distances from the line")
    points_m, heights_m = points_m[kept], heights_m[kept]
    edges_m = np.roll(points_m, -1, axis=0) - points_m
    steps_m = np.hypot(*edges_m.T)
    if steps_m[-1] > _CLOSING_STEPS * steps_m[:-1].max():
        raise InputError(f"not a circuit: it ends {steps_m[-1]:.1f} m from where it starts")
    ahead = edges_m / np.maximum(steps_m, 1e-9)[:, None]
    east, north = (ahead + np.roll(ahead, 1, axis=0)).T
    leftwards = np.column_stack([-north, east]) / np.maximum(np.hypot(east, north), 1e-9)[:, None]
    middles_m = points_m + leftwards * (left_m - right_m)[:, None] / 2
    return Survey(middles_m, left_m + right_m, heights_m, heights_m)


def split_scale(reference: str) -> tuple[str, str]:
    """`FILE.csv@10` as the file and the rest. Other references have no rest."""
    file, mark, scale = reference.rpartition(SCALE_MARK)
    scaled = file.lower().endswith(SUFFIXES) and not scale.lower().endswith(SUFFIXES)
    return (file, mark + scale) if scaled and "/" not in scale else (reference, "")


def read_centre_line(path: Path, scale_suffix: str = "") -> Track:
    with naming(path):
        scale = number(scale_suffix.removeprefix(SCALE_MARK)) if scale_suffix else 1.0
        if not 1e-4 <= scale <= 1e4:
            raise InputError(f"its scale must be 0.0001 to 10000, not {scale_suffix[1:]!r:.20}")
        columns, cones = read_points(read_text(path, LIMIT_BYTES))
        columns = {role: scale * values for role, values in columns.items()}
        points_m = np.column_stack([columns[X], columns[Y]])
        survey = survey_cones(points_m, cones) if cones else _survey_line(points_m, columns)
        hint = f"; to scale it, add a factor to its name, as in {path.name}{SCALE_MARK}10"
        reference = f"{path.absolute()}{scale_suffix}"
        return surveyed_track(survey, readable(path.stem), reference, scale_hint=hint)
