"""A track in a few numbers."""

from typing import Any

import numpy as np

from hotlap.storage import StrPath
from hotlap.world.tracks.catalogue import load_track
from hotlap.world.tracks.track import Track


def track_info(track: StrPath | Track, *, torcs_dir: StrPath | None = None) -> dict[str, Any]:
    """Measure a track. It takes and raises what `load_track` does.

    Returns:
        Its `name`, `title`, `length_m`, `width_m` (the least), `direction`, `tightest_radius_m`,
        `height_range_m` and `steepest_banking_deg`.
    """
    track = load_track(track, torcs_dir=torcs_dir)
    curvatures = track.column("curvature_per_m")
    left_m, right_m = track.column("left_heights_m"), track.column("right_heights_m")
    turns = np.round(curvatures @ track.column("length_m") / (2 * np.pi))
    steepest = np.abs((left_m - right_m) / track.column("width_m")[:, None]).max()
    return {
        "name": track.name,
        "title": track.title,
        "length_m": round(track.length_m, 3),
        "width_m": round(track.width_m, 3),
        "direction": ("clockwise", "figure of eight", "anticlockwise")[1 + int(np.sign(turns))],
        "tightest_radius_m": round(float(1 / np.abs(curvatures).max()), 1),
        "height_range_m": round(float(np.ptp(left_m + right_m) / 2), 1),
        "steepest_banking_deg": round(float(np.degrees(np.arctan(steepest))), 1),
    }
