import json
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import hotlap
from hotlap import InputError, experiment
from hotlap.experiments import runs

SMALL = 'runs = 2\n[settings]\ntrack = "hotlap-oval"\nlaps = 6\npopulation = 10\n'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, **options):
        (tmp_path / "grid.toml").write_bytes(text.encode())
        return experiment("grid.toml", workers=1, **options)

    return run


@pytest.mark.parametrize("strategy", ["softmax", "adaptive"])
@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
def test_a_run_in_a_batch_is_the_run_that_evolve_makes(run, algorithm, strategy):
    settings = {"algorithm": algorithm, "strategy": strategy, "laps": 30, "population": 10}
    text = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    row = pd.read_csv(run(f"runs = 3\n[settings]\n{text}", seed=4).csv).iloc[2]
    own = hotlap.evolve(seed=6, polish=0, **settings)
    assert row["simulated_s"] == pytest.approx(own.simulated_s, abs=0.01)
    laps_s = pd.read_csv(own.folder / "laps.csv")["lap_time_s"]
    assert row["first_100_s"] == pytest.approx(laps_s.mean(), abs=1e-3)


def test_a_grid_reaches_into_tables_and_tests_on_other_tracks(run):
    grid = "[grid]\nslot = [200, 400]\nselection.epsilon = [0.1, 0.9]\n"
    result = run(f'test_tracks = ["hotlap-fast"]\n{SMALL}{grid}')
    tidy = pd.read_csv(result.csv)
    assert tidy.groupby(["slot", "selection.epsilon"]).size().tolist() == [2, 2, 2, 2]
    assert "on hotlap-fast_s" in tidy
    assert "slot x selection.epsilon" in result.report.read_text()


def test_a_grid_may_mix_methods(run):
    grid = (
        '[settings]\npopulation = 10\nmax_simulated_s = 999\n[grid]\nmethod = ["online", "offline"]'
    )
    tidy = pd.read_csv(run(grid, runs=1).csv)
    assert np.isnan(tidy["first_100_s"]).tolist() == [False, True]
    assert (tidy["simulated_s"] >= 999).all()


def test_runs_are_polished_only_if_a_grid_asks(run):
    plain = pd.read_csv(run(SMALL, runs=1).csv)
    both = pd.read_csv(run(f"{SMALL}[grid]\npolish = [0, 25]", runs=1).csv)
    assert both["champion_s"][:1].equals(plain["champion_s"])
    assert both["simulated_s"].tolist() == [plain["simulated_s"][0]] * 2
    assert both["champion_s"][1] < hotlap.drive("sample", track="hotlap-oval").lap_times_s[1]


def test_only_new_work_is_done(run):
    run(f"{SMALL}[grid]\nslot = [200]")
    heard = []
    run(f"{SMALL}[grid]\nslot = [200, 300]", runs=3, progress=lambda *now: heard.append(now))
    assert heard[0] == ("evolving", 2, 6)


def test_an_edited_fitness_is_not_answered_with_old_results(run, tmp_path):
    found = []
    for formula in ("stint.distance_m", "-1 * stint.distance_m"):
        (tmp_path / "edited.py").write_text(f"def score(stint):\n    return {formula}\n")
        found.append(run(f'{SMALL}fitness = "edited:score"').csv.read_text())
        del sys.modules["edited"]
    assert found[0] != found[1]


def test_a_file_as_windows_saves_it_gives_the_same_result(run):
    text = f'{SMALL}[grid]\nstrategy = ["softmax", "interval"]\n'
    clean = run(text).csv.read_text()
    assert run("\ufeff" + text.replace("\n", "\r\n\r\n")).csv.read_text() == clean


def test_users_text_stays_text_and_the_page_needs_no_other_file(run, tmp_path):
    name = "=<b>$x^$.xml"
    (tmp_path / name).write_bytes(hotlap.list_tracks()["hotlap-oval"].read_bytes())
    grid = f'[settings]\nlaps = 2\n[grid]\ntrack = ["{name}", "hotlap-fast"]'
    result = run(f'title = "<script>"\n{grid}', runs=2)
    page = result.report.read_text()
    assert ("<script>" in page, "<b>" in page, "&lt;script&gt;" in page) == (False, False, True)
    assert page.count("src=") == page.count('src="data:image/png') == 1
    assert pd.read_csv(result.csv)["track"][0] == f"'{name}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[grid", "grid.toml"),
        ("[grids]\nslot = [100]", "grids"),
        ("[grid]\nslot = 100", "grid.slot must be a list"),
        ("[grid]\nslot = []", "grid.slot must be a list"),
        ("[grid]\nslot = [100, 100]", "twice"),
        ("[grid]\nslot = [100, -1]", "slot"),
        ("[grid]\nslots = [100]", "slots"),
        ('[grid]\nstrategy = ["softmax", "softmux"]', "softmux"),
        ('[grid]\ntrack = ["nowhere"]', "nowhere"),
        ('test_tracks = ["nowhere"]', "nowhere"),
        ('[settings]\nengine = "scr"', "sim, torcs or bullet"),
        ("runs = 0", "runs"),
        (f"runs = 1000\n[grid]\nslot = {list(range(10, 1000))}", "100,000 runs"),
        (f"[grid]\nslot = {list(range(10, 1000))}\nlaps = {list(range(1, 1000))}", "100,000 runs"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_grid_is_refused_before_any_work(run, tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        run(text)
    assert not list(tmp_path.glob("experiments/kept/*"))


def test_a_users_own_file_is_not_overwritten(run, tmp_path):
    (tmp_path / "grid.html").write_text("mine")
    with pytest.raises(InputError, match=r"grid\.html"):
        run(SMALL, out=".")
    assert (tmp_path / "grid.html").read_text() == "mine"


def test_numbers_may_be_written_as_text(run):
    plain = run(f"{SMALL}seed = 3").csv.read_text()
    assert run(SMALL.replace("= 6", '= "6"') + 'seed = "3"').csv.read_text() == plain


def test_a_run_that_takes_over_a_lane_is_the_run_that_it_would_be_alone(tmp_path):
    grid = "[grid]\nhandover = [0, 9]\nvary_delay = [0, 0.5]\nvary_grip = [0, 0.1]"
    (tmp_path / "grid.toml").write_text(SMALL.replace("runs = 2", "runs = 3") + grid)
    tables = []
    for most in (1, 64):
        with mock.patch.object(runs, "RUNS_PER_BATCH", most):
            out = tmp_path / str(most)
            tables.append(experiment(tmp_path / "grid.toml", workers=1, out=out).csv.read_text())
    assert tables[0] == tables[1]
