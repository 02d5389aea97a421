"""Functions and classes as drivers."""

import functools
import json
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from own_drivers.mine import drive
from own_drivers.snake import drive_example
from scr_clients import serving

import hotlap
from hotlap import Controls, InputError
from hotlap.cli import run
from hotlap.policies.catalogue import load_stored_driver

OVAL = {"track": "hotlap-oval"}


class Counter:
    """It keeps what it sees, and sets its own beams."""

    beam_angles_deg = (-30, 0, 12.5)
    made = []  # noqa: RUF012

    def __init__(self, throttle=0.5):
        self.throttle, self.seen = throttle, []
        Counter.made.append(self)

    def __call__(self, senses):
        self.seen.append(senses)
        return Controls(2 * senses.angle_rad, self.throttle)


@pytest.mark.parametrize("engine", ["sim", "torcs", "bullet"], indirect=True)
def test_a_function_laps_on_every_engine(engine):
    result = hotlap.drive(functools.partial(drive, top_m_s=25), **OVAL, engine=engine, laps=1)
    assert (result.completed, result.ticks_off_track) == (True, 0)
    assert result.lap_times_s[0] == pytest.approx(1600 / 25 + 3, rel=0.08)


def test_a_function_drives_on_an_scr_server():
    with serving("--track", "hotlap-oval", "--car", "hotlap-gt") as server:
        remote = hotlap.drive(drive, engine="scr", port=server.ports[0], car="hotlap-gt", laps=1)
    direct = hotlap.drive(drive, **OVAL, laps=1)
    assert remote.lap_times_s == pytest.approx(direct.lap_times_s, rel=0.01)


def test_every_form_is_the_same_driver(own_drivers):
    forms = drive, "mine.py:drive", "mine:drive", f"{own_drivers}/mine.py:drive"
    assert len({hotlap.drive(form, **OVAL, ticks=500) for form in forms}) == 1


def test_it_senses_what_the_telemetry_shows(tmp_path):
    hotlap.drive(Counter, **OVAL, ticks=500, telemetry=tmp_path / "t.csv")
    rows = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True, deletechars="")
    seen = Counter.made[-1].seen
    assert len(seen) == len(rows) + 1
    shared = set(seen[0]._fields) & set(rows.dtype.names)
    assert len(shared) == 14
    for name in shared:
        np.testing.assert_allclose([getattr(s, name) for s in seen[:-1]], rows[name], 1e-6, 1e-3)
    beams_m = [rows[f"beam_{name}_m"][-1] for name in ("left_30", "0", "right_12.5")]
    assert seen[-2].beams_m == pytest.approx(beams_m)
    assert seen[-2].spin_rad_s[2] == pytest.approx(rows["spin_rear_right_rad_s"][-1])
    assert rows["gear"].max() > 1


def test_each_car_has_its_own_instance_and_sees_the_other():
    Counter.made.clear()
    slow = functools.partial(Counter, throttle=0.1)
    result = hotlap.race([slow, Counter, "brisk"], **OVAL, laps=1, races=2)
    assert {each.driver for each in result.standings} == {"Counter", "Counter (2)", "brisk"}
    assert [each.throttle for each in Counter.made] == [0.1, 0.5] * 2
    first, second = (each.seen for each in Counter.made[:2])
    assert (first[0].position, second[0].position) == (1, 2)
    assert min(second[0].opponents_m[9:27]) == pytest.approx(min(first[0].opponents_m))
    assert len({each.time_s for each in first}) == len(first)


@given(st.lists(st.floats(-3, 3), min_size=4, max_size=4), st.integers(-1, 4))
def test_controls_reach_the_car_within_their_ranges(tmp_path, values, gear):
    steer, throttle, brake, clutch = map(np.float32, values)
    controls = Controls(steer, throttle, brake, np.int64(gear), clutch)
    hotlap.drive(lambda _: controls, ticks=2, telemetry=tmp_path / "t.csv")
    row = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)[0]
    done = [row[name] for name in ("steer", "throttle", "brake", "clutch", "wanted_gear")]
    assert done == pytest.approx([*np.clip(values, [-1, 0, 0, 0], 1), gear], abs=1e-6)


def test_evaluate_varies_its_constants_the_same_on_any_workers():
    driver = hotlap.load_driver(drive)
    assert driver.parameters.tolist() == [5, 4, 0.4, 0.3, 35, 2]
    candidates = [[5, 4, 0.4, 0.3, top_m_s, 2] for top_m_s in (20, 25, 30)]
    one, two = (hotlap.evaluate(drive, candidates, **OVAL, laps=1, workers=n) for n in (1, 2))
    np.testing.assert_array_equal(one.lap_times_s, two.lap_times_s)
    alone = hotlap.drive(driver.with_constants({"top_m_s": 25}), **OVAL, laps=1)
    assert one.lap_times_s[1, 0, 0] == pytest.approx(alone.lap_times_s[0], abs=1e-3)
    assert one.lap_times_s[0, 0, 0] > alone.lap_times_s[0] > one.lap_times_s[2, 0, 0]
    mixed = hotlap.evaluate(["brisk", driver.with_parameters(candidates[1])], **OVAL, laps=1)
    assert mixed.lap_times_s[1] == one.lap_times_s[1]


def test_a_driver_that_cannot_be_pickled_runs_here():
    lock = threading.Lock()
    with pytest.warns(hotlap.InputWarning, match="one core"):
        results = hotlap.evaluate(
            lambda _, push=1.0: lock and Controls(0, push), [[0], [1]], ticks=99, workers=2
        )
    assert results.distance_m[0, 0] < 0.1 < results.distance_m[1, 0]


def test_it_takes_the_overtaking_test():
    def passer(senses, lane=0.7):
        steer = 2 * senses.angle_rad - 0.3 * (senses.track_position - lane)
        return Controls(steer, 0.5 * (30 - senses.speed_x_m_s))

    assert hotlap.overtake(passer, **OVAL, trials=10).success_rate >= 0.5
    assert hotlap.overtake(lambda _: Controls(brake=1), **OVAL, trials=2).success_rate == 0


def test_a_snakeoil_function_drives_as_its_whole_client_does(own_drivers):
    whole = hotlap.drive("scr:python3 snake.py --port {port}", **OVAL, laps=1).lap_times_s

    def of_dictionaries(state, action):
        drive_example(
            type("C", (), {"S": type("S", (), {"d": state}), "R": type("R", (), {"d": action})})
        )

    for form in (
        "snakeoil:snake.py:drive_example",
        *map(hotlap.snakeoil, (drive_example, of_dictionaries)),
    ):
        assert hotlap.drive(form, **OVAL, laps=1).lap_times_s == pytest.approx(whole, rel=0.002)
    assert hotlap.snakeoil(drive_example).named_constants == {"target_kmh": 70}


FAULTY = """import hotlap, numpy
def helper(x):
    return 1 / (x < 1)
def divides(senses):
    return hotlap.Controls(throttle=helper(senses.time_s))
def forgets(senses):
    pass
def overflows(senses):
    return hotlap.Controls(steer=float("nan"))
def shifts(senses):
    return hotlap.Controls(gear=1.5)
def spells(senses):
    return hotlap.Controls(brake="hard")
def stacks(senses):
    return numpy.stack([])
def indexes(senses):
    return senses["speedX"]
def leaves(senses):
    raise SystemExit(0)
class Unborn:
    def __init__(self):
        raise RuntimeError("no\\nweights")
    def __call__(self, senses): ...
class Mute: ...
def wants(senses, gain): ...
NUMBER = 3
"""


@pytest.mark.parametrize(
    ("name", "message"),
    {
        "bad.py:divides": "bad.py:3: ZeroDivisionError: division by zero (1.00 s into the drive)",
        "bad.py:forgets": "bad.py:6: it returned None, and not a hotlap.Controls",
        "bad.py:overflows": "bad.py:8: it returned steer=nan, which is not a finite number",
        "bad.py:shifts": "bad.py:10: it returned gear=1.5",
        "bad.py:spells": "bad.py:12: it returned brake='hard'",
        "bad.py:stacks": "bad.py:15: ValueError",
        "bad.py:indexes": "put `snakeoil:` before it",
        "bad.py:leaves": "bad.py:19: SystemExit",
        "bad.py:Unborn": "bad.py:22: RuntimeError: no weights",
        "bad.py:Mute": "needs a method `__call__",
        "bad.py:wants": "`gain` has no value",
        "bad.py:NUMBER": "is no function or class",
        "bad.py:divide": "did you mean divides",
        "typo.py:drive": "typo.py:2: SyntaxError",
        "gone.py:drive": "gone.py: no such file",
        "gone:drive": "No module named 'gone'",
        "mine.py": "as in mine.py:drive",
        "snake.py": 'is a whole SCR client: run it as "scr:python3 snake.py --port {port}"',
        "loop.py:drive": "loop.py:2: this is a whole SCR client",
    }.items(),
)
def test_a_fault_is_one_line_with_the_users_own_place(own_drivers, capsys, name, message):
    (own_drivers / "bad.py").write_text(FAULTY)
    (own_drivers / "typo.py").write_text("\ndef drive(:\n")
    (own_drivers / "loop.py").write_text("c = Client()\nwhile True:\n    c.get_servers_input()\n")
    assert run(["drive", name]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_what_it_prints_stays_out_of_the_json(scratch, capsys):
    source = (
        "import hotlap\r\nprint(1)\r\ndef f(s):\r\n    print(2)\r\n    return hotlap.Controls()\r\n"
    )
    (scratch / "loud.py").write_bytes(source.encode("utf-8-sig"))
    assert run(["drive", "loud.py:f", "--ticks", "3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["ticks"] == 3


def test_no_stored_file_runs_code(own_drivers):
    (own_drivers / "trap.py").write_text("open('sprung', 'w')\nfrom mine import drive\n")
    for words in ("trap.py:drive", "trap:drive", "scr:touch sprung {port}"):
        with pytest.raises(InputError):
            load_stored_driver(words)
    with pytest.raises(InputError, match="no driver file holds"):
        hotlap.load_driver(drive).save("mine.json")

    fastest = {"method": "fastest", "engine": "sim", "minutes": 0.002, **OVAL}
    assert hotlap.evolve(**fastest, against="trap.py:drive", out="run").picture.exists()
    (own_drivers / "sprung").unlink()
    assert hotlap.resume("run", minutes=0.001).picture.exists()
    settings = json.loads((own_drivers / "run/settings.json").read_text())
    assert len(settings.pop("rival_lap")["points"]) == 2000
    (own_drivers / "run/settings.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match="no such file"):
        hotlap.resume("run", minutes=0.001)
    assert not (own_drivers / "sprung").exists()
