"""What each driver does about a fixed series of observations. With no feedback, rounding cannot
grow, so this catches smaller slips than a trajectory does."""

import numpy as np

import hotlap
from hotlap.engines.engine import Engine
from hotlap.engines.sensors.state import ControlledCars
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

TICKS, EVERY = 900, 15
CONTROLS = ("throttle", "brake", "steer", "clutch", "wanted_gear")


def observations():
    """Slow waves that pass through turns, slides, wheelspin, traffic, a stall and the grass."""
    time_s = 0.02 * np.arange(TICKS)

    def wave(period_s, phase=0.0):
        return np.sin(np.add.outer(time_s * 2 * np.pi / period_s, phase))

    speed_m_s = 28 + 29 * wave(13.0, -1.3)
    return {
        "time_s": time_s,
        "station_m": 30 * time_s,
        "angle_rad": 0.3 * wave(2.3) + 1.1 * wave(17.0, 3.0) ** 9,
        "track_position": 0.6 * wave(3.7) + 0.8 * wave(29.0) ** 21,
        "speed_x_m_s": speed_m_s,
        "speed_y_m_s": 2 * wave(1.7),
        "revs_rad_s": 550 + 350 * wave(2.9),
        "gear": np.floor(3.5 + 3 * wave(11.0, -1.3)),
        "spin_rad_s": 3 * (speed_m_s[:, None] + 4 * wave(1.1, np.arange(4))),
        "beams_m": 60 + 55 * wave(4.3, 0.41 * np.arange(32)),
        "opponents_m": 110 + 90 * wave(7.9, 0.05 * np.arange(36)),
    }


class Playback(Engine):
    length_m, line_up, put_back_on_road = 1000.0, None, None

    def __init__(self):
        super().__init__(ControlledCars.zeros(1), 1)
        self.series, self.tick = observations(), 0

    def step(self):
        self.tick = min(self.tick + 1, TICKS - 1)

    def sense(self):
        self.observations.update(0, {name: rows[self.tick] for name, rows in self.series.items()})


def answers(driver):
    batch = Batch(Playback(), [hotlap.load_driver(driver)], [hotlap.load_car("hotlap-gt")])
    _, readings = batch.record(Limits(TICKS))
    return {name: readings[name][::EVERY].astype(float).round(4).tolist() for name in CONTROLS}
