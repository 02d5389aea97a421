import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hotlap
from hotlap import InputError, InputWarning, load_track, track_info

ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
RING = np.column_stack([80 * np.cos(ANGLES), 80 * np.sin(ANGLES), np.full((120, 2), 5.0)])
HEADING = "# x_m,y_m,w_tr_right_m,w_tr_left_m\n"


def as_csv(table, separator=","):
    return "".join(separator.join(f"{value:.6f}" for value in row) + "\n" for row in table)


def read(tmp_path, text, scale=""):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return load_track(f"{tmp_path / 't.csv'}{scale}")


def shape(track):
    return track.length_m, track.width_m, track.column("curvature_per_m").mean()


def write_vdrift_ring(folder, finish=0):
    """Patches of 4 by 4 points, from exit to entry and from left to right, as y, z, x."""
    words = [1, 60]
    for patch in range(60):
        for angle in 2 * np.pi * (patch + np.linspace(1, 0, 4)) / 60:
            for radius_m in np.linspace(75, 85, 4):
                words += [radius_m * np.sin(angle), 3 * np.cos(angle), radius_m * np.cos(angle)]
    (folder / "roads.trk").write_text(" ".join(f"{word:.6g}" for word in words))
    (folder / "track.txt").write_text(f"lap sequences = 1\nlap sequence 0 = 0,{finish}.0,0\n")
    (folder / "surfaces.txt").write_text(
        "[surface-00]\nFrictionNonTread = 0.9\n"
        "[surface-01]\nFrictionNonTread = 0.5\nRollResistanceCoefficient = 5\nRollingDrag = 20\n"
    )
    return folder


@pytest.mark.parametrize(
    ("name", "length_m", "height_m", "direction"),
    [
        ("ruudskogen", 3196, 18, "clockwise"),
        ("suzuka2005", 5853, 49, "figure of eight"),
        ("sepang", 5551, 22, "clockwise"),
    ],
)
def test_vdrifts_tracks_have_their_measures(shared, name, length_m, height_m, direction):
    info = track_info(shared / "data/vdrift/tracks" / name)
    assert info["length_m"] == pytest.approx(length_m, rel=0.002)
    assert info["height_range_m"] == pytest.approx(height_m, abs=1.5)
    assert info["direction"] == direction


def test_a_vdrift_folder_gives_its_road_start_and_surfaces(tmp_path):
    track = load_track(write_vdrift_ring(tmp_path))
    assert shape(track) == pytest.approx((2 * np.pi * 80, 10, 1 / 80), rel=0.003)
    assert track.height_at(track.length_m / 2) == pytest.approx(-6, abs=0.1)
    road, verge = track.segments[0].surface, track.segments[0].left.verge_surface
    assert (verge.friction / road.friction, verge.drag_n_s_m) == pytest.approx((0.5 / 0.9, 20))
    moved = load_track(write_vdrift_ring(tmp_path, finish=30) / "roads.trk")
    assert moved.height_at(moved.length_m / 2) == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("roads.trk", lambda text: text[: len(text) // 2], "cut short"),
        ("roads.trk", lambda text: text.replace(".", ","), "only numbers"),
        ("roads.trk", lambda text: text.replace("1 60", "1 50", 1), "not a circuit"),
        ("roads.trk", lambda text: "0", "names a road"),
        ("track.txt", lambda text: text.replace("0,0.0", "0,99"), "names a road or a patch"),
        ("surfaces.txt", lambda text: text.replace("0.9", "0,9"), "decimal points"),
        ("surfaces.txt", lambda text: text.replace("0.9", "90"), "must be 0 to 5"),
        ("surfaces.txt", lambda text: text.replace("= 0.", "= 0.0"), "friction to be a road"),
    ],
)
def test_a_damaged_vdrift_folder_is_refused_by_cause(tmp_path, file, damage, cause):
    path = write_vdrift_ring(tmp_path) / file
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=cause):
        load_track(tmp_path)


@pytest.mark.parametrize("frictions", [(0, 1, 0.6), (0.6, 0, 1), (1, 0.6, 0)])
def test_a_vdrift_road_and_verge_have_grip_in_any_order_of_surfaces(tmp_path, frictions):
    sections = (f"[surface-0{k}]\nFrictionNonTread = {each}\n" for k, each in enumerate(frictions))
    (write_vdrift_ring(tmp_path) / "surfaces.txt").write_text("".join(sections))
    first = load_track(tmp_path).segments[0]
    assert (first.surface.friction, first.left.verge_surface.friction) == pytest.approx((1.2, 0.72))


def test_a_folder_of_neither_game_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no \S+\.xml or roads\.trk"):
        load_track(tmp_path)
    with pytest.raises(InputError, match=r"has no \S+\.xml or \S+\.car"):
        hotlap.load_car(tmp_path)


def test_a_vdrift_folder_with_no_finish_line_is_warned_of(tmp_path):
    (write_vdrift_ring(tmp_path) / "track.txt").unlink()
    with pytest.warns(InputWarning, match="first patch"):
        load_track(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        as_csv(RING),
        "\ufeff" + (HEADING + as_csv(RING)).replace("\n", "\r\n"),
        "My circuit, 2024\n\n" + HEADING + as_csv(RING) + "\n,,,\n",
        as_csv(RING, ";").replace(".", ","),
        as_csv(RING, "\t"),
        as_csv([*RING, RING[0]], " "),
        "Left width,Right width,Y,X\n" + as_csv(RING[:, ::-1]),
        "x_ft,y_ft,right_cm,left_cm\n" + as_csv(RING / [0.3048, 0.3048, 0.01, 0.01]),
    ],
    ids=["bare", "windows", "title", "german", "tabs", "closed", "reordered", "units"],
)
def test_a_centre_line_reads_alike_however_it_is_saved(tmp_path, text):
    assert shape(read(tmp_path, text)) == pytest.approx((2 * np.pi * 80, 10, 1 / 80), rel=0.002)


def test_unequal_widths_move_the_middle_of_the_road(tmp_path):
    track = read(tmp_path, as_csv(RING + np.array([0, 0, 3, -3])))
    assert shape(track) == pytest.approx((2 * np.pi * 83, 10, 1 / 83), rel=0.002)


def test_a_model_circuit_needs_its_scale(tmp_path):
    with pytest.raises(InputError, match=r"t\.csv@10$"):
        read(tmp_path, as_csv(RING / 10))
    track = read(tmp_path, as_csv(RING / 10), "@10")
    assert shape(track) == pytest.approx(shape(read(tmp_path, as_csv(RING))))
    assert track.reference.endswith("t.csv@10")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADING, "no rows"),
        (as_csv(RING[:70]), "not a circuit"),
        (as_csv(RING[:, :3]), "3 values"),
        (as_csv(RING * [1, 1, -1, 1]), "negative"),
        ("x (deg),y (deg),right,left\n" + as_csv(RING), "degrees"),
        (as_csv(RING[:9]) + "1,2,nan,3\n" + as_csv(RING[9:]), "line 10"),
        ("#DIV/0!,2,3,3\n" + as_csv(RING), "line 1 "),
        (as_csv(RING[:9]) + "#N/A,2,3,3\n" + as_csv(RING[9:]), "line 10"),
        (as_csv(RING * [1e4, 1e4, 1, 1]), "m long"),
    ],
)
def test_a_bad_centre_line_is_refused_by_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@settings(max_examples=15)
@given(st.lists(st.floats(-0.08, 0.08), min_size=4, max_size=4), st.floats(80, 600), st.booleans())
def test_any_smooth_loop_closes_and_keeps_its_length(tmp_path_factory, waves, size_m, backwards):
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)[:: -1 if backwards else 1]
    radii_m = size_m * (1 + sum(w * np.sin(k * angles + k) for k, w in enumerate(waves, 2)))
    points_m = radii_m[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    table = np.column_stack([points_m, np.full((400, 2), 4.0)])
    track = read(tmp_path_factory.mktemp("loop"), as_csv(table))
    length_m = np.hypot(*(points_m - np.roll(points_m, 1, axis=0)).T).sum()
    assert track.length_m == pytest.approx(length_m, rel=0.002)
    end = track.pose_on(len(track.segments) - 1, track.segments[-1].length_m)
    assert end[:2] == pytest.approx(track.pose_at(0.0)[:2], abs=0.01)


@pytest.mark.filterwarnings("ignore::hotlap.InputWarning")
@pytest.mark.parametrize(
    "name",
    [
        "vdrift/tracks/suzuka2005",
        "centerlines/Suzuka.csv",
        "centerlines/Spielberg_centerline.csv@10",
    ],
)
def test_real_circuits_lap_alike_on_the_simulator_and_in_torcs(shared, game, name):
    track = load_track(f"{shared}/data/{name}")
    on_sim, in_game = (
        hotlap.drive("sample", track=track, engine=engine, laps=1) for engine in ("sim", "torcs")
    )
    assert in_game.completed
    assert in_game.lap_times_s == pytest.approx(on_sim.lap_times_s, rel=0.03)


def test_a_vdrift_lap_may_be_several_roads_and_its_mark_two_numbers(tmp_path):
    whole = load_track(write_vdrift_ring(tmp_path, finish=45))
    patches = np.reshape((tmp_path / "roads.trk").read_text().split()[2:], (60, 48))
    roads = patches[20:40], patches[:20], patches[18:23], patches[40:]  # The third leads nowhere.
    words = [word for road in roads for word in (str(len(road)), *road.ravel())]
    (tmp_path / "roads.trk").write_text(" ".join(["4", *words]))
    (tmp_path / "track.txt").write_text("lap sequences = 1\nlap sequence 0 = 3,5\n")
    assert load_track(tmp_path).has_shape_of(whole)


def test_a_vdrift_patch_with_one_corner_astray_is_refused(tmp_path):
    words = (write_vdrift_ring(tmp_path) / "roads.trk").read_text().split()
    words[2 + 48 * 10 + 1] = "12"  # The height of a corner at patch 10's exit.
    (tmp_path / "roads.trk").write_text(" ".join(words))
    with pytest.raises(InputError, match="patch 11 does not start"):
        load_track(tmp_path)


def test_a_vdrift_road_that_ends_a_metre_above_its_start_is_no_circuit(tmp_path):
    words = (write_vdrift_ring(tmp_path) / "roads.trk").read_text().split()
    last_exit = 2 + 48 * 59
    words[last_exit + 1 : last_exit + 12 : 3] = ["4"] * 4
    (tmp_path / "roads.trk").write_text(" ".join(words))
    with pytest.raises(InputError, match="not a circuit"):
        load_track(tmp_path)
