"""Circuits as people have them: GPS recordings, lines from maps, arrays and archives."""

import json
import pickle
import shutil
import warnings
import zipfile

import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import hotlap
from hotlap import InputError, InputWarning, load_track, track_info

pytestmark = pytest.mark.filterwarnings("ignore:.*gives no width")

TRUE = load_track("hotlap-hills")
GLOBE = pyproj.Geod(ellps="WGS84")


def trace(step_m=5.0, laps=1.0, track=TRUE):
    """East, north and height."""
    stations_m = np.arange(0, laps * track.length_m, step_m)
    pose, start = track.pose_at(stations_m), track.pose_at(0.0)
    return np.column_stack(
        [pose.x_m - start.x_m, pose.y_m - start.y_m, track.height_at(stations_m)]
    )


def in_degrees(points_m, home=(7.0, 50.0)):
    """Longitude, latitude and height, by walking there from `home`."""
    east_m, north_m, up_m = points_m.T
    bearings_deg, homes = np.degrees(np.arctan2(east_m, north_m)), np.tile(home, (len(up_m), 1)).T
    return np.column_stack(
        [*GLOBE.fwd(*homes, bearings_deg, np.hypot(east_m, north_m))[:2], up_m + 300]
    )


def gpx(*lines, tags=("trk><trkseg", "trkpt", "trkseg></trk")):
    opening, point, closing = tags
    body = "".join(
        f"<{opening}>\n"
        + "".join(f'<{point} lat="{y}" lon="{x}"><ele>{z}</ele></{point}>\n' for x, y, z in line)
        + f"</{closing}>"
        for line in lines
    )
    return f'<?xml version="1.0"?><gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def geojson(*features, **more):
    whole = {"type": "FeatureCollection", "features": features} | more
    return json.dumps(whole, default=np.ndarray.tolist)


def table(heading, rows):
    return "\n".join([heading, *(",".join(map(str, row)) for row in rows)])


def read(folder, name, text):
    (folder / name.partition("@")[0]).write_text(text)
    return load_track(f"{folder}/{name}")


def strays_m(track, points_m):
    """How far its middle is from a true line, once the two are laid over each other."""
    pose = track.pose_at(track.even_stations_m(4.0))
    own_m, true_m = (
        (pose.x_m + 1j * pose.y_m) * np.exp(1j * track.turned_rad),
        points_m @ [1, 1j, 0],
    )
    own_m += true_m.mean() - own_m.mean()
    return abs(own_m[:, None] - true_m).min(axis=1)


LAP = in_degrees(trace())
CLOSED = np.vstack([LAP, LAP[:1]])
MERCATOR = np.transpose(
    pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform(*CLOSED.T)
)
PIT_LANE = np.vstack([LAP[10], in_degrees(trace()[12:29] - (0, 20, 0)), LAP[30]])
LOGGER = (
    "Session,Sunday\nLaps,62.7,117.7\nTime,Lat G,GPS Latitude,GPS Longitude,accel_z,GPS Altitude"
)
FILES = {
    "track.gpx": gpx(LAP),
    "route.GPX": gpx(LAP, tags=("rte", "rtept", "rte")),
    "paused.gpx": gpx(LAP[:100], LAP[103:]),
    "each-lap.gpx": gpx(LAP, LAP, LAP),
    "lost-fixes.gpx": gpx(
        np.insert(LAP, [0, 50, 90], [(0, 0, 0), (0, 0, 0), (7.1, 50, 0)], axis=0)
    ),
    "date-line.gpx": gpx(in_degrees(trace(), (179.999, -17))),
    "arctic.gpx": gpx(in_degrees(trace(), (15, 78))),
    "line.geojson": geojson(feature("LineString", CLOSED), feature("Point", LAP[0])),
    "bare.json": json.dumps(feature("Polygon", [CLOSED.tolist()])["geometry"]),
    "points.geojson": geojson(*(feature("Point", each) for each in LAP)),
    "pieces.geojson": geojson(
        feature("MultiLineString", [LAP[:11], CLOSED[200:], LAP[30:201][::-1], LAP[10:31]]),
        feature("LineString", PIT_LANE, name="Pit Lane"),
    ),
    "mercator.geojson": geojson(
        feature("LineString", MERCATOR),
        crs={"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}},
    ),
    "plain.csv": table("Lat,Lon,Elevation (ft)", LAP[:, [1, 0, 2]] / (1, 1, 0.3048)),
    "logger.csv": table(
        f"{LOGGER}\ns,g,deg,deg,g,m\n0,0,,,1,",
        ((k, 1, y, x, 9.8, z) for k, (x, y, z) in enumerate(LAP)),
    ),
    "metres.csv": table("x,y,z,speed", ((*each, 30) for each in trace())),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_gives_the_same_circuit(tmp_path, name):
    track = read(tmp_path, name, FILES[name])
    info, true = track_info(track), track_info(TRUE)
    assert info["length_m"] == pytest.approx(true["length_m"], rel=0.001)
    assert info["height_range_m"] == pytest.approx(true["height_range_m"], abs=1)
    assert (info["direction"], info["width_m"]) == (true["direction"], 12)
    assert strays_m(track, trace(0.5)).max() < 1


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    step_m=st.sampled_from([0.5, 2, 5, 10]),
    noise_m=st.sampled_from([0, 0.5, 2]),
    laps=st.sampled_from([1, 1.01, 1.2, 3.4]),
)
def test_a_noisy_trace_of_any_laps_keeps_its_corners(tmp_path_factory, seed, step_m, noise_m, laps):
    true = hotlap.generate_track(seed)
    points_m = trace(step_m, laps, true)
    points_m += np.random.default_rng(seed).normal(0, noise_m, points_m.shape)
    track = read(tmp_path_factory.mktemp("t"), "t.csv", table("lon,lat,alt", in_degrees(points_m)))
    assert track.length_m == pytest.approx(true.length_m, rel=0.01)
    assert strays_m(track, trace(0.5, 1, true)).max() < 0.5 + 3.5 * noise_m
    own, real = (abs(t.column("curvature_per_m")) @ t.column("length_m") for t in (track, true))
    assert own < 1.3 * real
    assert np.ptp(track.height_at(track.even_stations_m(10))) <= 2.5 * noise_m + 0.01


def test_a_session_from_the_pits_gives_a_lap_with_no_stop(tmp_path):
    rng, points_m = np.random.default_rng(0), trace(2, 3.6)
    paddock_m = np.linspace((-200, -150, 0), points_m[100], 150)
    stop_m = points_m[500] + rng.normal(0, 0.5, (400, 3))
    whole_m = np.vstack([paddock_m, points_m[101:500], stop_m, points_m[500:]])
    whole_m += np.linspace(0, (6, 6, 12), len(whole_m))  # The receiver drifts.
    track = read(tmp_path, "t.gpx", gpx(in_degrees(whole_m)))
    assert track.length_m == pytest.approx(TRUE.length_m, rel=0.003)
    assert strays_m(track, trace(0.5)).max() < 2.5
    radii_m = [track_info(each)["tightest_radius_m"] for each in (track, TRUE)]
    assert radii_m[0] > 0.8 * radii_m[1]


@pytest.mark.parametrize("step_m", [1, 15])
@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_stop_in_the_only_lap_leaves_no_knot(tmp_path, step_m, share):
    points_m, wander_m = trace(step_m), np.random.default_rng(0).normal(0, 0.2, (200, 3)).cumsum(0)
    at = int(share * len(points_m))
    track = read(
        tmp_path, "t.gpx", gpx(in_degrees(np.insert(points_m, at, points_m[at] + wander_m, 0)))
    )
    assert track.length_m == pytest.approx(TRUE.length_m, rel=0.003)
    assert strays_m(track, trace(0.5)).max() < 4


def test_points_that_a_logger_put_between_its_fixes_make_no_kinks(tmp_path):
    fixes_m, at = trace(20, 1.1), np.arange(0, 88, 0.05)
    points_m = np.transpose([np.interp(at, range(len(fixes_m)), axis) for axis in fixes_m.T])
    padded = read(tmp_path, "t.gpx", gpx(in_degrees(points_m)))
    assert strays_m(padded, trace(0.5)).max() < 1.5
    assert track_info(padded)["tightest_radius_m"] > 0.7 * track_info(TRUE)["tightest_radius_m"]


def test_sharp_corners_of_a_drawn_line_stay_where_they_are(tmp_path):
    track = read(tmp_path, "t.csv", "0,0\n400,0\n400,200\n0,200\n")
    assert track.length_m == pytest.approx(1200, rel=0.01)
    assert track.width_m == 12


def test_a_polygon_with_a_hole_is_the_road_itself(tmp_path):
    stations_m = TRUE.even_stations_m(5)
    edges = (TRUE.pose_at(stations_m, side_m) for side_m in (-4, 4))
    rings = [in_degrees(np.column_stack([*edge[:2], 0 * stations_m])) for edge in edges]
    track = read(tmp_path, "t.geojson", geojson(feature("Polygon", rings)))
    assert track.length_m == pytest.approx(TRUE.length_m, rel=0.002)
    assert track.width_m == pytest.approx(8, abs=0.2)


def test_a_missing_width_is_stated_and_can_be_given(tmp_path):
    with pytest.warns(InputWarning, match="12 m wide.*@width="):
        usual = read(tmp_path, "t.gpx", FILES["track.gpx"])
    with warnings.catch_warnings(action="error"):
        changed = read(tmp_path, "t.gpx@2,Width=8.5,reverse,flat", FILES["track.gpx"])
    info = track_info(changed)
    assert (info["width_m"], info["height_range_m"]) == (8.5, 0)
    assert info["length_m"] == pytest.approx(2 * usual.length_m, rel=0.001)
    assert {info["direction"], track_info(usual)["direction"]} == {"clockwise", "anticlockwise"}
    assert load_track(changed.reference).has_shape_of(changed)


def test_one_of_several_circuits_is_chosen_by_its_number(tmp_path):
    far = in_degrees(2 * trace(), (145, -38))
    text = geojson(feature("LineString", LAP, Name="Near"), feature("LineString", far, Name="Far"))
    with pytest.raises(InputError, match=r"2 circuits \(1 is 'Near', 1,61. m; 2 is 'Far', 3,22. m"):
        read(tmp_path, "t.geojson", text)
    track = read(tmp_path, "t.geojson@circuit=2", text)
    assert (track.title, track.length_m) == ("Far", pytest.approx(2 * TRUE.length_m, rel=0.001))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.gpx", gpx(LAP[:200]), "not a circuit: it ends"),
        ("t.gpx", gpx(LAP[:50], LAP[100:200]), "2 lines do not join"),
        ("t.gpx", gpx(), "no line"),
        ("t.gpx", gpx(LAP)[:-30], "cut short"),
        ("t.gpx", gpx(LAP).replace("<gpx", '<!DOCTYPE a [<!ENTITY b "c">]><gpx'), "entities"),
        ("t.gpx", "<kml></kml>", "this is KML"),
        ("t.gpx@width=2", gpx(LAP), "width"),
        ("t.gpx@widht=9", gpx(LAP), "'widht' is not a scale, width=M"),
        ("t.gpx@2,flat,3", gpx(LAP), "two values of scale"),
        ("t.gpx@width=9,5", gpx(LAP), "decimal point"),
        ("t.geojson", geojson(feature("LineString", MERCATOR)), "no longitude and latitude"),
        ("t.geojson", geojson(feature("LineString", [[1], [2]])), "two or three numbers"),
        ("t.geojson", "<!DOCTYPE html><html>", "this is a web page"),
        ("t.json", '{"format": 1}', "not GeoJSON"),
        ("t.csv", table("", LAP[:, :2]), "seems to be in degrees"),
        ("t.csv", table("lat,lon", LAP[:, :2] * 20), "no longitude and latitude"),
        ("t.csv", FILES["line.geojson"], "this is GeoJSON"),
        ("t.xml", FILES["line.geojson"], r"this is GeoJSON.*\.geojson"),
        ("t.csv", table("x,y\nn/a,0", trace()[:, :2]), "line 2 lacks a number"),
        ("t.yaml", "cones: []", "this is plain text"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_bad_file_is_refused_by_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize("suffix", [".npy", ".pkl", ".xml", ".csv", ".json", ".zip", ".car"])
def test_a_pickle_is_named_and_never_loaded(tmp_path, suffix):
    (path := tmp_path / f"t{suffix}").write_bytes(pickle.dumps(Trap()))
    for load in (load_track, hotlap.load_car, hotlap.load_driver, hotlap.read_genomes):
        with pytest.raises(InputError, match="this is a pickle"):
            load(path)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([Trap()]), "pickled objects"),
        (np.zeros((50, 3)), r"shape \(50, 3\)"),
        (np.array(1.0), "shape"),
        (np.full((50, 6), np.nan), "not finite"),
    ],
)
def test_another_array_is_refused_by_cause(tmp_path, array, cause):
    np.save(tmp_path / "t.npy", array)
    with pytest.raises(InputError, match=cause):
        load_track(tmp_path / "t.npy")


@pytest.mark.filterwarnings("ignore:it has no 3D model")
@pytest.mark.parametrize("kind", ["torcs", "vdrift"])
def test_a_tracks_archive_reads_as_its_folder(no_torcs, tmp_path, kind):
    folder = hotlap.export_track(TRUE, tmp_path / "out", format=kind).path
    packed = shutil.make_archive(tmp_path / "t", "zip", folder.parent)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr(f"__MACOSX/{folder.name}/._{folder.name}.xml", "\0")
    assert load_track(packed).has_shape_of(load_track(folder))
    assert load_track(packed).reference == packed


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"notes.txt": "x"}, "holds no tracks"),
        ({"a/a.xml": "x", "b/b.xml": "x"}, "holds 2 tracks"),
        ({"../../a.xml": "<params>"}, r"t\.zip/_/a\.xml, line 1: the file is cut short"),
        ({"a/a.xml": " " * 31_000_000}, "may have 30 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_by_cause(tmp_path, members, cause):
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    with pytest.raises(InputError, match=cause):
        load_track(tmp_path / "t.zip")


def test_the_picture_shows_the_start_and_replaces_nothing(tmp_path):
    track = read(tmp_path, "t.geojson", geojson(feature("LineString", LAP, name="$5^_{ <b>")))
    assert Image.open(track_info(track, picture=tmp_path / "t.png")["picture"]).width > 1000
    drawing = track_info(track, picture=tmp_path / "t.svg")["picture"].read_text()
    assert all(words in drawing for words in ("start", "height (m)", "clockwise"))
    for name, cause in (("t.png", "exists"), ("t.bmp", "end the picture's name")):
        with pytest.raises(InputError, match=cause):
            track_info(track, picture=tmp_path / name)


@pytest.mark.parametrize(
    ("name", "length_m"),
    [
        ("line-xy.csv", 628.3),
        ("ring.geojson", 1252.4),  # On the ellipsoid, where a degree north is not one east.
        ("ring-3m.npy@20", 2 * np.pi * 60),
        ("tight-corner-7.xml", 665.07),
        ("vdrift-two-roads", 313.5),
    ],
)
def test_ordinary_files_lap_alike_on_the_simulator_and_in_torcs(shared, game, name, length_m):
    track = load_track(f"{shared}/faults/{name}")
    assert track.length_m == pytest.approx(length_m, abs=0.1)
    on_sim, in_game = (hotlap.drive("brisk", track=track, engine=x) for x in ("sim", "torcs"))
    assert (in_game.completed, in_game.ticks_off_track, on_sim.ticks_off_track) == (True, 0, 0)
    assert in_game.lap_times_s == pytest.approx(on_sim.lap_times_s, rel=0.015)


def test_deepracers_track_says_its_size_and_a_scale(shared):
    with pytest.raises(InputError, match=r"18\.8 m long and 1\.00 m wide.*ring-3m\.npy@20"):
        load_track(shared / "faults/ring-3m.npy")
