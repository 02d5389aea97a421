import html
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from hotlap import InputError, experiment
from hotlap.cli import run
from hotlap.experiments.catalogue import STUDIES
from hotlap.experiments.store import Store

# Rows of the CSV for one run of each cell, and something that the page must hold.
EXPECTED = {
    "scratch": (24, "paper 30.63"),
    "seeded": (72, "Figure 2"),
    "generalisation": (360, "Table IV"),
    "slot-length": (96, "Figure 3"),
    "re-evaluations": (24, "by k"),
    "offline": (30, "Table III"),
    "adaptive": (25, "michigan"),
    "distances": (27, "paper 15,529"),
    "overtakes": (500, "paper 86.7"),
    "points": (18, "paper 18.5"),
    "tracks": (5, "The raters are scripted"),
}
CLAIMS = dict(zip(EXPECTED, (6, 5, 4, 4, 0, 3, 2, 2, 3, 2, 3), strict=True))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in STUDIES if name not in ("transfer", "peons")])
def test_each_study_runs_small_and_reports(torcs, out, name):
    result = experiment(name, runs=1, laps=1, workers=1, out=out)
    (rows, text), page, tidy = EXPECTED[name], result.report.read_text(), pd.read_csv(result.csv)
    assert (len(tidy), len(result.claims)) == (rows, CLAIMS[name])
    assert not tidy.duplicated().any() or name == "overtakes"
    assert text in page
    shown = re.findall(r"<td>([^<]*)</td>\s*<td>(held|did not hold)</td>", page)
    verdicts = [(claim.claim, "held" if claim.held else "did not hold") for claim in result.claims]
    assert [(html.unescape(claim), verdict) for claim, verdict in shown] == verdicts


@pytest.fixture
def evolved(torcs, monkeypatch):
    """The settings of each run that a study asks for."""
    asked, fetch = [], Store.fetch

    def noting(store, stage, items):
        asked.extend(item.task.config.settings for item in items if stage == "evolving")
        return fetch(store, stage, items)

    monkeypatch.setattr(Store, "fetch", noting)
    return asked


@pytest.mark.slow
def test_offline_runs_have_the_online_runs_neat_and_both_laps_count(evolved, out):
    experiment("offline", runs=1, laps=1, workers=1, out=out)
    offline = [each for each in evolved if each.method == "offline"]
    assert [each.both_laps for each in offline] == [True] * 6
    assert all(each.neat == evolved[0].neat for each in evolved)
    assert evolved[0].neat.weight_power == 0.1


@pytest.mark.slow
def test_each_track_has_the_papers_four_slots(evolved, out):
    experiment("slot-length", runs=1, laps=1, workers=1, out=out)
    longest = {"a-speedway": 3000, "g-track-1": 6000, "ruudskogen": 12_000}
    expected = {(track, n) for track, ticks in longest.items() for n in (500, 1000, 2000, ticks)}
    assert {(*each.track, each.slot) for each in evolved} == expected


@pytest.mark.slow
def test_the_peon_study_runs_small_and_reports(out):
    result = experiment("peons", runs=2, generations=1, out=out)
    seconds = pd.read_csv(result.csv).groupby("figure").size().to_dict()
    assert seconds == {"4A": 4 * 28, "4B": 280, "5A": 4 * 28, "5B": 4 * 28}
    assert "Figure 4B, by scenario" in result.report.read_text()
    assert len(result.claims) == 8


@pytest.mark.slow
def test_the_transfer_study_runs_small_and_reports(game, bullet, shared, out):
    with pytest.raises(InputError, match="vdrift_dir"):
        experiment("transfer", out=out)
    data = shared / "data/vdrift"
    result = experiment("transfer", runs=2, generations=1, population=2, vdrift_dir=data, out=out)
    page, rows = result.report.read_text(), pd.read_csv(result.csv).set_index(["way", "track"])
    assert all(text in page for text in ("Table V", "Figure 6", "paper 403.68"))
    assert re.search(r"\d ± [\d.]+; paper 4412", page)
    assert len(rows) == 4 * (2 * 2 + 2) + 3
    assert rows["lap_s"]["copied"].notna().all()
    gains = 100 * rows["fitness"]["adapted"] / rows["fitness"]["copied"] - 100
    assert gains.min() >= 0
    assert sorted(rows["improvement_percent"]["adapted"]) == pytest.approx(sorted(gains), abs=0.01)


@pytest.mark.slow
def test_champions_can_be_tested_in_the_real_game(game, tmp_path):
    grid = tmp_path / "grid.toml"
    grid.write_text('runs = 2\n[settings]\ntrack = "a-speedway"\nlaps = 100')
    on_sim = pd.read_csv(experiment(grid, out=tmp_path).csv)["champion_s"]
    options = "--test-engine", "TORCS", "--out", tmp_path, "--json"
    command = [sys.executable, "-m", "hotlap", "experiment", grid, *options]
    in_game = pd.read_csv(json.loads(subprocess.check_output(command))["csv"])["champion_s"]
    assert list(in_game) == pytest.approx(list(on_sim), rel=0.05)
    assert list(in_game) != list(on_sim)


@pytest.mark.slow
def test_a_studys_claims_are_printed_as_json(out, capsys):
    assert run(["experiment", "tracks", "--runs", "2", "--out", str(out), "--json"]) == 0
    claims = json.loads(capsys.readouterr().out)["claims"]
    assert {type(claim["held"]) for claim in claims} == {bool}


def test_a_misspelt_study_is_corrected(tmp_path):
    with pytest.raises(InputError, match="generalisation"):
        experiment("generalization", out=tmp_path)
