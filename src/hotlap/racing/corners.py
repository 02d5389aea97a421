"""A track's corners, and what each costs some drivers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hotlap.compiled.records import Array
from hotlap.racing.laps import LapTrace, lap_stations_m
from hotlap.world.tracks.track import Track

_WIDEST_M = 400.0  # Of a corner's radius, unless the track has nothing twice as tight.
_SMOOTHED_M, _JOINED_M, _LEAST_TURN_RAD = 20.0, 30.0, 0.2


@dataclass(frozen=True)
class Corner:
    """One corner of a comparison.

    It lasts from where the fastest driver slows for it to where it slows for the next, so the
    corners make up the lap. The tuples have a value for each driver, or None if it did not pass.
    """

    number: int
    direction: str  # `left` or `right`.
    radius_m: float  # Where it is tightest.
    from_m: float
    apex_m: float
    to_m: float
    times_s: tuple[float | None, ...]
    lost_s: tuple[float | None, ...]  # To the fastest driver.
    slowest_kmh: tuple[float | None, ...]  # In the bend itself.


def _bends(stations_m: Array, bend_per_m: Array) -> list[slice]:
    """The stretches that turn one way, joined across short straights."""
    step_m, bends = stations_m[1], list[slice]()
    sides = np.sign(bend_per_m) * (abs(bend_per_m) > min(1 / _WIDEST_M, abs(bend_per_m).max() / 2))
    changes = np.flatnonzero(np.diff(sides, prepend=9, append=9)).tolist()
    for start, stop in pairwise(changes):
        if sides[start]:
            last = bends[-1] if bends else None
            joins = last and sides[last.start] == sides[start]
            is_near = last and joins and (start - last.stop) * step_m < _JOINED_M
            bends.append(slice(bends.pop().start if is_near else start, stop))
    turns = [each for each in bends if abs(bend_per_m[each].sum()) * step_m > _LEAST_TURN_RAD]
    return turns or bends


def _figures(values: Array, decimals: int) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(value) else round(value, decimals) for value in values.tolist())


def corners_of(
    track: Track, traces: Sequence[LapTrace], laps_s: Sequence[float | None], fastest: int
) -> tuple[Corner, ...]:
    stations_m = lap_stations_m(track)
    size = max(int(_SMOOTHED_M / stations_m[1]), 1)
    exact_per_m = track.curvature_at(stations_m)
    bend_per_m = np.convolve(exact_per_m, np.ones(size) / size, "same")
    bends = _bends(stations_m, bend_per_m)
    times_s, speeds_kmh, _ = np.swapaxes(traces, 0, 1)
    pace_kmh, starts = np.nan_to_num(speeds_kmh[fastest]), [0]
    for last, bend in pairwise(bends):
        starts.append(last.stop + int(pace_kmh[last.stop : bend.start + 1].argmax()))
    clocks_s = np.column_stack(
        [np.zeros(len(traces)), times_s[:, starts[1:]], np.array(laps_s, float)]
    )
    bounds_m, corners = [*stations_m[starts].tolist(), track.length_m], []
    for index, (bend, spent_s) in enumerate(zip(bends, np.diff(clocks_s).T, strict=True)):
        sharpness = abs(bend_per_m[bend])
        tightest = np.flatnonzero(sharpness > 0.98 * sharpness.max())
        apex = bend.start + tightest[len(tightest) // 2]
        corners.append(
            Corner(
                number=index + 1,
                direction="left" if bend_per_m[apex] > 0 else "right",
                radius_m=round(float(1 / sharpness.max()), 1),
                from_m=round(bounds_m[index], 1),
                apex_m=round(float(stations_m[apex]), 1),
                to_m=round(bounds_m[index + 1], 1),
                times_s=_figures(spent_s, 3),
                lost_s=_figures(spent_s - spent_s[fastest], 3),
                slowest_kmh=_figures(speeds_kmh[:, bend].min(axis=1), 1),
            )
        )
    return tuple(corners)
