"""A track's test drive, which gives its card a lap time and a map."""

import functools
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import BUILTIN_CAR, load_torcs_car
from hotlap.world.tracks.track import Pose, Track

_OUTLINE_STEP_M, _OUTLINE_POINTS = 12.0, (50, 500)


@functools.cache
def _car() -> Car:
    return load_torcs_car(BUILTIN_CAR, torcs_dir="none")


def outline_stations_m(length_m: float) -> Array:
    count = int(np.clip(round(length_m / _OUTLINE_STEP_M), *_OUTLINE_POINTS))
    return np.linspace(0, length_m, count, endpoint=False)


def shake_down(track: Track, on_map: Pose) -> dict[str, Any]:
    """Test-drive a track with `brisk`, for a flying lap. Returns what a card shows, by column.

    `on_map` is where the card draws the track's `outline_stations_m`.
    """
    chunks: list[Array] = []

    def note(readings: Array) -> None:
        seen = readings["observation"][:, 0]
        chunks.append(np.array([seen["laps"], seen["station_m"], seen["speed_x_m_s"]]))

    batch = Batch(Simulator(track, [_car()], wear=NO_WEAR), [scripted("brisk")], [_car()])
    (stint,) = batch.run(Limits(laps=2), on_readings=note).stints()
    finished, rows = len(stint.lap_times_s) == 2, np.concatenate(chunks, axis=1)
    _, passed_m, speeds_m_s = rows[:, rows[0] == 1] if finished else rows
    stations_m = outline_stations_m(track.length_m)
    speeds_kmh = 3.6 * np.interp(stations_m, passed_m, speeds_m_s, period=track.length_m)
    whole = {"x_m": on_map.x_m, "y_m": on_map.y_m, "speed_kmh": speeds_kmh}
    outline = {name: each.round().astype(int).tolist() for name, each in whole.items()}
    heights_m = track.height_at(stations_m)
    return {
        "length_m": track.length_m,
        "lap_time_s": round(stint.lap_times_s[1], 3) if finished else None,
        "outline": outline | {"height_m": (heights_m - heights_m.min()).round(1).tolist()},
    }
