import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import games_of, is_running, status, wait_for
from run_folders import StopError, stop_after

import hotlap
from hotlap.cli import run
from hotlap.engines.torcs.game import Torcs

pytestmark = pytest.mark.usefixtures("game")


@pytest.fixture
def long_run(tmp_path):
    (tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "hotlap", "evolve", "--engine", "torcs", "--out", "run"]
    variables = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(
        command, cwd=tmp_path, env=variables, stderr=subprocess.PIPE, text=True
    ) as process:
        wait_for((tmp_path / "run/checkpoint.json").exists)
        yield process
        process.kill()


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_is_left_behind(long_run, tmp_path, ending):
    (child,) = games_of(long_run.pid)
    long_run.send_signal(getattr(signal, ending))
    assert "Traceback" not in long_run.communicate(timeout=30)[1]
    wait_for(lambda: not is_running(child), 10)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_game_that_dies_is_reported_and_its_run_carries_on(long_run, tmp_path, saving_every_step):
    os.kill(games_of(long_run.pid)[0], signal.SIGKILL)
    advice, error = long_run.communicate(timeout=30)[1].splitlines()[-2:]
    assert advice.endswith("hotlap resume run")
    assert error.startswith("error: TORCS ended during the race (Killed)")
    assert long_run.returncode == 1
    saved = (tmp_path / "run/checkpoint.json").read_bytes()
    with pytest.raises(StopError):
        hotlap.resume(tmp_path / "run", progress=stop_after(2))
    assert (tmp_path / "run/checkpoint.json").read_bytes() != saved


def test_a_second_command_leaves_a_running_one_alone(long_run, tmp_path, capsys):
    folder = str(tmp_path / "run")
    assert [run(["resume", folder]), run(["evolve", "--out", folder])] == [2, 2]
    assert "in use by another Hotlap command" in capsys.readouterr().err
    assert long_run.poll() is None


@pytest.mark.slow
def test_an_error_ends_the_game_and_the_run_resumes(tmp_path):
    def fitness(stint):
        raise ZeroDivisionError

    small = {"from_driver": "driver", "laps": 2, "population": 2, "seed": 0}
    with pytest.raises(ZeroDivisionError):
        hotlap.evolve(engine="torcs", fitness=fitness, out=tmp_path, **small)
    assert games_of(os.getpid()) == []
    assert hotlap.resume(tmp_path, fitness=hotlap.paper_fitness).laps == 2


def test_runs_side_by_side_disturb_neither_each_other_nor_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def drive(track):
        return hotlap.drive("brisk", track=track, engine="torcs")

    tracks = ["hotlap-oval", "hotlap-hills", "g-track-1"]
    alone = list(map(drive, tracks))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(drive, tracks * 2)) == alone * 2
    assert list(tmp_path.iterdir()) == []


def test_a_thousand_resets_leave_the_games_memory_flat(game):
    with Torcs(game, hotlap.load_track("g-track-1"), [hotlap.load_car("car1-trb1")]) as race:
        sizes_kb = []
        for count in (50, 1000):
            for station_m in range(count):
                race.place(station_m)
                race.step()
            sizes_kb.append(int(status(race.process.pid, "RssAnon")))
    assert sizes_kb[1] - sizes_kb[0] < 50
