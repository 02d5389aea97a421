import json

import numpy as np
import pytest
from own_drivers.mine import drive
from PIL import Image

import hotlap
from hotlap import InputError
from hotlap.cli import run

pytestmark = pytest.mark.usefixtures("scratch")


def test_the_corners_add_up_to_the_laps_that_drive_gives(line_run):
    drivers = [drive, line_run.folder, "brisk"]
    result = hotlap.compare(drivers)
    laps_s = [hotlap.drive(each, track="hotlap-hills").lap_times_s[1] for each in drivers]
    assert (result.track, list(result.lap_times_s)) == ("hotlap-hills", laps_s)
    times_s = np.sum([corner.times_s for corner in result.corners], axis=0)
    lost_s = np.sum([corner.lost_s for corner in result.corners], axis=0)
    np.testing.assert_allclose(
        [times_s, lost_s], [laps_s, np.subtract(laps_s, min(laps_s))], atol=0.01
    )
    assert result.fastest == result.drivers[np.argmin(laps_s)]
    assert Image.open(result.picture).size == (1600, 900)


def test_a_loss_is_charged_to_the_corner_where_it_happens():
    def hesitant(senses):
        return drive(senses, top_m_s=15 if 1200 < senses.station_m < 1300 else 35)

    first, second = hotlap.compare([drive, hesitant], track="hotlap-oval").corners
    assert (first.direction, second.direction) == ("left", "left")
    assert first.to_m == second.from_m < 1200 < second.to_m
    assert first.lost_s == pytest.approx((0, 0), abs=0.05)
    assert second.lost_s[1] > 2
    assert second.slowest_kmh[1] == pytest.approx(15 * 3.6, abs=5)


@pytest.mark.parametrize("seed", range(3))
def test_corners_cover_any_circuit(seed):
    track = hotlap.generate_track(seed)
    corners = hotlap.compare(["sample", "brisk"], track=track, out="c.svg").corners
    assert [c.from_m for c in corners[1:]] == [c.to_m for c in corners[:-1]]
    assert (corners[0].from_m, corners[-1].to_m) == (0, round(track.length_m, 1))
    assert all(c.from_m <= c.apex_m <= c.to_m for c in corners)


def test_a_robot_is_timed_alone_in_the_game(game, capsys):
    assert run(["compare", "torcs:bt/2", "brisk", "--track", "g-track-1", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    raced = hotlap.race(["torcs:bt/2", "sample-slow"], track="g-track-1", engine="torcs", laps=2)
    assert result["engine"] == "torcs"
    assert result["lap_times_s"][0] == pytest.approx(raced.races[0].finishes[0].best_lap_s, abs=0.2)


def test_drivers_that_set_no_lap_are_still_shown(capsys, scratch):
    (scratch / "$x$.py").write_text("import hotlap\nf = lambda _: hotlap.Controls(throttle=1)\n")
    assert run(["compare", "$x$.py:f", "scr:false {port}", "--track", "hotlap-oval"]) == 0
    assert capsys.readouterr().out.count("no lap") == 2
    assert (scratch / "compare-1.png").exists()


def test_no_picture_is_replaced(scratch):
    pictures = [hotlap.compare(["sample", "brisk"], standing_start=True).picture for _ in "ab"]
    assert [each.name for each in pictures] == ["compare-1.png", "compare-2.png"]
    with pytest.raises(InputError, match="exists"):
        hotlap.compare(["sample", "brisk"], out=pictures[0])
    with pytest.raises(InputError, match="2 to 10"):
        hotlap.compare(["sample"])
