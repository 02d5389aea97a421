"""A driver that was tuned with little fuel gets what a race needs, and no more."""

import numpy as np
import pytest
from searches import is_clean

import hotlap


@pytest.fixture(scope="module")
def tuned(line_run):
    return hotlap.load_driver(line_run.champion).model_copy(
        update={"setup": {"car/initial fuel": 5.0}}
    )


@pytest.mark.parametrize("car", [None, "object"])
def test_it_races_as_it_drives(tuned, car):
    car = car and hotlap.load_car("hotlap-gt")
    (finish,) = hotlap.race([tuned], car=car, laps=2).races[0].finishes
    assert finish.time_s == pytest.approx(sum(hotlap.drive(tuned).lap_times_s), abs=0.01)


def test_it_lasts_a_long_race_and_a_long_drive(tuned, tmp_path):
    assert hotlap.race([tuned], laps=12).races[0].finishes[0].laps == 12
    assert is_clean(hotlap.drive(tuned, laps=12, telemetry=tmp_path / "t.csv"))
    fuel_l = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)["fuel_l"]
    assert 0 < fuel_l[-1] < 0.2 * fuel_l[0]


def test_fuel_that_a_user_gives_is_kept(tuned):
    for given in ({"fuel": 2}, {"car": hotlap.load_car("hotlap-gt", fuel=2)}):
        assert hotlap.race([tuned], laps=5, **given).races[0].finishes[0].stopped == "out of fuel"
