import numpy as np
import pytest
from scr_clients import serving

import hotlap
from hotlap import InputError, evolve
from hotlap.rollout import evaluator
from hotlap.types import Overtake, Stint


def generations_of(result):
    return np.genfromtxt(result.folder / "generations.csv", delimiter=",", names=True, ndmin=1)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
def test_offline_evolution_learns(tmp_path, algorithm):
    run = evolve(
        "hotlap-fast",
        method="offline",
        algorithm=algorithm,
        generations=15,
        polish=0,
        seed=0,
        out=tmp_path,
    )
    rows = generations_of(run)
    assert rows["evaluations"].tolist() == list(range(100, 1600, 100))
    assert rows["mean_fitness"][-1] > 1.5 * rows["mean_fitness"][0]
    assert run.lap_time_s == hotlap.drive(run.champion).lap_times_s[1]
    assert run.lap_time_s < 0.8 * hotlap.drive("sample").lap_times_s[1]


def one_noted_generation():
    """A list that gets each stint which is judged, and the settings of a run that fills it."""
    judged = []

    def fitness(stint):
        judged.append(stint)
        return hotlap.paper_fitness(stint)

    options = {"method": "offline", "fitness": fitness, "generations": 1, "polish": 0, "seed": 0}
    return judged, options


def test_only_the_second_lap_is_judged_and_hopeless_cars_stop_early(champion, tmp_path):
    judged, options = one_noted_generation()
    evolve(from_driver=champion, population=2, vary_grip=0, vary_delay=0, out=tmp_path, **options)
    assert judged[0].time_s == pytest.approx(hotlap.drive(champion).lap_times_s[1], abs=0.2)
    assert judged[0].distance_m == pytest.approx(hotlap.load_track("hotlap-oval").length_m, abs=2)
    run = evolve("hotlap-hills", out=tmp_path / "random", **options)
    assert run.simulated_s < 100 * 40


def test_with_both_laps_the_whole_drive_is_judged_and_no_car_is_given_up(champion, tmp_path):
    judged, options = one_noted_generation()
    options |= {"both_laps": True, "vary_grip": 0, "vary_delay": 0}
    run = evolve(from_driver=champion, population=2, out=tmp_path, **options)
    laps_s = hotlap.drive(champion).lap_times_s
    assert judged[0].lap_times_s == pytest.approx(laps_s, abs=0.3)
    best_s = min(stint.lap_times_s[1] for stint in judged[:2] if len(stint.lap_times_s) == 2)
    assert generations_of(run)["best_lap_s"][0] == pytest.approx(best_s, abs=0.001)

    judged.clear()
    evolve("hotlap-hills", population=20, out=tmp_path / "random", **options)
    limit_s = 2 * (84.5 + hotlap.load_track("hotlap-hills").length_m / 10)
    for stint in judged[:20]:
        assert len(stint.lap_times_s) == 2 or stint.time_s == pytest.approx(limit_s, abs=0.1)
    assert max(stint.ticks_recovering for stint in judged) > 8 / 0.02


@pytest.mark.slow
def test_several_tracks_all_count(tmp_path):
    tracks = ["hotlap-oval", "hotlap-hills"]
    run = evolve(tracks, method="offline", generations=20, polish=0, seed=0, out=tmp_path)
    assert hotlap.driver_info(run.champion)["origin"]["other_tracks"] == ("hotlap-hills",)
    for track in tracks:
        assert hotlap.drive(run.champion, track=track).ticks_off_track < 100


@pytest.mark.slow
def test_an_overtaker_grows_from_a_driver(oval_run, tmp_path):
    options = {"method": "overtaking", "population": 24, "generations": 8, "seed": 0}
    run = evolve(from_driver=oval_run.champion, out=tmp_path, **options)
    assert hotlap.driver_info(run.champion)["inputs"] == 16
    assert run.simulated_s == 24 * 8 * 20 * 40
    before, after = (hotlap.overtake(each.champion) for each in (oval_run, run))
    assert after.success_rate > max(before.success_rate, 0.8)


def test_the_overtaking_score_is_the_papers():
    stint = Stint(2000, 40, 900, 30, 0, 0, (), None, ticks_in_contact=7)
    assert hotlap.overtaking_fitness(Overtake(stint, -12)) == 8000 - 150 - 70 - 36


@pytest.mark.parametrize(
    ("method", "algorithm"), [("offline", "neat"), ("offline", "rtneat"), ("overtaking", "neat")]
)
def test_resuming_is_exact(tmp_path, saving_every_step, method, algorithm):
    def interrupt(now):
        if now.done == 2:
            raise KeyboardInterrupt

    options = {"method": method, "algorithm": algorithm, "population": 6, "generations": 4}
    options |= {"polish": 1} if method == "offline" else {}
    alone = evolve(seed=3, out=tmp_path / "alone", **options)
    with pytest.raises(KeyboardInterrupt):
        evolve(seed=3, out=tmp_path / "stopped", progress=interrupt, **options)
    resumed = hotlap.resume(tmp_path / "stopped")
    for name in ("champion.json", "generations.csv"):
        assert (resumed.folder / name).read_bytes() == (alone.folder / name).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["offline", "overtaking"])
def test_in_torcs_a_seed_gives_one_run_on_any_cores(game, champion, tmp_path, monkeypatch, method):
    def run_on(cores):
        monkeypatch.setattr(evaluator, "available_cores", lambda: cores)
        options = {"method": method, "engine": "torcs", "generations": 1, "seed": 0}
        options |= {"polish": 0} if method == "offline" else {}
        size = 4 if method == "offline" else 2
        return evolve(from_driver=champion, population=size, out=tmp_path / str(cores), **options)

    monkeypatch.setattr("hotlap.training.scoring.OVERTAKING_STARTS", 3)
    one, three = run_on(1), run_on(3)
    assert generations_of(one).tobytes() == generations_of(three).tobytes()
    assert one.lap_time_s < 40


@pytest.mark.slow
def test_offline_evolution_runs_over_scr(champion, tmp_path):
    options = {"method": "offline", "car": "hotlap-gt", "population": 2, "generations": 1}
    with serving("--track", "hotlap-oval", "--car", "hotlap-gt") as server:
        run = evolve(
            engine="scr", port=server.ports[0], from_driver=champion, out=tmp_path, **options
        )
    assert run.lap_time_s <= 1.01 * hotlap.drive(champion).lap_times_s[1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"track": ["hotlap-oval", "hotlap-fast"]}, "use --method offline"),
        ({"method": "offline", "laps": 5}, "laps: it is for method online"),
        ({"generations": 5}, "offline or overtaking"),
        ({"method": "offline", "strategy": "softmax"}, "scores each network once"),
        ({"method": "overtaking", "engine": "scr"}, "engine sim, torcs or bullet"),
        ({"from_driver": "mix"}, "mix of two networks"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        evolve(out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
