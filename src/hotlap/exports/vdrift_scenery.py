"""What VDrift shows and its wheels feel: a track's ground, barriers and sky as textured meshes."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hotlap.world.tracks.cross_sections import (
    APRON,
    EDGE,
    FOOT,
    MIDDLE,
    ROW_M,
    cross_sections,
    surfaces_across,
)
from hotlap.world.tracks.track import Floats, Surface, Track

_COLOURS = {
    "road": (88, 88, 92),
    "asphalt": (100, 100, 104),
    "kerb": (190, 45, 40),
    "dirt": (128, 98, 66),
    "sand": (196, 178, 130),
    "grass": (74, 116, 52),
    "line": (30, 30, 30),
    "barrier": (205, 205, 205),
    "sky": (96, 150, 226),
}
# A surface looks like the first of these that its name has a word of, or else like asphalt.
_LOOKS = {
    "kerb": ("curb", "kerb"),
    "sand": ("sand", "gravel"),
    "dirt": ("dirt", "mud"),
    "grass": ("grass", "verge", "turf"),
}
_TYPES = {"kerb": "concrete", "dirt": "gravel"}
_WHITE, _TEXELS, _TILE_M = 235, 128, 8.0

_BARRIER_M = 1.2
_HEADROOM_M = 3.0  # With more between them, one road is a bridge over the other.
_SUNK_M, _PAINT_M = 0.1, 0.02
_HORIZON_M, _LAND_TILES = 1500.0, 16
_QUADS_PER_MESH, _ROWS_AT_ONCE = 1000, 64
_JOE_HEADING = b"IDP2", 3  # The format's mark and version.


class Skin(NamedTuple):
    """Quadrilaterals that look and feel alike. Their corners go anticlockwise."""

    corners_m: Floats  # [quad, corner, axis]
    texture_places: Floats
    look: str
    surface: int | None  # None if cars pass through it.


class Overlaps(NamedTuple):
    """For each section's right and left, how its roadside meets other parts of the lap."""

    ceiling_m: Floats  # Its ground must stay under this, or would cover another road.
    is_in_the_way: NDArray[np.bool_]  # Its barrier stands between those of another road.
    is_overhead: NDArray[np.bool_]  # Likewise on the map, at any height.


def _look(surface: Surface) -> str:
    name = surface.name.lower()
    return next((k for k, words in _LOOKS.items() if any(w in name for w in words)), "asphalt")


def ground_type(surface: Surface) -> str:
    """The `Type` in VDrift's list of surfaces, which chooses the tyres' sound."""
    return _TYPES.get(_look(surface), _look(surface))


def _texture(look: str) -> Image.Image:
    grain = np.random.default_rng(0).normal(0, 5, (_TEXELS, _TEXELS, 1))
    texels = np.full((_TEXELS, _TEXELS, 3), _COLOURS[look], float)
    if look == "road":
        texels[:, [1, 2, -3, -2]] = _WHITE
    elif look == "kerb":
        texels[np.arange(_TEXELS) // 16 % 2 == 0] = _WHITE
    elif look == "line":
        texels[(np.indices((_TEXELS, _TEXELS)) // 32).sum(axis=0) % 2 == 0] = _WHITE
    elif look == "barrier":
        texels[: _TEXELS // 2] = 60, 90, 160
    elif look == "sky":
        texels += np.linspace(0.8, 0, _TEXELS)[:, None, None] ** 2 * (_WHITE - texels)
        grain *= 0
    return Image.fromarray((texels + grain).clip(0, 255).astype(np.uint8))


def _quads(grid: Floats) -> Floats:
    """The four corners of each cell of a grid, by row and column."""
    return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)


def _overlaps(sections_m: Floats) -> Overlaps:
    count, middles_m = len(sections_m), sections_m[:, MIDDLE]
    out_m = np.hypot(*(sections_m - middles_m[:, None]).transpose(2, 0, 1)[:2])
    road_m, room_m = out_m[:, EDGE] + ROW_M, out_m[:, [FOOT, ~FOOT]].min(axis=1) + ROW_M
    floors_m = sections_m[:, [EDGE, ~EDGE], 2].min(axis=1) - _SUNK_M
    inner_m, outer_m = sections_m[:, [EDGE, ~EDGE], None], sections_m[:, [APRON, ~APRON], None]
    probes_m = inner_m + np.linspace(0, 1, 6)[:, None] * (outer_m - inner_m)
    probes_m = np.concatenate([probes_m, sections_m[:, [FOOT, ~FOOT], None]], axis=2)
    parts = []
    for first in range(0, count, _ROWS_AT_ONCE):
        own_m = probes_m[first : first + _ROWS_AT_ONCE, ..., None, :]
        low_m, high_m = own_m.min(axis=(0, 1, 2)), own_m.max(axis=(0, 1, 2))
        beyond_m = np.maximum(low_m - middles_m, middles_m - high_m)[:, :2].max(axis=1)
        near = np.flatnonzero(beyond_m < room_m)
        east_m, north_m, up_m = np.moveaxis(own_m - middles_m[near], -1, 0)
        gaps_m, is_level = np.hypot(east_m, north_m), abs(up_m) < _HEADROOM_M
        rows = abs(first + np.arange(len(own_m))[:, None, None, None] - near)
        is_other = np.minimum(rows, count - rows) * ROW_M > 2 * room_m[near] + 2 * gaps_m
        covers = is_other & is_level & (gaps_m < road_m[near])
        crosses = (is_other & (gaps_m < room_m[near]))[:, :, -1]
        ceiling_m = np.where(covers, floors_m[near], np.inf).min(axis=(2, 3))
        parts.append((ceiling_m, (crosses & is_level[:, :, -1]).any(axis=2), crosses.any(axis=2)))
    return Overlaps(*map(np.concatenate, zip(*parts, strict=True)))


def _ground(
    grid_m: Floats, cells: NDArray[np.intp], surfaces: list[Surface], ceiling_m: Floats
) -> Iterator[Skin]:
    corners_m, rows = _quads(grid_m), np.arange(len(grid_m))[:, None] * ROW_M / _TILE_M
    across_m = np.linalg.norm(np.diff(grid_m, axis=1, prepend=grid_m[:, :1]), axis=2).cumsum(axis=1)
    across_m -= across_m[:, MIDDLE, None]
    tiled, stretched = (
        _quads(np.stack(np.broadcast_arrays(across, rows), axis=-1))
        for across in (across_m / _TILE_M, 0.5 + across_m / across_m[:, ~EDGE, None] / 2)
    )
    is_road = abs(np.arange(cells.shape[1]) + 0.5 - MIDDLE) < MIDDLE - EDGE
    for side, beside in enumerate((slice(None, EDGE), slice(-EDGE, None))):
        heights_m = corners_m[:, beside, :, 2]
        np.minimum(heights_m, ceiling_m[:, side, None, None], out=heights_m)
    has_area = np.diff(across_m[1:] + across_m[:-1]) > 0.01
    for number, surface in enumerate(surfaces):
        own, look = has_area & (cells == number), _look(surface)
        road, rest = own & is_road, own & ~is_road
        yield Skin(corners_m[road], stretched[road], "road" if look == "asphalt" else look, number)
        yield Skin(corners_m[rest], tiled[rest], look, number)


def _start_line(sections_m: Floats) -> Skin:
    corners_m = _quads(sections_m[:2, [EDGE, ~EDGE]])[0] + (0, 0, _PAINT_M)
    squares = np.linalg.norm(corners_m[0, 3] - corners_m[0, 0]) / ROW_M
    return Skin(corners_m, np.array([[(0, 0), (0, 1), (squares, 1), (squares, 0)]]), "line", None)


def _wall(feet_m: Floats, tops_m: Floats) -> tuple[Floats, Floats]:
    """The corners of a strip between two lines, and their places on a texture."""
    rows = np.arange(len(feet_m))[:, None] * ROW_M / _TILE_M
    places = np.stack(np.broadcast_arrays(np.array([0, 1]), rows), axis=-1)
    return _quads(np.stack([feet_m, tops_m], axis=1))[:, 0], _quads(places)[:, 0]


def _walls(grid_m: Floats, overlaps: Overlaps, land_m: float) -> Iterator[Skin]:
    """The barriers, and the banks behind them that go down to the land."""
    for side, (foot, apron) in enumerate(((FOOT, APRON), (~FOOT, ~APRON))):
        order = slice(None, None, 1 if side else -1)  # So that both face the road.
        kept = ~overlaps.is_in_the_way[:, side]
        corners_m, places = _wall(grid_m[:, foot], grid_m[:, foot] + (0, 0, _BARRIER_M))
        yield Skin(corners_m[kept, order], places[kept, order], "barrier", 0)
        kept = ~overlaps.is_overhead[:, side]
        corners_m, places = _wall(grid_m[:, apron], grid_m[:, apron] * (1, 1, 0) + (0, 0, land_m))
        yield Skin(corners_m[kept, order], places[kept, order], "grass", None)


def _surroundings(grid_m: Floats, land_m: float, verge: int) -> Iterator[Skin]:
    """Level land out to the horizon, under a dome."""
    low_m, high_m = grid_m.min(axis=(0, 1)), grid_m.max(axis=(0, 1))
    centre_m, reach_m = (*(low_m + high_m)[:2] / 2, land_m), (high_m - low_m).max() + _HORIZON_M
    north, east = np.meshgrid(*[np.linspace(-1, 1, _LAND_TILES + 1)] * 2)
    corners_m = _quads(centre_m + reach_m * np.dstack([east, north, 0 * east])).reshape(-1, 4, 3)
    yield Skin(corners_m, corners_m[..., :2] / _TILE_M, "grass", verge)
    rise, bearing = np.meshgrid(np.linspace(-0.5, np.pi / 2, 9), np.linspace(0, 2 * np.pi, 25))
    ways = np.dstack([np.cos(bearing) * np.cos(rise), np.sin(bearing) * np.cos(rise), np.sin(rise)])
    places = np.dstack([0 * rise, np.sin(rise).clip(0.01, 0.99)])
    corners_m = _quads(centre_m + reach_m * ways).reshape(-1, 4, 3)
    yield Skin(corners_m, _quads(places).reshape(-1, 4, 2), "sky", None)


def _joe(corners_m: Floats, texture_places: Floats) -> bytes:
    """A mesh in VDrift's format. A triangle names three points, three normals and three places."""
    count = len(corners_m)
    normals = np.cross(corners_m[:, 2] - corners_m[:, 0], corners_m[:, 3] - corners_m[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)
    points = (4 * np.arange(count)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
    return b"".join(
        [
            struct.pack("<4s3I", *_JOE_HEADING, len(points), 1),
            np.hstack([points, points // 4, points]).astype("<u2").tobytes(),
            struct.pack("<3I", 4 * count, 4 * count, count),
            *(each.astype("<f4").tobytes() for each in (corners_m, normals, texture_places)),
        ]
    )


def _listing(mesh: str, skin: Skin) -> str:
    """An object's 17 lines. The game reads no bumps or friction here, only the surface's number."""
    is_sky, is_solid = int(skin.look == "sky"), int(skin.surface is not None)
    drawing = 1, is_sky, is_sky, 0  # Mipmapped, unlit, a skybox, blended.
    feel = 1, 0, is_solid, is_solid, 1, 1, 1, 0
    values = mesh, f"{skin.look}.png", *drawing, *feel, 0, 0, skin.surface or 0
    return "".join(f"{value}\n" for value in values)


def write_scenery(track: Track, folder: Path) -> list[Surface]:
    """Write meshes, textures and their list. Returns the surfaces, by the numbers in that list."""
    first, stations_m = track.segments[0], track.even_stations_m(ROW_M)
    known = {first.surface: 0}
    verge = known.setdefault(first.left.verge_surface, len(known))
    sections_m, cells = cross_sections(track, stations_m), surfaces_across(track, stations_m, known)
    overlaps, grid_m = _overlaps(sections_m), np.concatenate([sections_m, sections_m[:1]])
    land_m = sections_m[..., 2].min() - 3 * _SUNK_M
    skins = [
        *_ground(grid_m, cells, list(known), overlaps.ceiling_m),
        _start_line(sections_m),
        *_walls(grid_m, overlaps, land_m),
        *_surroundings(grid_m, land_m, verge),
    ]
    folder.mkdir()
    listings = ["17\n"]
    for skin in skins:
        for start in range(0, len(skin.corners_m), _QUADS_PER_MESH):
            mesh, own = f"{skin.look}-{len(listings)}.joe", slice(start, start + _QUADS_PER_MESH)
            (folder / mesh).write_bytes(_joe(skin.corners_m[own], skin.texture_places[own]))
            listings.append(_listing(mesh, skin))
    for look in {skin.look for skin in skins if len(skin.corners_m)}:
        _texture(look).save(folder / f"{look}.png")
    (folder / "list.txt").write_text("\n".join(listings), encoding="utf-8")
    return list(known)
