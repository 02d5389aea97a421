"""How fast real TORCS is on this machine, with its own robots."""

import itertools
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from hotlap.engines.torcs.program import Program, StockRobot
from hotlap.engines.torcs.stage import Stage
from hotlap.errors import EngineError
from hotlap.world.tracks.track import Track

_FIRST_BT = 2  # It drives car1-trb1.
_TIMEOUT_S = 600


class Speed(NamedTuple):
    simulated_s: float
    cpu_s: float

    @property
    def rate(self) -> float:
        return self.simulated_s / self.cpu_s


def children_cpu_s() -> float:
    """CPU time of the child processes that have ended."""
    return os.times().children_user + os.times().children_system


def _race(
    program: Program, track: Track, robots: list[StockRobot], laps: int
) -> tuple[list[float], float]:
    """The times at which the leader's laps ended, and the CPU time. No code of Hotlap's is in the
    process."""
    with tempfile.TemporaryDirectory(prefix="hotlap-") as scratch:
        stage = Stage(Path(scratch), program)
        stage.prepare(track, robots, laps, burn=True)
        before_s = children_cpu_s()
        done = subprocess.run(
            [*stage.command, "-r", stage.race_file],
            cwd=stage.data,
            env=program.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_S,
        )
    times_s = re.findall(r"Sim Time:\s*([\d.]+)", done.stdout)
    if done.returncode or not times_s:
        raise EngineError(f"TORCS's robot finished no lap (exit status {done.returncode})")
    return list(map(float, times_s)), children_cpu_s() - before_s


def time_robot(program: Program, track: Track, laps: int, cars: int = 1) -> Speed:
    """Race the robot `bt`, or several."""
    robots = [StockRobot("bt", _FIRST_BT + index) for index in range(cars)]
    ends_s, cpu_s = _race(program, track, robots, laps)
    return Speed(ends_s[-1], cpu_s)


def robot_laps_s(program: Program, track: Track, robot: StockRobot, laps: int) -> list[float]:
    ends_s, _ = _race(program, track, [robot], laps)
    return [end_s - start_s for start_s, end_s in itertools.pairwise([0.0, *ends_s])]
