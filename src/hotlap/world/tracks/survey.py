"""From points measured along a road to a closed chain of short straights and arcs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlap.errors import InputError, warn_input
from hotlap.world.algebra import least_solution
from hotlap.world.tracks.track import (
    MAX_WIDTH_M,
    MIN_WIDTH_M,
    Floats,
    Grid,
    Roadside,
    Segment,
    Surface,
    Track,
    check_length,
    tapered,
    wrapped,
)

STEP_M = 4.0
VERGE_M = 8.0
ASPHALT = Surface("road", 1.2, 0.002)
GRASS = Surface("verge", 0.72, 0.03, 0.02, 10.0)
# A surface's rolling resistance adds to the tyre's own. VDrift's multiplies it, and it is about:
TYRE_ROLLING_RESISTANCE = 0.013
_BARRIER = Surface("barrier", 0.1, 0.001)

_SAME_POINT_M = 1e-3
# TORCS finds an arc's end from its centre, in float32, so slighter turns are saved up.
_MAX_RADIUS_M = 4000.0
_WIDTH_STEP_M = 0.05
_INSIDE_SHARE = 0.95  # Of a turn's radius, that its road may cover.
_OPENED_SHARE, _OPENING_ROUNDS, _PLAIN_CHANGE_RAD = 0.8, 30, 0.25
_TAPER_M = 1.0  # In a step.
_NEAR_STEPS = 40


class Survey(NamedTuple):
    """Points on the middle of a closed road, in driving order, from its start line."""

    points_m: Floats  # A row of x and y each.
    widths_m: Floats
    left_heights_m: Floats
    right_heights_m: Floats


class _Alignment(NamedTuple):
    headings_rad: Floats  # At each step's start.
    lengths_m: Floats
    curvatures_per_m: Floats
    points_m: Floats


def vdrift_figures(surface: Surface) -> tuple[float, float, float]:
    """A surface's friction, treaded friction and rolling resistance, as shares of asphalt's."""
    treaded = surface.friction if surface.treaded_friction is None else surface.treaded_friction
    added = (surface.rolling_resistance - ASPHALT.rolling_resistance) / TYRE_ROLLING_RESISTANCE
    return surface.friction / ASPHALT.friction, treaded / ASPHALT.friction, 1 + added


def polygon_steps_m(points_m: Floats) -> Floats:
    """From each point to the next, round the loop."""
    return np.hypot(*(np.roll(points_m, -1, axis=0) - points_m).T)


def distinct_points(points_m: Floats) -> NDArray[np.intp]:
    """The indices of the points that the next does not repeat. A circuit needs four."""
    kept = np.flatnonzero(polygon_steps_m(points_m) > _SAME_POINT_M)
    if len(kept) < 4:
        raise InputError("not a circuit: it has fewer than 4 different points")
    return kept


def _rounded_corners(points_m: Floats) -> tuple[Floats, Floats, Floats]:
    """Cut each corner of the polygon with the widest arc that leaves its neighbours room.

    Returns the stations at which the curvature changes, the headings there, and each point's
    station. The first two run on past both ends of the lap.
    """
    edges_m = np.roll(points_m, -1, axis=0) - points_m
    lengths_m, directions_rad = np.hypot(*edges_m.T), np.arctan2(*edges_m.T[::-1])
    turns_rad = wrapped(directions_rad - np.roll(directions_rad, 1))
    if np.abs(turns_rad).max() > 0.9 * math.pi:
        raise InputError(f"it doubles back on itself at point {np.abs(turns_rad).argmax() + 1}")
    cuts_m = np.minimum(lengths_m, np.roll(lengths_m, 1)) / 2
    half_arcs_m = cuts_m * np.cos(turns_rad / 2) / np.sinc(turns_rad / math.tau)
    saved_m = cuts_m - half_arcs_m
    stations_m = np.append(0.0, np.cumsum(lengths_m - saved_m - np.roll(saved_m, -1)))
    after_rad = np.cumsum(turns_rad)
    knots_m = np.column_stack([stations_m[:-1] - half_arcs_m, stations_m[:-1] + half_arcs_m])
    headings_rad = np.column_stack([after_rad - turns_rad, after_rad])
    laps = np.array([-1, 0, 1])[:, None]
    all_knots_m = (knots_m.ravel() + laps * stations_m[-1]).ravel()
    return all_knots_m, (headings_rad.ravel() + laps * after_rad[-1]).ravel(), stations_m


def _windowed(at_m: Floats, stations_m: Floats, values: Floats, period_m: float | None) -> Floats:
    """The mean over two steps around each station, which calms a surveyor's noise."""
    offsets_m = np.linspace(-STEP_M, STEP_M, 17)[1:-1]
    samples = np.interp(at_m[:, None] + offsets_m, stations_m, values, period=period_m)
    return np.average(samples, axis=1, weights=STEP_M - np.abs(offsets_m))


def _opened(headings_rad: Floats, step_m: float, width_m: float, source: object) -> Floats:
    """Where a step turns more than this width allows, pass the rest to its neighbours."""
    turns_rad, first_rad = np.diff(headings_rad), headings_rad[0]
    most_rad = step_m * _OPENED_SHARE * 2 / width_m
    for _ in range(_OPENING_ROUNDS):
        passed_rad = (turns_rad - turns_rad.clip(-most_rad, most_rad)) / 2
        turns_rad += np.roll(passed_rad, 1) + np.roll(passed_rad, -1) - 2 * passed_rad
        first_rad += passed_rad[0] - passed_rad[-1]
    opened_rad = first_rad + np.append(0.0, turns_rad.cumsum())
    if (changes_rad := abs(opened_rad - headings_rad)).max() > _PLAIN_CHANGE_RAD:
        warn_input(
            f"{source}: its turn at {changes_rad.argmax() * step_m:.0f} m is too tight for a road "
            f"of {width_m:g} m, and is made wider; a smaller width or a larger scale would keep it"
        )
    return opened_rad


def _without_slight_turns(headings_rad: Floats) -> Floats:
    """Each step's turn. They add up to the whole, and each is zero or clearly not."""
    turns_rad, held_rad = np.zeros(len(headings_rad) - 1), headings_rad[0]
    for step, heading_rad in enumerate(headings_rad[1:].tolist()):
        if abs(heading_rad - held_rad) > STEP_M / _MAX_RADIUS_M:
            turns_rad[step], held_rad = heading_rad - held_rad, heading_rad
    turns_rad[np.abs(turns_rad).argmax()] += headings_rad[-1] - held_rad
    return turns_rad


def _closed_plan(turns_rad: Floats, step_m: float) -> _Alignment:
    """Close the loop by the least change of its steps' lengths, in which the gap is linear."""
    headings_rad = np.cumsum(turns_rad) - turns_rad
    middles_rad = headings_rad + turns_rad / 2
    chords = np.sinc(turns_rad / math.tau) * np.array([np.cos(middles_rad), np.sin(middles_rad)])
    lengths_m = step_m - least_solution(chords, step_m * chords.sum(axis=1))
    moves_m = (chords * lengths_m).T
    starts_m = moves_m.cumsum(axis=0) - moves_m
    return _Alignment(headings_rad, lengths_m, turns_rad / lengths_m, starts_m)


def most_widths_m(curvatures_per_m: Floats) -> Floats:
    """The greatest width at each step that keeps the inner edge from folding over in a turn."""
    return tapered(2 * _INSIDE_SHARE / np.abs(curvatures_per_m).clip(1e-6), _TAPER_M)


def _unfolded(widths_m: Floats, plan: _Alignment, source: object) -> Floats:
    """Narrow the road where its inner edge would fold over the centre of a turn."""
    room_m = most_widths_m(plan.curvatures_per_m)
    worst = int((widths_m - room_m).argmax())
    if room_m.min() < MIN_WIDTH_M:
        raise InputError(f"its turn at {room_m.argmin() * STEP_M:.0f} m is too tight to drive")
    if room_m[worst] < widths_m[worst]:
        warn_input(
            f"{source}: the road is wider than its tightest turns allow, and is narrowed there; "
            f"at {worst * STEP_M:.0f} m, from {widths_m[worst]:.1f} to {room_m[worst]:.1f} m"
        )
    return np.round(np.minimum(widths_m, room_m) / _WIDTH_STEP_M) * _WIDTH_STEP_M


def _roadsides(
    plan: _Alignment, widths_m: Floats, leftwards: int, verge: Surface
) -> list[Roadside]:
    """One side's verges. Each ends halfway to any nearby road, so no barrier stands on one."""
    outwards = leftwards * np.column_stack([-np.sin(plan.headings_rad), np.cos(plan.headings_rad)])
    room_m = np.full(len(widths_m), np.inf)
    for shift in range(-_NEAR_STEPS, _NEAR_STEPS + 1):
        to_m = np.roll(plan.points_m, shift, axis=0) - plan.points_m
        out_m = np.maximum((to_m * outwards).sum(axis=1), 1e-12)
        room_m = np.minimum(room_m, ((to_m**2).sum(axis=1) + 1e-6) / (2 * out_m))
    verges_m = tapered((_INSIDE_SHARE * room_m - widths_m / 2).clip(0, VERGE_M), _TAPER_M).round(2)
    return [
        Roadside("flat", 0.0, 0.0, verge, ends_m, verge, _BARRIER, follows_banking=True)
        for ends_m in zip(verges_m.tolist(), np.roll(verges_m, -1).tolist(), strict=True)
    ]


def _check_widths(widths_m: Floats, hint: str) -> None:
    if not MIN_WIDTH_M <= widths_m.min() <= widths_m.max() <= MAX_WIDTH_M:
        narrow = widths_m.min() < MIN_WIDTH_M
        raise InputError(
            f"it is {widths_m.min() if narrow else widths_m.max():.3g} m wide; a road may be "
            f"{MIN_WIDTH_M:g} to {MAX_WIDTH_M:g} m{hint}"
        )


def surveyed_track(
    survey: Survey,
    name: str,
    reference: str,
    *,
    road: Surface = ASPHALT,
    verge: Surface = GRASS,
    scale_hint: str = "",
    opens_turns: bool = False,
) -> Track:
    """Fit a track to a survey. Like TORCS's, it starts along x, where x and y are positive.

    A turn that is too tight for the road's width is narrowed, or with `opens_turns` made wider.
    """
    _check_widths(survey.widths_m, scale_hint)
    kept = distinct_points(survey.points_m)
    survey = Survey(*(column[kept] for column in survey))
    knots_m, headings_rad, stations_m = _rounded_corners(survey.points_m)
    length_m = float(stations_m[-1])
    check_length(length_m, scale_hint)
    bounds_m, step_m = np.linspace(0, length_m, round(length_m / STEP_M) + 1, retstep=True)
    headings_rad = _windowed(bounds_m, knots_m, headings_rad, None)
    if opens_turns:
        headings_rad = _opened(headings_rad, step_m, survey.widths_m.max(), reference)
    plan = _closed_plan(_without_slight_turns(headings_rad), step_m)

    def along(values: Floats, at_m: Floats) -> Floats:
        return _windowed(at_m, stations_m[:-1], values, length_m)

    widths_m = _unfolded(along(survey.widths_m, bounds_m[1:] - step_m / 2), plan, reference)
    middles_m = along((survey.left_heights_m + survey.right_heights_m) / 2, bounds_m)
    banks = along((survey.left_heights_m - survey.right_heights_m) / survey.widths_m, bounds_m)
    ends_m = np.column_stack([middles_m[:-1], middles_m[1:]]) - middles_m[0]
    tilts_m = np.column_stack([banks[:-1], banks[1:]]) * widths_m[:, None] / 2
    points_m = plan.points_m - plan.points_m.min(axis=0) + widths_m.max() / 2 + VERGE_M
    rows = zip(
        (np.cumsum(plan.lengths_m) - plan.lengths_m).tolist(),
        *points_m.T.tolist(),
        plan.headings_rad.tolist(),
        plan.lengths_m.tolist(),
        plan.curvatures_per_m.tolist(),
        widths_m.tolist(),
        map(tuple, (ends_m + tilts_m).tolist()),
        map(tuple, (ends_m - tilts_m).tolist()),
        [road] * len(widths_m),
        *(_roadsides(plan, widths_m, leftwards, verge) for leftwards in (1, -1)),
        strict=True,
    )
    segments = tuple(Segment(*row) for row in rows)
    east_m, north_m = survey.points_m[0] - survey.points_m[-1]
    turned_rad = math.atan2(north_m, east_m) + float(headings_rad[0])
    shape = float(plan.lengths_m.sum()), segments, Grid()
    track = Track(name, name, reference, *shape, is_surveyed=True, turned_rad=turned_rad)
    track.check()
    return track
