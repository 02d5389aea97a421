"""One grid gives one result, wherever and in however many goes it is run."""

import os
import signal
import socket

import pytest
from processes import children_of, is_running, wait_for
from services import dask_cluster, module_running

from hotlap import InputError, experiment, workers

IDEAS = """
class Random:
    def select(self, scores, rng):
        return scores.untried[0] if len(scores.untried) else rng.integers(len(scores.mean))

    def finished(self, scores):
        return scores.slots >= 30
"""
GRID = """
runs = 4
[settings]
laps = 40
population = 20
[grid]
track = ["hotlap-oval", "hotlap-fast"]
algorithm = ["neat", "rtneat"]
strategy = ["softmax", "adaptive", "travelling_ideas:Random"]
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    (folder / "travelling_ideas.py").write_text(IDEAS)
    (folder / "grid.toml").write_text(GRID)
    return folder


def run(home, out, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        result = experiment("grid.toml", out=out, **options)
    return result.csv.read_bytes(), result.report.read_bytes()


@pytest.fixture(scope="module")
def alone(home):
    return run(home, home / "alone", workers=1)


@pytest.mark.slow
def test_a_kill_on_two_workers_loses_nothing_and_changes_nothing(home, alone, tmp_path):
    command = "hotlap", "experiment", "grid.toml", "--workers", 2, "--out", tmp_path
    with module_running(*command, cwd=home) as process:
        wait_for(lambda: list(tmp_path.glob("kept/*.json")))
        helpers = children_of(process.pid)
    assert process.returncode == -signal.SIGKILL
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("kept/*.json")}
    assert run(home, tmp_path, workers=2) == alone
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert len(helpers) >= 2
    wait_for(lambda: not any(map(is_running, helpers)))


@pytest.mark.slow
def test_dask_needs_no_shared_files_and_survives_a_lost_worker(home, alone, tmp_path):
    with dask_cluster(tmp_path) as (address, (first, _)):

        def lose_a_worker(stage, done, total):
            if 0 < done < total and first.poll() is None:
                os.kill(first.pid, signal.SIGKILL)

        assert run(home, tmp_path / "out", cluster=address, progress=lose_a_worker) == alone
        assert first.poll() == -signal.SIGKILL


def test_a_cluster_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answered"):
            experiment("scratch", cluster=f"127.0.0.1:{deaf.getsockname()[1]}", out=tmp_path)
