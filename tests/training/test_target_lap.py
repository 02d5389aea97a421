import numpy as np
import pytest

import hotlap


@pytest.mark.slow
@pytest.mark.parametrize("target_s", [55, 70])
def test_the_last_laps_and_the_champion_keep_the_pace(torcs, target_s, tmp_path):
    result = hotlap.evolve("g-track-1", target_lap=target_s, seed=2, out=tmp_path)
    laps_s = np.loadtxt(tmp_path / "laps.csv", delimiter=",", skiprows=1, usecols=1)
    assert laps_s[-100:].mean() == pytest.approx(target_s, rel=0.03)
    assert result.lap_time_s == pytest.approx(target_s, rel=0.03)
    assert hotlap.load_driver(result.champion).origin.target_lap == target_s


@pytest.mark.parametrize(
    "settings", [{"strategy": "softmax"}, {"method": "offline"}, {"target_lap": 0}]
)
def test_a_target_that_cannot_be_followed_is_refused(settings, tmp_path):
    with pytest.raises(hotlap.InputError, match="target_lap"):
        hotlap.evolve(**{"target_lap": 60} | settings, out=tmp_path)
