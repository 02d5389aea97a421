"""Which files a command may write over: only those that Hotlap wrote and nobody has changed."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from hotlap.errors import InputError

_CHECKSUM_NOTE = "Hotlap replaces this file only while it matches this checksum:"
_MAX_SEALED_BYTES = 500_000_000


def check_output(path: Path, setting: str, is_ours: Callable[[Path], bool] | None = None) -> None:
    """Raise `InputError` unless `path` is in a folder, and is new, empty or `is_ours`."""
    if os.path.isdir(path) or not os.path.isdir(path.absolute().parent):  # noqa: PTH112
        raise InputError(f"{setting}: {path} is a folder, or is in one that does not exist")
    if os.path.isfile(path) and (not path.stat().st_size or (is_ours and is_ours(path))):  # noqa: PTH113
        return
    if os.path.lexists(path):
        other = f" and is no {setting} file as Hotlap wrote it" if is_ours else ""
        raise InputError(f"{setting}: {path} exists{other}; choose another name")


def check_apart(**outputs: Path | None) -> None:
    """Raise `InputError` if two of a command's outputs are one file."""
    settings: dict[str, str] = {}
    for setting, path in outputs.items():
        # The usual file systems of Windows and macOS ignore letter case.
        if path and settings.setdefault(place := str(path.resolve()).lower(), setting) != setting:
            raise InputError(f"{settings[place]} and {setting} are both {path}; give two names")


def checksum(content: bytes) -> str:
    """A digest that is the same whichever line ends a system or Git has given the text."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def sealed(text: str, comment: str) -> str:
    """The text and a last line with its checksum. `comment` is a comment around `{}`."""
    return f"{text}{comment.format(f'{_CHECKSUM_NOTE} {checksum(text.encode())}')}\n"


def is_sealed(path: Path, comment: str) -> bool:
    """Whether a file is still just as `sealed` made it."""
    if path.stat().st_size > _MAX_SEALED_BYTES:
        return False
    text = path.read_text("utf-8", errors="replace")
    return text == sealed(text[: text.rfind("\n", 0, -1) + 1], comment)
