"""Reading a visitor's file as a circuit, in a process of its own that has a time limit."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from hotlap.errors import InputError, InputWarning
from hotlap.exports.track import file_stem
from hotlap.pool import WorkerKilledError, open_pool
from hotlap.storage import MB, checksum
from hotlap.text import is_one_line
from hotlap.validation import MAX_NAME
from hotlap.web.studio.shakedown import outline_stations_m, shake_down
from hotlap.world.tracks import kept
from hotlap.world.tracks.catalogue import load_track
from hotlap.world.tracks.line_options import MARK, SUFFIXES, LineOptions
from hotlap.world.tracks.track import Pose
from hotlap.world.tracks.vdrift import ROADS

MAX_UPLOAD_BYTES, MAX_CIRCUIT_M = 20 * MB, 30_000
KINDS = *SUFFIXES, ".xml", ".zip", ".trk"
_MAX_ROAD_BYTES = 3 * MB
_PATIENCE_S = 180  # The first may have to compile the simulator.
# The readers' advice is for the command line, where options follow a file's name.
_ADVICE = re.compile(rf"; (?:(?!; ).)* to its name.*?(?:{MARK}([\d.]+))?$")


def _for_the_page(message: str, path: Path) -> str:
    def advice(found: re.Match[str]) -> str:
        if "a factor" in found[0]:
            return f"; set Scale to {found[1]}"
        if "circuit=" in found[0]:
            return "; choose one under Circuit"
        return "; set Scale or Width" if "a scale" in found[0] else "; for another, set Width"

    message = _ADVICE.sub(advice, message).removeprefix(f"{path}: ")
    return message.replace(str(path), path.name).replace(str(path.parent), "")


def _reference(path: Path, options: LineOptions) -> str:
    given = options.model_dump(exclude_defaults=True)
    if given and (path.suffix not in SUFFIXES or path.name.endswith(kept.SUFFIX)):
        raise InputError("the options are for a file of points; clear them for this one")
    words = [name if value is True else f"{name}={value}" for name, value in given.items()]
    return f"{path}{MARK}{','.join(words)}" if words else str(path)


def _read(path: Path, title: str, options: LineOptions, torcs_dir: str | None) -> dict[str, Any]:
    with warnings.catch_warnings(record=True, action="always") as heard:
        track = load_track(_reference(path, options), torcs_dir=torcs_dir)
    if track.length_m > MAX_CIRCUIT_M:
        raise InputError(f"it is {track.length_m:,.0f} m long, and may be {MAX_CIRCUIT_M:,} m here")
    road = kept.kept_track(replace(track, name=file_stem(title), title=title)).as_json()
    if len(road) > _MAX_ROAD_BYTES:
        raise InputError(f"its {len(track.segments):,} segments are too many to keep here")
    pose = track.pose_at(outline_stations_m(track.length_m))
    on_map = (pose.x_m + 1j * pose.y_m) * np.exp(1j * track.turned_rad)
    notes = (str(each.message) for each in heard if each.category is InputWarning)
    return shake_down(track, Pose(on_map.real, on_map.imag, pose.heading_rad)) | {
        "name": title,
        "note": ". ".join(_for_the_page(each, path) for each in notes)[:500],
        "digest": checksum(road.encode()),
        "road": road,
    }


def read_upload(
    file_name: str, content: bytes, name: str | None, options: LineOptions, torcs_dir: str | None
) -> dict[str, Any]:
    """The columns of an `UploadedCircuit`. An `InputError` is in the words of the page's form."""
    shown = Path("".join(filter(is_one_line, file_name)).replace("\\", "/"))
    suffix = next((x for x in (kept.SUFFIX, *KINDS) if shown.name.lower().endswith(x)), "")
    stem = shown.name.removesuffix(shown.name[-len(suffix) :]) if suffix else shown.stem
    title, pool = name or stem.strip()[:MAX_NAME] or "Circuit", open_pool(1)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, ROADS if suffix == ".trk" else f"{file_stem(stem)}{suffix or '.dat'}")
        try:
            path.write_bytes(content)
            return pool.submit(_read, path, title, options, torcs_dir).result(_PATIENCE_S)
        except InputError as error:
            raise InputError(f"{shown.name:.80}: {_for_the_page(str(error), path)}") from None
        except (TimeoutError, WorkerKilledError):
            raise InputError(f"{shown.name:.80}: it takes too long to read") from None
        finally:
            pool.shutdown(kill_workers=True)
