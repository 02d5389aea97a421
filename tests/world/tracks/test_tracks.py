import csv
import math
import re

import numpy as np
import pytest
from xml_files import oval, params, write

import hotlap
from hotlap import InputError, InputWarning, list_tracks, load_track, track_info

OVAL_M = 400 + 100 * math.pi


def test_all_stock_lengths_match_torcs(torcs, shared):
    with (shared / "reference/track-lengths.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 38
    for row in rows:
        info = track_info(row["track"])
        assert info["length_m"] == pytest.approx(float(row["length_m"]), abs=0.01), row
        assert info["width_m"] == float(row["width_m"])


@pytest.mark.filterwarnings("ignore::hotlap.InputWarning")
@pytest.mark.parametrize("torcs_dir", [None, "none"])
@pytest.mark.parametrize(
    ("name", "length_m"),
    {
        "evo-3-l": 979.824,
        "OK": 828.317,
        "Track v0.1": 4565.048,
        "chenyi-wheel-2": 6205.463,
        "tennessee": 857.808,
        "momelon": 4654.947,
    }.items(),
)
def test_users_tracks_match_torcs(shared, name, length_m, torcs_dir):
    track = load_track(shared / f"data/tracks/{name}.xml", torcs_dir=torcs_dir)
    assert track.length_m == pytest.approx(length_m, abs=0.01)


@pytest.mark.parametrize(("name", "cause"), [("tgs", "version 5"), ("testy", "not a circuit")])
def test_users_files_that_torcs_cannot_race_are_refused(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        load_track(shared / f"data/tracks/{name}.xml")


def test_surfaces_come_from_torcs_or_are_guessed_with_a_warning(torcs, shared):
    path = shared / "data/tracks/OK.xml"
    real = load_track(path).segments[0]
    with pytest.warns(InputWarning, match="guessed"):
        guessed = load_track(path, torcs_dir="none").segments[0]
    assert (real.surface.friction, guessed.surface.friction) == (1.4, 1.2)


def test_the_built_in_tracks_need_no_torcs_and_close(no_torcs):
    assert list(list_tracks()) == ["hotlap-fast", "hotlap-hills", "hotlap-oval"]
    for track in map(load_track, list_tracks()):
        ends = track.pose_at([0, track.length_m - 1e-3])
        assert math.hypot(np.ptp(ends.x_m), np.ptp(ends.y_m)) < 0.02
        assert track.segments[-1].left_heights_m[1] == pytest.approx(0, abs=1e-6)


def test_an_unknown_name_offers_near_ones(no_torcs):
    with pytest.raises(InputError, match=r"did you mean hotlap-oval.*apt-get install torcs"):
        load_track("hotlap-ovall")


def test_a_folder_or_any_letter_case_finds_a_track(tmp_path):
    (tmp_path / "mine").mkdir()
    write(tmp_path / "mine/mine.xml", oval())
    assert load_track(tmp_path / "mine").length_m == pytest.approx(OVAL_M, abs=0.01)
    assert load_track("Hotlap-Oval").name == "hotlap-oval"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: ("\n\n" + text.replace("\n", "\n\n")).encode(),
        lambda text: text.replace("<params", "<!-- Zoë --><params").encode("latin-1"),
        lambda text: re.sub(r'"[^"]*"', lambda found: found.group().upper(), text).encode(),
        lambda text: text.replace('unit="m" val="200"', 'unit="km" val=" +.2 "').encode(),
    ],
    ids=["crlf", "bom", "blank lines", "latin-1", "upper case", "kilometres"],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, save):
    (tmp_path / "t.xml").write_bytes(save(params(oval())))
    assert load_track(tmp_path / "t.xml").length_m == pytest.approx(OVAL_M, abs=0.01)


def test_heights_and_banking(tmp_path):
    first = {"z end": 4, "banking end": (10, "deg")}
    segments = load_track(write(tmp_path / "t.xml", oval(first=first))).segments
    middle, turn = segments[25], segments[60]
    assert np.mean(middle.left_heights_m + middle.right_heights_m) == pytest.approx(2, abs=0.01)
    assert turn.left_heights_m[0] == pytest.approx(4 + 6 * math.tan(math.radians(10)))
    graded = load_track(
        write(tmp_path / "t.xml", oval(first={"grade": (2, "%"), "profil": "linear"}))
    )
    assert graded.segments[0].left_heights_m == pytest.approx((0, 4))


def test_versions_3_and_4_describe_the_same_roadside(tmp_path):
    sand = {"sand": {"friction": 0.55}}
    new = oval(
        main={
            "Left Side": {"width": 3, "surface": "sand"},
            "Left Border": {"width": 1, "style": "curb"},
        },
        first={"Left Side": {"end width": 9}},
        Surfaces=sand,
    )
    old = oval(
        main={
            "lside width": 3,
            "lside surface": "sand",
            "lborder width": 1,
            "lborder style": "curb",
        },
        first={"lside end width": 9},
        version=3,
        Surfaces={"List": sand},
    )
    for values in (new, old):
        segments = load_track(write(tmp_path / "t.xml", values)).segments
        assert (segments[0].left.verge_widths_m[0], segments[-1].left.verge_widths_m) == (3, (9, 9))
        assert (segments[-1].left.verge_surface.friction, segments[-1].left.border_style) == (
            0.55,
            "kerb",
        )
        assert segments[-1].right.verge_widths_m == (0, 0)


def test_the_grid_is_the_tracks_own_or_on_the_inside_of_the_first_turn(tmp_path):
    assert load_track(write(tmp_path / "t.xml", oval())).grid_slot(1) == pytest.approx((-35, -2))
    own = {"Starting Grid": {"rows": 3, "distance to start": 8, "pole position side": "right"}}
    assert load_track(write(tmp_path / "t.xml", oval(**own))).grid_slot(3) == pytest.approx(
        (-28, -3)
    )


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (oval(first={"lg": 260}), "not a circuit"),
        (oval(radius=0), "radius"),
        (oval(first={"lg": -5}), "cannot be -5 m"),
        (oval(first={"type": "loop"}), "type 'loop'"),
        (oval(main={"profil steps length": 1e-9}), "steps"),
        (oval(main={"width": 0}), "wide"),
        (oval(straight=(90, "km")), "may be 100 to"),
        ({"Car": {"mass": 1}}, "no Main Track"),
    ],
)
def test_impossible_tracks_are_refused_by_cause(tmp_path, values, cause):
    with pytest.raises(InputError, match=cause):
        load_track(write(tmp_path / "t.xml", values))


def test_an_undefined_surface_and_a_number_given_as_text_are_named(tmp_path):
    surfaces = {"Surfaces": {"tarmac": {"friction": 1.2}}}
    with pytest.warns(hotlap.InputWarning, match=r"'tarmak' is not defined \(did you mean tarmac"):
        load_track(write(tmp_path / "t.xml", oval(first={"surface": "tarmak"}, **surfaces)))
    with pytest.warns(hotlap.InputWarning, match="width is the text '9'"):
        load_track(write(tmp_path / "t.xml", oval(main={"width": "9"})))


@pytest.mark.filterwarnings("error")
def test_no_stock_track_is_warned_of(torcs):
    assert len([load_track(name) for name in hotlap.list_tracks()]) > 38


def test_nobody_can_change_a_built_in_track_for_the_others():
    with pytest.raises(ValueError, match="read-only"):
        load_track("hotlap-oval").column("width_m")[:] = 5
    assert load_track("hotlap-oval").width_m == 22
