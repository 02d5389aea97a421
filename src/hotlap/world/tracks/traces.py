"""One lap out of a line, which may be a noisy recording that overlaps its start or goes on for
many laps.

Places on the map are complex numbers here: east, plus i times north.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlap.errors import InputError
from hotlap.world.tracks.track import MAX_LENGTH_M, MIN_LENGTH_M, Floats

Places = NDArray[Any]  # Of complex numbers.
Indices = NDArray[np.intp]

_MAX_TRACE_M = 50 * MAX_LENGTH_M
_MOST_BLUR_M, _JITTER_SHARE = 8.0, 0.02
_STEP_M, _MOST_STEPS, _MOST_GATES, _GATE_GAP_M = 2.0, 100_000, 200, 40.0
_WAY_M, _ALIGNED = 10.0, 0.8  # A direction is taken over this far each way. Its least cosine.
_OVERLAP_M, _STRAIGHT_M = 60.0, 100.0
_STOP_M, _STOP_TIMES = 10.0, 5  # A stop has so many times the usual points in so little room.
_SEAM_M = 200.0
_CLOSING_STEPS, _CLOSING_SHARE = 3, 0.02


class Rough(NamedTuple):
    """A line with just enough of its jitter taken out to tell how far along it a point is."""

    places_m: Places
    stations_m: Floats

    def at(self, station_m: Floats | float) -> Places:
        return np.asarray(np.interp(station_m, self.stations_m, self.places_m))

    def way(self, station_m: Floats | float) -> Places:
        ahead_m = self.at(station_m + _WAY_M) - self.at(station_m - _WAY_M)
        return ahead_m / np.maximum(abs(ahead_m), 1e-9)

    @property
    def reach_m(self) -> float:
        """How far apart two laps may pass the same place."""
        span_m = np.hypot(np.ptp(self.places_m.real), np.ptp(self.places_m.imag))
        return float(np.clip(span_m / 25, 3, 15))


def stations_along(places_m: Places) -> Floats:
    return np.append(0.0, abs(np.diff(places_m)).cumsum())


def _averaged(places_m: Places, half: int) -> Places:
    """The mean of each point's neighbours. The line is mirrored at its ends, which so stay put."""
    padded = np.pad(places_m, half, mode="reflect", reflect_type="odd")
    sums = np.append(0, padded.cumsum())
    return (sums[2 * half + 1 :] - sums[: -2 * half - 1]) / (2 * half + 1)


def rough(places_m: Places) -> Rough:
    """Jitter adds to a line's length, so average more and more points until that stops falling."""
    best, half = Rough(places_m, stations_along(places_m)), 1
    while 8 * half < len(places_m):
        calmer_m = _averaged(_averaged(places_m, half), half)
        stations_m = stations_along(calmer_m)
        is_blurred = half * stations_m[-1] / len(places_m) > _MOST_BLUR_M
        if is_blurred or stations_m[-1] >= (1 - _JITTER_SHARE) * best.stations_m[-1]:
            break
        best, half = Rough(calmer_m, stations_m), 2 * half
    return best


def without_spikes(places_m: Places) -> Indices:
    """The points that are not a lone fix far from both of its neighbours."""
    steps_m = abs(np.diff(places_m))
    usual_m = np.maximum(abs(places_m[2:] - places_m[:-2]), 2 * np.median(steps_m))
    is_spike = np.minimum(steps_m[1:], steps_m[:-1]) > np.maximum(2 * usual_m, 10.0)
    return np.flatnonzero(~np.pad(is_spike, 1))


def spaced_out(places_m: Places, least_m: float) -> Indices:
    """The first point, and each that is this far from the one before it among them."""
    kept, places = [0], places_m.tolist()
    for index, place_m in enumerate(places):
        if abs(place_m - places[kept[-1]]) >= least_m:
            kept.append(index)
    return np.array(kept)


def without_stops(places_m: Places) -> Indices:
    """The points, with only one for each time that a receiver wandered about a standing car."""
    bounds = np.append(spaced_out(places_m, _STOP_M), len(places_m))
    stations_m = stations_along(places_m)
    counts, wandered_m = np.diff(bounds), stations_m[bounds[1:] - 1] - stations_m[bounds[:-1]]
    # Where a line jitters all the way round, a stop is smoothed with the rest.
    wanders = wandered_m > 1.5 * _STOP_M
    is_stop = wanders & (counts > _STOP_TIMES * np.median(counts)) & (wanders.mean() < 0.3)
    is_kept = np.ones(len(places_m), bool)
    for stop in np.flatnonzero(is_stop).tolist():
        own_m = places_m[bounds[stop] : bounds[stop + 1]]
        around = np.arange(bounds[max(stop - 2, 0)], bounds[min(stop + 3, len(counts))])
        gaps_m = abs(places_m[around] - own_m.mean())
        is_kept[around[gaps_m < _STOP_M]] = False
        is_kept[around[gaps_m.argmin()]] = True
    return np.flatnonzero(is_kept)


def _passes_m(line: Rough, even: Rough, gate_m: float, reach_m: float) -> list[float]:
    """The stations at which the line comes by a place again and goes on the same way, from that
    place's own on. Where it only crosses itself, it soon parts again."""
    seen_m = (even.places_m - line.at(gate_m)) * line.way(gate_m).conj()
    ahead_m, passes_m, end_m = seen_m.real, [gate_m], line.stations_m[-1]
    for k in np.flatnonzero((ahead_m[:-1] < 0) & (ahead_m[1:] >= 0) & (abs(seen_m[1:]) < reach_m)):
        station_m = float(np.interp(0, ahead_m[k : k + 2], even.stations_m[k : k + 2]))
        around_m = np.linspace(-min(gate_m, _OVERLAP_M), min(end_m - station_m, _OVERLAP_M), 9)
        follows = abs(line.at(station_m + around_m) - line.at(gate_m + around_m)).max() < reach_m
        is_aligned = (line.way(station_m) * line.way(gate_m).conj()).real > _ALIGNED
        if follows and is_aligned and station_m - passes_m[-1] > MIN_LENGTH_M / 2:
            passes_m.append(station_m)
    return passes_m


def _straight_m(line: Rough, station_m: float) -> float:
    return float(abs(line.at(station_m + _STRAIGHT_M) - line.at(station_m - _STRAIGHT_M)))


def best_lap(line: Rough) -> slice | None:
    """The points of one lap, if the line overlaps itself. Of laps of the usual length, that is the
    one with the fewest points: in a recording, the quickest, with no stop or spin."""
    length_m, reach_m = line.stations_m[-1], line.reach_m
    if length_m > _MAX_TRACE_M:
        raise InputError(
            f"its line is {length_m / 1e3:.3g} km long, and may be {_MAX_TRACE_M / 1e3:g}"
        )
    stations_m = np.linspace(0, length_m, min(int(length_m / _STEP_M) + 2, _MOST_STEPS))
    even = Rough(line.at(stations_m), stations_m)
    gates_m = np.arange(0, length_m - MIN_LENGTH_M / 2, max(_GATE_GAP_M, length_m / _MOST_GATES))
    every = [_passes_m(line, even, gate_m, reach_m) for gate_m in gates_m.tolist()]
    enough = max([3, *map(len, every)]) - 1
    lapped = [passes_m for passes_m in every if len(passes_m) >= enough]
    if not lapped:
        return None
    # A recording that begins in the pits does not show the start line, so that goes on a straight.
    passes_m = max(lapped, key=lambda own_m: _straight_m(line, own_m[1]) if own_m[0] else np.inf)
    laps_m, firsts = np.diff(passes_m), np.searchsorted(line.stations_m, passes_m)
    is_usual = abs(laps_m / np.percentile(laps_m, 50, method="lower") - 1) < 0.02
    best = np.where(is_usual, np.diff(firsts), np.inf).argmin()
    return slice(firsts[best], firsts[best + 1])


def gap_m(line: Rough) -> float:
    return float(abs(line.places_m[0] - line.places_m[-1]))


def nearly_closes(line: Rough) -> bool:
    length_m = line.stations_m[-1]
    return bool(length_m > MIN_LENGTH_M / 2 and gap_m(line) <= _CLOSING_SHARE * length_m)


def check_closes(line: Rough) -> None:
    """The last stretch may be left out, as a straight that is drawn by its two ends."""
    if not nearly_closes(line) and gap_m(line) > _CLOSING_STEPS * np.diff(line.stations_m).max():
        raise InputError(f"not a circuit: it ends {gap_m(line):,.1f} m from where it starts")


def seam_shifts_m(line: Rough, jitter_m: float) -> Places:
    """Moves that ease the end of a lap sideways onto its start, since a driver takes another line
    each time, and a receiver drifts. A step that the points' own jitter explains is left."""
    length_m = line.stations_m[-1]
    first, last = line.way(_WAY_M / 2), line.way(length_m - _WAY_M / 2)
    if gap_m(line) > 4 * line.reach_m or (first * last.conj()).real < _ALIGNED:
        return 0 * line.places_m
    way = (first + last) / abs(first + last)
    step_m = (line.places_m[0] - line.places_m[-1]) / way
    aside_m = 1j * way * step_m.imag * (abs(step_m.imag) > max(3 * jitter_m, 0.1 * step_m.real))
    share = (1 - (length_m - line.stations_m) / min(_SEAM_M, length_m / 4)).clip(0, 1)
    return aside_m * share**2 * (3 - 2 * share)
