"""Real TORCS as the judge and the baseline."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context

import hotlap
from benchmarks.markdown import number
from hotlap.engines.torcs.game import robot_laps_s, time_robot
from hotlap.engines.torcs.program import StockRobot, require_program
from hotlap.experiments.bench import TORCS_LAPS

CAR = "car1-trb1"
ROBOTS = [StockRobot(*each) for each in [("berniw", 3), ("inferno", 3), ("bt", 2), ("olethros", 2)]]
ROBOT_LAPS = 5
BEST_ROBOT = (
    f"The best robot's time is the fastest of {ROBOT_LAPS} laps by berniw, inferno, bt or "
    "olethros, each alone and with its own setup."
)
NOT_CLEAN = r"A lap is clean unless \* marks it."


def in_parallel(function, *lists):
    """Like `map`, with a process for each core."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(function, *lists))


def stock_tracks():
    return [name for name in hotlap.list_tracks() if not name.startswith("hotlap-")]


def torcs_rate(track, cars=1):
    """Simulated seconds per CPU-second with the robot `bt`. Other work only ever slows a round."""
    race = require_program(None), hotlap.load_track(track), TORCS_LAPS // cars, cars
    return max(time_robot(*race).rate for _ in range(3))


def best_robot_s(track):
    program, loaded, laps_s = require_program(None), hotlap.load_track(track), []
    for robot in ROBOTS:
        with suppress(hotlap.EngineError):  # It finished no lap.
            laps_s += robot_laps_s(program, loaded, robot, ROBOT_LAPS)
    return min(laps_s)


def judged(driver, engine="torcs", **how):
    return lap_and_faults(hotlap.drive(driver, engine=engine, **how))


def lap_and_faults(drive):
    """A drive's second lap and its faults."""
    return {
        "lap_s": drive.lap_times_s[1] if len(drive.lap_times_s) > 1 else None,
        "completed": drive.completed,
        "off": drive.ticks_off_track,
        "damage": drive.damage,
    }


def is_clean(drive):
    return drive["completed"] and not (drive["off"] or drive["damage"])


def marked(drive):
    """A drive's lap, with a star unless it was clean."""
    return number(drive["lap_s"]) + ("" if is_clean(drive) else r"\*")
