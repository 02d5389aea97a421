import shutil

import numpy as np
import pytest
from xml_files import oval, write

import hotlap
from hotlap import InputError, drive, load_car, load_track
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.torcs import program as programs
from hotlap.engines.torcs.game import Torcs
from hotlap.engines.torcs.stock import find_robot
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits, lap_limit_s

pytestmark = pytest.mark.usefixtures("game")


def second_laps_s(driver, **scenario):
    return [drive(driver, engine=name, **scenario).lap_times_s[1] for name in ("sim", "torcs")]


@pytest.mark.parametrize(
    ("track", "car"),
    [
        ("g-track-1", "car1-trb1"),
        ("ruudskogen", "car1-trb1"),
        ("dirt-4", "car1-trb1"),
        ("corkscrew", "car1-ow1"),
        ("hotlap-hills", "hotlap-gt"),
        ("hotlap-oval", "155-DTM"),
    ],
)
@pytest.mark.parametrize("driver", ["sample", "brisk"])
def test_the_simulator_laps_as_torcs_does(driver, track, car):
    sim_s, torcs_s = second_laps_s(driver, track=track, car=car)
    assert sim_s == pytest.approx(torcs_s, rel=0.015)


def test_a_champion_of_the_simulator_carries_over(oval_run):
    real = drive(oval_run.champion, engine="torcs")
    assert real.lap_times_s[1] == pytest.approx(oval_run.lap_time_s, rel=0.03)


@pytest.mark.slow
def test_a_car_stands_on_pole_position_of_every_track(game):
    for name in hotlap.list_tracks():
        track = load_track(name)
        with Torcs(game, track, [load_car("car1-trb1")]) as race:
            station_m, offset_m = track.grid_slot()
            found = race["station_m"][0] - track.length_m, race["offset_m"][0]
        assert found == pytest.approx((station_m, offset_m), abs=0.1), name


@pytest.mark.parametrize("name", ["evo-3-l", "OK", "Track v0.1", "tennessee", "chenyi-wheel-2"])
def test_users_own_tracks_race(shared, name):
    sim_s, torcs_s = second_laps_s("sample", track=shared / f"data/tracks/{name}.xml")
    assert sim_s == pytest.approx(torcs_s, rel=0.05)


def test_names_with_markup_stay_text(tmp_path):
    values = oval(first={"surface": 'a&b <"c">'}, Surfaces={'a&b <"c">': {"friction": 1.2}})
    track = write(tmp_path / "it's <mine> & $HOME.xml", values)
    sim_s, torcs_s = second_laps_s("sample", track=track)
    assert sim_s == pytest.approx(torcs_s, rel=0.02)


def test_a_setup_and_fuel_reach_the_game(tmp_path):
    scenario = {"track": "a-speedway", "car": "car1-ow1"}
    short = {"setup": {"Rear Wing/angle": 0.05, "Front Wing/angle": 0.05}, "fuel": 20}
    sim_s, torcs_s = second_laps_s("brisk", **scenario, **short)
    assert sim_s == pytest.approx(torcs_s, abs=0.1)
    assert abs(torcs_s - second_laps_s("brisk", **scenario)[1]) > 0.2
    assert drive("brisk", engine="torcs", fuel=0.1).stopped == "out of fuel"


@pytest.mark.parametrize("name", ["hotlap-hills", "dirt-4", "wheel-2"])
def test_a_car_is_placed_anywhere_and_drives_alike_each_time(game, name):
    track, car, rng = load_track(name), load_car("car1-trb1"), np.random.default_rng(0)
    with Torcs(game, track, [car]) as race:
        batch = Batch(race, [hotlap.load_driver("brisk")], [car])
        for place in rng.uniform([0, -3, -0.5], [track.length_m, 3, 0.5], (10, 3)):
            batch.reset(place)
            race.sense()
            found = race["station_m"][0], race["offset_m"][0], race["angle_rad"][0]
            assert found == pytest.approx(place, abs=0.3)
            (first,) = batch.run(Limits(200)).stints()
            batch.reset(place)
            assert batch.run(Limits(200)).stints()[0].distance_m == pytest.approx(
                first.distance_m, abs=0.05
            )


def test_our_cars_and_stock_robots_share_a_race(game):
    cars = [load_car("car1-trb1"), load_car("hotlap-gt")]
    with Torcs(game, load_track("a-speedway"), [*cars, find_robot("torcs:bt/2", game)]) as race:
        batch = Batch(race, [hotlap.load_driver("sample")] * 3, [*cars, cars[0]])
        *ours, robot = batch.run(Limits(4000)).stints()
        assert robot.distance_m > 1.2 * max(stint.distance_m for stint in ours) > 2000
        assert race.observations["position"][2] == 1


def test_no_limit_of_the_games_ends_a_run(game):
    track, car = load_track("hotlap-oval"), load_car("hotlap-gt", fuel=0.01)
    with Torcs(game, track, [car], wear=NO_WEAR) as race:
        while race["time_ms"][0] < 1100 * lap_limit_s(track.length_m):
            race.step()
        harm = 0
        while harm < 12_000:
            race.place(0, 0, 1.0)
            race["throttle"], race["brake"], race["wanted_gear"] = 1, 0, 1
            for _ in range(300):
                race.step()
            assert race["damage"][0] > 0
            assert not race["retired"][0]
            harm += race["damage"][0]


@pytest.mark.slow
def test_a_driver_is_finished_in_the_game_and_never_gets_slower(oval_run, tmp_path):
    run = hotlap.evolve(
        from_driver=oval_run.champion, engine="torcs", laps=5, population=4, seed=0, out=tmp_path
    )
    assert run.lap_time_s == drive(run.champion, engine="torcs").lap_times_s[1]
    assert run.lap_time_s <= drive(oval_run.champion, engine="torcs").lap_times_s[1]
    assert hotlap.driver_info(run.champion)["origin"]["engine"] == "torcs"


@pytest.mark.parametrize(
    ("name", "cause"), [("torcs:infernal/3", "did you mean inferno"), ("torcs:bt/77", "0, 1, 2")]
)
def test_an_unknown_robot_is_refused(game, name, cause):
    with pytest.raises(InputError, match=cause):
        find_robot(name, game)


def test_another_version_is_refused_by_name(game, tmp_path):
    for folder in ("tracks", "cars"):
        (tmp_path / "share/games/torcs" / folder).mkdir(parents=True)
    (tmp_path / "lib/torcs/lib").mkdir(parents=True)
    shutil.copy(game.file, tmp_path / "lib/torcs")
    library = (game.libraries / "lib/libclient.so").read_bytes()
    (tmp_path / "lib/torcs/lib/libclient.so").write_bytes(library.replace(b"1.3.7", b"1.3.8"))
    with pytest.raises(InputError, match=r"is TORCS 1\.3\.8"):
        drive("sample", engine="torcs", torcs_dir=tmp_path)


def test_a_missing_robot_names_its_cure(monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "ROBOT", tmp_path / "hotlap.so")
    with pytest.raises(InputError, match="install a C compiler"):
        drive("sample", engine="torcs")
