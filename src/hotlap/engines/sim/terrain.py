"""A track's heights, surfaces and barriers as tables that a block of cars can look up quickly."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.sensors.course import piece_table
from hotlap.tracks.track import Roadside, Surface, Track

CELL_M = 1.0
_SEMI_PRO_DAMAGE = 0.8


class Cell(NamedTuple):
    """One side of one metre of track. Row 2 n is the right of metre n, and row 2 n + 1 its left."""

    height_m: Any  # Of the centre line, at the cell's start.
    rise_m: Any
    bank: Any  # The slope going outwards.
    bank_change: Any
    border_m: Any  # From the road's edge.
    barrier_m: Any  # From the road's edge.
    ripple_origin_m: Any
    strip: Any  # The road's row of `Strip`; the border's and the verge's follow it.


class Strip(NamedTuple):
    """The road, a border or a verge, and the barrier beyond them."""

    friction: Any
    rolling_resistance: Any
    ripple_m: Any  # Amplitude.
    ripples_per_m: Any
    follows_banking: Any
    kerb_slope: Any
    barrier_bounce: Any
    barrier_damage: Any


class Terrain(NamedTuple):
    pieces: Array
    cells: Array
    strips: Array


def _strips(road: Surface, side: Roadside) -> tuple[Strip, ...]:
    walled = side.border_style == "wall" and side.border_width_m > 0
    barrier = side.border_surface if walled else side.barrier_surface
    # TORCS takes this share off the closing speed in each of its short steps until the car leaves.
    absorbed = min(barrier.friction + barrier.rebound, 2.0)
    repeats = 1 / (1 - min(max(1 - absorbed, 0.0), 0.9) ** 4)
    kerb_slope = math.atan2(side.border_height_m, side.border_width_m)

    def strip(surface: Surface, follows_banking: bool, slope: float) -> Strip:
        return Strip(
            friction=surface.friction,
            rolling_resistance=surface.rolling_resistance,
            ripple_m=surface.roughness_m / 2,
            ripples_per_m=1 / surface.roughness_wavelength_m,
            follows_banking=follows_banking,
            kerb_slope=slope,
            barrier_bounce=max(absorbed - 1, 0.0),
            barrier_damage=0.5 * barrier.damage * _SEMI_PRO_DAMAGE * repeats,
        )

    return (
        strip(road, True, 0.0),
        strip(
            side.border_surface, side.follows_banking, kerb_slope * (side.border_style == "kerb")
        ),
        strip(side.verge_surface, side.follows_banking, 0.0),
    )


def _cells(track: Track, side: str, known_strips: dict[tuple[Strip, ...], int]) -> Array:
    bounds_m = np.minimum(np.arange(track.length_m // CELL_M + 2) * CELL_M, track.length_m - 1e-3)
    middles_m = (bounds_m[:-1] + bounds_m[1:]) / 2
    index = track.segment_at(middles_m)
    centre_ends_m = (track.column("left_heights_m") + track.column("right_heights_m")) / 2
    bank_ends = (
        (track.column(f"{side}_heights_m") - centre_ends_m) / track.column("width_m")[:, None] * 2
    )
    height_m, bank = track.height_at(bounds_m), track.between(bank_ends, bounds_m)

    roadsides: list[Roadside] = [getattr(segment, side) for segment in track.segments]
    strips = [
        known_strips.setdefault(_strips(segment.surface, roadside), 3 * len(known_strips))
        for segment, roadside in zip(track.segments, roadsides, strict=True)
    ]
    border_m = np.array([roadside.border_width_m for roadside in roadsides])[index]
    verge_m = track.between(np.array([r.verge_widths_m for r in roadsides]), middles_m)
    # A wall beside the road, such as a pit wall, is the barrier there.
    walled = np.array([r.border_style == "wall" for r in roadsides])[index] & (border_m > 0)
    columns = Cell(
        height_m=height_m[:-1],
        rise_m=np.diff(height_m),
        bank=bank[:-1],
        bank_change=np.diff(bank),
        border_m=border_m,
        barrier_m=np.where(walled, 0.0, border_m + verge_m),
        ripple_origin_m=track.column("station_m")[index],
        strip=np.array(strips)[index],
    )
    return np.column_stack(columns)


@functools.lru_cache(maxsize=8)  # A run puts many simulators on one track.
def build_terrain(track: Track) -> Terrain:
    known_strips: dict[tuple[Strip, ...], int] = {}
    sides = np.stack([_cells(track, side, known_strips) for side in ("right", "left")], axis=1)
    strips = np.array([strip for three in known_strips for strip in three], np.float32)
    return Terrain(
        piece_table(track), sides.reshape(-1, len(Cell._fields)).astype(np.float32), strips
    )
