"""What TORCS's trackgen needs to build the 3D model of a track that says only how it drives."""

from pathlib import Path

from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks.track import Track

_TERRAIN, _GROUND = "Graphic/Terrain Generation", "hotlap-ground"
_ROAD, _KERB, _GRASS = "tr-asphalt.rgb", "tr-curb-l.rgb", "tr-grass6.rgb"
_BARRIER, _WALL = "tr-barrier.rgb", "tr-wall.rgb"
_STEPS_M = {"track step": 10.0, "border step": 30.0}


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
