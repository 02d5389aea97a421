"""Lines on the globe: those of GPX and GeoJSON files, and their projection to metres."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlap.errors import InputError
from hotlap.file_kinds import GEOJSON, GPX
from hotlap.storage import MB, parse_json, read_text
from hotlap.world.tracks.track import Floats

LIMIT_BYTES = 20 * MB
_MAX_PARTS = 1_500_000  # Tags of GPX, or lists and objects of GeoJSON.
_MAX_LINES, _MAX_DEPTH = 1000, 8
_DEGREES, _REGION_DEG = "EPSG:4326", 1.0
_NOT_THE_LAP = re.compile(r"(?<![a-z])pit(s|.?lane)?(?![a-z])", re.IGNORECASE)


class Polyline(NamedTuple):
    """Points in the order of driving."""

    points: Floats  # A row of x, y and height each. A height that is not known is NaN.
    name: str = ""
    sides_m: Floats | None = None  # The widths to the right and to the left.
    is_traced: bool = False  # Recorded or drawn, and not surveyed.
    is_inside: bool = False  # It is the inner edge of a road whose outer one is the line before.


def _moved(line: Polyline, move: Callable[[Floats, Floats], Any]) -> Polyline:
    east, north, heights_m = line.points.T
    return line._replace(points=np.column_stack([*move(east, north), heights_m]))


def projected(lines: list[Polyline]) -> list[Polyline]:
    """From longitude and latitude to metres east and north. One map is true only near its middle,
    so lines in another region get their own, which is laid well to the east of the last."""
    import pyproj

    if len(lines) > _MAX_LINES:
        raise InputError(f"it has {len(lines):,} lines, and may have {_MAX_LINES:,}")
    middles, regions, flat = list[Floats](), list[pyproj.Proj](), []
    for line in lines:
        is_wrong = ~(abs(line.points[:, :2]) <= (360, 90)).all(axis=1)
        if is_wrong.any():
            east, north, _ = line.points[is_wrong.argmax()]
            raise InputError(f"{east:g}, {north:g} is no longitude and latitude in degrees")
        middle = np.percentile(line.points[:, :2], 50, axis=0, method="lower")
        near = (k for k, each in enumerate(middles) if abs(each - middle).max() < _REGION_DEG)
        if (region := next(near, len(middles))) == len(middles):
            east, north = middle.tolist()
            place = {"lon_0": east, "lat_0": north, "x_0": 1e6 * region}
            regions.append(pyproj.Proj({"proj": "aeqd", "ellps": "WGS84"} | place))
            middles.append(middle)
        flat.append(_moved(line, regions[region])._replace(is_traced=True))
    return flat


def has_fix(points: Floats) -> NDArray[np.bool_]:
    """A receiver with no fix writes nothing, or zeros."""
    from_origin = abs(points[:, :2]).sum(axis=1)
    return from_origin > 0 if (from_origin > 1).any() else from_origin >= 0


def _worth_driving(lines: list[Polyline]) -> list[Polyline]:
    lines = [line._replace(points=line.points[has_fix(line.points)]) for line in lines]
    lines = [line for line in lines if len(line.points) > 1]
    if not lines:
        raise InputError("it has no line of two points or more")
    return [line for line in lines if not _NOT_THE_LAP.search(line.name)] or lines


def read_gpx(path: Path) -> list[Polyline]:
    """Its tracks, or else its routes, or else its waypoints as one line."""
    import gpxpy
    from gpxpy.gpx import GPXException

    text = read_text(path, LIMIT_BYTES, GPX).lstrip()
    # Entities could expand without bound, and the library searches slowly past a bare `xmlns`.
    if re.search(r"<!ENTITY|xmlns[^=]{80}", text):
        raise InputError("not GPX as receivers write it: it has entities or a broken namespace")
    if text.count("<") > _MAX_PARTS:
        raise InputError(f"it may have {_MAX_PARTS:,} tags")
    try:
        gpx = gpxpy.parse(text)
    except (GPXException, ValueError, RecursionError) as error:
        raise InputError(
            f"not valid GPX, or cut short: {' '.join(str(error).split()):.100}"
        ) from None
    tracks = [(each.name, list(each.walk(only_points=True))) for each in gpx.tracks]
    routes = [(each.name, each.points) for each in gpx.routes]
    kinds: list[Any] = [tracks, routes, [(gpx.name, gpx.waypoints)]]
    lines = [
        Polyline(
            np.array([(p.longitude, p.latitude, p.elevation) for p in points], float), name or ""
        )
        for name, points in next((kind for kind in kinds if any(own for _, own in kind)), [])
        if points
    ]
    return projected(_worth_driving(lines))


def _points(positions: Any) -> Floats:
    try:
        return np.array([(*each, None)[:3] for each in positions], float).reshape(len(positions), 3)
    except (TypeError, ValueError, OverflowError):
        raise InputError("its coordinates must be lists of two or three numbers") from None


def _member(thing: dict[str, Any], key: str, kind: type) -> Any:
    """A member of an object, or an empty one for null."""
    found = thing.get(key) or kind()
    if not isinstance(found, kind):
        raise InputError(f"not valid GeoJSON: its {key} cannot be {found!r:.40}")
    return found


def _geometries(thing: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any], str]]:
    """The type, coordinates and name of each, with the parts of a `Multi` one apart."""
    if not isinstance(thing, dict) or not isinstance(thing.get("type"), str) or depth > _MAX_DEPTH:
        raise InputError("not GeoJSON: it needs a `type`, such as Feature or LineString")
    properties = {key.lower(): x for key, x in _member(thing, "properties", dict).items()}
    words = (properties.get(key) for key in ("name", "raceway", "service"))
    name = next((each for each in words if isinstance(each, str)), name)
    parts = [*_member(thing, "features", list), *_member(thing, "geometries", list)]
    for part in [*parts, *filter(None, [thing.get("geometry")])]:
        yield from _geometries(part, name, depth + 1)
    kind, coordinates = thing["type"].lower(), _member(thing, "coordinates", list)
    for each in filter(None, coordinates if kind.startswith("multi") else [coordinates]):
        if not isinstance(each, list):
            raise InputError(f"not valid GeoJSON: {each!r:.40} is no list of coordinates")
        yield kind.removeprefix("multi"), each, name


def _in_degrees(lines: list[Polyline], system: dict[str, Any]) -> list[Polyline]:
    """GeoJSON of before 2016, as QGIS still writes it, may name another system of coordinates."""
    import pyproj

    name = str(_member(system, "properties", dict).get("name", "CRS84"))
    if name.upper().endswith("CRS84"):
        return lines
    try:
        code = int(re.sub(r"(?i)^.*EPSG:+", "", name[:100]))
        move = pyproj.Transformer.from_crs(pyproj.CRS.from_epsg(code), _DEGREES, always_xy=True)
    except (ValueError, pyproj.exceptions.ProjError):
        raise InputError(f"its crs {name!r:.60} is no EPSG code that is known") from None
    return [_moved(line, move.transform) for line in lines]


def read_geojson(path: Path) -> list[Polyline]:
    """Its lines and polygons, or else its points as one line."""
    text = read_text(path, LIMIT_BYTES, GEOJSON)
    if text.count("[") + text.count("{") > _MAX_PARTS:
        raise InputError(f"it may have {_MAX_PARTS:,} lists and objects")
    whole, lines, lone = parse_json(text, path), list[Polyline](), []
    for kind, coordinates, name in _geometries(whole):
        if kind == "point":
            lone.append(coordinates)
        elif kind == "linestring":
            lines.append(Polyline(_points(coordinates), name))
        elif kind == "polygon":
            rings = coordinates if len(coordinates) == 2 else coordinates[:1]
            lines += [
                Polyline(_points(ring), name, is_inside=k > 0) for k, ring in enumerate(rings)
            ]
    lines = lines or [Polyline(_points(lone))]
    return projected(_in_degrees(_worth_driving(lines), _member(whole, "crs", dict)))
