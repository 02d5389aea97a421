"""A track as triangles: the road, its borders and its verges.

They come in stretches, and a car meets only those near its station. So a road may cross itself,
even on the level.
"""

import math
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.world.tracks.survey import ASPHALT, vdrift_figures
from hotlap.world.tracks.track import Roadside, Surface, Track, tapered

MAX_STRETCHES = 32  # Each has a bit of Panda3D's collision mask.
_LEAST_STRETCH_M, _ROW_M = 40.0, 2.0
_APRON_M = 2.0  # Of ground behind a barrier.
_FUNNEL = 0.25  # A barrier comes closer by at most this per metre.
_INSIDE_SHARE = 0.98


class Mesh(NamedTuple):
    points_m: Array
    triangles: Array


class Stretch(NamedTuple):
    floor: Mesh
    materials: list[int]  # Of the floor's triangles.


class Ground(NamedTuple):
    stretches: list[Stretch]
    materials: Array  # With the columns that `step` names.
    barriers_m: Array  # Their right and left feet, at even steps round the lap.


def _material(surface: Surface) -> tuple[float, ...]:
    bumps = surface.roughness_m, math.tau / surface.roughness_wavelength_m
    return *vdrift_figures(surface), surface.drag_n_s_m, *bumps


def _sheet(grid_m: Array) -> Mesh:
    """Two triangles for each cell of a grid of points, row by row."""
    rows, columns = grid_m.shape[:2]
    near = np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)
    corners = [near, near + 1, near + columns, near + columns, near + 1, near + columns + 1]
    return Mesh(grid_m.reshape(-1, 3), np.stack(corners, axis=-1).reshape(-1, 3))


def _half_section(track: Track, stations_m: Array, side: str) -> Array:
    """Points going outwards: the centre, halfway, the road's edge, the border's, the barrier's foot
    and the apron's edge."""
    index, leftwards = track.segment_at(stations_m), 1 if side == "left" else -1
    sides: list[Roadside] = [getattr(segment, side) for segment in track.segments]
    rows = [(s.border_width_m, s.border_height_m, s.follows_banking) for s in sides]
    border_m, border_height_m, follows_banking = np.array(rows)[index].T
    styles = np.array([s.border_style for s in sides])[index]
    half_m = track.column("width_m")[index] / 2
    verge_m = track.between(np.array([s.verge_widths_m for s in sides]), stations_m)
    barrier_m = half_m + np.where((styles == "wall") & (border_m > 0), 0.0, border_m + verge_m)
    centre_of_turn_m = 1 / np.maximum(leftwards * track.column("curvature_per_m")[index], 1e-6)
    barrier_m = tapered(np.minimum(barrier_m, _INSIDE_SHARE * centre_of_turn_m), _FUNNEL * _ROW_M)
    barrier_m = np.maximum(barrier_m, half_m)
    kerb_m = np.minimum(half_m + border_m, barrier_m)
    out_m = np.column_stack(
        [0 * half_m, half_m / 2, half_m, kerb_m, barrier_m, barrier_m + _APRON_M]
    )

    centre_m = track.height_at(stations_m)
    bank = (track.between(track.column(f"{side}_heights_m"), stations_m) - centre_m) / half_m
    banked_m = np.where(follows_banking[:, None], out_m, np.minimum(out_m, half_m[:, None]))
    heights_m = centre_m[:, None] + bank[:, None] * banked_m
    heights_m[:, 3] += (
        (styles == "kerb") * border_height_m * (kerb_m - half_m) / border_m.clip(1e-6)
    )
    pose = track.pose_at(stations_m[:, None], leftwards * out_m)
    return np.stack([pose.x_m, pose.y_m, heights_m], axis=-1)


def _surfaces_across(track: Track, known: dict[Surface, int]) -> Array:
    """For each segment, the material of each cell from right to left."""
    rows = []
    for segment in track.segments:
        right, left = (
            [segment.surface] * 2 + [side.border_surface] + [side.verge_surface] * 2
            for side in (segment.right, segment.left)
        )
        rows.append([known.setdefault(surface, len(known)) for surface in right[::-1] + left])
    return np.array(rows)


def track_ground(track: Track) -> Ground:
    count = min(int(track.length_m / _LEAST_STRETCH_M), MAX_STRETCHES)
    rows = math.ceil(track.length_m / count / _ROW_M)
    stations_m = np.linspace(0, track.length_m, count * rows, endpoint=False)
    right, left = (_half_section(track, stations_m, side) for side in ("right", "left"))
    sections_m = np.hstack([right[:, :0:-1], left])
    known: dict[Surface, int] = {}
    cells = _surfaces_across(track, known)[track.segment_at(stations_m + _ROW_M / 2)]
    stretches = []
    for first in range(0, count * rows, rows):
        grid_m = sections_m.take(range(first, first + rows + 1), axis=0, mode="wrap")
        materials = cells[first : first + rows].repeat(2).tolist()
        stretches.append(Stretch(_sheet(grid_m), materials))
    feet_m = np.ascontiguousarray(sections_m[:, [1, -2]])
    return Ground(stretches, np.array([_material(surface) for surface in known]), feet_m)


def flat_ground(reach_m: float) -> Ground:
    """Level asphalt, this far each way from the origin."""
    east_m, north_m = np.meshgrid(*[np.linspace(-reach_m, reach_m, 201)] * 2)
    floor = _sheet(np.stack([east_m, north_m, 0 * east_m], axis=-1))
    stretch = Stretch(floor, [0] * len(floor.triangles))
    return Ground([stretch], np.array([_material(ASPHALT)]), np.zeros((0, 2, 3)))
