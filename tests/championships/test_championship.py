"""Whole championships, small ones, of Hotlap's drivers and TORCS's robots."""

import csv
import json
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict

import pytest
from processes import children_of, is_running, wait_for
from run_folders import StopError, stop_after
from services import dask_cluster

import hotlap
from hotlap import InputError, InputWarning
from hotlap.cli import run

FIELD = ["sample-slow", "brisk", "ace", "sample"]
SMALL = {"track": "hotlap-oval", "car": "hotlap-gt", "warm_up": 4000, "qualifying": 1000}
SMALL |= {"finalists": 3, "races": 3, "laps": 1, "noisy": True, "workers": 1}


def small(out, drivers=FIELD, **changes):
    return hotlap.championship(drivers, **SMALL | changes, out=out)


def flags(**settings):
    return [f"--{k.replace('_', '-')}" + f"={v}" * (v is not True) for k, v in settings.items()]


def rows(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def results_in(folder):
    return {file.name: file.read_text() for file in [*folder.glob("*.csv"), folder / "report.html"]}


def records_in(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*.record.json")}


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    return small(tmp_path_factory.mktemp("cup"))


@pytest.fixture
def copied(held, tmp_path):
    return shutil.copytree(held.folder, tmp_path / "copy")


def test_the_best_qualifiers_race_from_a_rotating_grid(held):
    distances_m = [each.distance_m for each in held.qualifying]
    assert distances_m == sorted(distances_m, reverse=True)
    *best, out = (each.driver for each in held.qualifying)
    grids = [sorted(race.finishes, key=lambda x: x.grid_place) for race in held.races]
    assert [[x.driver for x in grid] for grid in grids] == [best[k:] + best[:k] for k in range(3)]
    last = held.standings[-1]
    assert (out, last.driver, last.races, last.points) == ("sample-slow", "sample-slow", 0, 0)
    assert sum(each.points for each in held.standings) == 3 * (10 + 8 + 6 + 2 + 2)


def test_qualifying_is_a_drive_of_so_many_ticks(tmp_path, engine):
    where = {"track": "hotlap-hills", "engine": engine, "fuel": 20}
    result = hotlap.championship(["brisk"], **where, qualifying=900, races=0, out=tmp_path)
    alone = hotlap.drive("brisk", **where, car=result.car, ticks=900)
    assert result.qualifying[0].distance_m == pytest.approx(alone.distance_m, abs=0.01)


def test_only_a_driver_that_can_learn_takes_the_warm_up_and_its_notes_are_kept(held):
    assert [each.driver for each in held.qualifying if each.warm_up_lap_times_s] == ["ace"]
    notes = hotlap.load_driver(held.folder / "1-hotlap-oval/3-ace/warm-up.driver.json").notes
    assert notes.length_m == pytest.approx(hotlap.load_track("hotlap-oval").length_m, abs=0.5)


def test_the_tables_and_replays_agree_with_the_result(held):
    table = rows(held.folder / "standings.csv")
    assert [(r["driver"], int(r["points"])) for r in table] == [
        (each.driver, each.points) for each in held.standings
    ]
    assert len(rows(held.folder / "races.csv")) == len(rows(held.folder / "laps.csv")) == 9
    for race in held.races:
        cars = hotlap.Replay.load(race.replay).races[0].cars
        laps_s = {each.driver: each.lap_times_s[0] for each in race.finishes}
        assert {car.driver: car.lap_times_s[0] for car in cars} == pytest.approx(laps_s, abs=1e-3)


def test_the_command_gives_json_and_does_no_run_twice(held, copied, capsys):
    before = records_in(copied)
    assert run(["championship", *FIELD, *flags(**SMALL, out=copied), "--json"]) == 0
    given = json.loads(capsys.readouterr().out)
    assert given["standings"] == list(map(asdict, held.standings))
    assert {"driver", "track", "distance_m"} <= given["qualifying"][0].keys()
    assert (len(given["races"]), given["report"]) == (3, str(copied / "report.html"))
    assert records_in(copied) == before


@pytest.mark.parametrize("reports", [2, 5, 10])
def test_a_stopped_championship_carries_on(held, tmp_path, reports):
    with pytest.raises(StopError):
        small(tmp_path, progress=stop_after(reports))
    before = records_in(tmp_path)
    assert 0 < len(before) < len(records_in(held.folder))
    assert results_in(small(tmp_path).folder) == results_in(held.folder)
    assert before.items() <= records_in(tmp_path).items()


@pytest.mark.slow
def test_killed_again_and_again_it_gives_the_same_standings(own_drivers, engine):
    field = ["ace", "entrants.py:Learner", f"scr:{sys.executable} snake.py --port {{port}}"]
    field += ["torcs:bt/2" if engine == "torcs" else "mix"]
    settings = SMALL | {"engine": engine, "workers": 2, "finalists": 4, "car": "hotlap-gt"}
    settings |= {"track": "g-track-1", "car": "car1-trb1"} if engine == "torcs" else {}
    command = [sys.executable, "-m", "hotlap", "championship", *field, *flags(**settings)]
    alone, folder = hotlap.championship(field, **settings, out="alone"), own_drivers / "killed"
    for done in 1, 4, 8:
        with subprocess.Popen([*command, "--out", folder]) as process:
            wait_for(lambda done=done: len(list(folder.glob("1-*/**/*.record.json"))) >= done)
            helpers = children_of(process.pid)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        wait_for(lambda helpers=helpers: not any(map(is_running, helpers)))
    subprocess.run([*command, "--out", folder], check=True)
    assert results_in(folder) == results_in(alone.folder)
    assert [each.name for each in folder.rglob(".*") if each.name != ".lock"] == []


@pytest.mark.slow
def test_dask_gives_the_same_results_with_no_shared_files(own_drivers, tmp_path_factory):
    (own_drivers / "team").mkdir()
    shutil.move(own_drivers / "snake.py", own_drivers / "team")
    program = {"driver": f"scr:{sys.executable} snake.py --port {{port}}", "files": "team"}
    field = {"ace": "ace", "learner": "entrants.py:Learner", "program": program}
    here = small("here", field)

    def take_the_files_away(*_):
        shutil.rmtree("team", ignore_errors=True)
        for file in own_drivers.glob("*.py"):
            file.unlink()

    with dask_cluster(tmp_path_factory.mktemp("dask")) as (address, _):
        there = small("there", field, workers=None, cluster=address, progress=take_the_files_away)
    assert results_in(there.folder) == results_in(here.folder)


def test_robots_bring_real_torcs_and_race_on_generated_tracks_too(game, tmp_path):
    field = ["torcs:bt/2", "torcs:berniw/3", "ace"]
    result = small(tmp_path, field, track="g-track-1", car=None, generated=1, races=1, warm_up=0)
    assert (result.engine, result.car) == ("torcs", "car1-trb1")
    assert [race.track for race in result.races] == ["g-track-1", "generated-1"]
    assert [each.stopped for race in result.races for each in race.finishes] == [None] * 6
    assert hotlap.load_track(tmp_path / "generated-1.track.json").length_m > 1000


def test_it_runs_on_bullet(bullet, tmp_path):
    result = small(tmp_path, ["sample", "ace"], engine="bullet", car=None, races=1, warm_up=100)
    assert (result.engine, len(result.races[0].finishes)) == ("bullet", 2)
    assert result.qualifying[0].distance_m > 100


def test_a_changed_entry_has_only_its_own_runs_held_again(scratch):
    hotlap.load_driver("sample").save("mine.json")
    first = small("cup", ["brisk", "mine.json"], races=1)
    before = records_in(first.folder)
    (scratch / "mine.json").unlink()
    hotlap.load_driver("sample-slow").save("mine.json")
    with pytest.warns(InputWarning, match="an entry has changed"):
        second = small("cup", ["brisk", "mine.json"], races=1)
    assert second.qualifying[1].distance_m < first.qualifying[1].distance_m
    kept = [file.parent.name for file, _ in before.items() & records_in(first.folder).items()]
    assert kept == ["1-brisk"]


@pytest.mark.parametrize(
    "change", [{"laps": 2}, {"track": "hotlap-fast"}, {"seed": 1}, {"drivers": FIELD[1:]}]
)
def test_a_folder_is_for_one_championship(held, copied, change):
    with pytest.raises(InputError, match="holds a championship that differs in"):
        small(copied, **change)
    assert results_in(copied) == results_in(held.folder)


def test_no_file_of_the_users_is_replaced(copied, tmp_path):
    (copied / "standings.csv").write_text("with the stewards' penalties")
    with pytest.raises(InputError, match=r"standings\.csv has been changed"):
        small(copied)
    assert (copied / "standings.csv").read_text() == "with the stewards' penalties"
    with pytest.raises(InputError, match="holds other files"):
        small(tmp_path)


def test_with_no_folder_named_the_same_command_finds_its_own(scratch):
    folders = [small(None, ["sample"], races=0, qualifying=n).folder for n in (10, 20, 10)]
    assert folders[0] == folders[2] != folders[1]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("sample --laps 0", "laps"),
        ("sample --points 10,x", "points"),
        ("sample --timeout 10", "timeout"),
        ("sample --engine scr", "runs on sim, torcs or bullet"),
        ("sample nobody", "nobody"),
        ("sample missing.py:drive", "missing.py"),
        ("sample scr:no-such-program{port}", "no-such-program"),
        ("sample entries.toml", "either one file"),
        ("sample --workers 2 --cluster there", "a cluster brings its own"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(words, problem, scratch, capsys):
    assert run(["championship", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert problem in line
    assert list(scratch.iterdir()) == []
