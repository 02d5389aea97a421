import json
import math
import os
import shlex
import signal
import subprocess
import sys

import pytest
from own_drivers.mine import drive
from processes import children_of, is_running, wait_for
from run_folders import StopError, stop_after

import hotlap
from hotlap import InputError, InputWarning
from hotlap.cli import run

pytestmark = pytest.mark.usefixtures("own_drivers")
# However slow the machine, that is time for one generation and no more.
BRIEF = {"track": "hotlap-oval", "engine": "sim", "minutes": 1e-6, "seed": 1, "workers": 1}


def searched(driver, generations, **settings):
    """The result of so many generations, which a search in one folder has been stopped after."""
    settings = BRIEF | {"out": "search"} | settings
    with pytest.raises(StopError):
        hotlap.tune(driver, **settings | {"minutes": 60}, progress=stop_after(generations + 1))
    return hotlap.tune(driver, **settings)


def test_it_finds_a_faster_clean_lap_that_the_pasted_constants_repeat():
    result = searched(drive, 4, vary=["top_m_s=20:80", "braking = 2:12"])
    assert result.clean
    assert result.lap_time_s < 0.85 * result.start_lap_time_s
    assert result.candidates == 4 * 12
    assert eval(f"dict({result.paste})") == result.constants
    again = hotlap.drive(lambda senses: drive(senses, **result.constants), track="hotlap-oval")
    assert (again.lap_times_s[1], again.ticks_off_track) == (result.lap_time_s, 0)


@pytest.mark.slow
def test_a_winner_on_corkscrew_is_faster_and_clean_in_torcs(game):
    result = searched("mine.py:drive", 25, track="corkscrew", engine=None, workers=None)
    assert (result.engine, result.clean) == ("torcs", True)
    assert result.lap_time_s < 0.85 * result.start_lap_time_s


def test_it_goes_on_in_its_folder_only_for_the_same_search():
    assert searched(drive, 1).candidates == 12
    assert searched(drive, 2).candidates == 36
    with pytest.raises(InputError, match="another `vary`"):
        hotlap.tune(drive, **BRIEF, vary={"aim": (0, 1)}, out="search")
    with pytest.raises(InputError, match="run its `hotlap tune` again"):
        hotlap.resume("search")


def test_it_keeps_the_start_if_nothing_else_is_clean():
    result = hotlap.tune(drive, **BRIEF, vary={"centring": (-9, -8)})
    assert (result.constants, result.clean) == ({"centring": 0.4}, True)
    assert result.lap_time_s == result.start_lap_time_s


def test_whole_numbers_open_keywords_and_failing_constants():
    def odd(senses, beam: int = 9, **more):
        return drive(senses, top_m_s=math.sqrt(more["squared"]) + 0 * senses.beams_m[beam])

    with pytest.warns(InputWarning, match="passed over: .*test_tune.py:.*math domain error"):
        result = searched(odd, 2, vary={"beam": (0, 18), "squared": (-900, 1200)})
    assert isinstance(result.constants["beam"], int)
    assert result.lap_time_s < result.start_lap_time_s


def test_a_scripted_drivers_constants_can_be_tuned():
    result = hotlap.tune("sample-slow", **BRIEF, vary="top_kmh=100:160", standing_start=True)
    assert result.lap_time_s < result.start_lap_time_s


@pytest.mark.slow
def test_a_programs_command_is_filled_in(capsys):
    command = "scr:python3 snake.py --port {port} --speed {kmh}"
    flags = "--vary kmh=60:140 --track hotlap-oval --engine sim --minutes 1e-6 --standing-start"
    assert run(["tune", command, *flags.split(), "--seed", "1", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    (pasted,) = shlex.split(result["paste"])
    assert pasted == command.replace("{kmh}", str(result["constants"]["kmh"]))
    (lap_s,) = hotlap.drive(pasted, track="hotlap-oval", laps=1).lap_times_s
    assert lap_s == result["lap_time_s"] < result["start_lap_time_s"]


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_workers_that_are_still_starting_end_with_it(send, number):
    command = [sys.executable, "-m", "hotlap", "tune", "mine.py:drive", "--engine", "sim"]
    how = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*command, "--workers", "2"], **how) as process:
        # Two more than the workers keep track of their semaphores.
        pids = wait_for(lambda: len(found := children_of(process.pid)) == 4 and found)
        send(process.pid, number)
        message = process.communicate(timeout=60)[1]
    assert number == signal.SIGKILL or ("Stopped." in message and "Traceback" not in message)
    wait_for(lambda: not any(map(is_running, pids)), 20)


@pytest.mark.parametrize(
    ("driver", "vary", "cause"),
    [
        (drive, "aim", "NAME=LOW:HIGH"),
        (drive, "aim=2:1", "from low to high"),
        (drive, "aim=0,5:1", "must be a number"),
        (drive, "aim=0:inf", "finite"),
        (drive, ["aim=0:1"] * 2, "twice"),
        (drive, "brakng=0:1", "did you mean braking"),
        (lambda _: None, None, "nothing to tune"),
        ("mix", None, "use `evolve --from`"),
        ("scr:false {port} {x}", "x=0:1", "its program crashed"),
    ],
)
def test_what_cannot_be_tuned_is_refused_and_leaves_nothing(driver, vary, cause, scratch):
    with pytest.raises(InputError, match=cause):
        hotlap.tune(driver, **BRIEF, vary=vary)
    assert not (scratch / "runs").exists()
