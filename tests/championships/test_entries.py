"""Users' own drivers as entries: their memory, their files, and their failures."""

import csv
import shutil
import sys
import threading
from pathlib import Path
from zipfile import ZipFile

import pytest

import hotlap
from hotlap import InputError
from hotlap.championships import entries
from hotlap.policies.hosted import isolated, program

SMALL = {"track": "hotlap-oval", "car": "hotlap-gt", "warm_up": 150, "qualifying": 300}
SMALL |= {"races": 1, "laps": 1, "workers": 1, "out": "cup"}
SNAKE = f"scr:{sys.executable} snake.py --port {{port}}"
DIARIST = """
import pathlib, sys
import snake
with open("diary.txt", "a") as diary:
    print(*sys.argv[2:4], pathlib.Path(sys.argv[4]).samefile("."), file=diary)
print(pathlib.Path("diary.txt").read_text(), end="")
sys.argv[1:] = "--port", sys.argv[1]
snake.main()
"""


def small(drivers, **changes):
    return hotlap.championship(drivers, **SMALL | changes)


def failures(result):
    return [(x.driver, x.stage, x.what) for x in result.incidents if x.is_serious]


def logs_of(result, name):
    return [x.log.read_text() for race in result.races for x in race.finishes if x.driver == name]


def test_a_class_remembers_from_stage_to_stage_on_one_track(own_drivers):
    result = small({"Learner": "entrants.py:Learner"}, track=["hotlap-oval"] * 2, races=2)
    assert logs_of(result, "Learner") == ["warm-up qualifying race\n"] * 4


def test_a_function_keeps_its_globals_and_may_be_given_as_an_object(own_drivers):
    seen = set()

    def drive(senses):
        seen.add(senses.stage)
        return hotlap.Controls(throttle=0.5 * ("warm-up" in seen))

    result = small([drive, "sample-slow"], races=0)
    assert min(each.distance_m for each in result.qualifying) > 10
    assert seen == set()


def test_a_driver_that_cannot_be_pickled_is_loaded_again_by_its_name(scratch):
    Path("locked.py").write_text(
        "import threading, hotlap\nLOCK = threading.Lock()\n"
        "def drive(senses): return hotlap.Controls(throttle=0.5 * (not LOCK.locked()))"
    )
    assert small(["locked.py:drive"], races=0).qualifying[0].distance_m > 10
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be pickled"):
        small([lambda senses: lock])


def test_a_program_is_told_its_stage_and_has_its_own_folder_on_each_track(own_drivers):
    Path("diarist.py").write_text(DIARIST)
    command = f"scr:{sys.executable} diarist.py {{port}} {{stage}} {{track}} {{folder}}"
    result = small({"a": command, "b": command}, track=["hotlap-oval", "hotlap-fast"])
    for name in "ab":
        assert [log.splitlines()[:3] for log in logs_of(result, name)] == [
            [f"{stage} {track} True" for stage in range(3)]
            for track in ("hotlap-oval", "hotlap-fast")
        ]
    assert ZipFile("cup/1-hotlap-oval/2-b/qualifying.zip").namelist() == ["diary.txt"]
    assert not Path("diary.txt").exists()


def test_an_entry_that_crashes_or_hangs_loses_only_that_run(own_drivers, monkeypatch):
    monkeypatch.setattr(isolated, "SILENCE_S", 2.0)
    names = "raises_in_races", "dies_in_the_warm_up", "hangs_in_qualifying", "Locked"
    result = small({name: f"entrants.py:{name}" for name in names})
    lock = "its memory could not be kept: TypeError: cannot pickle '_thread.lock' object"
    raised = "entrants.py:35: ValueError: <b>lost</b> (2.02 s into the drive)"
    assert failures(result) == [
        ("dies_in_the_warm_up", "warm-up", "its program crashed"),
        ("Locked", "warm-up", lock),
        ("hangs_in_qualifying", "qualifying", "its program did not answer"),
        ("Locked", "qualifying", lock),
        ("raises_in_races", "race", f"its program crashed: {raised}"),
    ]
    assert [each.stopped for each in result.races[0].finishes[:3]] == [None] * 3


def test_so_does_a_program(own_drivers, monkeypatch):
    monkeypatch.setattr(program, "SILENCE_S", 2.0)
    field = {how: f"{SNAKE} --fail {how}" for how in ("crash", "hang")} | {"sound": SNAKE}
    result = small(field, warm_up=0, qualifying=100)
    assert failures(result) == [
        ("crash", "race", "its program crashed: now I crash"),
        ("hang", "race", "its program did not answer: now I hang"),
    ]
    assert (result.standings[0].driver, result.standings[0].points) == ("sound", 14)


def test_a_script_that_never_finishes_loading_is_named(scratch, monkeypatch):
    monkeypatch.setattr(entries, "LOAD_S", 0.5)
    Path("waits.py").write_text("import time\ntime.sleep(1000)")
    with pytest.raises(InputError, match=r"late: .*waits.py:2: .*still loading after 0.5 s"):
        small({"late": "waits.py:drive"})


def test_a_time_limit_counts_the_ticks_that_an_entry_misses(own_drivers):
    field = {"function": "entrants.py:dawdles", "program": f"{SNAKE} --pause 0.5", "ace": "ace"}
    free = small({"function": field["function"]}, races=0, out="free")
    timed = small(field, timeout=0.01, warm_up=0, races=0)
    missed = {each.driver: each.missed_ticks for each in timed.standings}
    assert (free.standings[0].missed_ticks, missed["ace"]) == (0, 0)
    assert min(missed["function"], missed["program"]) > 10
    assert [each.stopped for each in timed.qualifying] == [None] * 3
    assert ("program", "qualifying", f"answered too late in {missed['program']} ticks") in failures(
        timed
    )


def test_two_teams_may_have_modules_of_the_same_names(scratch):
    for team, throttle in {"slow": 0.2, "fast": 0.6}.items():
        (scratch / team).mkdir()
        (scratch / team / "helper.py").write_text(f"THROTTLE = {throttle}")
        (scratch / team / "gear.txt").write_text("1")
        (scratch / team / "driver.py").write_text(
            "import helper, hotlap\n"
            "def drive(senses):\n"
            "    gear = int(open('gear.txt').read())\n"
            "    return hotlap.Controls(throttle=helper.THROTTLE, gear=gear)"
        )
    field = {team: {"driver": "driver.py:drive", "files": team} for team in ("slow", "fast")}
    fast, slow = small(field, races=0).qualifying
    assert (fast.driver, fast.stopped, slow.stopped) == ("fast", None, None)
    assert fast.distance_m > 1.3 * slow.distance_m > 0


def test_a_files_paths_start_at_its_own_folder_and_flags_win(own_drivers):
    Path("league/team").mkdir(parents=True)
    shutil.move("mine.py", "league")
    shutil.move("snake.py", "league/team")
    hotlap.export_track("hotlap-oval", "league", format="csv")
    Path("league/cup.toml").write_text(f"""
        Title = "Spring cup"
        track = "hotlap-oval.csv"
        warm-up = 10
        qualifying = 100
        races = 5
        out = "results"
        [entries]
        "Ünï code" = "mine.py:drive"
        Program = {{ driver = "{SNAKE}", files = "team" }}
    """)
    result = hotlap.championship("league/cup.toml", races=0, workers=1)
    assert (result.title, result.races) == ("Spring cup", ())
    assert result.report == own_drivers / "league/results/report.html"
    assert {(x.driver, x.distance_m > 0) for x in result.qualifying} == {
        ("Ünï code", True),
        ("Program", True),
    }


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("laps = 2", r"under \[entries\]"),
        ("[entries]", "1 to 200 entries"),
        ("lapz = 2\n[entries]\na = 'ace'", "no setting 'lapz'.*laps"),
        ("[entries]\na = 'ace'\nlaps = 2", "put settings above"),
        ("[entries]\na = 'acee'", "a: .*acee"),
        ("[entries]\na = { driver = 'ace', file = '.' }", "file"),
        ("[entries]\na = { driver = 'ace', files = 'gone' }", "is no folder"),
        ("[entries]\n" + "".join(f"a{k} = 'ace'\n" for k in range(201)), "1 to 200 entries"),
    ],
)
def test_a_mistake_in_the_file_is_named(scratch, text, problem):
    Path("cup.toml").write_text(text)
    with pytest.raises(InputError, match=problem):
        hotlap.championship("cup.toml")


def test_a_name_stays_text_in_the_tables_and_out_of_the_paths(scratch):
    names = ["=1+1", "../../up", 'a,"b" 👩\u200d💻']
    result = small(dict.fromkeys(names, "sample"))
    with (result.folder / "standings.csv").open(newline="") as file:
        assert {row["driver"] for row in csv.DictReader(file)} == {"'=1+1", *names[1:]}
    assert [each.name for each in scratch.iterdir()] == ["cup"]
    assert len(list(result.folder.glob("1-hotlap-oval/*/qualifying.json"))) == 3
