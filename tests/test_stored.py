"""What each release wrote still opens whole. These files are never made again."""

import json
import shutil

import pytest
from places import STORED
from searches import counted_clock
from starlette.testclient import TestClient
from studios import scores_on, tracks_on

import hotlap
from hotlap.web.server import WebSettings, make_app
from hotlap.web.studio.breeding import fill_order
from hotlap.web.studio.studio import Studio


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "stored")


@pytest.fixture
def facts(stored):
    return json.loads((stored / "facts.json").read_text())


def test_drivers_lap_as_they_did(stored, facts):
    for name, laps_s in facts["lap_times_s"].items():
        assert hotlap.drive(stored / "drivers" / name).lap_times_s == pytest.approx(laps_s, 0.02)


@pytest.mark.parametrize("run", ["neat", "rtneat", "adaptive", "offline", "overtaking", "fastest"])
def test_a_stopped_run_carries_on_from_its_checkpoint(stored, run):
    (table,) = (stored / "stopped" / run).glob("*.csv")
    before = table.read_text()
    with counted_clock():
        result = hotlap.resume(table.parent)
    assert table.read_text().startswith(before)
    assert table.read_text() != before
    assert hotlap.driver_info(result.champion)["origin"]["seed"] == 1


def test_a_replay_holds_its_race(stored, facts):
    (race,) = hotlap.Replay.load(stored / "replay.json").races
    assert {car.driver: car.lap_times_s[0] for car in race.cars} == facts["race_times_s"]


def test_peons_survive_as_they_did(stored, facts):
    result = hotlap.play_peons(from_population=stored / "peons.json", method="none", seed=1)
    assert result.survival_rate == pytest.approx(facts["survival_rate"], abs=0.05)


def test_a_learner_carries_on(stored, facts):
    learner = hotlap.Learner.load(stored / "learner.json")
    assert {name: getattr(learner, name) for name in facts["learner"]} == facts["learner"]
    learner.tell(learner.ask(), 2.0)
    assert learner.champion_score == 2


def test_a_studio_keeps_its_accounts_votes_and_tracks(stored, facts, tmp_path):
    known, settings = facts["studio"], WebSettings(data=str(stored), torcs_dir="none")
    studio = Studio(settings)
    visitor = TestClient(make_app(studio, settings), base_url="http://localhost")
    assert "Hairpins" in visitor.post("/login", data=known["account"]).text
    first = visitor.get(f"{known['population']}/generations/1")
    scores = scores_on(first) | scores_on(visitor.get("/shared"))
    assert {str(track): score for track, score in scores.items()} == known["scores"]
    assert tracks_on(visitor.get(known["population"])) not in ([], tracks_on(first))
    for track, length_m in known["lengths_m"].items():
        text = visitor.get(f"/tracks/{track}/download", params={"format": "csv"}).text
        (tmp_path / "track.csv").write_text(text)
        assert hotlap.load_track(tmp_path / "track.csv").length_m == pytest.approx(length_m, 0.002)

    assert "flat" in visitor.get(known["population"]).text
    parents = tracks_on(visitor.get(known["population"]))
    for path in (f"{known['population']}/evolve", f"/tracks/{parents[0]}/more-like"):
        visitor.post(path)
        while order := studio.orders.take("the test's"):
            fill_order(studio.database, order)
        children = visitor.get(known["population"])
        assert min(tracks_on(children)) > max(parents)
        assert "↕" in children.text or "more-like" in path
    studio.database.close()
