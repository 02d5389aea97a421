"""The INI-like syntax of VDrift's .car, .tire, track.txt and surfaces.txt."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hotlap.errors import InputError
from hotlap.storage import MB, read_text

LIMIT_BYTES = MB
MAX_INCLUDES = 64

FindPart = Callable[[str], Path]


@dataclass(frozen=True)
class Config:
    """One section of a file. Names are in lower case, and dots nest them."""

    path: Path
    name: str = ""
    sections: dict[str, dict[str, str]] = field(default_factory=dict)

    def __getitem__(self, child: str) -> "Config":
        return Config(self.path, _joined(self.name, child), self.sections)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    @property
    def values(self) -> dict[str, str]:
        return self.sections.get(self.name, {})

    def all_sections(self) -> Iterator["Config"]:
        return (Config(self.path, name, self.sections) for name in self.sections if name)

    def refusal(self, key: str, reason: str) -> InputError:
        place = f"[{self.name:.60}] " if self.name else ""
        return InputError(f"{self.path}: {place}{key:.60} {reason}")

    def text(self, key: str) -> str:
        if key not in self:
            raise self.refusal(key, "is missing")
        return self.values[key]

    def numbers(self, key: str, count: int, *, spare: int = 0) -> tuple[float, ...]:
        """`count` numbers, which up to `spare` unused ones may follow."""
        text = self.text(key)
        try:
            found = tuple(map(float, text.rstrip(",").split(",")))
        except ValueError:
            found = ()
        if not count <= len(found) <= count + spare or not all(
            abs(number) < 1e12 for number in found
        ):
            wanted = "a number" if count == 1 else f"{count} numbers split by commas"
            raise self.refusal(key, f"must be {wanted}, with decimal points, not {text!r:.60}")
        return found[:count]

    def number(self, key: str, default: float = math.nan) -> float:
        return self.numbers(key, 1)[0] if key in self or math.isnan(default) else default


def _joined(*names: str) -> str:
    return ".".join(filter(None, names))


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each section, key and value."""
    section = ""
    for number, whole in enumerate(read_text(path, LIMIT_BYTES).splitlines(), 1):
        line = re.split("[#;]", whole, maxsplit=1)[0].strip()
        key, equals, value = line.partition("=")
        if equals:
            yield section, " ".join(key.lower().split()), value.strip()
        elif line.startswith("["):
            if not line.endswith("]"):
                raise InputError(f"{path}: line {number} opens a section and does not close it")
            section = line[1:-1].strip().lower()


def read_config(path: Path, find_part: FindPart | None = None) -> Config:
    """With `find_part`, `key = &file` makes that file's contents a section named after the key."""
    sections: dict[str, dict[str, str]] = {}
    files = [("", path)]
    for prefix, file in files:
        own: dict[tuple[str, str], str] = {}
        for section, key, value in _entries(file):
            if find_part and value.startswith("&"):
                files.append((_joined(prefix, section, key), find_part(value[1:].strip())))
            else:
                own[_joined(prefix, section), key] = value
            if len(files) > MAX_INCLUDES + 1:
                raise InputError(f"{path}: it includes itself, or over {MAX_INCLUDES} files")
        for (section, key), value in own.items():
            sections.setdefault(section, {}).setdefault(key, value)
    return Config(path, "", sections)
