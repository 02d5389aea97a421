"""Plurals, names in any letter case, and names of files."""

from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def readable(name: str) -> str:
    """A file's name as text that can be shown, even if its bytes are not valid in the locale."""
    return name.encode(errors="replace").decode()


def any_case(given: Any) -> Any:
    """A name in lower case. A `module:object` keeps its case."""
    return given.strip().lower() if isinstance(given, str) and ":" not in given else given
