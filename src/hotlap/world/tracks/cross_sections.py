"""The ground across a track, from behind one barrier to behind the other."""

import numpy as np
from numpy.typing import NDArray

from hotlap.world.tracks.track import Floats, Roadside, Surface, Track, tapered

ROW_M = 2.0  # Between two sections, at the most.
# A section's points run from right to left. These are the places of some, from either end.
APRON, FOOT, KERB, EDGE = range(4)
MIDDLE = 5

_APRON_M = 2.0  # Of ground behind a barrier.
_FUNNEL = 0.25  # A barrier comes closer by at most this per metre.
_INSIDE_SHARE = 0.98


def _half_section(track: Track, stations_m: Floats, side: str) -> Floats:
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
    barrier_m = tapered(np.minimum(barrier_m, _INSIDE_SHARE * centre_of_turn_m), _FUNNEL * ROW_M)
    barrier_m = np.maximum(barrier_m, half_m)
    kerb_m = np.minimum(half_m + border_m, barrier_m)
    edges_m = 0 * half_m, half_m / 2, half_m, kerb_m, barrier_m, barrier_m + _APRON_M
    out_m = np.column_stack(edges_m)

    centre_m = track.height_at(stations_m)
    bank = (track.between(track.column(f"{side}_heights_m"), stations_m) - centre_m) / half_m
    banked_m = np.where(follows_banking[:, None], out_m, np.minimum(out_m, half_m[:, None]))
    heights_m = centre_m[:, None] + bank[:, None] * banked_m
    kerb_height_m = (styles == "kerb") * border_height_m
    heights_m[:, 3] += kerb_height_m * (kerb_m - half_m) / border_m.clip(1e-6)
    pose = track.pose_at(stations_m[:, None], leftwards * out_m)
    return np.stack([pose.x_m, pose.y_m, heights_m], axis=-1)


def cross_sections(track: Track, stations_m: Floats) -> Floats:
    """Eleven points in space for each of these stations, which go evenly round the lap."""
    right, left = (_half_section(track, stations_m, side) for side in ("right", "left"))
    return np.hstack([right[:, :0:-1], left])


def surfaces_across(
    track: Track, stations_m: Floats, known: dict[Surface, int]
) -> NDArray[np.intp]:
    """For each section, the number in `known` of the surface of each cell that it begins."""
    rows = []
    for segment in track.segments:
        right, left = (
            [segment.surface] * 2 + [side.border_surface] + [side.verge_surface] * 2
            for side in (segment.right, segment.left)
        )
        rows.append([known.setdefault(surface, len(known)) for surface in right[::-1] + left])
    return np.array(rows)[track.segment_at(stations_m + ROW_M / 2)]
