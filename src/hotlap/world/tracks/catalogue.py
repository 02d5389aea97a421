"""Tracks by name or path."""

import functools
import os
import warnings
from contextlib import suppress
from pathlib import Path

from hotlap.errors import InputError, InputWarning
from hotlap.storage import StrPath, user_path
from hotlap.world.torcs_files.install import builtin_files, find_file, find_torcs
from hotlap.world.tracks import kept
from hotlap.world.tracks.centre_line import SUFFIXES, read_centre_line, split_scale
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


def load_track(track: StrPath | Track, *, torcs_dir: StrPath | None = None) -> Track:
    """Load a circuit. A `Track` is returned as it is.

    Args:
        track: A name from `list_tracks`; TORCS's XML or a run's `.track.json`; a folder of
            TORCS's or VDrift's; or a CSV of a centre line or cones. `FILE.csv@10` scales by 10.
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
    file, scale_suffix = split_scale(os.fspath(track))
    if file.lower().endswith(SUFFIXES):
        return read_centre_line(user_path(file), scale_suffix)
    torcs, known = find_torcs(torcs_dir), list_tracks(torcs_dir=torcs_dir)
    path = find_file(track, known, "track", has_torcs=torcs is not None, other=ROADS)
    if path.name in FILES:
        return read_vdrift_track(path.parent)
    reference = path.stem if path in known.values() else str(path.absolute())
    read = _read_builtin if path in BUILTIN_TRACKS.values() else read_track
    return read(path, reference, torcs.data if torcs else None)


def reloaded(track: Track, reference: StrPath, torcs_dir: StrPath | None) -> Track | None:
    """The track that `reference` gives now, if it gives one of this very shape."""
    with warnings.catch_warnings(action="ignore", category=InputWarning), suppress(InputError):
        found = load_track(reference, torcs_dir=torcs_dir)
        return found if found.has_shape_of(track) else None
    return None
