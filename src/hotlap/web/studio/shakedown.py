"""A bred track's test drive: `brisk` in the built-in car, on the simulator."""

import functools
from typing import Any

import numpy as np

from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits
from hotlap.world.breeding.layout import Layout
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import BUILTIN_CAR, load_torcs_car

_OUTLINE_STEP_M = 12.0


@functools.cache
def _car() -> Car:
    return load_torcs_car(BUILTIN_CAR, torcs_dir="none")


def shake_down(layout: Layout) -> dict[str, Any]:
    """What a card shows, by column. The lap is the second, and so a flying one."""
    track = layout.track("bred", "Bred")
    batch = Batch(Simulator(track, [_car()], wear=NO_WEAR), [scripted("brisk")], [_car()])
    results, readings = batch.record(Limits(laps=2))
    (stint,) = results.stints()
    finished, seen = len(stint.lap_times_s) == 2, readings["observation"]
    seen = seen[seen["laps"] == 1] if finished else seen
    count = round(layout.length_m / _OUTLINE_STEP_M)
    stations_m = np.linspace(0, layout.length_m, count, endpoint=False)
    speeds = np.interp(stations_m, seen["station_m"], seen["speed_x_m_s"], period=track.length_m)
    pose = layout.sampled(count)
    outline = {"x_m": pose.x_m, "y_m": pose.y_m, "speed_kmh": 3.6 * speeds}
    return {
        "length_m": layout.length_m,
        "turns": layout.turns,
        "lap_time_s": round(stint.lap_times_s[1], 3) if finished else None,
        "outline": {name: each.round().astype(int).tolist() for name, each in outline.items()},
    }
