"""Any track's parameters, ready for a folder of TORCS's, and where its scenery is."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from hotlap.world.torcs_files.params import Section
from hotlap.world.torcs_files.reader import read_params
from hotlap.world.tracks import kept
from hotlap.world.tracks.catalogue import list_tracks, reloaded
from hotlap.world.tracks.torcs_looks import dress
from hotlap.world.tracks.torcs_writer import track_params
from hotlap.world.tracks.track import Track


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
    if track.is_surveyed or not os.path.isfile(file):  # noqa: PTH113
        return None
    return file if _describes(file, file.stat().st_mtime_ns, track, data) else None


def folder_contents(track: Track, category: str, name: str, data: Path | None) -> Contents:
    """`data` is TORCS's data folder. A missing model is to be built as NAME.ac."""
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
