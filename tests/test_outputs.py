"""Paths as users give them, and files that a command must not replace."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from places import STORED
from xml_files import oval, write

import hotlap
from hotlap.cli import run

pytestmark = pytest.mark.usefixtures("scratch", "no_torcs")

GRID = 'runs = 1\n[settings]\ntrack = "hotlap-oval"\nlaps = 1\npopulation = 2\n'
SMALL = "--laps 1 --population 2 --polish 0"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


def refused(command, capsys):
    """The one line of a command that exits with 2 and changes no file."""
    before, _ = contents(), capsys.readouterr()
    assert run(command.split()) == 2
    assert contents() == before
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_a_saved_population_is_not_replaced(capsys):
    assert run(["peons", "--seconds", "1", "--out", "p.json"]) == 0
    assert "p.json exists" in refused("peons --seconds 1 --out p.json", capsys)


@pytest.mark.parametrize(
    ("command", "file", "old", "new"),
    [
        ("driver export driver --out bot.py", "bot.py", "3001", "3002"),
        ("driver export driver --out bot.c", "bot.c", "#include", "#include <stdio.h>\n#include"),
        ("driver export driver --out bot.txt", "bot.txt", "trait 1 0.1", "trait 1 0.2"),
        ("drive sample --ticks 9 --telemetry t.csv", "t.csv", "recovering", "recovering,mine"),
        ("drive sample --ticks 9 --telemetry t.csv", "t.csv", "\n0.04", "\nhere!\n0.04"),
        ("experiment grid.toml --out .", "grid.csv", "run", "my run"),
        ("experiment grid.toml --out .", "grid.html", "<h1>", "<h1>My "),
    ],
)
def test_an_output_is_replaced_only_until_it_is_edited(capsys, command, file, old, new):
    Path("grid.toml").write_text(GRID)
    assert run(command.split()) == run(command.split()) == 0
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))
    assert f"{file} exists" in refused(command, capsys)


def test_an_export_whose_line_ends_git_changed_is_still_replaced():
    path = hotlap.export_driver("driver", "bot.py")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "overtaker" in hotlap.export_driver("mix", "bot.py").read_text()


def test_a_users_csv_that_begins_like_telemetry_is_not_replaced(capsys):
    Path("t.csv").write_text("time_s,lap,comment\n61.2,1,wet\n")
    assert "t.csv exists" in refused("drive sample --ticks 9 --telemetry t.csv", capsys)


@pytest.mark.parametrize("other", ["out", "./out", "link/out", "OUT"])
def test_two_outputs_with_one_path_are_refused(capsys, other):
    Path("link").symlink_to(".")
    assert run(f"drive sample --ticks 9 --telemetry out --replay {other}".split()) == 2
    assert "telemetry and replay are both" in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "command",
    [
        "drive sample --track hotlap-oval --track hotlap-hills",
        "overtake sample --track=hotlap-oval --track hotlap-hills",
        "race sample --car hotlap-gt --car other",
        "evolve --from driver --from mix",
        "drive sample --telemetry a.csv --telemetry b.csv",
    ],
)
def test_a_second_track_car_driver_or_file_is_not_dropped(capsys, command):
    assert "is given 2 times" in refused(command, capsys)


def test_several_tracks_are_refused_in_python_too():
    with pytest.raises(hotlap.InputError, match="takes one"):
        hotlap.drive("sample", track=["hotlap-oval", "hotlap-hills"])


@pytest.fixture
def home(scratch, monkeypatch):
    folder = scratch / "home"
    shutil.copytree(STORED / "0.1.0", folder, ignore=shutil.ignore_patterns("stopped"))
    write(folder / "t.xml", oval())
    write(folder / "s.xml", {"Rear Wing": {"angle": (9, "deg")}})
    (folder / "c.toml").write_text('track = "~/t.xml"\nsetup = "~/s.xml"\ncar = "hotlap-gt"')
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "drive ~/drivers/neural.json --track ~/t.xml --setup ~/s.xml --ticks 9 --telemetry ~/out",
        "race sample --setup ~/s.xml --laps 1 --replay ~/out",
        f"evolve --config ~/c.toml --from ~/drivers/neural.json {SMALL} --out ~/out",
        "peons --from ~/peons.json --seconds 1 --out ~/out",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_tilde_is_the_home_folder_in_every_option(home, command):
    assert run(command.split()) == 0
    assert (home / "out").exists()


def test_a_tilde_is_the_home_folder_in_python(home):
    hotlap.Learner.load("~/learner.json").save("~/again.json")
    hotlap.Replay.load(Path("~/replay.json"))
    hotlap.evolve(Path("~/t.xml"), laps=1, population=2, polish=0, out=Path("~/run"))
    assert {"again.json", "run"} <= {path.name for path in home.iterdir()}


def test_a_name_that_only_begins_with_a_tilde_is_a_name():
    assert run(["drive", "sample", "--ticks", "9", "--replay", "~draft.json"]) == 0
    assert Path("~draft.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_valid_in_the_locale_work(capfd):
    name = os.fsdecode(b"caf\xe9")
    Path(name).mkdir()
    write(Path(name, f"{name}.xml"), oval())
    shutil.copy(hotlap.list_cars()["hotlap-gt"], f"{name}.xml")
    Path(f"{name}.toml").write_text(GRID)
    for command in (
        "evolve --track @ --car @.xml " + SMALL + " --from driver --out @/@",
        "resume @/@",
        "drive @/@ --telemetry @.csv --replay @.json",
        "race @/@ sample --laps 1 --replay @.json",
        "evolve --method fastest --track @ --car @.xml --minutes 0.001 --tune-setup --against @/@",
        "driver info @/@",
        "driver export @/@ --out @.c",
        "driver export @/@ --out @.png",
        "driver mix @/@ overtaker --out @-mix.json",
        "track export @ --out @/@",
        "experiment @.toml --out @",
    ):
        assert run([*command.replace("@", name).split(), "--json"]) == 0, command
        assert json.loads(capfd.readouterr().out)
