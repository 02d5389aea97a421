import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hotlap
from hotlap.rollout.scenario import choose_scenario
from hotlap.training.folder import RunFolder
from hotlap.web.live.learner import LearningOpponent, PlayerPace, Watch, WatchStart
from hotlap.web.live.library import Library
from hotlap.web.live.opponents import SKILLS, RaceStart, field_of
from hotlap.web.live.peons import LivePeons, PeonStart
from hotlap.web.live.race import LiveRace
from hotlap.web.live.recordings import record_lap
from hotlap.world.breeding.algorithm import random_individual

OVAL = hotlap.load_track("hotlap-oval")


def frame(game, time_s=0.02, **order):
    return game.frame([json.dumps(order)], time_s, 1e9)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["softmax", "adaptive"])
def test_a_watched_run_is_the_command_lines(strategy, tmp_path):
    settings = {"laps": 12, "seed": 3, "strategy": strategy}
    game = Watch(WatchStart(**settings, speed=100), OVAL, None, Library([tmp_path], [], None))
    assert "first lap" in frame(game, 0, keep=True)[0]["refusal"]
    while frame(game, 0.137)[-1]["view"]["car"]["laps"] < 5:
        pass
    kept = hotlap.resume(tmp_path / frame(game, keep=True)[0]["run"])
    alone = hotlap.evolve(OVAL, **settings, out=tmp_path / "alone")
    for name in ("laps.csv", "champion.json"):
        assert (kept.folder / name).read_text() == (alone.folder / name).read_text()


def test_any_lap_of_a_run_is_driven_again(oval_run):
    laps_s = np.loadtxt(oval_run.folder / "laps.csv", delimiter=",", skiprows=1, usecols=1)
    for lap in (1, 77, 150):
        (race,) = record_lap(RunFolder(oval_run.folder), lap).races
        assert race.time_s[-1] == pytest.approx(laps_s[lap - 1], abs=0.15)
        assert race.cars[0].distance_m[-1] == pytest.approx(OVAL.length_m, abs=40)
    with pytest.raises(hotlap.InputError, match="150 of"):
        record_lap(RunFolder(oval_run.folder), 151)


def test_keys_alone_finish_a_race_whose_replay_is_kept(tmp_path):
    library = Library([tmp_path], [], None)
    game = LiveRace(choose_scenario(track=OVAL), {"brisk": hotlap.load_driver("brisk")}, 1, library)
    assert "finished" in frame(game, keep=True)[0]["refusal"]
    for _ in range(1500):
        own = game._batch.engine.observed[-1]
        turn = own["angle_rad"] - 0.15 * own["track_position"]
        keys = ["left"] * int(turn > 0.02) + ["right"] * int(turn < -0.02)
        view = frame(game, 0.1, keys=keys + ["up"] * int(own["speed_x_m_s"] < 28))[-1]["view"]
        if view["state"] == "over":
            break
    assert [car["position"] for car in view["cars"]] == [1, 2]
    (race,) = hotlap.Replay.load(library.replay(frame(game, keep=True)[0]["replay"])).races
    assert [car.lap_times_s for car in race.cars] == [[car["finish_s"]] for car in view["cars"]]


def test_down_reverses_and_rescue_turns_the_car_round():
    game = LiveRace(choose_scenario(track=OVAL), {}, 1, Library([], [], None))
    for _ in range(9):
        (car,) = frame(game, 0.5, keys=["down", "left"])[-1]["view"]["cars"]
    assert car["speed_x_m_s"] < -1
    frame(game, keys=[], rescue=True)
    assert game._batch.engine.observed["angle_rad"][0] == pytest.approx(0, abs=0.01)


def test_a_pacer_follows_a_player_who_gets_faster(monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda _: 1)
    scenario = choose_scenario(track="hotlap-fast")
    pace, distance_m = PlayerPace(scenario.track.length_m), 0.0
    opponent, clock = LearningOpponent("pacer", scenario, pace), iter(range(1000))
    for speed_m_s in (26, 34):
        for _ in range(300):
            pace.note(next(clock), distance_m := distance_m + speed_m_s)
            opponent.practise(0.05, 1e9)
        lap_s = scenario.track.length_m / speed_m_s
        assert pace.lap_s == pytest.approx(lap_s)
        assert opponent.view()["leader_lap_s"] == pytest.approx(lap_s, rel=0.05)


_KEYS = st.sampled_from(["pointer", "mine", "scenario", "speed", "load", "enemy", "evolving", "x"])
_ATOMS = st.none() | st.booleans() | st.floats() | st.integers(-1, 18) | st.text(max_size=3)
_ORDERS = st.dictionaries(_KEYS, _ATOMS | st.lists(_ATOMS, max_size=3), max_size=2).map(json.dumps)


@given(st.lists(_ORDERS | st.sampled_from(["", "[]", "7", "[" * 9999, "9" * 9999]), max_size=8))
def test_no_order_breaks_the_peon_game(orders):
    game = LivePeons(PeonStart())
    view = game.frame(orders, 0.5, 1)[-1]["view"]
    assert np.all((np.array(view["peons"])[:, :2] >= 0) & (np.array(view["peons"])[:, :2] <= 1))
    json.dumps(view, allow_nan=False)


def test_the_peon_game_keeps_the_papers_time_however_frames_fall():
    game = LivePeons(PeonStart())
    for time_s in np.diff([0, *np.sort(np.random.default_rng(1).uniform(0, 4, 300)), 4]):
        view = frame(game, time_s)[-1]["view"]
    assert view["steps"] == 1 + 4 * 250


def aces(scenario, **choices):
    return field_of(RaceStart(opponent=["ace"], **choices), scenario, Library([], [], None))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_each_skill_is_its_share_of_the_speed_and_stays_on_the_road(seed):
    track = random_individual(np.random.default_rng(seed)).layout.track("bred", "Bred")
    scenario, laps_s = choose_scenario(track=track, car="hotlap-gt"), {}
    for skill in SKILLS:
        (driver,) = aces(scenario, skill=skill).values()
        driven = hotlap.drive(driver, track=track, car="hotlap-gt")
        assert driven.ticks_off_track == 0
        laps_s[skill] = driven.lap_times_s[1]
    assert {k: laps_s["full"] / lap_s for k, lap_s in laps_s.items()} == pytest.approx(SKILLS, 0.04)


def test_aces_go_round_a_person_who_stands_on_the_road():
    scenario = choose_scenario(track="hotlap-hills")
    game = LiveRace(scenario, aces(scenario, skill="club", aces=3), 9, Library([], [], None))
    frame(game, keys=["left"])
    start = frame(game, 4, keys=[], rescue=True)[-1]["view"]["cars"][-1]
    for _ in range(200):
        *others, own = frame(game, 1)[-1]["view"]["cars"]
    assert min(car["laps"] for car in others) >= 3
    assert np.hypot(own["x_m"] - start["x_m"], own["y_m"] - start["y_m"]) < 0.5
