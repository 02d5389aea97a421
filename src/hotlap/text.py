"""Plurals, and names in any letter case."""

from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def any_case(given: Any) -> Any:
    """A `module:object` keeps its case."""
    return given.strip().lower() if isinstance(given, str) and ":" not in given else given
