"""A track for VDrift, held to what the game's loader and its wheels need."""

import struct

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from PIL import Image
from xml_files import oval, write

import hotlap
from hotlap.world.tracks.vdrift import _read_roads
from hotlap.world.vdrift_files import read_config

ANGLES = np.linspace(0, 2 * np.pi, 300, endpoint=False) + 1


def read_joe(path):
    """Its triangles' corners, once its sizes are seen to add up."""
    data = path.read_bytes()
    mark, version, faces, frames = struct.unpack_from("<4s3I", data)
    assert (mark, version, frames) == (b"IDP2", 3, 1)
    assert 0 < faces <= 32_000
    indices = np.frombuffer(data, "<u2", 9 * faces, 16).reshape(faces, 3, 3)
    points, places, normals = struct.unpack_from("<3I", data, 16 + 18 * faces)
    assert (indices.max(axis=(0, 2)) < (points, normals, places)).all()
    numbers = np.frombuffer(data, "<f4", offset=28 + 18 * faces)
    assert len(numbers) == 3 * points + 3 * normals + 2 * places
    assert np.isfinite(numbers).all()
    return numbers[: 3 * points].reshape(-1, 3)[indices[:, 0]].astype(float)


def solids(folder):
    """Each solid mesh's texture, surface and triangles."""
    count, *words = (folder / "objects/list.txt").read_text().split()
    surfaces = sorted(read_config(folder / "surfaces.txt").all_sections(), key=lambda s: s.name)
    assert count == "17"
    for mesh, texture, *values in np.reshape(words, (-1, 17)):
        triangles_m = read_joe(folder / "objects" / mesh)
        assert Image.open(folder / "objects" / texture).mode == "RGB"
        if values[7] == "1":
            yield texture, surfaces[int(values[-1])], triangles_m


def under(meshes, place_m):
    """The height and friction of what a wheel's ray meets first, from a metre above this place."""
    hits = []
    for _, surface, triangles_m in meshes:
        own_m = triangles_m - place_m
        turned_m = np.roll(own_m, 1, axis=1)
        areas = np.roll(turned_m[..., 0] * own_m[..., 1] - turned_m[..., 1] * own_m[..., 0], 1, 1)
        for k in np.flatnonzero((areas >= 0).all(axis=1) & (areas.sum(axis=1) > 1e-6)):
            height_m = np.average(own_m[k, :, 2], weights=areas[k])
            hits += [(height_m, surface.number("frictionnontread"))] * int(height_m < 1)
    return max(hits)


def figure_of_eight(folder, rise_m):
    rows = [
        300 * np.sin(ANGLES),
        120 * np.sin(2 * ANGLES),
        rise_m * np.cos(ANGLES),
        12 + 0 * ANGLES,
    ]
    np.savetxt(folder / "eight.csv", np.transpose(rows), delimiter=",", header="x,y,z,width")
    return folder / "eight.csv"


TRACKS = {
    "banked": lambda _: hotlap.generate_track(2, hills=25, banking=10),
    "no verge": lambda _: hotlap.generate_track(3, verge=0, chicanes=True, dirt=0.3),
    "crossing": lambda folder: figure_of_eight(folder, 0),
    "bridge": lambda folder: figure_of_eight(folder, 4),
    "tight": lambda folder: write(folder / "tight.xml", oval(radius=(5.8, "m"))),
}


@pytest.mark.parametrize("name", TRACKS)
def test_its_road_is_solid_and_clear_all_the_way_round(tmp_path, name):
    track = hotlap.load_track(TRACKS[name](tmp_path))
    folder = hotlap.export_track(track, tmp_path / "out", format="vdrift").path
    meshes, stations_m = list(solids(folder)), track.even_stations_m(7.0) + 0.5
    pose = track.pose_at(stations_m, 0.1)
    places_m = np.column_stack([pose.x_m, pose.y_m, track.height_at(stations_m)])
    heights_m, frictions = np.transpose([under(meshes, place_m) for place_m in places_m])
    assert abs(heights_m).max() < 0.06
    own = [track.segments[k].surface.friction / 1.2 for k in track.segment_at(stations_m)]
    assert np.mean(np.isclose(frictions, own)) > 0.98

    walls_m = np.concatenate([own for look, _, own in meshes if look == "barrier.png"]).mean(axis=1)
    gaps_m = np.linalg.norm(walls_m[:, None] - places_m, axis=2)
    assert gaps_m.min() > 0.45 * track.width_m
    assert np.median(gaps_m.min(axis=0)) < track.width_m / 2 + 9

    # The game drops a patch whose corners fold over, and times laps only on a closed road.
    (patches,) = _read_roads(folder / "roads.trk")
    corners_m = patches[:, [0, 0, 3, 3], [0, 3, 3, 0], :2]
    sides = (np.roll(corners_m, -1, axis=1) - corners_m) @ [1, 1j]
    assert ((np.roll(sides, -1, axis=1) / sides).imag > 0).all()
    assert abs(patches[0, 0] - patches[-1, 3]).max() < 0.01
    for slot in range(16):
        y_m, z_m, x_m = read_config(folder / "track.txt").numbers(f"start position {slot}", 3)
        assert any(Outline(each).contains_point((x_m, y_m)) for each in corners_m)
        assert under(meshes, (x_m, y_m, z_m))[0] == pytest.approx(-0.6, abs=0.1)


def test_the_games_menu_finds_its_name_and_picture(tmp_path):
    result = hotlap.export_track("hotlap-oval", tmp_path, format="vdrift", name="Ünder <b> #1")
    assert (result.path / "about.txt").read_text("utf-8").splitlines()[0] == "Ünder <b> #1"
    assert Image.open(result.path / "trackshot.png").size == (512, 512)
    assert result.has_model
