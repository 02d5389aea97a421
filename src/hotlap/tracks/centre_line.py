"""Reads a circuit from CSV rows of x, y, and the road's width to the right and to the left."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from hotlap.errors import InputError, naming
from hotlap.storage import MB, read_text
from hotlap.tracks.survey import Survey, distinct_points, surveyed_track
from hotlap.tracks.track import Floats, Track

SUFFIXES = (".csv", ".tsv")
LIMIT_BYTES = 20 * MB
MAX_LINES, MAX_LINE_CHARACTERS, MAX_HEADING_ROWS = 500_000, 10_000, 1000
SCALE_MARK = "@"

_ROLES = {"x": {"x"}, "y": {"y"}, "right width": {"right", "r"}, "left width": {"left", "l"}}
_METRES = {"mm": 0.001, "cm": 0.01, "km": 1000.0, "ft": 0.3048, "feet": 0.3048, "yd": 0.9144}
_METRES |= {"inch": 0.0254, "inches": 0.0254, "mi": 1609.344}
_DEGREES = {"lat", "lon", "lng", "latitude", "longitude", "deg"}
_REMARK = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")  # A spreadsheet's error is none.
_CLOSING_STEPS = 3  # The last point may be this many of the longest steps from the first.

Row = tuple[int, list[str]]


def _rows(text: str) -> list[Row]:
    """The numbered lines that hold anything. The middle one tells the separator."""
    every = text.splitlines()
    if len(every) > MAX_LINES or max(map(len, every)) > MAX_LINE_CHARACTERS:
        raise InputError(f"it may have {MAX_LINES:,} lines of {MAX_LINE_CHARACTERS:,} characters")
    lines = [(n, line) for n, line in enumerate(every, 1) if line.strip(' \t,;"')]
    sample = lines[len(lines) // 2][1] if lines else ""
    separator = next((mark for mark in ";\t," if mark in sample.strip()), " ")
    try:
        return [
            (number, next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True)))
            for number, line in lines
        ]
    except csv.Error as error:
        raise InputError(f"not CSV: {error}") from None


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _words(cell: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", cell)}


def _named_columns(heading: list[str]) -> dict[str, int]:
    words = [_words(cell) for cell in heading]
    found = {role: [k for k, own in enumerate(words) if own & ok] for role, ok in _ROLES.items()}
    named = {role: columns[0] for role, columns in found.items() if columns}
    return named if len(set(named.values())) == len(named) else {}


def _layout(above: list[Row], first: list[str]) -> tuple[list[int], list[float]]:
    """The columns of x, y and the two widths, and the metres in each one's unit."""
    # With spaces between its cells, a heading's comment mark is a cell of its own.
    headings = [cells[cells[0] == "#" :] for _, cells in above]
    heading = max(headings, key=lambda cells: len(_named_columns(cells)), default=[])
    named, count = _named_columns(heading), sum(bool(cell.strip()) for cell in first)
    if len(named) < 4 and any(_words(" ".join(cells)) & _DEGREES for cells in headings[-1:]):
        raise InputError("it is in degrees; project it to x and y in metres")
    if len(named) < 4 and count != 4:
        raise InputError(
            f"its rows have {count} values; give x, y, right width and left width, or a heading "
            "that names those"
        )
    if len(named) < 4 and any(named.get(role, k) != k for k, role in enumerate(_ROLES)):
        missing = next(role for role in _ROLES if role not in named)
        raise InputError(f"its heading names no column as the {missing}")
    columns = list(named.values()) if len(named) == 4 else [0, 1, 2, 3]
    words = [_words(heading[k]) if named and k < len(heading) else set() for k in columns]
    return columns, [next((_METRES[w] for w in sorted(own & _METRES.keys())), 1.0) for own in words]


def _is_data(cells: list[str]) -> bool:
    return np.isfinite(list(map(_number, cells))).sum() > 1 and not _REMARK.match(cells[0])


def _table(rows: list[Row]) -> Floats:
    """In metres, with a row per point."""
    top = enumerate(rows[: MAX_HEADING_ROWS + 1])
    start = next((k for k, (_, cells) in top if _is_data(cells)), None)
    if start is None:
        raise InputError("it has no rows of x, y, right width and left width")
    columns, metres = _layout(rows[:start], rows[start][1])
    table = []
    for number, cells in rows[start:]:
        if not _REMARK.match(cells[0]):
            table.append([_number(cells[k]) if k < len(cells) else math.nan for k in columns])
            if not all(abs(value) < 1e9 for value in table[-1]):
                raise InputError(f"line {number} lacks a number: {', '.join(cells)!r:.60}")
    return np.array(table) * metres


def _survey(table: Floats) -> Survey:
    table = table[distinct_points(table[:, :2])]  # type: ignore[index]
    points_m, right_m, left_m = table[:, :2], table[:, 2], table[:, 3]
    if (table[:, 2:] < 0).any():
        raise InputError("a width is negative; both are distances from the line")
    edges_m = np.roll(points_m, -1, axis=0) - points_m
    steps_m = np.hypot(*edges_m.T)
    if len(table) > 3 and steps_m[-1] > _CLOSING_STEPS * steps_m[:-1].max():
        raise InputError(f"not a circuit: it ends {steps_m[-1]:.1f} m from where it starts")
    ahead = edges_m / np.maximum(steps_m, 1e-9)[:, None]
    east, north = (ahead + np.roll(ahead, 1, axis=0)).T
    leftwards = np.column_stack([-north, east]) / np.maximum(np.hypot(east, north), 1e-9)[:, None]
    middles_m, flat = points_m + leftwards * (left_m - right_m)[:, None] / 2, np.zeros(len(table))
    return Survey(middles_m, left_m + right_m, flat, flat)


def split_scale(reference: str) -> tuple[str, str]:
    """`FILE.csv@10` as the file and the rest. Other references have no rest."""
    file, mark, scale = reference.rpartition(SCALE_MARK)
    scaled = file.lower().endswith(SUFFIXES) and not scale.lower().endswith(SUFFIXES)
    return (file, mark + scale) if scaled and "/" not in scale else (reference, "")


def read_centre_line(path: Path, scale_suffix: str = "") -> Track:
    with naming(path):
        scale = _number(scale_suffix.removeprefix(SCALE_MARK)) if scale_suffix else 1.0
        if not 1e-4 <= scale <= 1e4:
            raise InputError(f"its scale must be 0.0001 to 10000, not {scale_suffix[1:]!r:.20}")
        table = _table(_rows(read_text(path, LIMIT_BYTES))) * scale
        if len(distinct_points(table[:, :2])) < 4:
            raise InputError("not a circuit: it has fewer than 4 different points")
        hint = f"; to scale it, add a factor to its name, as in {path.name}{SCALE_MARK}10"
        reference = f"{path.absolute()}{scale_suffix}"
        return surveyed_track(_survey(table), path.stem, reference, scale_hint=hint)
