"""Each page's shell examples, in order and in an empty folder, with long jobs cut short."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from pages import GUIDES, blocks
from places import ROOT, copy_source
from scr_clients import serving
from services import free_port, fresh_database, started
from studios import running

import hotlap
from hotlap.cli import run

# The first pattern that a command matches adds its flags. Of two equal flags the last counts.
SMALL = {
    "--window|^drive.* --video": "--ticks 10",
    "^tune": "--minutes 1e-6 --standing-start",
    "^resume hills": "",
    "evolve.* scr": "--minutes 0.005 --standing-start",
    "evolve.* (fastest|general|ace)|resume": "--minutes 0.005",
    "evolve.* offline": "--generations 1 --population 2 --workers 1",
    "evolve": "--laps 2 --population 4",
    "^race": "--laps 1 --races 1",
    "^championship": "--warm-up 100 --qualifying 100 --races 1 --laps 1",
    "^drive.* --warm-up": "--warm-up 1000 --laps 1",
    "^drive ": "--laps 1",
    "^experiment": "--runs 1 --laps 1 --population 2",
    "^peons": "--seconds 2",
    "^web|^scr serve": "--port 0",
}
NEEDS = {
    "game": "torcs|car1-|g-track|wheel|corkscrew|scratch|--window",
    "bullet": "--engine bullet",
    "display": "--window",
    "private_game": "--install",
    "shared": "vdrift/",
    "own_drivers": "mine.py",
}
CLONE_COMMANDS = "python3 -m venv", "python3 scripts/manual"  # `.ci/run` runs these itself.


def commands_of(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if not line.startswith(CLONE_COMMANDS)]


class Shell(ExitStack):
    def __init__(self, monkeypatch):
        super().__init__()
        self.monkeypatch, self.scenario = monkeypatch, []

    def do(self, line):
        program, *words = shlex.split(line, comments=True)
        if words[:3] == ["-m", "pip", "install"]:
            program, words = "pip", words[2:]
        getattr(self, program.replace("-", "_"))(words)

    def hotlap(self, words):
        line = " ".join(words)
        words += next((flags for key, flags in SMALL.items() if re.search(key, line)), "").split()
        self.scenario = " ".join(re.findall(r"--(?:track|car) \S+", line)).split() or self.scenario
        if re.match("web|worker|scr serve", line):
            self.enter_context(running(*words))
        elif "--engine scr" in line:
            with serving(*self.scenario) as server:
                assert run([*words, "--port", str(server.ports[0])]) == 0
        else:
            assert run(words) == 0

    def python3(self, words):
        with serving(*self.scenario, "--laps", 1) as server:
            command = [sys.executable, *words, "--port", str(server.ports[0])]
            assert "Lap 1" in subprocess.check_output(command, text=True, timeout=120)

    def pip(self, words):
        """With no index: an extra is there already, and a clone goes into a folder of its own."""
        clone = copy_source("clone") if "." in words else None
        apart = ["--no-build-isolation", "--no-deps", "--target", "site"] if clone else []
        command = [sys.executable, "-m", "pip", *words, "--no-index", *apart]
        done = subprocess.run(command, cwd=clone, check=True, capture_output=True, text=True)
        assert "does not provide the extra" not in done.stderr

    def apt_get(self, words):
        if not os.path.exists("/usr/bin/apt-get"):  # noqa: PTH110
            pytest.skip("this is no Debian")
        subprocess.run(["apt-get", "--simulate", *words], check=True, capture_output=True)

    def export(self, words):
        for word in words:
            self.monkeypatch.setenv(*word.split("=", 1))

    def dask(self, words):
        assert words.pop() == "&"
        quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"]
        self.enter_context(started([sys.executable, "-m", "dask", *words, *quiet], lambda: True))


def stand_ins(text, request):
    """What the examples take the reader to have."""
    places = {"8786": str(free_port())}
    for fixture, pattern in NEEDS.items():
        if re.search(pattern, text):
            request.getfixturevalue(fixture)
    if "vdrift/" in text:
        places["vdrift/"] = f"{shlex.quote(str(request.getfixturevalue('shared')))}/data/vdrift/"
    if "Suzuka.csv" in text:
        places["Suzuka.csv"] = str(hotlap.export_track("hotlap-fast", "own", format="csv").path)
    if "spa.geojson" in text:
        shutil.copy(request.getfixturevalue("shared") / "faults/ring.geojson", "spa.geojson")
    if "db.example" in text:
        database = fresh_database(request.getfixturevalue("postgres"))
        places["postgresql://hotlap@db.example/studio"] = database
        places["redis://db.example:6379/0"] = request.getfixturevalue("redis")
    return places


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(commands_of, GUIDES)), ids=lambda page: page.name)
def test_a_pages_commands_run(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    text = "\n".join(commands_of(page))
    for old, new in stand_ins(text, request).items():
        text = text.replace(old, new)
    with Shell(monkeypatch) as shell:
        for line in text.splitlines():
            shell.do(line)


def test_ci_runs_the_readmes_two_commands():
    lines = "".join(blocks(ROOT / "README.md", "sh")).splitlines()
    patterns = re.findall("readme '(.*)'", (ROOT / ".ci/run").read_text())
    ran = [next(line for line in lines if re.search(pattern, line)) for pattern in patterns]
    assert ran == [line for line in lines if line.startswith(CLONE_COMMANDS)]
    assert len(ran) == 2
