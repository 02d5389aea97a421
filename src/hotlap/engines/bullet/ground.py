"""A track as triangles: the road, its borders and its verges.

They come in stretches, and a car meets only those near its station. So a road may cross itself,
even on the level.
"""

import math
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.world.tracks.cross_sections import FOOT, ROW_M, cross_sections, surfaces_across
from hotlap.world.tracks.survey import ASPHALT, vdrift_figures
from hotlap.world.tracks.track import Surface, Track

MAX_STRETCHES = 32  # Each has a bit of Panda3D's collision mask.
_LEAST_STRETCH_M = 40.0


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


def track_ground(track: Track) -> Ground:
    count = min(int(track.length_m / _LEAST_STRETCH_M), MAX_STRETCHES)
    rows = math.ceil(track.length_m / count / ROW_M)
    stations_m = np.linspace(0, track.length_m, count * rows, endpoint=False)
    known: dict[Surface, int] = {}
    sections_m, cells = cross_sections(track, stations_m), surfaces_across(track, stations_m, known)
    stretches = []
    for first in range(0, count * rows, rows):
        grid_m = sections_m.take(range(first, first + rows + 1), axis=0, mode="wrap")
        materials = cells[first : first + rows].repeat(2).tolist()
        stretches.append(Stretch(_sheet(grid_m), materials))
    feet_m = np.ascontiguousarray(sections_m[:, [FOOT, ~FOOT]])
    return Ground(stretches, np.array([_material(surface) for surface in known]), feet_m)


def flat_ground(reach_m: float) -> Ground:
    """Level asphalt, this far each way from the origin."""
    east_m, north_m = np.meshgrid(*[np.linspace(-reach_m, reach_m, 201)] * 2)
    floor = _sheet(np.stack([east_m, north_m, 0 * east_m], axis=-1))
    stretch = Stretch(floor, [0] * len(floor.triangles))
    return Ground([stretch], np.array([_material(ASPHALT)]), np.zeros((0, 2, 3)))
