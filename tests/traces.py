"""The traces recorded from TORCS, and replays of them on the simulator."""

import functools

import numpy as np
from places import SHARED

from hotlap.compiled.kernel import kernel
from hotlap.engines.sensors.beams import Fans, aim, cast_beams
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.sim.step import set_down
from hotlap.world.cars.catalogue import load_car
from hotlap.world.tracks.catalogue import load_track

SINGLE_CAR = ["a-speedway", "g-track-1", "ruudskogen", "wheel-1"]
FIRST_RACING_ROW = 49


class Trace:
    def __init__(self, name):
        rows = np.genfromtxt(SHARED / f"data/traces/{name}.csv.gz", delimiter=",", names=True)
        self.rows = rows[FIRST_RACING_ROW:]
        self.track = load_track(name.removesuffix("-opponents"))
        # The lap clock restarts at the line; the lap that it ended says by how much.
        steps_s = np.diff(self.rows["curLapTime"])
        steps_s += np.where(steps_s < 0, self.rows["lastLapTime"][1:], 0)
        self.tick_ms = np.round(steps_s * 1000)

    def columns(self, prefix, count):
        return np.column_stack([self.rows[f"{prefix}{k}"] for k in range(count)])

    def rate(self, column):
        time_s = np.concatenate([[0], np.cumsum(self.tick_ms)]) / 1000
        return np.gradient(np.unwrap(self.rows[column]), time_s)

    def simulator_at(self, starts):
        """A car in the recorded state of each of these rows."""
        rows = self.rows[starts]
        sim = Simulator(self.track, [load_car("car1-trb1")] * len(starts))
        sim.place(rows["distFromStart"])
        # World coordinates carry six digits, so the place on the track is the finer record.
        offset_m = rows["trackPos"] * self.track.width_m / 2
        pose = self.track.pose_at(rows["distFromStart"], offset_m)
        sim["x_m"], sim["y_m"], sim["yaw_rad"] = pose.x_m, pose.y_m, rows["yaw"]
        sim["gear"] = rows["gear"]
        set_down(sim.blocks, sim.terrain, True)
        cos, sin = np.cos(rows["yaw"]), np.sin(rows["yaw"])
        sim["speed_x_m_s"] = rows["speedGlobalX"] * cos + rows["speedGlobalY"] * sin
        sim["speed_y_m_s"] = rows["speedGlobalY"] * cos - rows["speedGlobalX"] * sin
        sim["speed_z_m_s"] = rows["speedZ"] / 3.6
        sim["z_m"] = sim["z_m"] - sim["height_m"] + rows["z"]
        for angle in ("roll", "pitch", "yaw"):
            sim[f"{angle}_rad"] = rows[angle]
            sim[f"{angle}_rate_rad_s"] = self.rate(angle)[starts]
        sim["spin_rad_s"] = self.columns("wheelSpinVel", 4)[starts]
        sim["revs_rad_s"], sim["fuel_l"] = rows["rpm"] / 10, rows["fuel"]
        sim["steer_rad"] = self.rows["cmd_steer"][np.maximum(starts - 1, 0)] * np.radians(21)
        sim["shift_left_s"] = self.shift_left_s()[starts]
        set_down(sim.blocks, sim.terrain, False)
        return sim

    def shift_left_s(self):
        left_s = np.zeros(len(self.rows))
        for row in range(1, len(left_s)):
            shifted = self.rows["gear"][row] != self.rows["gear"][row - 1]
            left_s[row] = max(
                (0.15 if shifted else left_s[row - 1]) - self.tick_ms[row - 1] / 1000, 0
            )
        return left_s

    def drag_shares(self, starts, tow_m):
        """What the simulator leaves of the drag, this far behind a car that goes as fast."""
        shares, car = [], load_car("car1-trb1")
        for speed_kmh, gap_m in zip(self.rows["speedX"][starts], tow_m, strict=True):
            pair = Simulator(self.track, [car, car], race_size=2)
            pair.place([0, gap_m])
            pair["speed_x_m_s"], pair["brake"] = speed_kmh / 3.6, 0
            pair.step()
            shares.append(pair["drag_share"][0])
        return shares

    def replay(self, ticks=50, starts=None, tow_m=None):
        """Errors in speed (km/h) and position (m) after replaying `ticks` of the controls.

        Some of TORCS's ticks last 22 ms, so each of ours takes the controls at its middle.
        """
        starts = np.arange(0, len(self.rows) - ticks, 5) if starts is None else starts
        sim = self.simulator_at(starts)
        if tow_m is not None:
            sim["drag_share"] = self.drag_shares(starts, tow_m)
        time_ms = np.concatenate([[0], np.cumsum(self.tick_ms)])
        for tick in range(ticks):
            rows = self.rows[np.searchsorted(time_ms, time_ms[starts] + 20 * tick + 10) - 1]
            sim["throttle"], sim["brake"] = rows["cmd_accel"], rows["cmd_brake"]
            sim["steer"], sim["clutch"] = rows["cmd_steer"], rows["cmd_clutch"]
            sim["wanted_gear"] = rows["cmd_gear"]
            sim.step()
        end = {
            name: np.interp(time_ms[starts] + 20 * ticks, time_ms, self.rows[name])
            for name in ("speedX", "speedY", "x", "y")
        }
        speed_kmh = 3.6 * np.hypot(sim["speed_x_m_s"], sim["speed_y_m_s"])
        speed_error = speed_kmh - np.hypot(end["speedX"], end["speedY"])
        return speed_error, np.hypot(sim["x_m"] - end["x"], sim["y_m"] - end["y"])

    def beam_errors_m(self):
        """Our beams minus the recorded ones, at every recorded pose."""
        sim = Simulator(self.track, [load_car("car1-trb1")] * len(self.rows))
        sim.place(self.rows["distFromStart"])
        sim["x_m"], sim["y_m"], sim["yaw_rad"] = self.rows["x"], self.rows["y"], self.rows["yaw"]
        set_down(sim.blocks, sim.terrain, True)
        return beams_of(sim, np.linspace(-90, 90, 19), 200.0) - self.columns("track", 19)


@kernel
def _cast_all(blocks, fans, pieces):
    for index in range(len(blocks)):
        cast_beams(blocks[index], fans[index], pieces)


def beams_of(sim, angles_deg, range_m):
    fans = Fans.zeros(len(sim.blocks), sim.lanes)
    for lane in range(sim.lanes):
        aim(fans[0], lane, angles_deg, range_m)
    fans[1:] = fans[0]
    _cast_all(sim.blocks, fans, sim.terrain.pieces)
    return np.concatenate(fans["reach_m"].swapaxes(1, 2))[: sim.count, : len(angles_deg)]


load_trace = functools.cache(Trace)
