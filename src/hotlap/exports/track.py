"""Tracks for other programs: a folder of TORCS's or VDrift's, or a centre line's CSV."""

import os
import re
import shutil
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import numpy as np
from matplotlib.figure import Figure
from pydantic import BeforeValidator

from hotlap.engines.torcs.program import find_program
from hotlap.engines.torcs.trackgen import build_model, why_no_model
from hotlap.errors import InputError, warn_input
from hotlap.exports.vdrift_track import write_vdrift_track
from hotlap.optimise.online.learner import Seed
from hotlap.storage import StrPath, checksum, user_path, writing
from hotlap.text import any_case, readable
from hotlap.validation import Model, Name, validated
from hotlap.world.breeding.styles import TrackStyle, styled_track
from hotlap.world.torcs_files.install import find_torcs
from hotlap.world.torcs_files.param_xml import write_params
from hotlap.world.tracks.catalogue import list_tracks, load_track
from hotlap.world.tracks.torcs_folder import folder_contents
from hotlap.world.tracks.track import Track

_CSV_STEP_M = 2.0

TrackFormat = Literal["torcs", "vdrift", "csv"]
_CATEGORY = "road"
_MAX_STEM = 40
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # No file on Windows has these names.


def write_centre_line(track: Track, path: Path) -> None:
    stations_m = track.even_stations_m(_CSV_STEP_M)
    pose, halves_m = track.pose_at(stations_m), track.width_at(stations_m) / 2
    rows = np.column_stack([pose.x_m, pose.y_m, halves_m, halves_m])
    np.savetxt(path, rows, "%.4f", ",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")


class _TrackOptions(Model):
    format: Annotated[TrackFormat, BeforeValidator(any_case)] = "torcs"
    name: Name | None = None
    seed: Seed | None = None


@dataclass(frozen=True)
class ExportedTrack:
    """Where `export_track` wrote a track, and where it installed it, if it did."""

    path: Path  # What `load_track` takes.
    length_m: float
    has_model: bool  # The 3D game needs one. A race with no window does not.
    installed: Path | None


def file_stem(name: str) -> str:
    """The games need ASCII. A name in another script gets a checksum, to tell it from others."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9_]+", plain))[:_MAX_STEM].strip("-") or "track"
    if not (name.isascii() or re.search("[a-z]", plain)):
        return f"{stem}-{checksum(readable(name).encode())[:6]}"
    return f"{stem}-track" if _DEVICES.fullmatch(stem) else stem


def _draw_map(track: Track, path: Path) -> None:
    """For the game's menu of tracks."""
    figure = Figure(figsize=(5.12, 5.12))
    axes, pose = figure.add_axes((0, 0, 1, 1)), track.pose_at(np.linspace(0, track.length_m, 800))
    axes.plot(pose.x_m, pose.y_m, color="white", linewidth=5)
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
    figure.savefig(path, dpi=100, transparent=True)


def _write_torcs(track: Track, title: str, folder: Path, torcs_dir: StrPath | None) -> bool:
    """`folder` is DATA/tracks/CATEGORY/NAME in a scratch data folder. Says if it has a model."""
    torcs, program, name = find_torcs(torcs_dir), find_program(torcs_dir), folder.name
    data = torcs.data if torcs else None
    params, scenery, lacks_model = folder_contents(track, _CATEGORY, name, data)
    if params.missing_files:
        raise InputError(f"{track.name}: it includes files of TORCS's, which is not installed")
    folder.mkdir(parents=True)
    for file in scenery.iterdir() if scenery else ():
        if file.is_file() and file.name != f"{file.parent.name}.xml":
            shutil.copyfile(file, folder / file.name)
    header = params.ensure("Header")
    credits = {key: header.text(key) or "Made with Hotlap" for key in ("author", "description")}
    header.update(credits | {"name": title})
    write_params(params, folder / f"{name}.xml")
    if not (folder / f"{name}.png").exists():
        _draw_map(track, folder / f"{name}.png")
    if not lacks_model or why_no_model(program):
        return not lacks_model
    assert program
    build_model(program, folder / f"{name}.xml")
    for part in ("trk", "msh"):
        (folder / f"{name}-{part}.ac").unlink(missing_ok=True)
    return True


def _place(source: Path, target: Path) -> None:
    """Copy under another name first, so that a failure leaves no half of a track."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with writing(target), TemporaryDirectory(prefix=".", dir=target.parent) as drafts:
        draft = Path(drafts) / target.name
        if source.is_dir():
            # `copytree` would go on after a full disk, and report every file.
            for file in filter(Path.is_file, source.rglob("*")):
                copy = draft / file.relative_to(source)
                copy.parent.mkdir(exist_ok=True, parents=True)
                shutil.copyfile(file, copy)
        else:
            shutil.copyfile(source, draft)
        draft.rename(target)


def _place_in_game(stem: str, track_format: str, torcs_dir: StrPath | None) -> Path:
    if track_format != "torcs":
        raise InputError(f"install: it is for the format torcs, not {track_format}")
    program = find_program(torcs_dir)
    if reason := why_no_model(program):
        raise InputError(f"install: the game needs a 3D model, and {reason}")
    assert program
    if stem in list_tracks(torcs_dir=torcs_dir):
        raise InputError(f"install: there is a track named {stem} already; give another name")
    return program.data / "tracks" / _CATEGORY / stem


def _check_free(target: Path) -> None:
    if os.path.lexists(target):
        raise InputError(f"{target} exists; choose another name or folder")
    above = next(each for each in target.absolute().parents if os.path.lexists(each))
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise InputError(f"{above} is not a folder that you may write to")


def generate_track(seed: int | None = None, **style: float | bool) -> Track:
    """Make a random circuit. Export it to keep it.

    Args:
        seed: The same seed gives the same track. By default a random one, shown in its name.
        style: `width` and `verge` in m; `scale`, which multiplies the plan's size; `hills`, the
            range of heights in m; `banking` in degrees; `dirt`, a share of the lap; and the
            switches `spirals`, `chicanes` and `oval`.

    Raises:
        InputError: The seed is not a whole number from 0 to 2**63 - 1, or the style is bad.
    """
    seed = validated(_TrackOptions, {"seed": seed}).seed
    seed = int(np.random.default_rng().integers(1_000_000)) if seed is None else seed
    chosen = validated(TrackStyle, style)
    kind = "Oval" if chosen.oval else "Circuit"
    names = f"{kind.lower()}-{seed}", f"{kind} {seed}"
    return styled_track(np.random.default_rng(seed), chosen, *names)


def write_track(
    track: Track, title: str, stem: str, track_format: str, root: Path, torcs_dir: StrPath | None
) -> tuple[Path, bool]:
    """Write it somewhere in the empty folder `root`. Returns where, and if it has a 3D model."""
    if track_format == "torcs":
        folder = root / "tracks" / _CATEGORY / stem
        return folder, _write_torcs(track, title, folder, torcs_dir)
    if track_format == "vdrift":
        write_vdrift_track(track, title, root / stem)
        _draw_map(track, root / stem / "trackshot.png")
        return root / stem, True
    write_centre_line(track, root / f"{stem}.csv")
    return root / f"{stem}.csv", False


def export_track(
    track: StrPath | Track,
    out: StrPath = ".",
    *,
    format: str = "torcs",
    name: str | None = None,
    install: bool = False,
    torcs_dir: StrPath | None = None,
) -> ExportedTrack:
    """Write a track for another program, and return where it went. Nothing is overwritten.

    Args:
        track: Anything that `load_track` takes.
        out: The folder to put it in, which is made if it is missing.
        format: `torcs` or `vdrift` for that game's folder, or `csv` for a centre line.
        name: Its name in the game, which also names its files. By default its own.
        install: Also put it in the installed TORCS, which must be able to build its 3D model.
        torcs_dir: Where TORCS is. By default `HOTLAP_TORCS_DIR`, then the usual places.

    Raises:
        InputError: An argument is bad, or the target exists or may not be written.
    """
    options = validated(_TrackOptions, {"format": format, "name": name})
    track = load_track(track, torcs_dir=torcs_dir)
    title, stem = options.name or track.title, file_stem(options.name or track.name)
    path = user_path(out) / (f"{stem}.csv" if options.format == "csv" else stem)
    installed = _place_in_game(stem, options.format, torcs_dir) if install else None
    targets = list(filter(None, (path, installed)))
    for target in targets:
        _check_free(target)
    with TemporaryDirectory() as root:
        written, has_model = write_track(track, title, stem, options.format, Path(root), torcs_dir)
        for target in {each.resolve(): each for each in targets}.values():  # They may be one.
            _place(written, target)
    if options.format == "torcs" and not has_model:
        warn_input(f"it has no 3D model, since {why_no_model(find_program(torcs_dir))}")
    return ExportedTrack(path, round(track.length_m, 3), has_model, installed)
