"""SCR programs as drivers."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from processes import games_of, is_running, wait_for

import hotlap
from hotlap import InputError, InputWarning
from hotlap.engines.scr import ports
from hotlap.policies.hosted import program

pytestmark = pytest.mark.usefixtures("own_drivers")
SNAKE, OVAL = "scr:python3 snake.py --port {port}", {"track": "hotlap-oval"}


def pids_in(path):
    return list(map(int, wait_for(lambda: path.exists() and path.read_text().split())))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(ports, "FIRST_WAIT_S", 1.0)
    monkeypatch.setattr(program, "SILENCE_S", 2.0)


@pytest.mark.parametrize("engine", ["sim", "torcs", "bullet"], indirect=True)
def test_a_program_laps_and_is_ended_with_its_children(engine, scratch):
    where = {"engine": engine, "telemetry": "t.csv", **OVAL}
    result = hotlap.drive(f"{SNAKE} --pids pids --speed 100", **where, laps=1)
    assert (result.completed, result.ticks_off_track) == (True, 0)
    *words, lap_s = result.log.read_text().split()
    assert (words, float(lap_s)) == (
        ["last", "lap"],
        pytest.approx(result.lap_times_s[0], abs=0.01),
    )
    assert "beam_left_45_m,beam_left_19_m" in (scratch / "t.csv").read_text()
    assert not any(map(is_running, pids_in(scratch / "pids")))


@pytest.mark.parametrize(
    ("failure", "reason"),
    {
        "crash": "crashed",
        "quit": "ended",
        "hang": "did not answer",
        "restart": "asked for a restart",
    }.items(),
)
def test_one_that_fails_retires_and_the_race_goes_on(failure, reason, impatient, scratch):
    with pytest.warns(InputWarning, match=f"snake.py: its program {reason}.*see .*log"):
        result = hotlap.race([f"{SNAKE} --fail {failure} --pids pids", "brisk"], **OVAL, laps=1)
    winner, failed = result.races[0].finishes
    assert (winner.driver, winner.stopped, failed.stopped) == (
        "brisk",
        None,
        f"its program {reason}",
    )
    assert failure == "restart" or f"now I {failure}" in failed.log.read_text()
    assert not any(map(is_running, pids_in(scratch / "pids")))


def test_one_that_skips_a_reply_drives_on(impatient):
    assert hotlap.drive(f"{SNAKE} --fail skip", **OVAL, ticks=600).completed


def test_one_that_never_connects_retires_on_the_grid(monkeypatch, scratch):
    monkeypatch.setattr(program, "START_S", 0.3)
    with pytest.warns(InputWarning, match="did not answer"):
        result = hotlap.drive("scr:sleep {port}", replay="r.json")
    assert (result.completed, result.ticks) == (False, 0)
    with pytest.warns(InputWarning, match="crashed, after `.*unrecognized arguments: --prot"):
        hotlap.race(["scr:python3 snake.py --prot {port}"], replay="r.json")


def test_a_command_is_words_and_never_a_shell(scratch):
    with pytest.warns(InputWarning, match="ended"):
        result = hotlap.drive("scr:echo {port} 'a  b' $HOME ${HOME} {gain=0.5} {n:d=2} > x; # y")
    assert result.log.read_text().split(" ", 1)[1] == "a  b $HOME ${HOME} 0.5 2 > x; # y\n"
    assert not (scratch / "x").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    {
        "scr:": "write the command",
        "scr:python3 snake.py": "write {port}",
        "scr:nonesuch {port}": "no program that can be run",
        "scr:snake.py {port}": "with its interpreter",
        "scr:python3 'snake.py {port}": "no closing quotation",
        f"{SNAKE} --speed {{kmh}}": "`kmh` has no value",
    }.items(),
)
def test_a_bad_command_is_refused(command, cause):
    with pytest.raises(InputError, match=cause):
        hotlap.drive(command)


def test_evaluate_and_overtake_start_it_afresh():
    results = hotlap.evaluate(f"{SNAKE} --speed {{kmh=50}}", [[30], [60], [30]], **OVAL, ticks=600)
    slow_m, fast_m, again_m = results.distance_m[:, 0]
    assert again_m == slow_m < 0.7 * fast_m
    assert hotlap.overtake(f"{SNAKE} --speed 10", **OVAL, trials=2).success_rate == 0


def test_its_range_finders_are_noisy_by_the_seed():
    def distance_m(**noise):
        return hotlap.drive(f"{SNAKE} --speed 300", ticks=1500, **noise).distance_m

    assert distance_m() != distance_m(noisy=True, seed=1) == distance_m(noisy=True, seed=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_hotlap(number, engine, scratch):
    command = [sys.executable, "-m", "hotlap", "race", f"{SNAKE} --pause 0.01 --pids pids", "brisk"]
    with subprocess.Popen([*command, "--engine", engine], stderr=subprocess.PIPE) as process:
        pids = pids_in(scratch / "pids") + games_of(process.pid)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert len(pids) == 2 + (engine == "torcs")
    wait_for(lambda: not any(map(is_running, pids)), 20)


@pytest.mark.slow
def test_four_kinds_race_in_torcs_and_a_kill_retires_one_car(game, scratch):
    if not shutil.which("c++"):
        pytest.skip("there is no C++ compiler")
    subprocess.run(["c++", "-O1", "client.cpp", "-o", "client"], check=True)
    field = ["mine.py:drive", SNAKE, "scr:./client port:{port}", "torcs:bt/2"]
    field += [f"{SNAKE} --pause 0.01 --pids pids"]
    options = ["--engine", "torcs", "--track", "g-track-1", "--laps", "1", "--replay", "r.json"]
    command = [sys.executable, "-m", "hotlap", "race", *field, *options, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        os.kill((pids := pids_in(scratch / "pids"))[0], signal.SIGKILL)
        result = json.loads(process.communicate(timeout=300)[0])
    stopped = {each["driver"]: each["stopped"] for each in result["races"][0]["finishes"]}
    finishers = dict.fromkeys(["torcs:bt/2", "mine:drive", "client", "snake.py"])
    assert stopped == finishers | {"snake.py (2)": "its program crashed"}
    assert [each["driver"] for each in result["standings"]] == list(stopped)
    reached_m = [np.max(car.distance_m) for car in hotlap.Replay.load("r.json").races[0].cars]
    assert [each > 2000 for each in reached_m] == [True] * 4 + [False]
    assert not any(map(is_running, pids))
