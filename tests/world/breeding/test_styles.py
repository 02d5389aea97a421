import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hotlap
from hotlap import InputError, generate_track, track_info
from hotlap.cli import run

styles = st.fixed_dictionaries(
    {},
    optional={
        "width": st.floats(8, 40),
        "verge": st.floats(0, 20),
        "scale": st.floats(0.5, 4),
        "hills": st.floats(0, 200),
        "banking": st.floats(0, 30),
        "dirt": st.floats(0, 1),
        **dict.fromkeys(("spirals", "chicanes", "oval"), st.booleans()),
    },
)
EVERYTHING = {
    "width": 15,
    "hills": 25,
    "banking": 8,
    "dirt": 0.4,
    "spirals": True,
    "chicanes": True,
}


@pytest.mark.parametrize(("seed", "length_m"), [(0, 2303.169), (7, 3822.176), (123, 1705.347)])
def test_a_seed_with_no_style_gives_the_track_that_it_gave_in_the_release(seed, length_m):
    assert generate_track(seed).length_m == pytest.approx(length_m, abs=1e-3)
    assert generate_track(seed, width=12, hills=0).has_shape_of(generate_track(seed))


@settings(max_examples=25)
@given(st.integers(0, 1000), styles)
def test_any_style_gives_a_closed_smooth_road_that_keeps_clear_of_itself(seed, style):
    track = generate_track(seed, **style)
    end, start = track.pose_on(-1, track.segments[-1].length_m), track.segments[0]
    assert (end.x_m, end.y_m) == pytest.approx((start.x_m, start.y_m), abs=1e-4)
    assert track.width_m == style.get("width", 12)
    for heights_m in (track.column("left_heights_m"), track.column("right_heights_m")):
        np.testing.assert_allclose(heights_m[:, 1], np.roll(heights_m[:, 0], -1), atol=1e-6)
    stations_m = np.linspace(0, track.length_m, 600)
    assert abs(np.diff(track.height_at(stations_m))).max() <= 0.201 * stations_m[1]
    middle = track.pose_at(stations_m)
    for side in (-0.5, 0.5):
        edge = track.pose_at(stations_m, side * track.width_m)
        apart_m = np.hypot(edge.x_m[:, None] - middle.x_m, edge.y_m[:, None] - middle.y_m)
        assert apart_m.min() > track.width_m / 2 - 1e-4


def test_each_option_does_what_it_says():
    plain, styled = generate_track(3), generate_track(3, hills=20, banking=9, dirt=0.25)
    info = track_info(styled)
    assert (info["height_range_m"], info["steepest_banking_deg"]) == (20, 9)
    assert styled.length_m == pytest.approx(plain.length_m)
    assert generate_track(3, scale=2).length_m == pytest.approx(2 * plain.length_m)
    dirt_m = sum(each.length_m for each in styled.segments if each.surface.friction < 1)
    assert dirt_m / styled.length_m == pytest.approx(0.25, abs=0.02)
    rises_m = (styled.column("right_heights_m") - styled.column("left_heights_m"))[:, 0]
    assert np.corrcoef(rises_m, np.sign(styled.column("curvature_per_m")))[0, 1] > 0.8

    def radii(track):
        return len(set(track.column("curvature_per_m").round(6)))

    assert radii(generate_track(3, spirals=True)) > 2 * radii(plain)
    assert radii(generate_track(3, chicanes=True)) > radii(plain)
    assert generate_track(3, oval=True).column("curvature_per_m").min() == 0


@pytest.mark.parametrize("style", [EVERYTHING, {"oval": True, "banking": 15, "verge": 0}])
def test_torcs_and_the_simulator_drive_a_styled_track_alike(game, tmp_path, style):
    track = generate_track(5, **style)
    folder = hotlap.export_track(track, tmp_path).path
    assert track_info(folder) == pytest.approx(track_info(track), abs=0.02)
    sim, real = (
        hotlap.drive("sample-slow", track=folder, engine=e, laps=1) for e in ("sim", "torcs")
    )
    assert real.completed
    assert real.lap_times_s == pytest.approx(sim.lap_times_s, rel=0.01)


def test_the_command_takes_a_style(scratch):
    words = "track generate --seed 2 --oval --width 20 --spirals --format csv"
    assert run(words.split()) == 0
    assert track_info("oval-2.csv")["width_m"] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("style", [{"width": 2}, {"dirt": 40}, {"hills": -1}, {"bumps": 1}])
def test_a_bad_style_is_refused(style):
    with pytest.raises(InputError, match=next(iter(style))):
        generate_track(1, **style)
