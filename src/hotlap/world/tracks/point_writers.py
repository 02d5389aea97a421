"""Any track as points: VDrift's road files, or a centre line's CSV."""

import math
from pathlib import Path

import numpy as np

from hotlap.world.tracks.survey import vdrift_figures
from hotlap.world.tracks.track import Floats, Surface, Track
from hotlap.world.tracks.vdrift import ROADS, SETTINGS, SURFACES

_CSV_STEP_M, _PATCH_M = 2.0, 5.0
_GRID_SLOTS, _DROP_M, _SECTORS = 16, 0.6, 3
_TO_VDRIFT = [1, 2, 0]  # Its files give y, z, x.


def _stations_m(track: Track, step_m: float) -> Floats:
    return np.linspace(0, track.length_m, math.ceil(track.length_m / step_m), endpoint=False)


def _widths_m(track: Track, stations_m: Floats) -> Floats:
    return track.column("width_m")[track.segment_at(stations_m)]


def write_centre_line(track: Track, path: Path) -> None:
    stations_m = _stations_m(track, _CSV_STEP_M)
    pose, halves_m = track.pose_at(stations_m), _widths_m(track, stations_m) / 2
    rows = np.column_stack([pose.x_m, pose.y_m, halves_m, halves_m])
    np.savetxt(path, rows, "%.4f", ",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")


def _cross_sections(track: Track, stations_m: Floats) -> Floats:
    """Four points from the left edge to the right one, at each station."""
    shares = np.linspace(0, 1, 4)
    pose = track.pose_at(
        stations_m[:, None], _widths_m(track, stations_m)[:, None] * (0.5 - shares)
    )
    left_m, right_m = (
        track.between(track.column(f"{side}_heights_m"), stations_m)[:, None]
        for side in ("left", "right")
    )
    return np.stack([pose.x_m, pose.y_m, left_m + (right_m - left_m) * shares], axis=-1)


def _patches(track: Track) -> Floats:
    """Bezier patches, each with its rows from the exit back to the entry."""
    stations_m = _stations_m(track, _PATCH_M)
    entries = _cross_sections(track, stations_m)
    exits = np.roll(entries, -1, axis=0)
    handles = (exits - np.roll(entries, 1, axis=0)) / 6
    return np.stack([exits, exits - np.roll(handles, -1, axis=0), entries + handles, entries], 1)


def _settings(track: Track, patches: int) -> list[str]:
    lines = ["cull faces = true", f"lap sequences = {_SECTORS}"]
    lines += [f"lap sequence {k} = 0,{k * patches // _SECTORS},0" for k in range(_SECTORS)]
    for slot in range(_GRID_SLOTS):
        station_m, offset_m = track.grid_slot(slot)
        x_m, y_m, heading_rad = map(float, track.pose_at(station_m, offset_m))
        z_m = float(track.height_at(station_m)) + _DROP_M
        # The middle angle is the yaw, and at zero a car faces along negative x.
        yaw_deg = math.degrees(heading_rad % math.tau - math.pi)
        lines += [
            f"start position {slot} = {y_m:.3f},{z_m:.3f},{x_m:.3f}",
            f"start orientation {slot} = 0,{yaw_deg:.2f},0",
        ]
    return lines


def _surface(number: int, kind: str, surface: Surface) -> list[str]:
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
    return [f"[surface-{number:02}]", f"Type = {kind}", *lines, ""]


def write_vdrift_track(track: Track, folder: Path) -> None:
    patches, first = _patches(track), track.segments[0]
    folder.mkdir()
    points = patches.reshape(-1, 3)[:, _TO_VDRIFT]
    np.savetxt(folder / ROADS, points, "%.4f", header=f"1\n\n{len(patches)}\n", comments="")
    surfaces = _surface(0, "asphalt", first.surface)
    surfaces += _surface(1, "grass", first.left.verge_surface)
    for name, lines in {SETTINGS: _settings(track, len(patches)), SURFACES: surfaces}.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
