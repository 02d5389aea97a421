"""A lap by distance and not by time, so that two can be laid side by side."""

from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import KMH_PER_M_S
from hotlap.world.tracks.track import Track

_POINTS = 2000
_SHORT_M = 3.0  # The last reading of a lap is a tick before the line.


def places_m(seen: Array, length_m: float) -> Array:
    """Distances from the start line of the first lap, which is ahead of the grid."""
    stations_m = np.unwrap(seen["station_m"].astype(float), period=length_m)
    return stations_m - length_m * (stations_m[0] > length_m / 2)


def lap_stations_m(track: Track) -> Array:
    return np.linspace(0, track.length_m - _SHORT_M, _POINTS)


class LapTrace(NamedTuple):
    """Values at `lap_stations_m`, with NaN beyond where the car got."""

    time_s: Array
    speed_kmh: Array
    track_position: Array


def lap_trace(readings: Array, track: Track, lap: int) -> LapTrace:
    """One lap, counting from 1, of a car's readings from the grid on."""
    seen, along_m = readings["observation"], (lap - 1) * track.length_m + lap_stations_m(track)
    if not len(seen):
        return LapTrace(*np.full((3, _POINTS), np.nan))
    reached_m = np.maximum.accumulate(places_m(seen, track.length_m))
    columns = seen["time_s"], KMH_PER_M_S * seen["speed_x_m_s"], seen["track_position"]
    trace = LapTrace(*(np.interp(along_m, reached_m, each, right=np.nan) for each in columns))
    # A standing lap's clock runs from the grid.
    return trace._replace(time_s=trace.time_s - (lap > 1) * trace.time_s[0])
