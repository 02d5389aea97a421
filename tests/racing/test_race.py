import numpy as np
import pytest

import hotlap
from hotlap import InputError, Replay, race
from hotlap.racing import race as racing

OVAL = {"track": "hotlap-oval", "car": "hotlap-gt"}


def test_the_faster_car_wins_from_the_back_and_laps_the_slower(engine):
    result = race(["sample-slow", "overtaker"], laps=4, engine=engine, **OVAL)
    winner, second = result.races[0].finishes
    assert (winner.driver, winner.grid_place) == ("overtaker", 2)
    assert (winner.points, second.points) == (10, 8)
    assert winner.laps == second.laps == 4
    assert second.time_s - winner.time_s > second.best_lap_s
    assert [each.driver for each in result.standings] == ["overtaker", "sample-slow"]


def test_a_race_of_one_is_a_drive():
    (finish,) = race(["brisk"], laps=2, **OVAL).races[0].finishes
    assert finish.time_s == pytest.approx(sum(hotlap.drive("brisk", **OVAL).lap_times_s), abs=0.002)


def test_a_race_ends_alike_in_a_batch_or_alone_with_a_replay(tmp_path):
    field = ["mix", "driver", "rules", "sample", "longest-beam", "turn-speeds", "free-distance"]
    rules = {"races": 11, "laps": 1, "grid": "shuffled", "seed": 1, "track": "hotlap-hills"}
    together = race(field, **rules)
    assert race(field, replay=tmp_path / "r.json", **rules).races == together.races
    assert sum(finish.ticks_in_contact for each in together.races for finish in each.finishes) > 0


def test_points_add_up_over_races_and_tracks():
    tracks = ["hotlap-oval", "hotlap-fast"]
    result = race(["brisk", "sample", "sample"], track=tracks, races=5, grid="shuffled-but-last")
    assert sum(each.points for each in result.standings) == 10 * (10 + 8 + 6)
    assert list(result.standings[0].median_points) == tracks
    grids = [{f.driver: f.grid_place for f in each.finishes} for each in result.races]
    assert {grid["sample (2)"] for grid in grids} == {3}


def test_cars_that_stop_rank_by_distance():
    first, second = race(["brisk", "sample-slow"], fuel=0.3, **OVAL).races[0].finishes
    assert (first.stopped, second.stopped, first.time_s) == ("out of fuel", "out of fuel", None)
    assert first.laps >= second.laps


def test_a_replay_holds_every_car_and_the_road(engine, tmp_path):
    path = tmp_path / "r.json"
    for _ in "ab":
        result = race(["brisk", "sample"], laps=1, engine=engine, replay=path, **OVAL)
    replay = Replay.load(path)
    (trace,) = replay.races
    assert np.diff(trace.time_s) == pytest.approx(0.105, abs=0.006)
    assert trace.time_s[-1] == pytest.approx(result.races[0].finishes[-1].time_s, abs=0.15)
    edge = np.array(replay.roads["hotlap-oval"].left_m)
    for car in trace.cars:
        assert np.hypot(*(edge - (car.x_m[-1], car.y_m[-1])).T).min() < 22
        assert max(car.throttle) == 1


def test_stock_robots_race_in_torcs(game, tmp_path):
    field = ["sample", "torcs:inferno/3"]
    result = race(field, track="g-track-1", engine="torcs", laps=2, replay=tmp_path / "r.json")
    assert result.standings[0].driver == "torcs:inferno/3"
    assert max(Replay.load(tmp_path / "r.json").races[0].cars[1].brake) > 0


@pytest.mark.parametrize(
    ("drivers", "options", "cause"),
    [
        (["torcs:bt/2"], {}, "needs --engine torcs"),
        (["sample"] * 41, {}, "1 to 40"),
        (["overtakr"], {}, "did you mean overtaker"),
        (["sample"], {"grid": "reversed"}, "grid"),
        (["sample"], {"engine": "scr"}, "scr:COMMAND"),
        (["sample"], {"replay": __file__}, "is no replay file"),
    ],
)
def test_impossible_races_are_refused(drivers, options, cause):
    with pytest.raises(InputError, match=cause):
        race(drivers, **options)


def test_too_long_a_replay_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(racing, "MAX_SAMPLES", 100)
    with pytest.raises(InputError, match="fewer laps"):
        race(["sample"], replay=tmp_path / "r.json")
    assert list(tmp_path.iterdir()) == []
