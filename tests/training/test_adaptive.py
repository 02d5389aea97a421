import copy
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from run_folders import laps_of

from hotlap import InputError, drive, evolve, resume
from hotlap.training.ghost import STRETCHES, Ghost, passage_between
from hotlap.training.settings import OnlineSettings

FILES = "checkpoint.json", "settings.json"


@given(st.floats(-2, 2), st.floats(0, 3), st.floats(0, 100))
def test_a_ghost_keeps_all_the_time_and_distance_that_it_is_given(start, laps, time_s):
    ghost = Ghost.guessing([1.0] * STRETCHES)
    before_s = sum(ghost.totals_s)
    ghost.add(passage_between(start, start + laps), time_s)
    assert ghost.laps == pytest.approx(laps, abs=1e-9)
    assert sum(ghost.totals_s) - before_s == pytest.approx(time_s, abs=1e-6)


def test_a_ghost_learns_where_the_lap_is_slow():
    ghost = Ghost.guessing([1.0] * STRETCHES)
    slow, quick = passage_between(0.75, 1.25), passage_between(0.25, 0.75)
    for _ in range(100):
        ghost.add(slow, 40)
        ghost.add(quick, 10)
    assert (ghost.usual_s(slow), ghost.usual_s(quick)) == pytest.approx((40, 10), rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
def test_it_wastes_far_less_time_than_the_default_strategy(tmp_path, algorithm):
    def total_s(strategy):
        options = {"strategy": strategy, "algorithm": algorithm, "laps": 200, "polish": 0}
        runs = [
            evolve("hotlap-hills", seed=seed, out=tmp_path / f"{strategy}{seed}", **options)
            for seed in range(3)
        ]
        assert all(run.lap_time_s and run.generations for run in runs)
        return sum(run.simulated_s for run in runs)

    assert total_s("adaptive") < 0.85 * total_s("epsilon-greedy-improved")


def test_a_leader_with_a_long_record_that_cannot_get_going_is_dropped(tmp_path):
    options = {"strategy": "adaptive", "from_driver": "driver", "polish": 0, "seed": 0}
    first = evolve("hotlap-oval", laps=10, out=tmp_path, **options)
    saved, plan = (json.loads((tmp_path / name).read_text()) for name in FILES)
    stable = saved["online"]["adaptive"]["stable"]
    spinner = copy.deepcopy(stable[0])
    for link in spinner["genome"]["links"]:
        link[3] = 8.0
    spinner["ghost"] = {"totals_s": [400.0] * STRETCHES, "passes": [1000.0] * STRETCHES}
    stable.insert(0, spinner)
    plan["settings"]["laps"] = 20
    for name, values in zip(FILES, (saved, plan), strict=True):
        (tmp_path / name).write_text(json.dumps(values))
    assert np.median(laps_of(resume(tmp_path))["lap_time_s"][-5:]) < 1.5 * first.lap_time_s
    stable = json.loads((tmp_path / FILES[0]).read_text())["online"]["adaptive"]["stable"]
    assert spinner["genome"] not in [each["genome"] for each in stable]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
def test_resuming_is_exact(tmp_path, saving_every_step, algorithm):
    options = {"strategy": "adaptive", "algorithm": algorithm, "laps": 60, "population": 20}
    options["polish"] = 0
    alone = evolve("hotlap-oval", seed=3, out=tmp_path / "alone", **options)

    def stop_at(laps):
        def progress(now):
            if now.done >= laps:
                raise KeyboardInterrupt

        return progress

    folder = tmp_path / "stopped"
    with pytest.raises(KeyboardInterrupt):
        evolve("hotlap-oval", seed=3, out=folder, progress=stop_at(1), **options)
    for laps in (9, 23, 41):
        with pytest.raises(KeyboardInterrupt):
            resume(folder, progress=stop_at(laps))
    resume(folder)
    for name in ("champion.json", "laps.csv"):
        assert (folder / name).read_bytes() == (alone.folder / name).read_bytes()


@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
@pytest.mark.parametrize(("population", "laps"), [(2, 30), (100, 1)])
def test_the_smallest_runs_end_with_a_champion(tmp_path, algorithm, population, laps):
    options = {"algorithm": algorithm, "population": population, "laps": laps, "polish": 1}
    run = evolve("hotlap-oval", strategy="adaptive", seed=0, out=tmp_path, **options)
    assert np.isfinite(laps_of(run)["best_fitness"]).all()
    assert run.champion.exists()


def test_a_seed_leads_from_the_start_on_each_engine(engine, oval_run, tmp_path):
    options = {"strategy": "adaptive", "engine": engine, "laps": 6, "population": 4, "seed": 0}
    run = evolve(from_driver=oval_run.champion, polish=0, out=tmp_path, **options)
    own_s = drive(oval_run.champion, engine=engine).lap_times_s[1]
    assert laps_of(run)["lap_time_s"][1] == pytest.approx(own_s, rel=0.05)
    assert run.lap_time_s <= own_s


@pytest.mark.slow
def test_a_users_fitness_still_decides(tmp_path):
    def steady(stint):
        return 3000 - 100 * abs(stint.distance_m / stint.time_s - 25) - stint.ticks_off_track

    run = evolve("hotlap-oval", strategy="adaptive", fitness=steady, laps=400, seed=0, out=tmp_path)
    result = drive(run.champion)
    assert result.distance_m / result.simulated_s == pytest.approx(25, rel=0.25)


def test_its_bolder_mutations_are_only_a_default():
    assert OnlineSettings(strategy="Adaptive").neat.weight_power == 0.6
    assert OnlineSettings(strategy="adaptive", neat={"weight_power": 0.2}).neat.weight_power == 0.2


@pytest.mark.parametrize("damage", [{"queue": [999]}, {"views": {"3": [1.0]}}])
def test_damaged_trials_are_refused(tmp_path, damage):
    evolve("hotlap-oval", strategy="adaptive", laps=3, polish=0, seed=0, out=tmp_path)
    saved = json.loads((tmp_path / "checkpoint.json").read_text())
    saved["online"]["adaptive"] |= damage
    (tmp_path / "checkpoint.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="do not match"):
        resume(tmp_path)
