"""A circuit from a file of points: a CSV table, GPX, GeoJSON, or one of DeepRacer's arrays."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from hotlap.errors import InputError, naming, warn_input
from hotlap.file_kinds import NPY
from hotlap.storage import check_file, read_text
from hotlap.text import is_one_line, readable
from hotlap.world.tracks import csv_table, maps
from hotlap.world.tracks.cones import between_rings, survey_cones
from hotlap.world.tracks.line_options import MARK, LineOptions, read_options
from hotlap.world.tracks.lines import circuits_in, survey_line
from hotlap.world.tracks.maps import LIMIT_BYTES, Polyline
from hotlap.world.tracks.survey import Survey, polygon_steps_m, surveyed_track
from hotlap.world.tracks.track import MIN_LENGTH_M, MIN_WIDTH_M, Floats, Track

USUAL_WIDTH_M = 12.0
_MAX_SPAN_DEG = 0.5
_MAX_TITLE = 60


def _read_array(path: Path) -> list[Polyline]:
    check_file(path, LIMIT_BYTES, NPY)
    try:
        # A map of the file, so that a heading that claims a vast array allocates nothing.
        table = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # Its heading is Python's syntax, which fails in many ways.
        if "objects" in str(error):
            raise InputError("it holds pickled objects, which are never loaded") from None
        raise InputError("not a valid NumPy array, or cut short") from None
    if table.dtype.kind not in "fiu" or table.shape[1:] not in ((2,), (4,), (6,)) or len(table) < 4:
        raise InputError(
            f"it holds {table.dtype!s:.20} in the shape {table.shape!s:.40}; its rows must be "
            "DeepRacer's centre, inner and outer points, or x and y, or those and two widths"
        )
    table = np.array(table, float)
    if not (abs(table) < 1e9).all():
        raise InputError("it holds a number that is too large, or not finite")
    sides_m = table[:, 2:] if table.shape[1] == 4 else None
    if table.shape[1] == 6:
        sides_m = np.hypot(*(table[:, 2:4] - table[:, 4:]).T)[:, None].repeat(2, axis=1) / 2
    return [Polyline(np.column_stack([table[:, :2], 0 * table[:, 0]]), "", sides_m, is_traced=True)]


def _table_line(columns: dict[str, Floats], options: LineOptions) -> list[Polyline]:
    is_in_degrees = csv_table.LATITUDE in columns
    east = columns[csv_table.LONGITUDE if is_in_degrees else csv_table.X]
    north = columns[csv_table.LATITUDE if is_in_degrees else csv_table.Y]
    points = np.column_stack([east, north, columns.get(csv_table.HEIGHT, 0 * east)])
    sides_m = None
    if csv_table.RIGHT in columns:
        sides_m = np.column_stack([columns[csv_table.RIGHT], columns[csv_table.LEFT]])
    elif csv_table.WIDTH in columns:
        sides_m = np.column_stack([columns[csv_table.WIDTH] / 2] * 2)
    if is_in_degrees:
        kept = maps.has_fix(points)
        if not kept.any():
            raise InputError("it has no row with both a latitude and a longitude")
        return maps.projected(
            [Polyline(points[kept], "", None if sides_m is None else sides_m[kept])]
        )
    if options.scale == 1 and max(np.ptp(east), np.ptp(north)) < _MAX_SPAN_DEG:
        raise InputError("it seems to be in degrees; give it a heading that names lat and lon")
    if np.ptp(points[:, 2]) > min(np.ptp(east), np.ptp(north)):
        raise InputError("its heights span more than its map does; x and y are level, and z is up")
    return [Polyline(points, sides_m=sides_m)]


def _described(line: Polyline) -> str:
    length = f"{polygon_steps_m(line.points[:, :2]).sum():,.0f} m"
    return f"{line.name[:40]!r}, {length}" if line.name else length


def _chosen(circuits: list[list[Polyline]], number: int | None) -> list[Polyline]:
    if len(circuits) > 1 if number is None else number > len(circuits):
        listed = "; ".join(f"{k} is {_described(own[0])}" for k, own in enumerate(circuits[:4], 1))
        raise InputError(
            f"it holds {len(circuits)} circuits ({listed}{'; ...' * (len(circuits) > 4)}); choose "
            f"one by adding {MARK}circuit=1 to its name"
        )
    return circuits[(number or 1) - 1]


def _check_size(
    points_m: Floats, widths_m: Floats | None, path: Path, options: LineOptions
) -> None:
    """Refuse a model's circuit, with a scale that would suit it."""
    length_m = polygon_steps_m(points_m).sum()
    width_m = math.inf if widths_m is None or options.width else float(np.median(widths_m))
    if min(length_m, width_m) > 1e-3 and (length_m < MIN_LENGTH_M or width_m < MIN_WIDTH_M):
        needed = options.scale * max(3 * MIN_LENGTH_M / length_m, 8 / width_m)
        decade = 10 ** math.floor(math.log10(needed))
        factor = next(k * decade for k in (1, 2, 5, 10) if k * decade >= needed)
        raise InputError(
            f"it is {length_m:,.1f} m long{f' and {width_m:.2f} m wide' * (width_m < math.inf)}, "
            f"too small for a car; to scale it, add a factor to its name, as in "
            f"{path.name}{MARK}{factor:g}"
        )


def _survey(path: Path, options: LineOptions) -> tuple[Survey, str]:
    """The road as the file has it, with widths of NaN if it has none, and its name."""
    readers = {".gpx": maps.read_gpx, ".npy": _read_array}
    readers |= dict.fromkeys((".geojson", ".json"), maps.read_geojson)
    if path.suffix.lower() in readers:
        lines = readers[path.suffix.lower()](path)
    else:
        columns, cones = csv_table.read_points(read_text(path, LIMIT_BYTES))
        if cones:
            points_m = np.column_stack([columns[csv_table.X], columns[csv_table.Y]])
            survey = survey_cones(options.scale * points_m, cones)
            _check_size(survey.points_m, survey.widths_m, path, options)
            # Cones are set out by eye, so a course of the rules' least width is narrower in places.
            return survey._replace(widths_m=survey.widths_m.clip(MIN_WIDTH_M)), ""
        lines = _table_line(columns, options)
    scaled = [
        line._replace(
            points=options.scale * line.points * (1, 1, not options.flat),
            sides_m=None if line.sides_m is None else options.scale * line.sides_m,
        )
        for line in lines
    ]
    line, *inner = _chosen(circuits_in(scaled), options.circuit)
    if inner:
        middles_m, across_m = between_rings(line.points[:, :2], inner[0].points[:, :2])
        points_m = np.column_stack([middles_m, 0 * across_m])
        line = line._replace(points=points_m, sides_m=np.column_stack([across_m / 2] * 2))
    widths_m = None if line.sides_m is None else line.sides_m.sum(axis=1)
    _check_size(line.points[:, :2], widths_m, path, options)
    return survey_line(line), line.name


def read_line_file(path: Path, rest: str = "") -> Track:
    """`rest` is what followed the file's name."""
    with naming(path):
        options = read_options(rest)
        survey, name = _survey(path, options)
        lacks_width = bool(np.isnan(survey.widths_m).all())
        if has_one_width := bool(lacks_width or options.width):
            widths_m = np.full(len(survey.widths_m), options.width or USUAL_WIDTH_M)
            survey = survey._replace(widths_m=widths_m)
        if options.reverse:
            survey = Survey(*(np.roll(column[::-1], 1, axis=0) for column in survey))
        hint = f"; add a scale or a width to its name, as in {path.name}{MARK}2 or {MARK}width=8"
        names = readable(path.stem), f"{path.absolute()}{rest}"
        track = surveyed_track(survey, *names, scale_hint=hint, opens_turns=has_one_width)
    if lacks_width and not options.width:
        warn_input(
            f"{path}: it gives no width, so the road is {USUAL_WIDTH_M:g} m wide; for another, add "
            f"{MARK}width=9 to its name"
        )
    title = "".join(filter(is_one_line, name)).strip()[:_MAX_TITLE]
    return replace(track, title=title or track.title)
