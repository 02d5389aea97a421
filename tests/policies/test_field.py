import pytest

import hotlap


@pytest.mark.parametrize("name", hotlap.list_drivers())
def test_every_named_driver_gets_round_with_no_torcs(no_torcs, name):
    assert hotlap.drive(name, track="hotlap-fast", ticks=30_000, laps=1).completed


def test_a_shipped_driver_says_when_its_track_is_missing(no_torcs):
    with pytest.warns(hotlap.InputWarning, match="wheel-1, is not installed"):
        assert hotlap.drive("driver").track == "hotlap-fast"


@pytest.mark.parametrize(
    ("track", "paper_m"), [("c-speedway", 15_529), ("e-track-6", 7566), ("wheel-2", 8534)]
)
def test_the_shipped_driver_covers_the_papers_distances(game, track, paper_m):
    assert hotlap.drive("driver", track=track, engine="torcs", ticks=10_000).distance_m >= paper_m


def test_the_samples_come_in_three_paces():
    names = "sample-fast", "sample", "sample-slow"
    fast_s, usual_s, slow_s = (hotlap.drive(n, track="hotlap-oval").lap_times_s[1] for n in names)
    assert fast_s < usual_s < slow_s
