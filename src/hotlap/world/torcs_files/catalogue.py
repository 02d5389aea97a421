"""From the name or path that a user gives to a track's or car's file."""

import os
from collections.abc import Mapping
from pathlib import Path

from hotlap.errors import InputError, did_you_mean
from hotlap.storage import StrPath, is_bare_name, user_path
from hotlap.world.torcs_files.install import INSTALL_HINT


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
