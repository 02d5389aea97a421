import math

import pytest

import hotlap
from hotlap import InputError, Motion

GAME = """
import math
from hotlap import Motion

class Rail:
    tick_ms, closed = 50, 0

    def place(self, track, x_m, y_m, yaw_rad):
        self.track, self.station_m = track, track.grid_slot()[0]

    def step(self, controls):
        self.station_m += 2.0
        return self.report(*map(float, self.track.pose_at(self.station_m)))

    def report(self, *pose):
        return Motion(*pose, 40.0)

    def close(self):
        Rail.closed += 1

class Wreck(Rail):
    def report(self, *pose):
        return Motion(*pose, 40.0, wrecked=True)

class Lost(Rail):
    def report(self, *pose):
        return Motion(math.nan, 0, 0, 0)

class Tuples(Rail):
    def report(self, *pose):
        return pose

class Seconds(Rail):
    tick_ms = 0.02
"""


@pytest.fixture(autouse=True)
def _game_module(tmp_path, monkeypatch):
    (tmp_path / "rails.py").write_text(GAME)
    monkeypatch.syspath_prepend(tmp_path)


def test_laps_are_timed_by_the_games_own_ticks():
    result = hotlap.drive("sample", engine="rails:Rail", track="hotlap-oval")
    assert result.lap_times_s[1] == pytest.approx(1577 / 40, abs=0.05)
    assert (result.ticks_off_track, result.engine) == (0, "rails:Rail")
    assert __import__("rails").Rail.closed


def test_online_evolution_runs_in_it(tmp_path):
    settings = {"laps": 3, "population": 4, "slot": 200, "out": tmp_path / "run"}
    run = hotlap.evolve("hotlap-oval", engine="rails:Rail", **settings)
    assert math.isclose(run.lap_time_s, 1577 / 40, abs_tol=0.05)


@pytest.mark.parametrize(("name", "why"), [("Wreck", "wrecked"), ("Lost", "simulation diverged")])
def test_a_game_can_end_a_stint(name, why):
    assert hotlap.drive("sample", engine=f"rails:{name}").stopped == why


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("rails:Tuples", Motion.__name__),
        ("rails:Seconds", "whole number"),
        ("rails:math", "must have"),
        ("rails:Nothing", "cannot load"),
    ],
)
def test_a_wrong_game_is_refused_by_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        hotlap.drive("sample", engine=name)


def test_it_has_one_car():
    with pytest.raises(InputError, match="one car"):
        hotlap.race(["sample", "brisk"], engine="rails:Rail")
