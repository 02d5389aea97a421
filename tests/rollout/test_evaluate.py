"""`evaluate`, and the parameters of every kind of driver."""

import dataclasses
import json

import numpy as np
import pytest
from places import STORED

import hotlap
from hotlap import InputError, evaluate, load_driver
from hotlap.engines import engine as engines

LINE = STORED / "0.1.0/drivers/line.json"
TRACKS = ["hotlap-oval", "hotlap-hills"]
KINDS = ["driver", "all-senses", "mix", "brisk", "sample", "turn-speeds", "rules", LINE]


def varied(driver, count, size=0.05):
    usual = driver.parameters
    return usual * (1 + size * np.random.default_rng(0).normal(size=(count, len(usual))))


def assert_same(first, second):
    for field in dataclasses.fields(first):
        np.testing.assert_array_equal(*(getattr(each, field.name) for each in (first, second)))


@pytest.mark.parametrize("name", KINDS, ids=lambda name: getattr(name, "stem", name))
def test_a_candidate_scores_as_its_saved_driver_drives(name, tmp_path):
    driver = load_driver(name)
    candidates, place = varied(driver, 3), {"track": "hotlap-oval", "car": "hotlap-gt"}
    results = evaluate(driver, candidates, **place)
    assert len(set(results.distance_m[:, 0])) == 3
    driver.with_parameters(candidates[2]).save(tmp_path / "better.json")
    driven = hotlap.drive(tmp_path / "better.json", **place)
    assert tuple(results.lap_times_s[2, 0].round(3)) == driven.lap_times_s
    found = results.ticks[2, 0], results.ticks_off_track[2, 0], results.damage[2, 0]
    assert found == (driven.ticks, driven.ticks_off_track, driven.damage)


@pytest.mark.parametrize("name", KINDS, ids=lambda name: getattr(name, "stem", name))
def test_parameters_go_round_and_leave_the_driver_alone(name):
    driver = load_driver(name)
    driver.parameters[:] = 0
    assert driver == load_driver(name)
    candidate = varied(driver, 1, 1e-3)[0]
    assert driver.with_parameters(candidate).parameters == pytest.approx(candidate, rel=0.01)


def test_a_changed_driver_claims_no_lap_time_but_keeps_its_track(champion):
    origin = champion.with_parameters(champion.parameters + 1).origin
    assert (origin.lap_time_s, origin.clean, origin.track) == (None, None, "hotlap-oval")


def test_a_lines_constants_are_held_to_their_bounds(tmp_path):
    line = load_driver(LINE)
    line.with_parameters(-line.parameters).save(tmp_path / "line.json")
    assert (load_driver(tmp_path / "line.json").parameters >= 0).all()


def test_results_depend_on_neither_the_lanes_nor_the_workers_nor_the_other_candidates(monkeypatch):
    driver = load_driver("driver")
    candidates = varied(driver, 150, 0.6)
    usual = evaluate(driver, candidates, track=TRACKS, workers=1)
    assert usual.lap_times_s.shape == (150, 2, 2)
    assert 0 < usual.clean.sum() < usual.completed.sum() < usual.completed.size
    assert_same(evaluate(driver, candidates, track=TRACKS, workers=3), usual)
    assert_same(evaluate(driver, candidates[::-1], track=TRACKS)[::-1], usual)
    for index in (0, 77, 149):
        assert_same(evaluate(driver, candidates[index], track=TRACKS), usual[index : index + 1])
    monkeypatch.setattr(engines, "BATCH_LANES", 24 - engines.BATCH_LANES)
    assert_same(evaluate(driver, candidates, track=TRACKS), usual)


def test_a_list_may_hold_any_kinds_and_each_keeps_its_own_setup():
    names = [*hotlap.list_drivers(), LINE] * 5
    results = evaluate(names, track="hotlap-oval", car="hotlap-gt", workers=2)
    for name, laps_s in zip(names[-13:], results.lap_times_s[-13:, 0], strict=True):
        driven = hotlap.drive(name, track="hotlap-oval", car="hotlap-gt")
        assert tuple(laps_s.round(3)) == driven.lap_times_s


def test_networks_of_other_shapes_share_a_batch(champion):
    learner = hotlap.Learner(8, 2, population=40, seed=0, neat={"add_node_chance": 0.9})
    for _ in range(240):
        ticket = learner.ask()
        learner.tell(ticket, 1.0 + len(ticket.network.genome.links))
    drivers = [champion.model_copy(update={"network": genome}) for genome in learner.genomes]
    assert len({each.network.hidden_nodes for each in drivers}) > 2
    together = evaluate(drivers, ticks=500).distance_m[:, 0].round(2).tolist()
    assert together == [hotlap.drive(each, ticks=500).distance_m for each in drivers]


def test_unfinished_laps_are_nan_and_ticks_alone_list_every_lap():
    short = evaluate("brisk", track="hotlap-oval", laps=3, ticks=2000)
    assert np.isnan(short.lap_times_s).tolist() == [[[False, True, True]]]
    assert (short.completed.item(), short.clean.item()) == (False, False)
    long = evaluate(["brisk", "sample"], track="hotlap-oval", ticks=5000)
    assert (~np.isnan(long.lap_times_s)).sum(axis=2).tolist() == [[3], [1]]
    assert long.completed.all()


def test_more_laps_than_one_call_holds_are_all_timed():
    results = evaluate(["driver"] * 40, track="hotlap-oval", laps=70, workers=1, fuel=60)
    driven = hotlap.drive("driver", track="hotlap-oval", laps=70, fuel=60).lap_times_s
    np.testing.assert_array_equal(results.lap_times_s[-1, 0, : len(driven)].round(3), driven)


@pytest.mark.parametrize("engine", ["torcs", "bullet"], indirect=True)
def test_other_engines_score_each_candidate(engine):
    driver = load_driver("brisk")
    candidates = varied(driver, 3, 0.2)
    results = evaluate(driver, candidates, engine=engine, track="hotlap-oval", ticks=600)
    last = driver.with_parameters(candidates[2])
    driven = hotlap.drive(last, engine=engine, track="hotlap-oval", ticks=600)
    assert results.distance_m[2, 0] == pytest.approx(driven.distance_m, rel=0.02)
    assert len(set(results.distance_m[:, 0])) == 3


@pytest.mark.parametrize(
    ("driver", "parameters", "options", "cause"),
    [
        ("brisk", np.zeros((2, 3)), {}, r"has 8, not shape \(2, 3\)"),
        ("brisk", np.zeros((2, 2, 8)), {}, "has 8"),
        ("brisk", [[1.0] * 8, [1.0]], {}, "rows of one length"),
        ("brisk", "fast", {}, "must be numbers"),
        ("brisk", np.full((2, 8), np.nan), {}, "must be a number"),
        ("brisk", np.zeros((0, 8)), {}, "no candidates"),
        ([], None, {}, "no candidates"),
        ([3], None, {}, "driver"),
        (["brisk"] * 2, np.ones((2, 8)), {}, "for one driver"),
        ("brisk", None, {"workers": 0}, "workers"),
        ("brisk", None, {"engine": "scr"}, "use `drive`"),
        ("brisk", np.ones((11, 8)), {"laps": 10**6}, "laps in all"),
        (LINE, None, {"track": TRACKS}, "does not fit hotlap-hills"),
    ],
)
def test_bad_arguments_are_refused_by_cause(driver, parameters, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(driver, parameters, **options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(name="nobody"), "name: it must be sample"),
        (lambda d: d.update(kind=["x"]), "kind: it must be neural"),
        (lambda d: d["constants"].clear(), "those of rules are table"),
        (lambda d: d["constants"]["table"][3].pop(), "shape"),
        (lambda d: d["constants"].update(table=2), "shape"),
    ],
)
def test_a_bad_scripted_driver_is_refused_by_cause(tmp_path, change, cause):
    values = load_driver("rules").model_dump(mode="json")
    change(values)
    (tmp_path / "d.json").write_text(json.dumps(values))
    with pytest.raises(InputError, match=cause):
        load_driver(tmp_path / "d.json")
