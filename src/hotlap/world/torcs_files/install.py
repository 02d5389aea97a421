"""Finding an installed TORCS, and the file of the track or car that a user names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hotlap.errors import InputError, did_you_mean
from hotlap.storage import StrPath, is_bare_name, user_path

VARIABLE = "HOTLAP_TORCS_DIR"
INSTALL_HINT = f"run `apt-get install torcs`, or set {VARIABLE} to its folder"

_PREFIXES = ("/usr", "/usr/local", "C:/Program Files (x86)/torcs", "C:/Program Files/torcs")
_DATA_FOLDERS = (".", "share/games/torcs", "share/torcs")
_PROGRAM_PATTERNS = ("torcs-bin", "lib*/torcs/torcs-bin", "lib/*/torcs/torcs-bin")


@dataclass(frozen=True)
class Installation:
    """TORCS's tracks and cars, and its program if this machine can run it headless."""

    data: Path

    @cached_property
    def program(self) -> Path | None:
        # A data folder such as PREFIX/share/games/torcs has its program under PREFIX.
        roots = (self.data, *self.data.parents[:3])
        programs = (path for root in roots for p in _PROGRAM_PATTERNS for path in root.glob(p))
        return next(programs, None)

    def track_files(self) -> dict[str, Path]:
        return _named_after_folder(self.data, "tracks/*/*/*.xml")

    def car_files(self) -> dict[str, Path]:
        files = _named_after_folder(self.data, "cars/*/*.xml")
        return files | _named_after_folder(self.data, "cars/models/*/*.xml")


def _named_after_folder(root: Path, pattern: str) -> dict[str, Path]:
    files = sorted(root.glob(pattern), key=lambda path: path.stem)
    return {path.stem.lower(): path for path in files if path.stem == path.parent.name}


def _installation_in(folder: Path) -> Installation | None:
    for relative in _DATA_FOLDERS:
        data = (folder / relative).resolve()
        if (data / "tracks").is_dir() and (data / "cars").is_dir():
            return Installation(data)
    return None


def find_torcs(torcs_dir: StrPath | None = None) -> Installation | None:
    """The TORCS in `torcs_dir`, in the variable's folder, or in a usual place.

    The folder is TORCS's data folder or its install prefix. The word `none` hides TORCS.
    """
    chosen = torcs_dir or os.environ.get(VARIABLE)
    if not chosen:
        prefixes = filter(Path.is_absolute, map(Path, _PREFIXES))
        found = map(_installation_in, prefixes)
        return next(filter(None, found), None)
    if str(chosen).lower() == "none":
        return None
    installation = _installation_in(user_path(chosen))
    if installation is None:
        origin = "" if torcs_dir else f" (from {VARIABLE})"
        raise InputError(f"{chosen}{origin}: no TORCS here: it has no tracks and cars folders")
    return installation


def builtin_files(folder: Path, suffix: str = ".xml") -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob(f"*{suffix}"))}


def find_file(
    reference: StrPath, known: Mapping[str, Path], noun: str, *, has_torcs: bool, other: str
) -> Path:
    """A known name, a file, or a folder that holds a file of its own name, or else `other`."""
    text = os.fspath(reference)
    if isinstance(reference, str) and text.strip().lower() in known:
        return known[text.strip().lower()]
    path = user_path(text)
    if text and os.path.isdir(path):  # noqa: PTH112 - this form accepts over-long names
        files = [path / f"{path.resolve().name}.xml", path / other]
        if found := next(filter(os.path.exists, files), None):
            return found
        raise InputError(f"{path}: not a {noun}'s folder: it has no {files[0].name} or {other}")
    if text and not is_bare_name(path):
        return path
    hint = "" if has_torcs else f"; for TORCS's {noun}s, {INSTALL_HINT}"
    raise InputError(f"unknown {noun} {text!r:.80}{did_you_mean(text, known)}{hint}")
