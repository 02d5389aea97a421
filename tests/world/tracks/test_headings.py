"""A centre line's heading is followed or refused, and never passed over."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap import InputError, load_track, track_info

ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
X, Y, Z, SIX = 80 * np.cos(ANGLES), 80 * np.sin(ANGLES), 30 + 5 * np.cos(ANGLES), np.full(120, 6.0)
FOOT = 0.3048
IN_FEET = [X / FOOT, Y / FOOT, SIX / FOOT, SIX / FOOT]


def write(folder, heading, columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    (folder / "t.csv").write_text("\n".join([heading, *rows]))
    return folder / "t.csv"


def measures(path):
    info = track_info(path)
    return info["length_m"], info["width_m"], info["height_range_m"]


@pytest.mark.parametrize(
    ("heading", "columns", "height_m"),
    [
        ("x,y,z,width", [X, Y, Z, 2 * SIX], 10),
        ("x,y,width", [X, Y, 2 * SIX], 0),
        ("Elevation (ft),X (m),Y (m),Left (m),Right (m)", [Z / FOOT, X, Y, SIX, SIX], 10),
        ("easting_ft,northing_ft,w1_ft,w2_ft", IN_FEET, 0),
        ("x,y,right,left\nft,ft,ft,ft", IN_FEET, 0),
        ("x,y,right,left\n[feet],[feet],[m],[m]", [*IN_FEET[:2], SIX, SIX], 0),
        ("# All in feet\nx,y,right,left", IN_FEET, 0),
        ("x (in),y (in),width (in)", [12 * X / FOOT, 12 * Y / FOOT, 144 / FOOT + 0 * X], 0),
        (",x,y,right,left", [range(120), X, Y, SIX, SIX], 0),
        ("x_normal,x_m,y_m,w_right_m,w_left_m,speed", [Z, X, Y, SIX, SIX, Z], 0),
        ("pos_x,pos_y,width,lat_g,long_g", [X, Y, 2 * SIX, SIX, SIX], 0),
        ("My circuit", [X, Y, SIX, SIX], 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_heading_is_followed(tmp_path, heading, columns, height_m):
    found = measures(write(tmp_path, heading, columns))
    assert found == pytest.approx((2 * np.pi * 80, 12, height_m), rel=0.003, abs=0.1)


@pytest.mark.parametrize(
    ("heading", "columns", "cause"),
    [
        ("a,b,c,d", [X, Y, SIX, SIX], "no column as the x"),
        ("x,y,z,half_width", [X, Y, Z, SIX], "no column as the width"),
        ("x,y,w_inner,w_outer", [X, Y, SIX, SIX], "no column as the width"),
        ("x,y,z,right", [X, Y, Z, SIX], "not the other side"),
        ("x_left,y_left,x_right,y_right", [X, Y, X + 12, Y + 12], "could be the column"),
        ("x_px,y_px,right,left", [X, Y, SIX, SIX], "no unit of length"),
        ("x,y,right,left\nrods,rods,rods,rods", [X, Y, SIX, SIX], "no unit of length"),
        ("x,y,right,left\n5 ft,ft,ft,ft", IN_FEET, "no unit of length"),
        ("tag,x,y", [["blue", "yelow"] * 60, X, Y], "a cone is 'yelow'"),
        ("x_ft,y_ft,right,left", IN_FEET, "give a unit for its right width"),
        ("x,y,z,width", [X, Z, Y, 2 * SIX], "z is up"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_heading_that_could_mean_two_things_is_refused(tmp_path, heading, columns, cause):
    with pytest.raises(InputError, match=cause):
        load_track(write(tmp_path, heading, columns))


@given(
    order=st.permutations(range(5)),
    units=st.lists(st.sampled_from([("m", 1), ("ft", FOOT), ("cm", 0.01)]), min_size=5, max_size=5),
    form=st.sampled_from(["{}_{}", "{} ({})", "{} [{}]"]),
    separator=st.sampled_from(",;\t"),
)
def test_any_order_and_units_give_the_same_road(tmp_path_factory, order, units, form, separator):
    names, columns = ["x", "Y", "height", "right", "Left"], [X, Y, Z, SIX, SIX]
    heading = separator.join(form.format(names[k], units[k][0]) for k in order)
    scaled = [columns[k] / units[k][1] for k in order]
    path = write(tmp_path_factory.mktemp("line"), heading, scaled, separator)
    assert measures(path) == pytest.approx((2 * np.pi * 80, 12, 10), rel=0.003)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(("blue_m", "direction"), [(28, "anticlockwise"), (32, "clockwise")])
def test_cones_give_the_road_between_them(tmp_path, shuffled, blue_m, direction):
    rows = [
        (
            kind,
            radius_m * np.cos(angle),
            radius_m * np.sin(angle),
            0,
            kind == "yellow",
            kind == "blue",
        )
        for kind, radius_m, angles in (
            ("blue", blue_m, ANGLES[::3]),
            ("yellow", 60 - blue_m, ANGLES[::2]),
        )
        for angle in angles
    ]
    rows = np.random.default_rng(0).permutation(rows) if shuffled else rows
    info = track_info(write(tmp_path, "cone_type,X,Y,Z,right,left", list(zip(*rows, strict=True))))
    assert (info["length_m"], info["width_m"]) == pytest.approx((188.5, 4), rel=0.015)
    assert info["direction"] == direction


def test_cones_need_no_heading_and_may_stand_a_little_too_close(tmp_path):
    radii_m = np.concatenate([28 + 0 * ANGLES, 31.2 + 0.3 * np.cos(ANGLES)])
    places_m = radii_m * np.exp(1j * np.tile(ANGLES, 2))
    columns = [["blue"] * 120 + ["yellow"] * 120, places_m.real, places_m.imag, 0 * radii_m]
    assert measures(write(tmp_path, "", columns)) == pytest.approx((186, 3, 0), rel=0.005)
