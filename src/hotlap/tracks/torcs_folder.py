"""Any track's parameters, ready for a folder of TORCS's, and where its scenery is."""

from pathlib import Path
from typing import NamedTuple

from hotlap.torcs_files.params import Section
from hotlap.torcs_files.reader import read_params
from hotlap.tracks.catalogue import list_tracks
from hotlap.tracks.torcs_looks import dress
from hotlap.tracks.torcs_writer import track_params
from hotlap.tracks.track import Track


class Contents(NamedTuple):
    params: Section
    scenery: Path | None  # The track's own folder, with its textures and perhaps its model.
    lacks_model: bool


def source_file(track: Track, data: Path | None) -> Path:
    return list_tracks(torcs_dir=data or "none").get(track.reference.lower(), Path(track.reference))


def folder_contents(track: Track, category: str, name: str, data: Path | None) -> Contents:
    """`data` is TORCS's data folder. A missing model is to be built as NAME.ac."""
    file = source_file(track, data)
    params = track_params(track) if track.is_surveyed else read_params(file, data)
    scenery = file.parent if file.stem == file.parent.name and not track.is_surveyed else None
    model = params["Graphic"].text("3d description", f"{file.stem}.ac")
    lacks_model = scenery is None or not (scenery / model).is_file()
    if lacks_model:
        model = f"{name}.ac"
        dress(params, track, scenery)
    params.update({"Header/category": category, "Graphic/3d description": model})
    return Contents(params, scenery, lacks_model)
