"""Released names stay, one thing has one name, and the core needs neither Linux nor an extra."""

import inspect
import json
import subprocess
import sys

import pytest
from places import STORED
from surface import commands, surface

import hotlap
from hotlap.scr_server.settings import ServeSettings
from hotlap.training.settings import SETTING_NAMES

FUNCTIONS = {
    **{name: name for name in ("evolve", "resume", "drive", "race", "overtake", "experiment")},
    **{name: name for name in ("tune", "compare", "championship")},
    "replay": "film_replay",
    **{f"{noun} list": f"list_{noun}s" for noun in ("driver", "track", "car")},
    **{f"{noun} info": f"{noun}_info" for noun in ("driver", "track")},
    **{f"driver {verb}": f"{verb}_driver" for verb in ("import", "export")},
    "driver mix": "mix_drivers",
    "track export": "export_track",
    "car measure": "measure_car",
    "scr serve": "serve_scr",
    "peons": "play_peons",
}
SETTINGS = {"evolve": SETTING_NAMES, "serve_scr": ServeSettings.model_fields}
PYTHON_ONLY = {"progress", "ready", "settings", "neat", "selection"}


@pytest.mark.parametrize("release", sorted(path.name for path in STORED.iterdir()))
def test_what_a_release_offered_is_still_there(release):
    released = json.loads((STORED / release / "surface.json").read_text())
    now = surface()
    lost = {name: set(parts) - set(now.get(name, ())) for name, parts in released.items()}
    assert released.keys() - now.keys() == set()
    assert {name: parts for name, parts in lost.items() if parts} == {}


@pytest.mark.parametrize(("command", "function"), FUNCTIONS.items())
def test_flags_and_arguments_have_the_same_names(command, function):
    given = commands()[command].params
    flags = {each.opts[0].lstrip("-").replace("-", "_") for each in given} - {"json"}
    arguments = set(inspect.signature(getattr(hotlap, function)).parameters)
    arguments |= set(SETTINGS.get(function, ()))
    # `from` is a word of Python's own.
    arguments = {"from" if name.startswith("from_") else name for name in arguments - PYTHON_ONLY}
    # In Python those two return the driver, which has `save`.
    assert flags - arguments == ({"out"} if command in ("driver mix", "driver import") else set())
    # Only Python can have given a run an object, which `resume` then needs again.
    assert arguments - flags == ({"strategy", "fitness"} if command == "resume" else set())


BARE_SYSTEM = """
import os, signal, socket, sys
import filelock, matplotlib.figure, numba, rich.progress, typer

for name in "dask distributed fastapi gymnasium loky panda3d pandas psutil sqlalchemy".split():
    sys.modules[name] = None
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "termios", "scipy"]))
for module, names in {
    os: "sched_getaffinity fork killpg setsid symlink geteuid",
    signal: "SIGKILL SIGHUP SIGALRM",
    socket: "AF_UNIX SOCK_SEQPACKET MSG_NOSIGNAL MSG_DONTWAIT",
}.items():
    for name in names.split():
        vars(module).pop(name, None)

from hotlap import *
from hotlap.cli import run
from hotlap.types import *

print([run(command.split()) for command in sys.argv[1:]])
"""
WORKING = [
    "evolve --laps 3 --population 4 --out run",
    "race run mix --laps 1",
    "driver export run --out client.py",
    "track generate",
    "peons --seconds 1",
    "doctor",
]
REFUSED = {"drive sample --engine bullet": "bullet", "experiment peons": "lab", "web": "web"}


@pytest.mark.slow
def test_the_core_needs_no_unix_and_each_extra_names_its_command(no_torcs, tmp_path):
    command = [sys.executable, "-c", BARE_SYSTEM, *WORKING, *REFUSED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith(f"{[0] * len(WORKING) + [2] * len(REFUSED)}\n"), done.stderr
    for line, extra in zip(done.stderr.splitlines()[-3:], REFUSED.values(), strict=True):
        assert line.endswith(f' -m pip install "hotlap[{extra}]"`')


NO_PETTINGZOO = """
import sys
sys.modules["pettingzoo"] = None
import gymnasium, hotlap.gym
print(gymnasium.spec("Hotlap-v0").id)
from hotlap.gym import HotlapParallelEnv
"""


def test_gymnasium_works_on_a_python_that_can_have_no_pettingzoo():
    done = subprocess.run([sys.executable, "-c", NO_PETTINGZOO], capture_output=True, text=True)
    assert done.stdout == "Hotlap-v0\n"
    assert done.stderr.endswith("the extra `gym` installs it on Python 3.11 to 3.14\n")
