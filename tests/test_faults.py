"""A full disk, and a kill at each step of a checkpoint."""

import errno
import itertools
import os
import re
import subprocess
import sys
from unittest import mock

import pytest
from run_folders import kept

import hotlap
from hotlap.cli import run

NO_SPACE = "No space left on device"
EVOLVE = "evolve --track hotlap-oval --laps 12 --population 6 --polish 0 --seed 2 --out"
KILLED_AT_A_SYNC = """
import os, sys
from pathlib import Path
from hotlap.cli import run
from hotlap.training import trainer

trainer.CHECKPOINT_S, trainer._CHECKPOINT_SHARE = 0, 1e9
countdown = iter(range(5, -1, -1))

def sync(descriptor):
    if any(os.path.samestat(os.fstat(descriptor), f.stat()) for f in Path("run").glob(sys.argv[1])):
        next(countdown) or os._exit(9)

os.fsync = sync
run(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def left_alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    assert run([*EVOLVE.split(), str(folder)]) == 0
    return kept(folder)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def full_after(files):
    """A context in which the disk takes that many files, and then all but the end of each."""
    counter = itertools.count()

    def sync(descriptor):
        if next(counter) >= files:
            os.ftruncate(descriptor, max(os.fstat(descriptor).st_size - 7, 0))
            raise OSError(errno.ENOSPC, NO_SPACE)

    return mock.patch.object(os, "fsync", sync)


@pytest.mark.parametrize("file", ["laps.csv", ".checkpoint.json.*"])
def test_a_kill_within_a_checkpoint_loses_nothing(tmp_path, left_alone, file):
    command = [sys.executable, "-c", KILLED_AT_A_SYNC, file, *EVOLVE.split(), "run"]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert len(list(tmp_path.glob("run/.*.draft"))) == (file != "laps.csv")
    assert kept(hotlap.resume("run").folder) == left_alone
    assert list(tmp_path.glob("run/.*.draft")) == []


@pytest.mark.parametrize("files", [1, 2, 3, 4, 22])
def test_a_full_disk_stops_a_run_that_can_carry_on(left_alone, saving_every_step, capsys, files):
    with full_after(files):
        assert run([*EVOLVE.split(), "run"]) == 1
    error = capsys.readouterr().err.splitlines()[-1]
    assert re.fullmatch(rf"error: \S*run.\S+\.(csv|json|xml): {NO_SPACE}", error)
    assert kept(hotlap.resume("run").folder) == left_alone


def test_a_full_disk_leaves_no_half_of_a_track(tmp_path, capsys):
    with mock.patch("shutil.copyfile", side_effect=OSError(errno.ENOSPC, NO_SPACE)):
        assert run(["track", "export", "hotlap-oval", "--format", "vdrift"]) == 1
    assert capsys.readouterr().err == f"error: hotlap-oval: {NO_SPACE}\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "drive sample --ticks 9 --telemetry out.csv",
        "race sample brisk --laps 1 --replay out.json",
        "driver export mix --out out.py",
    ],
)
def test_a_full_disk_leaves_the_old_file(tmp_path, capsys, command):
    assert run(command.split()) == 0
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with full_after(0):
        assert run(command.split()) == 1
    assert capsys.readouterr().err.splitlines()[-1] == f"error: {command.split()[-1]}: {NO_SPACE}"
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
