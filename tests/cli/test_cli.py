import json
import subprocess
import sys

import pytest

from hotlap.cli import run


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch, no_torcs):
    monkeypatch.chdir(tmp_path)


def json_of(capsys, command):
    assert run([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_command_prints_one_object_with_the_promised_keys(capsys):
    evolved = json_of(capsys, "evolve --laps 40 --seed 1 --track hotlap-oval")
    assert {"champion", "lap_time_s", "simulated_s", "cpu_s"} <= evolved.keys()
    assert json_of(capsys, "resume runs/hotlap-oval-1")["lap_time_s"] == evolved["lap_time_s"]
    driven = json_of(capsys, f"drive {evolved['champion']} --engine sim")
    assert {"completed", "distance_m", "ticks_off_track", "damage"} <= driven.keys()
    assert driven["lap_times_s"][1] == evolved["lap_time_s"]
    assert json_of(capsys, f"driver info {evolved['champion']}")["origin"]["seed"] == 1
    assert json_of(capsys, "track info hotlap-hills")["width_m"] == 10
    assert len(json_of(capsys, "track list")["tracks"]) == 3
    assert [car["format"] for car in json_of(capsys, "car list")["cars"]] == ["TORCS", "VDrift"]
    assert json_of(capsys, "race sample brisk --laps 1")["standings"][0]["driver"] == "brisk"
    assert json_of(capsys, "overtake brisk --trials 9")["trials"] == 9
    assert json_of(capsys, "driver export driver --out d.txt") == {"path": "d.txt"}
    assert json_of(capsys, "driver import d.txt") == {"path": "driver.json"}
    assert json_of(capsys, "driver mix driver.json overtaker") == {"path": "mix.json"}
    assert json_of(capsys, "driver info mix.json")["kind"] == "mix"
    assert json_of(capsys, "doctor")["checks"][0]["ok"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("evolve --laps 3", "(hotlap-gt, engine sim)"),
        ("drive sample", "Lap 2: "),
        ("driver info sample", "scripted"),
        ("driver info mix", "overtaker: inputs"),
        ("driver list", "longest-beam"),
        ("race sample brisk", "best lap"),
        ("race sample brisk --races 2 --grid shuffled", "median on hotlap-fast"),
        ("overtake sample --trials 3", "Success"),
        ("evolve --method offline --generations 2", "2 generations"),
        ("track list", "hotlap-oval"),
        ("track info hotlap-oval", "1576.8"),
        ("doctor", "apt-get install torcs"),
        ("--version", "hotlap 0."),
        ("", "evolve"),
    ],
)
def test_plain_output(capsys, command, expected):
    assert run(command.split()) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evolve --track hotlap-hils", "did you mean hotlap-hills"),
        ("evolve --track short.xml", "cut short"),
        ("evolve --car short.xml", "cut short"),
        ("evolve --setup nowhere.xml", "no such file"),
        ("evolve --laps 0", "laps"),
        ("evolve --laps many", "--laps"),
        ("evolve --population 1", "population"),
        ("evolve --slot -5", "slot"),
        ("evolve --seed -1", "seed"),
        ("evolve --fuel 500", "fuel"),
        ("evolve --engine warp", "engine"),
        ("evolve --method luck", "method"),
        ("evolve --strategy greedy", "strategy"),
        ("evolve --fitness nowhere:f", "cannot load"),
        ("evolve --from sample", "scripted"),
        ("evolve --config short.xml", "this is XML"),
        ("evolve --config typo.toml", "neat.treshold: there is no such setting"),
        ("evolve --out short.xml", "cannot keep a run here"),
        ("evolve --torcs-dir .", "no TORCS here"),
        ("evolve --lap 3", "--laps"),
        ("resume .", "holds no run"),
        ("drive sampel", "did you mean sample"),
        ("drive short.xml", "this is XML, where JSON"),
        ("drive deep.json", "not valid JSON"),
        ("drive sample --ticks 0", "ticks"),
        ("drive sample --telemetry nowhere/t.csv", "telemetry"),
        ("drive", "DRIVER"),
        ("track", "command"),
        ("track info a\x1b[2J\nb.xml", r"a\x1b[2J\nb.xml"),
        (f"track info {'x' * 5000}.xml", "too long"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_bad_input_gets_one_line_and_status_2_and_leaves_nothing(tmp_path, capsys, command, cause):
    files = {
        "short.xml": "<params><section",
        "typo.toml": "[neat]\ntreshold = 1",
        "deep.json": "[" * 99_999,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert run(command.split(" ")) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error
    assert {path.name for path in tmp_path.iterdir()} == files.keys()


@pytest.mark.slow
def test_a_strategy_and_a_fitness_are_found_in_the_working_folder(tmp_path, capsys):
    (tmp_path / "my_ideas.py").write_text(
        "class InTurn:\n"
        "    def select(self, scores, rng): return scores.slots\n"
        "    def finished(self, scores): return scores.slots == len(scores.mean)\n"
        "def constant(stint): return 42\n"
    )
    json_of(
        capsys,
        "evolve --laps 2 --population 3 --strategy my_ideas:InTurn "
        "--fitness my_ideas:constant --out own",
    )
    assert (tmp_path / "own/laps.csv").read_text().endswith(",42.0\n")
    assert json_of(capsys, "resume own")["generations"] > 0


@pytest.mark.slow
def test_a_car_is_measured(bullet, capsys):
    assert json_of(capsys, "car measure hotlap-coupe")["top_speed_kmh"] > 250


def test_help_imports_nothing_heavy():
    code = "import sys, hotlap.cli; hotlap.cli.run(['--help']); "
    code += "print({'numba', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


@pytest.mark.slow
def test_the_first_compile_is_announced_and_the_second_start_needs_none(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTLAP_CACHE_DIR", str(tmp_path / "cache"))
    command = [sys.executable, "-m", "hotlap", "peons", "--seconds", "1"]
    first, second = (
        subprocess.run(command, capture_output=True, text=True, check=True).stderr for _ in range(2)
    )
    assert (first.count("Compiling"), second) == (1, "")
