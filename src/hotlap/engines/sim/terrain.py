"""A track's heights, surfaces and barriers as tables that a block of cars can look up quickly.

Row 2 n of a table is the right side of segment n, and row 2 n + 1 its left side.
"""

import functools
import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sensors.course import course_length_m, piece_table
from hotlap.world.tracks.track import Roadside, Surface, Track, wrapped

SEMI_PRO_DAMAGE = 0.8
_SIDES = {"right": -1.0, "left": 1.0}
_REACH_M = 4.0  # Along the track, from a wheel to the nearest corner of any car.


class Span(NamedTuple):
    """The ground on one side of a segment."""

    from_m: Any
    to_m: Any
    side: Any  # 1 on the left, -1 on the right.
    segment: Any
    height_m: Any  # Of the centre line, at the segment's start.
    climb: Any
    bank: Any  # The slope going outwards.
    bank_per_m: Any
    border_m: Any  # From the road's edge.
    clear_m: Any  # Likewise: a car with a wheel here can reach nothing solid that is nearer.
    strip: Any  # The road's row of `Strip`; the border's and the verge's follow it.


class Strip(NamedTuple):
    """The surface of the road, a border or a verge."""

    friction: Any
    rolling_resistance: Any
    ripple_m: Any  # Amplitude. A kerb's is negative, and per metre from the road's edge.
    ripples_per_m: Any
    follows_banking: Any
    kerb_slope: Any
    rebound: Any
    damage_s_m: Any


class Barrier(NamedTuple):
    """The fence at the outside of a segment's verge, and the nearest pit wall on that side."""

    from_m: Any
    to_m: Any
    side: Any
    segment: Any
    beyond_m: Any  # From the road's edge, at the segment's start.
    taper: Any
    # Outwards from its chord, which TORCS takes for its direction all along.
    normal_east: Any
    normal_north: Any
    friction: Any
    rebound: Any
    damage: Any
    wall_station_m: Any  # Of its middle.
    wall_half_length_m: Any
    wall_width_m: Any  # 0 if there is none.
    wall_height_m: Any


class Terrain(NamedTuple):
    pieces: Array
    spans: Array
    strips: Array
    barriers: Array


_TERRAINS = WeakKeyDictionary[Track, Terrain]()


@functools.lru_cache(maxsize=256)
def _strips(road: Surface, side: Roadside) -> tuple[Strip, ...]:
    def strip(surface: Surface, follows_banking: bool) -> Strip:
        return Strip(
            friction=surface.friction,
            rolling_resistance=surface.rolling_resistance,
            ripple_m=abs(surface.roughness_m) / 2,
            ripples_per_m=1 / surface.roughness_wavelength_m,
            follows_banking=follows_banking,
            kerb_slope=0.0,
            rebound=surface.rebound,
            damage_s_m=surface.damage * SEMI_PRO_DAMAGE,
        )

    border = strip(side.border_surface, side.follows_banking)
    if side.border_style == "kerb" and side.border_width_m > 0:
        border = border._replace(
            kerb_slope=math.atan2(side.border_height_m, side.border_width_m),
            ripple_m=-border.ripple_m / side.border_width_m,
        )
    return strip(road, True), border, strip(side.verge_surface, side.follows_banking)


def _roadsides(track: Track, side: str) -> list[Roadside]:
    return [getattr(segment, side) for segment in track.segments]


def _barriers_m(roadsides: list[Roadside]) -> Array:
    """How far beyond the road's edge the barrier is, at each segment's start and end."""
    borders_m = np.array([r.border_width_m for r in roadsides])
    return borders_m[:, None] + [r.verge_widths_m for r in roadsides]


def _walled(roadsides: list[Roadside]) -> Array:
    """Where a wall stands beside the road. In TORCS one with no verge behind it is not solid."""
    return np.array(
        [
            r.border_style == "wall" and r.border_width_m > 0 and max(r.verge_widths_m) > 0
            for r in roadsides
        ]
    )


def room_m(track: Track, side: str) -> Array:
    """For each segment, how far it is from the road's edge to the first thing that is solid."""
    roadsides = _roadsides(track, side)
    return np.where(_walled(roadsides), 0.0, _barriers_m(roadsides).min(axis=1))


def _least_nearby(track: Track, values: Array) -> Array:
    """For each segment, the least value among those that a car on it can reach."""
    count, starts_m = len(values), track.column("station_m")
    laps_m = np.concatenate([starts_m - track.length_m, starts_m, starts_m + track.length_m])
    firsts = np.searchsorted(laps_m, starts_m - _REACH_M, side="right") - 1
    ends = np.searchsorted(laps_m, starts_m + track.column("length_m") + _REACH_M)
    bounds = np.column_stack([firsts, ends.clip(max=3 * count - 1)]).ravel()
    return np.minimum.reduceat(np.tile(values, 3), bounds)[::2]


def _nearest_walls(track: Track, roadsides: list[Roadside]) -> Array:
    """The middle, half length, width and height of the unbroken wall nearest to each segment."""
    walled, starts_m = _walled(roadsides), track.column("station_m")
    middles_m, lap_m = starts_m + track.column("length_m") / 2, track.length_m
    sizes_m = np.array([(r.border_width_m, r.border_height_m) for r in roadsides])
    if walled.all() or not walled.any():
        # TORCS builds no wall that has no end.
        return np.zeros((4, len(walled)))
    firsts, ends = (np.flatnonzero(each & ~np.roll(each, 1)) for each in (walled, ~walled))
    ends = np.roll(ends, -1) if ends[0] < firsts[0] else ends
    halves_m = (starts_m[ends] - starts_m[firsts]) % lap_m / 2
    centres_m = (starts_m[firsts] + halves_m) % lap_m
    before = np.searchsorted(starts_m[firsts], middles_m) - 1
    both = np.array([before, (before + 1) % len(firsts)])
    apart_m = abs((middles_m - centres_m[both] + lap_m / 2) % lap_m - lap_m / 2) - halves_m[both]
    wall = np.where(apart_m[0] <= apart_m[1], *both)
    sizes_m = np.where(walled[:, None], sizes_m, sizes_m[firsts[wall]])
    return np.array([centres_m[wall], halves_m[wall], *sizes_m.T])


def _places(track: Track, side: str, to_m: Array) -> tuple[Array, Array, float, Array]:
    """The first four columns, by which `ground.hold_rows` finds a row."""
    return track.column("station_m"), to_m, _SIDES[side], np.arange(len(to_m))


def _strip_rows(
    track: Track, roadsides: list[Roadside], known: dict[tuple[Strip, ...], int]
) -> list[int]:
    # Many segments share the same objects, which are slow to hash.
    rows, found = [], dict[tuple[int, int], int]()
    for segment, roadside in zip(track.segments, roadsides, strict=True):
        if (key := (id(segment.surface), id(roadside))) not in found:
            found[key] = known.setdefault(_strips(segment.surface, roadside), 3 * len(known))
        rows.append(found[key])
    return rows


def _spans(track: Track, side: str, to_m: Array, known: dict[tuple[Strip, ...], int]) -> Span:
    roadsides, length_m = _roadsides(track, side), track.column("length_m")
    centre_m = (track.column("left_heights_m") + track.column("right_heights_m")) / 2
    bank = (track.column(f"{side}_heights_m") - centre_m) / track.column("width_m")[:, None] * 2
    return Span(
        *_places(track, side, to_m),
        height_m=centre_m[:, 0],
        climb=(centre_m[:, 1] - centre_m[:, 0]) / length_m,
        bank=bank[:, 0],
        bank_per_m=(bank[:, 1] - bank[:, 0]) / length_m,
        border_m=[roadside.border_width_m for roadside in roadsides],
        clear_m=_least_nearby(track, room_m(track, side)),
        strip=_strip_rows(track, roadsides, known),
    )


def _barriers(track: Track, side: str, to_m: Array) -> Barrier:
    roadsides, length_m = _roadsides(track, side), track.column("length_m")
    beyond_m, index = _barriers_m(roadsides), np.arange(len(roadsides))[:, None]
    left_m = _SIDES[side] * (track.column("width_m")[:, None] / 2 + beyond_m)
    ends = track.pose_on(index, length_m[:, None] * [0, 1], left_m)
    chord_rad = np.arctan2(np.diff(ends.y_m), np.diff(ends.x_m))[:, 0]
    # Inside a hairpin a wide verge reaches past the turn's centre, and its chord runs backwards.
    middle_rad = ends.heading_rad.mean(axis=1)
    backwards = abs(wrapped(chord_rad - middle_rad)) > math.pi / 2
    chord_rad = np.where(backwards, middle_rad, chord_rad)
    wall_station_m, wall_half_length_m, wall_width_m, wall_height_m = _nearest_walls(
        track, roadsides
    )
    surfaces = [roadside.barrier_surface for roadside in roadsides]
    return Barrier(
        *_places(track, side, to_m),
        beyond_m=beyond_m[:, 0],
        taper=(beyond_m[:, 1] - beyond_m[:, 0]) / length_m,
        normal_east=-_SIDES[side] * np.sin(chord_rad),
        normal_north=_SIDES[side] * np.cos(chord_rad),
        friction=[surface.friction for surface in surfaces],
        rebound=[surface.rebound for surface in surfaces],
        damage=[surface.damage * SEMI_PRO_DAMAGE for surface in surfaces],
        wall_station_m=wall_station_m,
        wall_half_length_m=wall_half_length_m,
        wall_width_m=wall_width_m,
        wall_height_m=wall_height_m,
    )


def _table(sides: list[Any]) -> Array:
    rows = np.stack([np.column_stack(np.broadcast_arrays(*side)) for side in sides], axis=1)
    return rows.reshape(-1, rows.shape[-1]).astype(np.float32)


def terrain_of(track: Track) -> Terrain:
    """The tables are kept for as long as the track is, since a run puts many simulators on it."""
    if track not in _TERRAINS:
        _TERRAINS[track] = _build_terrain(track)
    return _TERRAINS[track]


def _build_terrain(track: Track) -> Terrain:
    pieces = piece_table(track)
    # The last segment holds the lap's very end too.
    end_m = np.nextafter(course_length_m(pieces), np.float32(np.inf))
    to_m = np.append(track.column("station_m")[1:], end_m)
    known: dict[tuple[Strip, ...], int] = {}
    spans = _table([_spans(track, side, to_m, known) for side in _SIDES])
    return Terrain(
        pieces,
        spans,
        np.array([strip for three in known for strip in three], np.float32),
        _table([_barriers(track, side, to_m) for side in _SIDES]),
    )
