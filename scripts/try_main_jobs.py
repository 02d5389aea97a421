"""Run Hotlap's main jobs as a user would, on any system, with the Python that runs this script.

Run: python scripts/try_main_jobs.py [JOB...]

It needs an installed Hotlap and no TORCS. The jobs of an extra run only if that is installed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import urllib.request
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path

import psutil

OWN_DRIVERS = Path(__file__).absolute().parents[1] / "tests/own_drivers"
HOTLAP = [sys.executable, "-m", "hotlap"]
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
PIPES |= {"text": True, "errors": "replace"}
SNAKE = f'scr:"{sys.executable}" snake.py --port {{port}}'
LONGEST_S = 1200


def output_of(command, *, shell=False):
    done = subprocess.run(command, shell=shell, timeout=LONGEST_S, **PIPES)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def hotlap(line, *more):
    return json.loads(output_of([*HOTLAP, *line.split(), *more, "--json"]))


@contextmanager
def started(line, ready):
    """The running command, and the first match of `ready` in its messages."""
    with subprocess.Popen([*HOTLAP, *line.split()], **PIPES) as process:
        try:
            found = (re.search(ready, line) for line in process.stderr)
            yield process, ready and next(filter(None, found))
        finally:
            process.kill()


def check_nothing_is_left(word):
    def left():
        own = [each for each in psutil.process_iter(["cmdline", "cwd"]) if each.info["cwd"]]
        own = [each for each in own if Path(each.info["cwd"]) == Path.cwd()]
        return [each for each in own if word in " ".join(each.info["cmdline"] or ())]

    assert not psutil.wait_procs(left(), 15)[1], left()


def evolve():
    line = "evolve --track hotlap-oval --laps 300 --polish 20 --seed 1 --out"
    run = hotlap(line, str(Path("my runs", "R&D")))
    assert run["clean"]
    assert hotlap("drive", run["folder"])["lap_times_s"][1] == run["lap_time_s"]
    # The command that it suggests must work as it stands, in this system's own shell.
    output_of(f'"{sys.executable}" -m {run["next_command"]}', shell=True)
    return f"a clean lap of {run['lap_time_s']} s"


def resume():
    """A run is killed while another program holds its checkpoint open."""
    line = "evolve --track hotlap-oval --laps 3000 --polish 5 --seed 2 --out"
    checkpoint = Path("killed/checkpoint.json")
    with started(f"{line} killed", "") as (process, _):
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.05)
        with checkpoint.open():
            time.sleep(1.5)
    assert not Path("killed/champion.json").exists()
    resumed, whole = hotlap("resume killed"), hotlap(f"{line} whole")
    assert resumed["lap_time_s"] == whole["lap_time_s"]
    assert Path("killed/laps.csv").read_bytes() == Path("whole/laps.csv").read_bytes()
    return "the same laps as a run that was left alone"


def tune():
    where = "--track hotlap-oval --minutes 0.5 --seed 0"
    function = hotlap(f"tune mine.py:drive {where}")
    program = hotlap(f"tune {where} --vary kmh=60:140", f"{SNAKE} --speed {{kmh=70}}")
    for result in (function, program):
        assert result["clean"]
        assert result["lap_time_s"] < result["start_lap_time_s"]
    check_nothing_is_left("snake.py")
    return "a function and an SCR program both got faster"


def race():
    crashing = f"{SNAKE} --fail crash"
    line = "race --track hotlap-oval --laps 1 --replay race.json ace mine.py:drive"
    (result,) = hotlap(line, SNAKE, crashing)["races"]
    stopped = [each["stopped"] for each in result["finishes"]]
    assert stopped == [None, None, None, "its program crashed"], stopped
    check_nothing_is_left("snake.py")
    return "an SCR program finished, and one that crashed retired alone"


def serve():
    hotlap("driver export mix --out client.py")
    line = "scr serve --track hotlap-oval --laps 2 --port 0 --json"
    with started(line, r"Listening.*:(\d+)") as (server, port):
        printed = output_of([sys.executable, "-S", "client.py", "--port", port[1]])
        (client,) = json.loads(server.communicate(timeout=60)[0])["clients"]
    assert client["completed"]
    assert "Lap 1" in printed
    return f"an exported client lapped in {client['lap_times_s'][1]} s"


def search():
    where = "--track hotlap-oval --engine sim --minutes 0.2 --seed 0"
    runs = hotlap(f"evolve --method fastest {where}"), hotlap(f"evolve --from ace {where}")
    assert all(run["lap_time_s"] for run in runs)
    return "a racing line, and `ace` adapted"


def compare():
    assert Path(hotlap("compare mine.py:drive brisk --track hotlap-oval")["picture"]).exists()
    return "a picture"


def championship():
    line = "championship --track hotlap-oval --warm-up 500 --qualifying 500 --races 2 --laps 1"
    result = hotlap(f"{line} ace mine.py:drive", SNAKE)
    assert len(result["standings"]) == 3
    assert [each for each in result["incidents"] if "program" in json.dumps(each)] == []
    check_nothing_is_left("snake.py")
    return "three entries and a report"


def tracks():
    folder = hotlap("track generate --seed 7 --hills 20 --out tracks")["path"]
    assert hotlap("drive sample --laps 1 --telemetry laps.csv --track", folder)["completed"]
    return "a generated track was written, read and driven"


def lab():
    Path("grid.toml").write_text("runs = 2\n[settings]\nlaps = 20\n[grid]\nslot = [500, 1000]")
    assert Path(hotlap("experiment grid.toml")["report"]).exists()
    return "a grid's report"


def video():
    hotlap("drive brisk --ticks 100 --video lap.mp4")
    assert Path("lap.mp4").stat().st_size > 10_000
    return "an MP4 file"


def bullet():
    assert hotlap("drive brisk --engine bullet --laps 1")["completed"]
    return "a lap"


def gym():
    code = "import gymnasium, hotlap.gym; e = gymnasium.make_vec('Hotlap-v0', 8); e.reset(seed=0)"
    output_of([sys.executable, "-c", f"{code}; e.step(e.action_space.sample())"])
    return "a vector environment stepped"


def web():
    ask = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with started("web --port 0 --data studio", r"http://\S+:\d+") as (_, url):
        end_s = time.monotonic() + LONGEST_S
        while json.load(ask(f"{url[0]}/shared/status"))["state"] != "ready":
            assert time.monotonic() < end_s
            time.sleep(1)
        assert b"/tracks/" in ask(f"{url[0]}/shared").read()
    check_nothing_is_left("worker")
    return "the studio bred a generation"


CORE = evolve, resume, tune, race, serve, search, compare, championship, tracks
EXTRAS = {lab: "statsmodels", video: "av", bullet: "panda3d", gym: "gymnasium", web: "fastapi"}


def passes(job):
    try:
        print(f"ok      {job.__name__}: {job()}", flush=True)
    except Exception:
        print(f"FAILED  {job.__name__}\n{traceback.format_exc()}", flush=True)
        return False
    return True


if __name__ == "__main__":
    jobs = [*CORE, *(job for job, module in EXTRAS.items() if find_spec(module))]
    jobs = [globals()[name] for name in sys.argv[1:]] or jobs
    # Users' folders have spaces and accents in their names.
    with tempfile.TemporaryDirectory(prefix="Zoë's laps ") as folder, chdir(folder):
        os.environ |= {"HOTLAP_TORCS_DIR": "none", "HOTLAP_LOG_DIR": str(Path(folder, "logs"))}
        for name in ("mine.py", "snake.py"):
            shutil.copy(OWN_DRIVERS / name, name)
        failures = sum(not passes(job) for job in jobs)
    sys.exit(bool(failures))
