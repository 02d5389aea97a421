"""What a lap of `corkscrew` costs with a user's own driver, beside TORCS's robot in the same run.

Run: python benchmarks/hosted.py
"""

import sys
from pathlib import Path

import hotlap
from hotlap.engines.torcs.game import time_robot
from hotlap.engines.torcs.program import require_program
from hotlap.training.trainer import cpu_clock_s

OWN = Path(__file__).parents[1] / "tests/own_drivers"
DRIVERS = {
    "A function": f"{OWN}/mine.py:drive",
    "A function for snakeoil": f"snakeoil:{OWN}/snake.py:drive_example",
    "The same as a program": f"scr:'{sys.executable}' '{OWN}/snake.py' --port {{port}}",
}


def lap(driver, track):
    """Its CPU time, with that of any program, and its simulated time."""
    start_s = cpu_clock_s()
    result = hotlap.drive(driver, track=track, laps=1)
    return cpu_clock_s() - start_s, result.simulated_s


if __name__ == "__main__":
    track = hotlap.load_track("corkscrew")
    torcs = max(time_robot(require_program(None), track, 20).rate for _ in range(3))
    for name, driver in DRIVERS.items():
        (whole_s, lap_s), (loaded_s, _) = (
            sorted(lap(driver, each) for _ in range(5))[2] for each in ("corkscrew", track)
        )
        print(f"{name}: {whole_s:.3f} s of CPU for a lap of {lap_s:.0f} s; ", end="")
        print(f"{loaded_s:.3f} s on a loaded track, {lap_s / loaded_s / torcs:.2f} times TORCS")
