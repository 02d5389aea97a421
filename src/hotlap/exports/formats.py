"""The formats of exported drivers and networks, and the files that an export may replace."""

from collections.abc import Container
from functools import partial
from pathlib import Path

from hotlap.errors import InputError
from hotlap.storage import PICTURE_SUFFIXES, check_output, is_sealed, replacing, sealed
from hotlap.text import any_case

_COMMENTS = {"python": "# {}", **dict.fromkeys(("c", "vdrift", "neat"), "/* {} */"), "picture": ""}
_SUFFIXES = {".py": "python", ".c": "c", ".h": "vdrift"}
_SUFFIXES |= dict.fromkeys((".txt", ".genome", ".pop"), "neat")
_SUFFIXES |= dict.fromkeys(PICTURE_SUFFIXES, "picture")


def chosen_format(path: Path, format: str | None, without: Container[str] = ()) -> str:
    """The format that was named or that the suffix says, once `path` is known to be free."""
    kinds = [kind for kind in _COMMENTS if kind not in without]
    kind = _SUFFIXES.get(path.suffix.lower()) if format is None else any_case(format)
    if kind not in kinds:
        suffixes = ", ".join(suffix for suffix, own in _SUFFIXES.items() if own in kinds)
        raise InputError(f"format: choose {', '.join(kinds)}, or end the name with {suffixes}")
    comment = _COMMENTS[kind]
    check_output(path, "export", partial(is_sealed, comment=comment) if comment else None)
    return kind


def picture_format(path: Path) -> str:
    return path.suffix.lower()[1:] if path.suffix.lower() in PICTURE_SUFFIXES else "png"


def write_sealed(path: Path, text: str, kind: str) -> None:
    with replacing(path) as draft:
        draft.write_text(sealed(text, _COMMENTS[kind]), encoding="utf-8")
