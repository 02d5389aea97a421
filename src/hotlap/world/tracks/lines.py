"""From the lines of a file to a survey of one lap."""

import numpy as np

from hotlap.errors import InputError
from hotlap.world.tracks import smoothing, traces
from hotlap.world.tracks.loops import loops
from hotlap.world.tracks.maps import Polyline
from hotlap.world.tracks.survey import Survey, distinct_points
from hotlap.world.tracks.traces import Places
from hotlap.world.tracks.track import Floats, check_length

_JOINED_M = 5.0
_MOST_CIRCUITS = 200
_SAME_SHARE = 0.02
_NOISY_M, _LEAST_STEP_M = 0.05, 1.5


def _places_m(points_m: Floats) -> Places:
    return points_m[:, 0] + 1j * points_m[:, 1]


def _one_lap(line: Polyline) -> tuple[Polyline, bool]:
    """One lap of it, or all of it, and whether that is sure to be a whole lap."""
    places_m = _places_m(line.points)
    kept = traces.without_spikes(places_m) if len(places_m) > 4 else np.arange(len(places_m))
    kept = kept[traces.without_stops(places_m[kept])]
    rough = traces.rough(places_m[kept])
    lap = traces.best_lap(rough)
    kept = kept[lap or slice(None)]
    sides_m = None if line.sides_m is None else line.sides_m[kept]
    own = line._replace(points=line.points[kept], sides_m=sides_m)
    return own, bool(lap) or traces.nearly_closes(rough)


def _joined(pieces: list[Polyline]) -> list[Polyline]:
    """The circuits that open lines make, end to end: as they are drawn, or else either way."""
    ends_m, found = np.array([piece.points[[0, -1], :2] for piece in pieces]), list[Polyline]()
    for either_way in (False, True):
        for loop in () if found else loops(ends_m, _JOINED_M, either_way=either_way):
            parts = [pieces[k].points[:: -1 if is_backwards else 1] for k, is_backwards in loop]
            line = pieces[loop[0][0]]._replace(points=np.concatenate(parts))
            found += [line] * traces.nearly_closes(traces.rough(_places_m(line.points)))
            if len(found) > _MOST_CIRCUITS:
                raise InputError("its lines join in too many ways; keep only those of one lap")
    return found


def _are_laps(circuits: list[Polyline]) -> bool:
    """Whether all have one length and cover one piece of the map."""
    lengths_m = [traces.rough(_places_m(each.points)).stations_m[-1] for each in circuits]
    boxes_m = [np.percentile(each.points[:, :2], (0, 100), axis=0) for each in circuits]
    return bool(
        max(np.ptp(lengths_m), 4 * np.ptp(boxes_m, axis=0).max()) < _SAME_SHARE * min(lengths_m)
    )


def circuits_in(lines: list[Polyline]) -> list[list[Polyline]]:
    """Each circuit as one lap of a line, or as the outer and the inner edge of its road."""
    if len(lines) == 1:
        distinct_points(lines[0].points[:, :2])
        lap, is_whole = _one_lap(lines[0])
        if not is_whole:
            traces.check_closes(traces.rough(_places_m(lap.points)))
        return [[lap]]
    circuits, pieces = list[list[Polyline]](), []
    for line in lines:
        lap, is_whole = _one_lap(line)
        if line.is_inside and circuits:
            circuits[-1].append(lap)
        elif is_whole:
            circuits.append([lap])
        else:
            pieces.append(lap)
    circuits += [[line] for line in (_joined(pieces) if pieces else [])]
    if not circuits:  # A recording may have been paused, and go on as another line.
        lap, is_whole = _one_lap(
            lines[0]._replace(points=np.concatenate([x.points for x in lines]))
        )
        if not is_whole:
            raise InputError(f"not a circuit: its {len(lines)} lines do not join in a loop")
        return [[lap]]
    if len(circuits) > 1 and _are_laps([own[0] for own in circuits]):
        return [min(circuits, key=lambda own: len(own[0].points))]
    return circuits


def _heights_m(heights_m: Floats, stations_m: Floats) -> Floats:
    """Heights above the start, with any gaps filled."""
    known = abs(heights_m) < 1e7
    if 2 * known.sum() < len(known):
        return 0 * stations_m
    heights_m = np.interp(stations_m, stations_m[known], heights_m[known])
    return heights_m - heights_m[0]


def _cleaned(places_m: Places, heights_m: Floats, sides_m: Floats) -> tuple[Places, Floats, Floats]:
    """A lap that was recorded or drawn on a map, without its noise."""
    kept = smoothing.true_fixes(places_m)
    places_m, heights_m, sides_m = places_m[kept], heights_m[kept], sides_m[kept]
    rough = traces.rough(places_m)
    shifts_m = traces.seam_shifts_m(rough, smoothing.jitter_m(places_m))
    places_m = places_m + shifts_m
    length_m = rough.stations_m[-1] + abs(rough.places_m[-1] + shifts_m[-1] - rough.places_m[0])
    check_length(length_m)
    waves = smoothing.Waves(rough.stations_m, length_m)
    heights_m = _heights_m(heights_m, rough.stations_m)
    # A step of height at the line is the receiver's drift, which is taken to be steady.
    drift_m = np.sign(heights_m[-1]) * max(abs(heights_m[-1]) - 0.1 * traces.gap_m(rough), 0)
    heights_m = smoothing.smooth_heights_m(heights_m - drift_m * rough.stations_m / length_m, waves)
    places_m = places_m - smoothing.noise_m(places_m, waves)
    kept = traces.spaced_out(places_m, _LEAST_STEP_M)
    kept = kept[:-1] if abs(places_m[kept[-1]] - places_m[0]) < _LEAST_STEP_M else kept
    distinct_points(np.column_stack([places_m[kept].real, places_m[kept].imag]))
    places_m, carried = smoothing.through(places_m[kept])
    return places_m, carried(heights_m[kept]), np.transpose([*map(carried, sides_m[kept].T)])


def survey_line(line: Polyline) -> Survey:
    """The middle of the road. Its widths are NaN if the line has none."""
    kept = distinct_points(line.points[:, :2])
    places_m, heights_m = _places_m(line.points[kept]), line.points[kept, 2]
    sides_m = np.full((len(kept), 2), np.nan) if line.sides_m is None else line.sides_m[kept]
    if (sides_m < 0).any():
        raise InputError("a width is negative; both are distances from the line")
    # A clean line with widths is a survey already, and is taken as it is.
    if line.sides_m is None or line.is_traced or smoothing.jitter_m(places_m) > _NOISY_M:
        places_m, heights_m, sides_m = _cleaned(places_m, heights_m, sides_m)
    steps_m = np.roll(places_m, -1) - places_m
    ahead = steps_m / np.maximum(abs(steps_m), 1e-9)
    leftwards = 1j * np.exp(1j * np.angle(ahead + np.roll(ahead, 1)))
    middles_m = places_m + leftwards * np.nan_to_num(np.diff(sides_m)[:, 0]) / 2
    points_m = np.column_stack([middles_m.real, middles_m.imag])
    return Survey(points_m, sides_m.sum(axis=1), heights_m, heights_m)
