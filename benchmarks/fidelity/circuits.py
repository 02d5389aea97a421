"""The lengths of public circuits as Hotlap reads them, beside those of the files' own lines.

It needs clones of the four repositories below, in `circuits` among the data.
"""

import json
import warnings

import gpxpy
import numpy as np
from pyproj import Geod

import hotlap
from benchmarks.markdown import paragraphs, table

MODEL_SCALE = 20


def on_map_m(points):
    return np.hypot(*(np.roll(points, 1, axis=0) - points).T).sum()


def on_globe_m(points):
    longitudes, latitudes = np.transpose([*points, points[0]])[:2]
    return Geod(ellps="WGS84").line_length(longitudes, latitudes)


def geojson_m(path):
    return on_globe_m(json.loads(path.read_bytes())["features"][0]["geometry"]["coordinates"])


def gpx_m(path):
    points = gpxpy.parse(path.read_text("utf-8")).walk(only_points=True)
    return on_globe_m([(each.longitude, each.latitude) for each in points])


def csv_m(path):
    return on_map_m(np.loadtxt(path, delimiter=","))


def npy_m(path):
    return MODEL_SCALE * on_map_m(np.load(path)[:, :2])


SOURCES = {
    "bacinger/f1-circuits": ("Circuits as GeoJSON", "circuits/*.geojson", "", geojson_m),
    "TUMFTM/racetrack-database": ("Racing lines with no widths", "racelines/*.csv", "", csv_m),
    "aws-deepracer-community/deepracer-race-data": (
        *(f"DeepRacer's tracks, at `@{MODEL_SCALE}`", "raw_data/tracks/npy/*.npy"),
        *(f"@{MODEL_SCALE}", npy_m),
    ),
    "sauglump-games/ring-webcomponent": ("The Nordschleife as GPX", "demo/*.gpx", "", gpx_m),
}


def excess(path, options, own_length_m):
    """The share by which the track is longer than the line, or None if the file is refused."""
    try:
        with warnings.catch_warnings(action="ignore", category=hotlap.InputWarning):
            return hotlap.load_track(f"{path}{options}").length_m / own_length_m(path) - 1
    except hotlap.InputError as error:
        print(error)
        return None


def measure(place):
    found = {}
    for source, (_, pattern, *how) in SOURCES.items():
        folder = place.data / "circuits" / source.partition("/")[2]
        if not (paths := sorted(folder.glob(pattern))):
            raise hotlap.InputError(f"clone {source} as {folder}")
        shares = [excess(path, *how) for path in paths]
        read = [share for share in shares if share is not None]
        found[source] = len(read), len(shares), max(read, key=abs)
    return found


def present(data):
    rows = [
        [SOURCES[source][0], f"`{source}`", f"{read} of {count}", f"{worst:+.2%}"]
        for source, (read, count, worst) in data.items()
    ]
    method = "Each of these public files is read, and its track's length set beside its line's own."
    return {"table": paragraphs(method, table(["Files", "Source", "Read", "Largest gap"], rows))}
