"""Reads a circuit from a CSV file, by what its heading says: a line with the road's widths, or the
cones along its sides.

The cones are Formula Student's: blue on the left, and yellow on the right.
"""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hotlap.errors import InputError, naming
from hotlap.storage import MB, read_text
from hotlap.text import readable
from hotlap.world.tracks.survey import Survey, distinct_points, polygon_steps_m, surveyed_track
from hotlap.world.tracks.track import Floats, Track

MAX_LINES, MAX_LINE_CHARACTERS, MAX_HEADING_ROWS = 500_000, 10_000, 1000
X, Y, HEIGHT, RIGHT, LEFT, WIDTH = "x", "y", "height", "right width", "left width", "width"

# A column has the first of these roles that one of its words names.
_ROLES = {
    X: {"x", "easting", "east"},
    Y: {"y", "northing", "north"},
    HEIGHT: {"z", "height", "elevation", "elev", "ele", "altitude", "alt"},
    RIGHT: {"right", "r", "wr"},
    LEFT: {"left", "l", "wl"},
    WIDTH: {"width", "w"},
}
_CONE_WORDS = {"cone", "tag", "type", "colour", "color"}
_FILLERS = {"tr", "track", "road", "total", "full", "in", "to", "the", "width", "w"}
_UNITS = {
    1.0: "m metre metres meter meters",
    0.001: "mm millimetres millimeters",
    0.01: "cm centimetres centimeters",
    1000.0: "km kilometres kilometers",
    0.0254: "inch inches",
    0.3048: "ft foot feet",
    0.9144: "yd yard yards",
    1609.344: "mi mile miles",
}
_METRES = {word: metres for metres, words in _UNITS.items() for word in words.split()}
_NO_LENGTHS = {"px", "pixel", "pixels", "rad", "s", "kmh", "mph"}
_DEGREES = {"lat", "lon", "lng", "latitude", "longitude", "deg", "degrees"}
_REMARK = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")  # A spreadsheet's error is none.
_STATED_UNIT = re.compile(rf"\b(?:in|units?)\W+({'|'.join(_METRES)})\b")
_IN_DEGREES = "it is in degrees; project it to x and y in metres"

Row = tuple[int, list[str]]

MAX_CONES = 2000  # Of each colour.
_KINDS = re.compile("blue|yellow|orange|start|midpoint")  # Simulators list the last two with them.
_MAX_GAP = 4  # Between two cones of a side, in their usual spacings.

SUFFIXES = (".csv", ".tsv")
LIMIT_BYTES = 20 * MB
SCALE_MARK = "@"

_CLOSING_STEPS = 3  # The last point may be this many of the longest steps from the first.


class Points(NamedTuple):
    columns: dict[str, Floats]  # By role.
    cones: list[str] | None  # Each point's kind, if they are cones and not a line.


def number(cell: str) -> float:
    """A cell's value, with a decimal point or comma, or NaN."""
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan


def _rows(text: str) -> list[Row]:
    """The numbered lines that hold anything. The middle one tells the separator."""
    every = text.splitlines()
    if len(every) > MAX_LINES or max(map(len, every)) > MAX_LINE_CHARACTERS:
        raise InputError(f"it may have {MAX_LINES:,} lines of {MAX_LINE_CHARACTERS:,} characters")
    lines = [(n, line) for n, line in enumerate(every, 1) if line.strip(' \t,;"')]
    sample = lines[len(lines) // 2][1] if lines else ""
    separator = next((mark for mark in ";\t," if mark in sample.strip()), " ")
    blanks = " " if separator == "\t" else " \t"  # A first cell may be empty.
    try:
        return [
            (n, next(csv.reader([line.strip(blanks)], delimiter=separator, skipinitialspace=True)))
            for n, line in lines
        ]
    except csv.Error as error:
        raise InputError(f"not CSV: {error}") from None


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _words(*cells: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", " ".join(cells))]


def _role(cell: str) -> str | None:
    words = {*_words(cell)}
    return next((role for role, names in _ROLES.items() if names & words), None)


def _other_words(cell: str) -> set[str]:
    """Those that may make a column something else than its role, as in `x_normal`."""
    return {*_words(cell)} - _ROLES[_role(cell) or WIDTH] - _FILLERS - _METRES.keys()


def _is_data(cells: list[str]) -> bool:
    return np.isfinite(list(map(number, cells))).sum() > 1 and not _REMARK.match(cells[0])


def _width(cells: list[str]) -> int:
    """How many cells a row has, without the empty ones that a spreadsheet adds at its end."""
    return max((k + 1 for k, cell in enumerate(cells) if cell.strip()), default=0)


def _is_units(cells: list[str]) -> bool:
    return sum(" ".join(_words(cell)) in (*_METRES, "in") for cell in cells) > 1


def _find_heading(above: list[list[str]], count: int, remarks: list[bool]) -> int | None:
    """The row that names most columns, or else the last that has a cell for each and is no
    remark in prose."""
    named = [len({*map(_role, cells)} - {None}) for cells in above]
    if max(named, default=0) > 1:
        return named.index(max(named))
    full = (k for k, cells in enumerate(above) if _width(cells) == count and not _is_units(cells))
    return max((k for k in full if not remarks[k]), default=None)


def _named_columns(heading: list[str]) -> dict[str, int]:
    """Each role's column. Of several that name a role, the plainest has it."""
    found: dict[str, list[int]] = {}
    for column, cell in enumerate(heading):
        if role := _role(cell):
            found.setdefault(role, []).append(column)
    # `half_width` and `w_inner` are no whole widths.
    widths = [k for k in found.pop(WIDTH, []) if not _other_words(heading[k])]
    if not found.keys() >= {RIGHT, LEFT}:
        if sides := found.pop(RIGHT, []) + found.pop(LEFT, []):
            raise InputError(f"its heading has {heading[sides[0]]!r:.30}, and not the other side")
        if widths:
            found |= {RIGHT: widths[:1], LEFT: widths[1:]} if len(widths) == 2 else {WIDTH: widths}
    named = {}
    for role, columns in found.items():
        fewest = min(len(_other_words(heading[k])) for k in columns)
        named[role], *rivals = [k for k in columns if len(_other_words(heading[k])) == fewest]
        if rivals:
            first, second = heading[named[role]], heading[rivals[0]]
            raise InputError(f"its {role} could be the column {first!r:.30} or {second!r:.30}")
    return named


def _check_named(named: dict[str, int], heading: list[str], *, has_cones: bool) -> None:
    if not named.keys() >= {X, Y} and _DEGREES & {*_words(*heading)}:
        raise InputError(_IN_DEGREES)
    for role in (X, Y) if has_cones or RIGHT in named else (X, Y, WIDTH):
        if role not in named:
            raise InputError(
                f"its heading {', '.join(heading)!r:.80} names no column as the {role}; it needs "
                "x, y, and either right and left or width"
            )


def _metres(name: str, unit: str) -> float | None:
    """The metres in a column's unit, from its name or the cell under that, if either says."""
    said, words = f"{name} {unit}".strip(), _words(name, unit)
    unknown = InputError(f"its column {said!r:.40} is in no unit of length that Hotlap knows")
    if unit.strip(" #-") and unit.strip(" #()[].").lower() not in (*_METRES, "in", *_DEGREES):
        raise unknown
    stated = [word for word in words if word in _METRES]
    if stated or words[-1:] == ["in"]:
        return _METRES[stated[-1] if stated else "inch"]
    if _DEGREES & {*words}:
        raise InputError(_IN_DEGREES)
    if _NO_LENGTHS & {*words} or re.search(r"[(\[][^\W\d]", name):
        raise unknown
    return None


def _scales(named: dict[str, int], above: list[list[str]], row: int | None) -> list[float]:
    """The metres in each named column's unit. `row` is the heading's place in `above`."""
    heading = [] if row is None else above[row]
    others = [cells for cells in above if cells is not heading]
    below = others if row is None else above[row + 1 :]
    units = next((c for c in below if _is_units(c) or _width(c) == _width(heading)), [])
    titled = _STATED_UNIT.search(" ".join(map(" ".join, others)).lower())
    usual = _METRES[titled[1]] if titled else None
    scales = [_metres(_cell(heading, k), _cell(units, k)) or usual for k in named.values()]
    if None in scales and {*scales} - {None, 1.0}:
        bare = list(named)[scales.index(None)]
        raise InputError(f"some of its columns are not in metres, so give a unit for its {bare}")
    return [scale or 1.0 for scale in scales]


def _cone_column(heading: list[str], rows: list[Row]) -> int | None:
    columns = [k for k, cell in enumerate(heading) if _CONE_WORDS & {*_words(cell)}][:3]
    return next((k for k in columns if any("blue" in _cell(c, k).lower() for _, c in rows)), None)


def read_points(text: str) -> Points:
    """The columns that a heading names, or with none x, y, right width and left width.

    Raises `InputError` wherever the file could mean two things.
    """
    rows = _rows(text)
    top = enumerate(rows[: MAX_HEADING_ROWS + 1])
    start = next((k for k, (_, cells) in top if _is_data(cells)), None)
    if start is None:
        raise InputError("it has no rows of x, y, right width and left width")
    # With spaces between its cells, a heading's comment mark is a cell of its own.
    above = [cells[cells[0] == "#" and len(cells) > 1 :] for _, cells in rows[:start]]
    data = [(line, cells) for line, cells in rows[start:] if not _REMARK.match(cells[0])]
    first = data[0][1]
    row = _find_heading(above, _width(first), [cells[0] == "#" for _, cells in rows[:start]])
    if row is None:
        filled, cone = [k for k, cell in enumerate(first) if cell.strip()], None
        if len(filled) != 4:
            raise InputError(
                f"its rows have {len(filled)} values; give x, y, right width and left width, or "
                "a heading that names those"
            )
        named = dict(zip((X, Y, RIGHT, LEFT), filled, strict=True))
    else:
        named, cone = _named_columns(above[row]), _cone_column(above[row], data)
        _check_named(named, above[row], has_cones=cone is not None)
        named = named if cone is None else {role: named[role] for role in (X, Y)}
    scales, table = _scales(named, above, row), []
    for line, cells in data:
        table.append([number(_cell(cells, k)) for k in named.values()])
        if not all(abs(value) < 1e9 for value in table[-1]):
            raise InputError(f"line {line} lacks a number: {', '.join(cells)!r:.60}")
    cones = None if cone is None else [_cell(cells, cone).lower() for _, cells in data]
    return Points(dict(zip(named, (np.array(table) * scales).T, strict=True)), cones)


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
