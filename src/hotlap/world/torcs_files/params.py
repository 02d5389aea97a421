"""A TORCS parameter file in memory: nested sections of numbers and texts, and overlays of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from typing import TypeVar

from hotlap.errors import InputError, warn_input

Default = TypeVar("Default", bound=float | None)


@dataclass(frozen=True)
class Number:
    """A value in SI units, and the bounds that it sets for overlays."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Text:
    value: str
    allowed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unreadable:
    """A number that cannot be read. It is an error only if Hotlap needs it."""

    reason: str


Value = Number | Text | Unreadable


@dataclass
class Section:
    """Named values and sections. Look-ups ignore letter case; a missing section reads as empty."""

    name: str
    values: dict[str, Value] = field(default_factory=dict)
    children: list["Section"] = field(default_factory=list)
    # Shared files of TORCS's that this file includes, when there is no TORCS to take them from.
    missing_files: list[str] = field(default_factory=list)
    _by_name: dict[str, "Section"] = field(default_factory=dict, repr=False)

    def add(self, child: "Section") -> "Section":
        self.children.append(child)
        self._by_name.setdefault(child.name.lower(), child)
        return child

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._by_name

    def __getitem__(self, name: str) -> "Section":
        return self._by_name.get(name.lower()) or Section(name)

    def number(self, key: str, default: Default) -> float | Default:
        found = self.values.get(key.lower())
        if isinstance(found, Unreadable):
            raise InputError(found.reason)
        if isinstance(found, Text):
            warn_input(
                f"{self.name:.60}/{key} is the text {found.value!r:.40}, and is ignored as in "
                "TORCS; a number needs <attnum>"
            )
        return found.value if isinstance(found, Number) else default

    def text(self, key: str, default: str = "") -> str:
        found = self.values.get(key.lower())
        return found.value if isinstance(found, Text) else default

    def flattened(self, prefix: str = "") -> Iterator[tuple[str, float | str]]:
        """Every readable value, under a path such as `rear wing/angle`."""
        for key, found in self.values.items():
            if not isinstance(found, Unreadable):
                yield prefix + key, found.value
        for child in self.children:
            yield from child.flattened(f"{prefix}{child.name.lower()}/")

    def find(self, path: str) -> Value | None:
        *names, key = path.split("/")
        return reduce(Section.__getitem__, names, self).values.get(key.lower())

    def spelling(self, path: str) -> str:
        """A section's path, in the letter case of its file."""
        sections = accumulate(path.split("/"), Section.__getitem__, initial=self)
        return "/".join(section.name for section in list(sections)[1:])

    def changed(self, values: Mapping[str, float | str]) -> "Section":
        """A copy with values set by path. It shares the top sections that stay as they are."""
        touched = {path.partition("/")[0].lower() for path in values}
        result = Section(self.name, dict(self.values))
        for child in self.children:
            result.add(overlaid(child, Section("")) if child.name.lower() in touched else child)
        result.update(values)
        return result

    def ensure(self, path: str) -> "Section":
        """The section at a path, made if it is missing."""
        section = self
        for name in filter(None, path.split("/", maxsplit=8)):
            section = section[name] if name in section else section.add(Section(name))
        return section

    def update(self, values: Mapping[str, float | str]) -> None:
        """Set values by path, whatever the bounds."""
        for path, value in values.items():
            names, _, key = path.rpartition("/")
            found = Text(value) if isinstance(value, str) else Number(*[value] * 3)
            self.ensure(names).values[key.lower()] = found

    @classmethod
    def from_flat(cls, values: Mapping[str, float | str]) -> "Section":
        root = cls("")
        root.update(values)
        return root


def _overlaid_value(base: Value | None, top: Value) -> Value:
    if isinstance(base, Number) and isinstance(top, Number):
        low, high = max(base.low, top.low), min(base.high, top.high)
        return Number(min(max(top.value, low), high), low, high)
    if isinstance(base, Text) and isinstance(top, Text):
        allowed = tuple(choice for choice in top.allowed if choice in base.allowed)
        return Text(top.value if top.value.lower() in base.allowed else base.value, allowed)
    return top


def overlaid(base: Section, top: Section) -> Section:
    """`top`'s values over `base`'s, held to `base`'s bounds and choices as TORCS holds them."""
    values = {key: _overlaid_value(base.values.get(key), new) for key, new in top.values.items()}
    result = Section(base.name, base.values | values)
    for child in (*base.children, *top.children):
        if child.name not in result:
            result.add(overlaid(base[child.name], top[child.name]))
    return result
