"""A setup's entry takes effect, or is named."""

import json
import warnings

import pytest
from xml_files import write

import hotlap
from hotlap import InputError, InputWarning, load_car

WING = {"angle": (5, "deg")}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"RearWing": WING}, r"'RearWing/angle' \(did you mean rear wing/angle"),
        ({"Back Wing": WING}, "'Back Wing/angle'"),
        ({"Rear Wing": {"angel": (5, "deg")}}, r"'Rear Wing/angel' \(did you mean rear wing/angle"),
        ({"Gearbox": {"gear": {"1": {"ratio": 3}}}}, "did you mean gearbox/gears/"),
        (WING, "a car has no 'angle'"),
        ({"Rear Wing": {"angle": "5"}}, "rear wing/angle must be a number"),
        ({"Rear Differential": {"type": 1}}, "rear differential/type must be text"),
    ],
)
def test_a_slip_in_a_file_is_refused_by_name(tmp_path, values, cause):
    with pytest.raises(InputError, match=cause):
        load_car("hotlap-gt", setup=write(tmp_path / "s.xml", values))


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"Rear Wing/tilt": 0.1}, "Rear Wing/tilt"),
        ({"Spoiler/size": 0.1}, "Spoiler/size"),
        ({"Rear Wing/angle": "0.1"}, "must be a number"),
        ({"Rear Wing/angle": None}, "finite number"),
        ({"Rear Wing/angle": float("nan")}, "finite number"),
    ],
)
def test_a_slip_in_python_is_refused_by_name(setup, cause):
    with pytest.raises(InputError, match=cause):
        load_car("hotlap-gt", setup=setup)


def test_a_robots_section_is_passed_over_and_another_games_key_is_warned_of(tmp_path):
    values = {"my robot": {"lookahead": 3}, "Rear Wing": WING | {"wing type": "FLAT"}}
    with pytest.warns(InputWarning, match="no effect: rear wing/wing type$"):
        car = load_car("hotlap-gt", setup=write(tmp_path / "s.xml", values))
    assert list(car.setup) == ["rear wing/angle"]


def test_all_of_torcss_own_setups_load(torcs, shared):
    files = [*torcs.data.glob("drivers/*/*/**/*.xml"), *(shared / "data/setups").iterdir()]
    assert len(files) > 100
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*held to the car's limits")
        cars = [load_car("hotlap-gt", setup=file) for file in files]
    assert sum(bool(car.setup) for car in cars) > 80


def test_a_stored_driver_whose_setup_holds_a_slip_still_drives(oval_run, tmp_path):
    stored = json.loads(oval_run.champion.read_text()) | {"setup": {"rear wing/angel": 0.1}}
    (tmp_path / "old.json").write_text(json.dumps(stored))
    assert hotlap.drive(tmp_path / "old.json").lap_times_s[1] == oval_run.lap_time_s
