"""A dense driver in real TORCS: python benchmarks/ace.py MEASURE ROBOT_LAPS.csv TRACK...

The CSV has the columns `track`, `car` and `best_lap_s`. The measures are:

  laps     three laps alone, exact and noisy, beside the best robot and `brisk`
  races    five laps from last place, behind four robots
  adapt    two minutes of adapting, and then three laps and that race
  warm-up  10,000 noisy ticks, without and with a warm-up of 100,000
  speed    a batch as a ratio to TORCS, and the exported client's answers and laps
"""

import argparse
import csv
import math
import re
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hotlap
from hotlap.engines.torcs.game import time_robot
from hotlap.engines.torcs.program import require_program

ROBOTS = ["torcs:berniw/3", "torcs:inferno/3", "torcs:bt/2", "torcs:olethros/2"]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("measure", choices=["laps", "races", "adapt", "warm-up", "speed"])
parser.add_argument("robot_laps", type=Path)
parser.add_argument("tracks", nargs="+")
parser.add_argument("--driver", default="ace")
parser.add_argument("--car", default="car1-trb1")
parser.add_argument("--minutes", type=float, default=2)
parser.add_argument("--out", type=Path, help="keep the runs and replays here")
options = parser.parse_args()
rows = list(csv.DictReader(options.robot_laps.read_text().splitlines()))


def alone(driver, track, **more):
    """The second of three laps, and their faults."""
    drive = hotlap.drive(driver, track=track, car=options.car, engine="torcs", laps=3, **more)
    lap_s = drive.lap_times_s[1] if len(drive.lap_times_s) > 1 else math.inf
    is_clean = drive.completed and not (drive.ticks_off_track or drive.damage)
    return lap_s, "clean" if is_clean else f"{drive.ticks_off_track} off, {drive.damage:.0f} damage"


def robot_s(track):
    own = (row for row in rows if (row["track"], row["car"]) == (track, options.car))
    return min((float(row["best_lap_s"]) for row in own), default=math.nan)


def laps(track, _):
    lap_s, faults = alone(options.driver, track)
    noisy_s, noisy_faults = alone(options.driver, track, noisy=True, seed=0)
    figures = {"robot_s": robot_s(track), "brisk_s": alone("brisk", track)[0], "lap_s": lap_s}
    figures |= {"ratio": lap_s / robot_s(track), "faults": faults}
    return figures | {"noisy_s": noisy_s, "slower": noisy_s / lap_s, "noisy_faults": noisy_faults}


def races(track, folder, driver=options.driver):
    where = {"track": track, "car": options.car, "engine": "torcs"}
    (race,) = hotlap.race([*ROBOTS, driver], **where, laps=5, replay=folder / f"{track}.json").races
    (own,) = (each for each in race.finishes if each.grid_place > len(ROBOTS))
    best_s = min(each.time_s or math.inf for each in race.finishes if each is not own)
    figures = {"place": own.position, "lead_s": best_s - (own.time_s or math.inf)}
    return figures | {
        "damage": own.damage,
        "off": own.ticks_off_track,
        "end": own.stopped or "flag",
    }


def adapt(track, folder):
    where = {"car": options.car, "engine": "torcs", "out": folder / track}
    run = hotlap.evolve(track, from_driver=options.driver, minutes=options.minutes, seed=0, **where)
    lap_s, faults = alone(run.champion, track)
    figures = {"lap_s": lap_s, "ratio": lap_s / robot_s(track), "faults": faults}
    return figures | races(track, folder, run.champion)


def warm_up(track, _):
    where = {"track": track, "car": options.car, "engine": "torcs", "noisy": True, "seed": 0}
    cold, warm = (
        hotlap.drive(options.driver, **where, ticks=10_000, warm_up=ticks) for ticks in (0, 100_000)
    )
    practice = warm.warm_up
    figures = {"cold_m": cold.distance_m, "warm_m": warm.distance_m}
    figures |= {"gain_%": 100 * (warm.distance_m / cold.distance_m - 1)}
    figures |= {"off": warm.ticks_off_track, "damage": warm.damage}
    figures |= {"warm_up_laps": len(practice.lap_times_s), "warm_up_damage": practice.damage}
    return figures | {"warm_up_end": practice.retired or "flag"}


def batch_rate(track):
    """Simulated seconds per CPU-second, for 1,024 variants that each drive a lap."""
    driver = hotlap.load_driver(options.driver)
    changes = np.random.default_rng(0).normal(0, 0.01, (1024, len(driver.parameters)))
    start_s = time.process_time()
    where = {"track": track, "car": options.car, "laps": 1, "workers": 1}
    results = hotlap.evaluate(driver, driver.parameters + changes, **where)
    return results.time_s.sum() / (time.process_time() - start_s)


def client(track, folder):
    """Its second lap through the server, and how long each tick took from datagram to answer."""
    path = hotlap.export_driver(options.driver, folder / "client.py", car=options.car)
    names, times_s = runpy.run_path(str(path))["main"].__globals__, []
    read, write = names["_read_state"], names["write_groups"]
    names["_read_state"] = lambda *given: (times_s.append(-time.perf_counter()), read(*given))
    laps_s = []
    names["print"] = lambda line, **_: laps_s.append(float(line.split()[2]))

    def timed_write(groups):
        datagram = write(groups)
        if times_s and times_s[-1] < 0:
            times_s[-1] += time.perf_counter()
        return datagram

    names["write_groups"] = timed_write
    serve = f"-m hotlap scr serve --engine torcs --port 0 --laps 2 --car {options.car} --track"
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *serve.split(), track], **pipes) as server:
        line = next(line for line in server.stderr if line.startswith("Listening"))
        sys.argv[1:] = "--port", re.findall(r":(\d+)", line)[0]
        names["main"](names["DRIVER"], names["drive_dense"])
    return laps_s[1], 1000 * np.array([each for each in times_s if each > 0])


def speed(track, folder):
    loaded, program = hotlap.load_track(track), require_program(None)
    rates = np.max([(batch_rate(loaded), time_robot(program, loaded, 20).rate) for _ in "abc"], 0)
    lap_s, answers_ms = client(track, folder)
    figures = {"batch_vs_torcs": rates[0] / rates[1], "client_s": lap_s}
    figures["of_drive"] = lap_s / alone(options.driver, track)[0]
    shares = {"median_ms": 50, "99%_ms": 99, "99.9%_ms": 99.9, "worst_ms": 100}
    return figures | {name: np.percentile(answers_ms, share) for name, share in shares.items()}


def show(first, cells):
    print("", first, *(c if isinstance(c, str | int) else f"{c:.3f}" for c in cells), "", sep=" | ")
    sys.stdout.flush()


with tempfile.TemporaryDirectory() as spare:
    (folder := options.out or Path(spare)).mkdir(exist_ok=True)
    found = []
    for track in options.tracks:
        found.append(globals()[options.measure.replace("-", "_")](track, folder))
        if len(found) == 1:
            show("track", found[0])
        show(track, found[-1].values())
    columns = zip(*(each.values() for each in found), strict=True)
    show("median", ("" if isinstance(c[0], str) else statistics.median(c) for c in columns))
