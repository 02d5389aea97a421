"""Reads a circuit from a CSV file: a line with the road's widths, or the cones along its sides."""

from pathlib import Path

import numpy as np

from hotlap.errors import InputError, naming
from hotlap.storage import MB, read_text
from hotlap.text import readable
from hotlap.world.tracks.cones import survey_cones
from hotlap.world.tracks.csv_table import HEIGHT, LEFT, RIGHT, WIDTH, X, Y, number, read_points
from hotlap.world.tracks.survey import Survey, distinct_points, surveyed_track
from hotlap.world.tracks.track import Floats, Track

SUFFIXES = (".csv", ".tsv")
LIMIT_BYTES = 20 * MB
SCALE_MARK = "@"

_CLOSING_STEPS = 3  # The last point may be this many of the longest steps from the first.


def _survey_line(points_m: Floats, columns: dict[str, Floats]) -> Survey:
    heights_m = columns.get(HEIGHT, np.zeros(len(points_m)))
    if np.ptp(heights_m) > np.ptp(points_m, axis=0).min():
        raise InputError("its heights span more than its map does; x and y are level, and z is up")
    kept = distinct_points(points_m).astype(int)
    if len(kept) < 4:
        raise InputError("not a circuit: it has fewer than 4 different points")
    right_m, left_m = (
        (columns[side] if side in columns else columns[WIDTH] / 2)[kept] for side in (RIGHT, LEFT)
    )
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
