"""Any track as a folder of TORCS's: its parameters, the looks that trackgen needs to build its
3D model, and where its scenery is."""

import functools
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from hotlap.world.torcs_files.param_xml import read_params
from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks import archive, kept
from hotlap.world.tracks.catalogue import list_tracks, reloaded
from hotlap.world.tracks.torcs_sections import SURFACE_KEYS
from hotlap.world.tracks.track import Roadside, Segment, Surface, Track

Values = dict[str, float | str]
Names = dict[Surface, str]
_STYLES = {"flat": "plan", "kerb": "curb", "wall": "wall"}

_TERRAIN, _GROUND = "Graphic/Terrain Generation", "hotlap-ground"
_ROAD, _KERB, _GRASS = "tr-asphalt.rgb", "tr-curb-l.rgb", "tr-grass6.rgb"
_BARRIER, _WALL = "tr-barrier.rgb", "tr-wall.rgb"
_STEPS_M = {"track step": 10.0, "border step": 30.0}


def _roadside(side: str, roadside: Roadside, road: Surface, extra_m: float, names: Names) -> Values:
    """One side's keys. TORCS's road has one width, so the rest of a wider one is a border."""
    return {
        f"{side} Border/width": roadside.border_width_m + extra_m,
        f"{side} Border/height": roadside.border_height_m,
        f"{side} Border/style": _STYLES[roadside.border_style],
        f"{side} Border/surface": names[road if extra_m else roadside.border_surface],
        f"{side} Side/start width": roadside.verge_widths_m[0],
        f"{side} Side/end width": roadside.verge_widths_m[1],
        f"{side} Side/surface": names[roadside.verge_surface],
        f"{side} Barrier/surface": names[roadside.barrier_surface],
    }


def _segment(segment: Segment, width_m: float, names: Names) -> Values:
    bend, extra_m = segment.curvature_per_m, (segment.width_m - width_m) / 2
    values: Values = {"type": "str", "lg": segment.length_m}
    if bend:
        turn = "lft" if bend > 0 else "rgt"
        values = {"type": turn, "radius": 1 / abs(bend), "arc": abs(bend) * segment.length_m}
    values |= {"surface": names[segment.surface], "profil": "linear"}
    heights_m = zip(segment.left_heights_m, segment.right_heights_m, strict=True)
    for end, (left_m, right_m) in zip(("start", "end"), heights_m, strict=True):
        inset_m = (left_m - right_m) * extra_m / segment.width_m
        values |= {f"z {end} left": left_m - inset_m, f"z {end} right": right_m + inset_m}
    for side, roadside in (("Left", segment.left), ("Right", segment.right)):
        values |= _roadside(side, roadside, segment.surface, extra_m, names)
    return values


def _surface_names(track: Track) -> Names:
    """A name of its own for each surface, since a program's changes may leave two with one."""
    names: Names = {}
    for segment in track.segments:
        sides = (segment.left, segment.right)
        beside = [(s.border_surface, s.verge_surface, s.barrier_surface) for s in sides]
        for surface in (segment.surface, *beside[0], *beside[1]):
            names.setdefault(surface, surface.name.lower())
    counts = Counter(names.values())
    return {
        surface: name if name and counts[name] == 1 else f"{name}-{number}"
        for number, (surface, name) in enumerate(names.items())
    }


def track_params(track: Track) -> Section:
    names = _surface_names(track)
    first, grid, width_m = track.segments[0], track.grid, track.width_m
    root = Section.from_flat(
        {
            "Header/name": track.title,
            "Header/category": "road",
            "Header/version": 4,
            "Starting Grid/rows": grid.rows,
            "Starting Grid/distance to start": grid.to_line_m,
            "Starting Grid/distance between columns": grid.column_gap_m,
            "Starting Grid/offset within a column": grid.stagger_m,
            "Starting Grid/pole position side": "left" if grid.pole_on_left else "right",
            "Main Track/width": width_m,
            "Main Track/surface": names[first.surface],
        }
    )
    main = root["Main Track"]
    for side, roadside in (("Left", first.left), ("Right", first.right)):
        banking = "tangent" if roadside.follows_banking else "level"
        main.update({f"{side} Side/banking type": banking, f"{side} Barrier/height": 1.0})
    segments = main.ensure("Track Segments")
    for number, segment in enumerate(track.segments, 1):
        segments.add(Section(str(number))).update(_segment(segment, width_m, names))
    for surface in sorted(names, key=names.__getitem__):
        values = {key: getattr(surface, field) for field, key in SURFACE_KEYS.items()}
        root.ensure("Surfaces").add(Section(names[surface])).update(values)
    return root


def _textures_by_use(track: Track) -> dict[str, str]:
    textures = {}
    for side in {side for segment in track.segments for side in (segment.left, segment.right)}:
        textures[side.barrier_surface.name] = _BARRIER
        textures[side.border_surface.name] = _WALL if side.border_style == "wall" else _KERB
        textures[side.verge_surface.name] = _GRASS
    return textures | {segment.surface.name: _ROAD for segment in track.segments}


def _has(folder: Path | None, name: str) -> bool:
    return folder is not None and (folder / name).is_file()


def dress(params: Section, track: Track, folder: Path | None) -> None:
    """Give bare surfaces a texture, and forget the landscape files that `folder` lacks."""
    prefix = "Surfaces" if params["Header"].number("version", 0.0) >= 4 else "Surfaces/List"
    surfaces = params.ensure(prefix)
    for name, texture in (_textures_by_use(track) | {_GROUND: _GRASS}).items():
        surface = surfaces[name] if name in surfaces else surfaces.add(Section(name))
        if not surface.text("texture name"):
            surface.update({"texture name": texture, "texture size": 4 if texture == _KERB else 10})

    terrain = params.ensure(_TERRAIN)
    if not surfaces[terrain.text("surface")].text("texture name"):
        terrain.update({"surface": _GROUND})
    # trackgen crashes with no track step.
    terrain.update({key: terrain.number(key, 0.0) or usual for key, usual in _STEPS_M.items()})
    for key in ("relief file", "elevation map"):
        if not _has(folder, terrain.text(key)):
            terrain.values.pop(key, None)
    maps = terrain["Object Maps"].children
    maps[:] = [each for each in maps if _has(folder, each.text("object map"))]


class Contents(NamedTuple):
    params: Section
    scenery: Path | None  # The track's own folder, with its textures and perhaps its model.
    lacks_model: bool


@functools.lru_cache(maxsize=8)  # A run starts many games on one track.
def _describes(file: Path, _changed_ns: int, track: Track, data: Path | None) -> bool:
    return reloaded(track, file, data or "none") is not None


def source_file(track: Track, data: Path | None) -> Path | None:
    """The XML file that gives just this track, if there is one. A program may have altered the
    track since it was read, or its user the file."""
    known = list_tracks(torcs_dir=data or "none")
    file = known.get(track.reference.lower(), Path(track.reference))
    file = file.with_suffix(".xml") if file.name.endswith(kept.SUFFIX) else file
    if track.is_surveyed or file.suffix.lower() == archive.SUFFIX or not os.path.isfile(file):  # noqa: PTH113
        return None
    return file if _describes(file, file.stat().st_mtime_ns, track, data) else None


def folder_contents(track: Track, category: str, name: str, data: Path | None) -> Contents:
    """What a track's folder needs, given TORCS's `data`. A missing model will be NAME.ac."""
    file = source_file(track, data)
    params = read_params(file, data) if file else track_params(track)
    scenery = file.parent if file and file.stem == file.parent.name else None
    model = params["Graphic"].text("3d description", f"{file.stem if file else name}.ac")
    lacks_model = scenery is None or not (scenery / model).is_file()
    if lacks_model:
        model = f"{name}.ac"
        dress(params, track, scenery)
    params.update({"Header/category": category, "Graphic/3d description": model})
    return Contents(params, scenery, lacks_model)
