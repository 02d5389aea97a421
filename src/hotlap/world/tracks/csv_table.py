"""A CSV file of points as named columns in metres or degrees, by what its heading says."""

import csv
import math
import re
from typing import NamedTuple

import numpy as np

from hotlap.errors import InputError
from hotlap.world.tracks.track import Floats

MAX_LINES, MAX_LINE_CHARACTERS, MAX_HEADING_ROWS = 500_000, 10_000, 1000
X, Y, HEIGHT, RIGHT, LEFT, WIDTH = "x", "y", "height", "right width", "left width", "width"
LATITUDE, LONGITUDE = "latitude", "longitude"

# A column has the first of these roles that one of its words names.
_ROLES = {
    LATITUDE: {"lat", "latitude"},
    LONGITUDE: {"lon", "lng", "long", "longitude"},
    X: {"x", "easting", "east"},
    Y: {"y", "northing", "north"},
    HEIGHT: {"z", "height", "elevation", "elev", "ele", "altitude", "alt"},
    RIGHT: {"right", "r", "wr"},
    LEFT: {"left", "l", "wl"},
    WIDTH: {"width", "w"},
}
_CONE_WORDS = {"cone", "tag", "type", "colour", "color"}
_FILLERS = {"tr", "track", "road", "total", "full", "in", "to", "the", "width", "w"}
_FILLERS |= {"gps", "gnss", "msl", "deg", "degrees"}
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
_DEGREES = {"deg", "degrees"}
_REMARK = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")  # A spreadsheet's error is none.
_STATED_UNIT = re.compile(rf"\b(?:in|units?)\W+({'|'.join(_METRES)})\b")
_IN_DEGREES = "its x and y are in degrees; name those columns lon and lat"

Row = tuple[int, list[str]]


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


def _numbers_in(cells: list[str]) -> int:
    return 0 if _REMARK.match(cells[0]) else int(np.isfinite(list(map(number, cells))).sum())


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


def _is_in_degrees(heading: list[str]) -> bool:
    """Whether it names a latitude and a longitude more plainly than any x and y."""
    if "lat" not in "".join(heading).lower():  # Most rows that come here are only numbers.
        return False
    plain = {_role(cell) for cell in heading if not _other_words(cell)}
    roles = plain if plain >= {X, Y} or plain >= {LATITUDE, LONGITUDE} else {*map(_role, heading)}
    return roles >= {LATITUDE, LONGITUDE} and not roles >= {X, Y}


def _candidates(heading: list[str]) -> dict[str, list[int]]:
    """The columns that name each role. A logger has many such as `accel_z`, which are not meant."""
    found: dict[str, list[int]] = {}
    is_in_degrees = _is_in_degrees(heading)
    for column, cell in enumerate(heading):
        role = _role(cell)
        if role in (LATITUDE, LONGITUDE):
            is_meant = is_in_degrees
        else:
            is_meant = not is_in_degrees or not (role in (X, Y) or _other_words(cell))
        if role and is_meant:
            found.setdefault(role, []).append(column)
    return found


def _named_columns(heading: list[str]) -> dict[str, int]:
    """Each role's column. Of several that name a role, the plainest has it."""
    found = _candidates(heading)
    # `half_width` and `w_inner` are no whole widths.
    widths = [k for k in found.get(WIDTH, []) if not _other_words(heading[k])]
    if (odd := found.pop(WIDTH, None)) and not widths and RIGHT not in found:
        raise InputError(
            f"its heading has {heading[odd[0]]!r:.30}, and no column as the width; name that "
            "width, or name two right and left"
        )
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


def _check_named(named: dict[str, int], heading: list[str]) -> None:
    for role in () if LATITUDE in named else (X, Y):
        if role not in named:
            raise InputError(
                f"its heading {', '.join(heading)!r:.80} names no column as the {role}; it needs "
                "x and y, or lat and lon"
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
    scales = [
        1.0
        if role in (LATITUDE, LONGITUDE)
        else _metres(_cell(heading, k), _cell(units, k)) or usual
        for role, k in named.items()
    ]
    if None in scales and {*scales} - {None, 1.0}:
        bare = list(named)[scales.index(None)]
        raise InputError(f"some of its columns are not in metres, so give a unit for its {bare}")
    return [scale or 1.0 for scale in scales]


def _cone_column(heading: list[str], rows: list[Row]) -> int | None:
    columns = [k for k, cell in enumerate(heading) if _CONE_WORDS & {*_words(cell)}][:3]
    return next((k for k in columns if any("blue" in _cell(c, k).lower() for _, c in rows)), None)


def _first_data(rows: list[Row]) -> int:
    """A logger may put rows of numbers above its heading, such as its lap times."""
    top = [cells for _, cells in rows[: MAX_HEADING_ROWS + 1]]
    after = next((k for k, cells in enumerate(top) if _is_in_degrees(cells)), 0)
    start = next((k for k, cells in enumerate(top) if k >= after and _numbers_in(cells) > 1), None)
    if start is None:
        raise InputError("it has no rows of x and y, or of latitude and longitude")
    return start


def _unnamed_columns(data: list[Row]) -> tuple[dict[str, int], int | None]:
    """The columns of a file with no heading, and that of its cones if it has them."""
    filled = [k for k, cell in enumerate(data[0][1]) if cell.strip()]
    if len(filled) > 2 and any("blue" in _cell(cells, filled[0]).lower() for _, cells in data):
        return {X: filled[1], Y: filled[2]}, filled[0]
    if len(filled) not in (2, 4):
        raise InputError(
            f"its rows have {len(filled)} values; give x and y, or those and the right and left "
            "widths, or a heading that names its columns"
        )
    return dict(zip((X, Y, RIGHT, LEFT), filled, strict=False)), None


def _numbers(data: list[Row], named: dict[str, int]) -> Floats:
    """A receiver leaves its cells empty when it has no fix, and those are NaN."""
    may_lack = [LATITUDE in named and role in (LATITUDE, LONGITUDE, HEIGHT) for role in named]
    table = []
    for line, cells in data:
        own = [_cell(cells, k) for k in named.values()]
        table.append(list(map(number, own)))
        for cell, value, is_spared in zip(own, table[-1], may_lack, strict=True):
            if not (abs(value) < 1e9 or (is_spared and cell.strip().lower() in ("", "nan"))):
                raise InputError(f"line {line} lacks a number: {', '.join(cells)!r:.60}")
    return np.array(table)


def read_points(text: str) -> Points:
    """The columns that a heading names, or with none x and y, and perhaps right and left widths.

    Raises `InputError` wherever the file could mean two things.
    """
    rows = _rows(text)
    start = _first_data(rows)
    # With spaces between its cells, a heading's comment mark is a cell of its own.
    above = [cells[cells[0] == "#" and len(cells) > 1 :] for _, cells in rows[:start]]
    data = [(line, cells) for line, cells in rows[start:] if not _REMARK.match(cells[0])]
    row = _find_heading(above, _width(data[0][1]), [cells[0] == "#" for _, cells in rows[:start]])
    if row is None:
        named, cone = _unnamed_columns(data)
    else:
        named, cone = _named_columns(above[row]), _cone_column(above[row], data)
        _check_named(named, above[row])
        # With two columns, a row that lacks one number would pass for a row of units.
        data[:0] = [(line, cells) for line, cells in rows[row + 1 : start] if _numbers_in(cells)]
        cone = cone if X in named else None
        named = named if cone is None else {role: named[role] for role in (X, Y)}
    table = _numbers(data, named) * _scales(named, above, row)
    cones = None if cone is None else [_cell(cells, cone).lower() for _, cells in data]
    return Points(dict(zip(named, table.T, strict=True)), cones)
