"""Reads TORCS's track XML, versions 3 and 4.

TORCS cuts each straight and turn into steps and adds them up in float32. Lengths agree with the
game's to a millimetre only if the same steps are added up in the same precision.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hotlap.errors import InputError, naming, warn_input
from hotlap.text import readable
from hotlap.world.torcs_files.param_xml import read_params
from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks.torcs_sections import ProfileReader, RoadsideReader, Surfaces, is_spline
from hotlap.world.tracks.track import (
    MAX_LENGTH_M,
    MAX_SEGMENTS,
    MAX_WIDTH_M,
    MIN_WIDTH_M,
    Floats,
    Grid,
    PitLane,
    Pose,
    Roadside,
    Segment,
    Track,
    along_arc,
)

_TURN_SIGNS = {"str": 0, "lft": 1, "rgt": -1}
_LEAST_RADIUS_M = 0.01
_MAX_WARNINGS = 5
_STOCK_SLIP = "corkscrew", "roadA-b-11"  # TORCS's own, which its users cannot mend.


def read_track(path: Path, reference: str, torcs_data: Path | None) -> Track:
    root, name = read_params(path, torcs_data), readable(path.stem)
    with naming(path):
        surfaces = Surfaces(root, _version(root))
        extents_m: dict[str, tuple[float, float]] = {}
        segments = tuple(_segments(root, surfaces, extents_m))
        if not segments:
            raise InputError("not a circuit: its Main Track has no segments")
        length_m = float(np.float32(segments[-1].station_m) + np.float32(segments[-1].length_m))
        title = root["Header"].text("name", name)
        track = Track(name, title, reference, length_m, segments, _grid(root, segments))
        track = replace(track, pit_lane=_pit_lane(root, extents_m))
        track.check()
    if "surfaces.xml" in root.missing_files:
        warn_input(f"{path}: TORCS's surfaces.xml was not found, so some surfaces are guessed")
    for surface in list(surfaces.undefined)[:_MAX_WARNINGS]:
        if (path.stem, surface) != _STOCK_SLIP:
            warn_input(
                f"{path}: the surface {surface!r:.60} is not defined{surfaces.near(surface)}, so "
                f"as in TORCS it has a friction of {surfaces[surface].friction:g}"
            )
    return _moved_to_origin(track)


def _version(root: Section) -> int:
    version = root["Header"].number("version", 0.0)
    if version >= 5:
        raise InputError(
            f"track format version {version:g} is Speed Dreams'; TORCS and Hotlap read 3 and 4"
        )
    if "Main Track" not in root:
        raise InputError("not a track: it has no Main Track section")
    return 4 if version >= 4 else 3


def _steps(section: Section, sign: int, step_m: float) -> tuple[float, float, Floats]:
    """A straight's or turn's nominal length, the length of each step, and their curvatures."""
    if sign:
        radius_m = section.number("radius", 0.0)
        end_radius_m = section.number("end radius", radius_m)
        arc_rad = section.number("arc", 0.0)
        if min(radius_m, end_radius_m) < _LEAST_RADIUS_M:
            raise InputError(
                f"segment {section.name!r:.60}: its radius is under {_LEAST_RADIUS_M} m"
            )
        length_m = np.float32((radius_m + end_radius_m) / 2 * float(np.float32(arc_rad)))
    else:
        length_m = np.float32(section.number("lg", 0.0))
    if not 0 <= length_m <= MAX_LENGTH_M:
        raise InputError(f"segment {section.name!r:.60} cannot be {length_m:.6g} m long")

    count = 1
    if is_spline(section):
        count = int(section.number("profil steps", 1.0))
        step_m = section.number("profil steps length", step_m)
        if count == 1 and step_m:
            count = int(length_m / np.float32(math.copysign(max(abs(step_m), 1e-6), step_m))) + 1
    if not 1 <= count <= MAX_SEGMENTS:
        raise InputError(f"segment {section.name!r:.60} has {count} steps, not 1 to {MAX_SEGMENTS}")
    if not sign:
        return float(length_m), float(length_m / np.float32(count)), np.zeros(count)
    # A spiral is equally long arcs of evenly spaced radii, as long as makes the whole angle.
    curvatures = 1 / np.linspace(radius_m, end_radius_m, count)
    spiral = end_radius_m != radius_m and count > 1
    each_m = arc_rad / curvatures.sum() if spiral else length_m / np.float32(count)
    return float(length_m), float(np.float32(each_m)), sign * curvatures


def _part_of(roadside: Roadside, step: int, count: int) -> Roadside:
    start_m, end_m = roadside.verge_widths_m
    if start_m == end_m:
        return roadside
    growth_m = (end_m - start_m) / count
    widths_m = start_m + step * growth_m, start_m + (step + 1) * growth_m
    return replace(roadside, verge_widths_m=widths_m)


def _segments(
    root: Section, surfaces: Surfaces, extents_m: dict[str, tuple[float, float]]
) -> Iterator[Segment]:
    """Every step in order. `extents_m` gets the stations at which each section starts and ends."""
    version, main = _version(root), root["Main Track"]
    width_m = main.number("width", 15.0)
    if not MIN_WIDTH_M <= width_m <= MAX_WIDTH_M:
        allowed = f"{MIN_WIDTH_M:g} to {MAX_WIDTH_M:g} m"
        raise InputError(f"it is {width_m:g} m wide; a road may be {allowed}")
    surface = surfaces.named_in(main, surfaces["asphalt"])
    left_side = RoadsideReader(main, "Left", version, surfaces)
    right_side = RoadsideReader(main, "Right", version, surfaces)
    profile = ProfileReader(width_m)
    step_m = main.number("profil steps length", 0.0)

    x_m, y_m, heading_rad, station_m, total = 0.0, width_m / 2, np.float32(0), np.float32(0), 0
    for section in main["Track Segments" if version == 4 else "segments"].children:
        kind = section.text("type").lower()
        if not kind:
            continue
        if kind not in _TURN_SIGNS:
            raise InputError(
                f"segment {section.name!r:.60} has type {kind!r:.20}, not str, lft or rgt"
            )
        length_m, each_m, curvatures = _steps(section, _TURN_SIGNS[kind], step_m)
        surface = surfaces.named_in(section, surface)
        left, right = left_side.read(section), right_side.read(section)
        count = len(curvatures)
        heights_m = profile.read(section, max(length_m, 1e-6), count).tolist()
        total += count
        if total > MAX_SEGMENTS:
            raise InputError(f"it has over {MAX_SEGMENTS} steps; raise `profil steps length`")
        extents_m[section.name.lower()] = float(station_m), float(station_m) + count * each_m
        for step, curvature in enumerate(curvatures.tolist() if each_m > 0 else []):
            (left_m, right_m), (next_left_m, next_right_m) = heights_m[step : step + 2]
            yield Segment(
                station_m=float(station_m),
                x_m=x_m,
                y_m=y_m,
                heading_rad=float(heading_rad),
                length_m=each_m,
                curvature_per_m=curvature,
                width_m=width_m,
                left_heights_m=(left_m, next_left_m),
                right_heights_m=(right_m, next_right_m),
                surface=surface,
                left=_part_of(left, step, count),
                right=_part_of(right, step, count),
            )
            start = Pose(*np.array([x_m, y_m, heading_rad]))
            x_m, y_m, _ = map(float, along_arc(start, curvature, each_m, 0.0))
            heading_rad += np.float32(curvature * each_m)
            station_m += np.float32(each_m)


def _pit_lane(root: Section, extents_m: dict[str, tuple[float, float]]) -> PitLane | None:
    """The pit lane, which TORCS has only if its entry, start, end and exit all exist."""
    main = root["Main Track"]
    pits, prefix = (main["Pits"], "") if _version(root) == 4 else (main, "pit ")
    names = [pits.text(prefix + key).lower() for key in ("entry", "start", "end", "exit")]
    is_declared = not prefix or pits.text("pit type", "no pit").lower() != "no pit"
    if not is_declared or not all(name in extents_m for name in names):
        return None
    on_left = pits.text(f"{prefix}side", "right").lower() != "right"
    return PitLane(extents_m[names[0]][0], extents_m[names[-1]][1], on_left)


def _grid(root: Section, segments: tuple[Segment, ...]) -> Grid:
    section, usual = root["Starting Grid"], Grid()
    first_turn = next((s.curvature_per_m for s in segments if s.curvature_per_m), 0.0)
    pole = section.text("pole position side", "left" if first_turn > 0 else "right")
    return Grid(
        rows=max(int(section.number("rows", usual.rows)), 1),
        to_line_m=section.number("distance to start", usual.to_line_m),
        column_gap_m=section.number("distance between columns", usual.column_gap_m),
        stagger_m=section.number("offset within a column", usual.stagger_m),
        pole_on_left=pole.lower() == "left",
    )


def _moved_to_origin(track: Track) -> Track:
    """Use TORCS's world coordinates, whose origin is the corner of a box around the barriers."""
    index = np.arange(len(track.segments))[:, None]
    along_m = track.column("length_m")[:, None] * np.linspace(0, 1, 37)[1:]
    straight = track.column("curvature_per_m")[:, None] == 0
    along_m = np.where(straight, along_m[:, -1:], along_m)
    low_x_m = low_y_m = 0.0
    for sign, side in ((1, "left"), (-1, "right")):
        roadsides: list[Roadside] = [getattr(segment, side) for segment in track.segments]
        verges_m = np.array([roadside.verge_widths_m for roadside in roadsides])
        reach_m = track.column("width_m") / 2 + [roadside.border_width_m for roadside in roadsides]
        reach_m += np.where(straight[:, 0], verges_m[:, 1], verges_m.max(axis=1))
        outline = track.pose_on(index, along_m, sign * reach_m[:, None])
        low_x_m, low_y_m = min(low_x_m, outline.x_m.min()), min(low_y_m, outline.y_m.min())
    moved = (replace(s, x_m=s.x_m - low_x_m, y_m=s.y_m - low_y_m) for s in track.segments)
    return replace(track, segments=tuple(moved))
