"""A track as a folder that VDrift lists, loads and races on."""

import math
from pathlib import Path

import numpy as np

from hotlap.exports.vdrift_scenery import ground_type, write_scenery
from hotlap.world.tracks.survey import most_widths_m, vdrift_figures
from hotlap.world.tracks.track import Floats, Surface, Track
from hotlap.world.tracks.vdrift import ROADS, SETTINGS, SURFACES

_PATCH_M = 4.0
_GRID_SLOTS, _DROP_M, _SECTORS = 16, 0.6, 3
_TO_VDRIFT = [1, 2, 0]  # Its files give y, z, x.


def _heights_m(track: Track, stations_m: Floats | float, offsets_m: Floats | float) -> Floats:
    middles_m = track.height_at(stations_m)
    rises_m = track.between(track.column("left_heights_m"), stations_m) - middles_m
    return middles_m + rises_m * 2 * offsets_m / track.width_at(stations_m)


def _rows(track: Track) -> Floats:
    """Four points from the left edge to the right one, between each two patches."""
    stations_m = track.even_stations_m(_PATCH_M)[:, None]
    near_m = stations_m + np.linspace(-_PATCH_M, _PATCH_M, 33)
    bends_per_m = track.curvature_at(near_m)
    # The game drops a patch whose inner edge folds over.
    left_m, right_m = (
        np.minimum(track.width_at(stations_m), most_widths_m(own.max(axis=1).clip(0))[:, None]) / 2
        for own in (bends_per_m, -bends_per_m)
    )
    offsets_m = left_m - (left_m + right_m) * np.linspace(0, 1, 4)
    pose = track.pose_at(stations_m, offsets_m)
    return np.stack([pose.x_m, pose.y_m, _heights_m(track, stations_m, offsets_m)], axis=-1)


def _patches(track: Track) -> Floats:
    """Bezier patches, each with its rows from the exit back to the entry."""
    entries = _rows(track)
    exits = np.roll(entries, -1, axis=0)
    handles = (exits - np.roll(entries, 1, axis=0)) / 6
    return np.stack([exits, exits - np.roll(handles, -1, axis=0), entries + handles, entries], 1)


def _settings(track: Track, patches: int) -> list[str]:
    lines = ["cull faces = false", f"lap sequences = {_SECTORS}"]
    lines += [f"lap sequence {k} = 0,{k * patches // _SECTORS},0" for k in range(_SECTORS)]
    for slot in range(_GRID_SLOTS):
        station_m, offset_m = track.grid_slot(slot)
        x_m, y_m, heading_rad = map(float, track.pose_at(station_m, offset_m))
        z_m = _heights_m(track, station_m, offset_m) + _DROP_M
        # The middle angle is the yaw, and at zero a car faces along negative x.
        yaw_deg = math.degrees(heading_rad % math.tau - math.pi)
        lines += [
            f"start position {slot} = {y_m:.3f},{z_m:.3f},{x_m:.3f}",
            f"start orientation {slot} = 0,{yaw_deg:.2f},0",
        ]
    return lines


def _surface(number: int, surface: Surface) -> list[str]:
    friction, treaded, rolling = vdrift_figures(surface)
    figures = {
        "BumpWaveLength": surface.roughness_wavelength_m,
        "BumpAmplitude": surface.roughness_m,
        "FrictionNonTread": friction,
        "FrictionTread": treaded if surface.treaded_friction else friction,
        "RollResistanceCoefficient": rolling,
        "RollingDrag": surface.drag_n_s_m,
    }
    lines = [f"{key} = {figure:.6g}" for key, figure in figures.items()]
    # The game numbers them in the order of their names as text.
    return [f"[surface-{number:05}]", f"Type = {ground_type(surface)}", *lines, ""]


def write_vdrift_track(track: Track, title: str, folder: Path) -> None:
    patches = _patches(track)
    folder.mkdir()
    points = patches.reshape(-1, 3)[:, _TO_VDRIFT]
    np.savetxt(folder / ROADS, points, "%.4f", header=f"1\n\n{len(patches)}\n", comments="")
    surfaces = write_scenery(track, folder / "objects")
    files = {
        "about.txt": [" ".join(title.split()), "Made with Hotlap"],
        SETTINGS: _settings(track, len(patches)),
        SURFACES: [line for each in enumerate(surfaces) for line in _surface(*each)],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
