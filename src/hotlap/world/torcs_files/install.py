"""Finding an installed TORCS."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hotlap.errors import InputError
from hotlap.storage import StrPath, user_path

VARIABLE = "HOTLAP_TORCS_DIR"
INSTALL_HINT = f"run `apt-get install torcs`, or set {VARIABLE} to its folder"

_PREFIXES = (
    "/usr",
    "/usr/local",
    "C:/Program Files (x86)/torcs",
    "C:/Program Files/torcs",
)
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
        return _named_after_folder(self.data, "cars/*/*.xml")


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
        found = (
            _installation_in(Path(prefix)) for prefix in _PREFIXES if Path(prefix).is_absolute()
        )
        return next(filter(None, found), None)
    if str(chosen).lower() == "none":
        return None
    installation = _installation_in(user_path(chosen))
    if installation is None:
        origin = "" if torcs_dir else f" (from {VARIABLE})"
        raise InputError(f"{chosen}{origin}: no TORCS here: it has no tracks and cars folders")
    return installation
