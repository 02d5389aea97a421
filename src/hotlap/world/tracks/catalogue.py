"""Tracks by name or path, and a track in a few numbers."""

import functools
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hotlap.errors import InputError, InputWarning
from hotlap.file_kinds import TEXT, XML
from hotlap.storage import StrPath, check_picture, file_kind, user_path
from hotlap.world.torcs_files.install import builtin_files, find_file, find_torcs
from hotlap.world.tracks import archive, kept
from hotlap.world.tracks.line_files import read_line_file
from hotlap.world.tracks.line_options import SUFFIXES, split_options
from hotlap.world.tracks.torcs_xml import read_track
from hotlap.world.tracks.track import Track
from hotlap.world.tracks.vdrift import FILES, ROADS, read_vdrift_track

DEFAULT_TRACK = "hotlap-fast"
BUILTIN_TRACKS = builtin_files(Path(__file__).parent / "builtin")
_read_builtin = functools.cache(read_track)  # These files never change, where a user's may.


def list_tracks(*, torcs_dir: StrPath | None = None) -> dict[str, Path]:
    """The names that `load_track` knows, and their files: the built-in ones, then TORCS's.

    Args:
        torcs_dir: Where TORCS is. By default `HOTLAP_TORCS_DIR`, then the usual places.

    Raises:
        InputError: The folder that was named holds no TORCS.
    """
    torcs = find_torcs(torcs_dir)
    return BUILTIN_TRACKS | (torcs.track_files() if torcs else {})


def _read_file(path: Path, reference: str, data: Path | None) -> Track:
    if path in BUILTIN_TRACKS.values():
        return _read_builtin(path, reference, data)
    if path.name in FILES:
        return read_vdrift_track(path.parent)
    kind, is_xml = file_kind(path), path.suffix.lower() == ".xml"
    if kind != XML and not (is_xml and kind == TEXT):
        raise InputError(
            f"{path}: this is {kind}; a track is TORCS's XML, a folder or its .zip, or points in a "
            "file that is named .csv, .gpx, .geojson or .npy"
        )
    return read_track(path, reference, data)


def load_track(track: StrPath | Track, *, torcs_dir: StrPath | None = None) -> Track:
    """Load a circuit. A `Track` is returned as it is.

    Args:
        track: A name from `list_tracks`; TORCS's XML or a run's `.track.json`; a folder of
            TORCS's or VDrift's, or its ZIP archive; or points as CSV, GPX, GeoJSON or `.npy`.
            Those take options, as in `FILE.npy@20` for a scale or `FILE.gpx@width=9,reverse`.
        torcs_dir: Where TORCS is. By default `HOTLAP_TORCS_DIR`, then the usual places.

    Raises:
        InputError: The name is unknown, or the file is unreadable or no closed circuit.
    """
    if isinstance(track, Track):
        return track
    if not isinstance(track, str | os.PathLike):
        raise InputError(f"track: this takes one name, path or Track, not {track!r:.60}")
    if os.fspath(track).lower().endswith(kept.SUFFIX):
        return kept.read_kept_track(user_path(track))
    file, rest = split_options(os.fspath(track))
    if file.lower().endswith(SUFFIXES):
        return read_line_file(user_path(file), rest)
    torcs, known = find_torcs(torcs_dir), list_tracks(torcs_dir=torcs_dir)
    path = find_file(track, known, "track", has_torcs=torcs is not None, other=ROADS)
    reference = path.stem if path in known.values() else str(path.absolute())
    read = functools.partial(_read_file, reference=reference, data=torcs.data if torcs else None)
    return archive.read_archive(path, read) if path.suffix.lower() == archive.SUFFIX else read(path)


def reloaded(track: Track, reference: StrPath, torcs_dir: StrPath | None) -> Track | None:
    """The track that `reference` gives now, if it gives one of this very shape."""
    with warnings.catch_warnings(action="ignore", category=InputWarning), suppress(InputError):
        found = load_track(reference, torcs_dir=torcs_dir)
        return found if found.has_shape_of(track) else None
    return None


def track_info(
    track: StrPath | Track, *, picture: StrPath | None = None, torcs_dir: StrPath | None = None
) -> dict[str, Any]:
    """Measure a track. It takes and raises what `load_track` does.

    Args:
        picture: A new `.png`, `.svg` or `.pdf` file for its map, start, direction and heights.

    Returns:
        Its `name`, `title`, `length_m`, `width_m` (the least), `direction`, `tightest_radius_m`,
        `height_range_m` and `steepest_banking_deg`, and any `picture`.
    """
    if picture is not None:
        check_picture(path := user_path(picture), "picture")
    track = load_track(track, torcs_dir=torcs_dir)
    curvatures = track.column("curvature_per_m")
    left_m, right_m = track.column("left_heights_m"), track.column("right_heights_m")
    turns = np.round(curvatures @ track.column("length_m") / (2 * np.pi))
    steepest = np.abs((left_m - right_m) / track.column("width_m")[:, None]).max()
    info = {
        "name": track.name,
        "title": track.title,
        "length_m": round(track.length_m, 3),
        "width_m": round(track.width_m, 3),
        "direction": ("clockwise", "figure of eight", "anticlockwise")[1 + int(np.sign(turns))],
        "tightest_radius_m": round(float(1 / np.abs(curvatures).max()), 1),
        "height_range_m": round(float(np.ptp(left_m + right_m) / 2), 1),
        "steepest_banking_deg": round(float(np.degrees(np.arctan(steepest))), 1),
    }
    if picture is None:
        return info
    # Matplotlib takes half a second to import.
    from hotlap.world.tracks.picture import draw_track

    draw_track(track, path, f"{track.length_m:,.0f} m, {info['direction']}")
    return info | {"picture": path}
