"""The drives whose trajectories are pinned.

After a change that is meant to move them, run `python -m golden.drives` in `tests`.
"""

import json
import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from golden.answers import answers

import hotlap

PINNED = Path(__file__).with_name("trajectories.json")
LINE = Path(__file__).parents[1] / "stored/0.1.0/drivers/line.json"
TICKS, EVERY = 600, 50
COLUMNS = ("x_m", "y_m", "speed_x_m_s", "steer", "throttle", "brake", "gear", "recovering")


class Kart:
    """A game that pulls to the left, so that its driver needs recovery."""

    tick_ms = 25

    def place(self, track, x_m, y_m, yaw_rad):
        self.motion = hotlap.Motion(x_m, y_m, yaw_rad + 0.9, 0.0)

    def step(self, controls):
        x_m, y_m, yaw_rad, speed_m_s = self.motion[:4]
        push = math.copysign(controls.throttle, controls.gear) - controls.brake * np.sign(speed_m_s)
        speed_m_s += 0.025 * (8 * push - 0.2 * speed_m_s)
        yaw_rad += 0.025 * speed_m_s * (0.03 * controls.steer + 0.01)
        x_m += 0.025 * speed_m_s * math.cos(yaw_rad)
        y_m += 0.025 * speed_m_s * math.sin(yaw_rad)
        self.motion = hotlap.Motion(x_m, y_m, yaw_rad, speed_m_s)
        return self.motion


def solo(driver, engine, track="hotlap-hills"):
    with TemporaryDirectory() as folder:
        file = Path(folder, "drive.csv")
        car = None if engine == "bullet" else "hotlap-gt"
        hotlap.drive(driver, engine=engine, track=track, car=car, ticks=TICKS, telemetry=file)
        rows = np.genfromtxt(file, delimiter=",", names=True)[EVERY - 1 :: EVERY]
    return {name: rows[name].round(4).tolist() for name in COLUMNS}


def in_traffic(driver, engine):
    with TemporaryDirectory() as folder:
        file, field = Path(folder, "race.json"), ["all-senses", "driver", driver]
        hotlap.race(field, engine=engine, track="hotlap-oval", car="hotlap-gt", laps=1, replay=file)
        car = hotlap.Replay.load(file).races[0].cars[-1]
    return {name: getattr(car, name)[10:130:10] for name in COLUMNS[:6]}


DRIVES = {
    **{f"sim {name}": partial(solo, name, "sim") for name in hotlap.list_drivers()},
    **{
        f"{engine} {name}": partial(solo, name, engine)
        for engine in ("torcs", "bullet")
        for name in ("driver", "mix", "brisk")
    },
    **{f"{engine} line": partial(solo, LINE, engine, None) for engine in ("sim", "torcs")},
    **{f"own {name}": partial(solo, name, "golden.drives:Kart") for name in ("driver", "sample")},
    **{f"{engine} race": partial(in_traffic, "mix", engine) for engine in ("sim", "torcs")},
    **{f"answers {name}": partial(answers, name) for name in hotlap.list_drivers()},
    "answers line": partial(answers, LINE),
}

if __name__ == "__main__":
    rows = (f"{json.dumps(name)}: {json.dumps(drive())}" for name, drive in DRIVES.items())
    PINNED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
