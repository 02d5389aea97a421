"""A setup over a car's own values. An entry that would have no effect is named, not dropped."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real

from hotlap.errors import InputError, did_you_mean, warn_input
from hotlap.world.cars.car import MAX_TORQUE_POINTS, Setup
from hotlap.world.cars.torcs_xml import CORNERS, ENDS, GEARS
from hotlap.world.torcs_files.params import Section, Text, overlaid

_SPRING = (
    "spring, suspension course, bellcrank, packers, slow bump, slow rebound, fast bump, "
    "fast rebound, fast bump threshold, fast rebound threshold"
)
# The keys that TORCS's cars and setups have in each section, though not every car has each.
_KEYS_BY_SECTIONS: dict[tuple[str, ...], str] = {
    ("car",): "category, mass, gc height, body length, body width, body height, overall length, "
    "overall width, front-rear weight repartition, front right-left weight repartition, "
    "rear right-left weight repartition, mass repartition coefficient, fuel tank, initial fuel",
    ("aerodynamics",): "cx, front area, front clift, rear clift",
    ("engine",): "revs maxi, revs limiter, tickover, inertia, fuel cons factor, brake coefficient",
    ("clutch",): "inertia",
    ("gearbox",): "shift time",
    ("drivetrain",): "type, inertia",
    ("steer",): "steer lock, max steer speed",
    ("brake system",): "front-rear brake repartition, max pressure",
    tuple(f"engine/data points/{n + 1}" for n in range(MAX_TORQUE_POINTS)): "rpm, tq",
    tuple(f"gearbox/gears/{n}" for n in GEARS): "ratio, inertia, efficiency",
    tuple(f"{end} wing" for end in ENDS): "area, angle, xpos, zpos",
    tuple(f"{end} axle" for end in ENDS): f"xpos, inertia, roll center height, {_SPRING}",
    tuple(f"{end} anti-roll bar" for end in ENDS): "spring, suspension course, bellcrank",
    tuple(f"{end} differential" for end in (*ENDS, "central")): "type, ratio, inertia, "
    "efficiency, max slip bias, locking input torque, locking brake input torque, "
    "min torque bias, max torque bias, viscosity factor",
    tuple(f"{corner} suspension" for corner in CORNERS): _SPRING,
    tuple(f"{corner} brake" for corner in CORNERS): "disk diameter, piston area, mu, inertia",
    tuple(f"{corner} wheel" for corner in CORNERS): "ypos, rim diameter, tire width, "
    "tire height-width ratio, inertia, ride height, toe, camber, stiffness, dynamic friction, "
    "elasticity factor, load factor max, load factor min, operating load, mu, rolling resistance",
}
_KEYS = {name: keys.split(", ") for names, keys in _KEYS_BY_SECTIONS.items() for name in names}
_PATHS = {f"{section}/{key}" for section, keys in _KEYS.items() for key in keys}
_TOP_SECTIONS = {section.partition("/")[0] for section in _KEYS}
_TEXT_KEYS = ("type", "category")
LOOKS = ("Graphic Objects", "Driver", "Bonnet", "Sound")  # Sections with no effect on driving.
_SLIP_LIKENESS = 0.75
_MAX_STRANGERS = 1000


class CarriedSetup(Setup):
    """A setup that a driver or a run has stored. It is not checked again, so it always opens."""


def _is_near(name: str, known: Iterable[str]) -> bool:
    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text[:100])

    return bool(difflib.get_close_matches(bare(name), map(bare, known), 1, _SLIP_LIKENESS))


def _paths(section: Section, prefix: str = "") -> Iterator[str]:
    """Every value's path, even of those that cannot be read, which `flattened` leaves out."""
    yield from (prefix + key for key in section.values)
    for child in section.children:
        yield from _paths(child, f"{prefix}{child.name.lower()}/")


def _is_private(section: Section) -> bool:
    """Whether a section holds a robot's own data or a car's looks, and is no slip of the pen."""
    name, keys = section.name.lower(), section.values.keys()
    if "priv" in name or name in map(str.lower, (*LOOKS, "Exhaust")):
        return True
    has_a_parts_keys = bool(keys) and any(keys <= {*own} for own in _KEYS.values())
    return not (has_a_parts_keys or _is_near(name, _TOP_SECTIONS))


def _check(stock: Section, setup: Section, source: object, *, is_file: bool) -> None:
    """Refuse slips. A file may also hold what is meant for a robot, or for another game."""
    known, strangers = _PATHS | {*_paths(stock)}, []
    sections = setup.children[:_MAX_STRANGERS] if is_file else []
    private = {section.name.lower() for section in sections if _is_private(section)}
    for path in _paths(setup):
        section, _, key = path.rpartition("/")
        if path in _PATHS and (key in _TEXT_KEYS) != isinstance(setup.find(path), Text):
            kind = "text (<attstr>)" if key in _TEXT_KEYS else "a number (<attnum>), not text"
            raise InputError(f"{source}: {path} must be {kind}")
        if path not in known and path.partition("/")[0] not in private:
            strangers.append(path)
            is_foreign = is_file and section in _KEYS and not _is_near(key, _KEYS[section])
            if not is_foreign or len(strangers) > _MAX_STRANGERS:
                written = f"{setup.spelling(section)}/{key}".lstrip("/")
                near = did_you_mean(path, known)
                raise InputError(f"{source}: a car has no {written!r:.80}{near}")
    _warn(source, "no car of TORCS's has these, so they have no effect", strangers)


def _warn(source: object, remark: str, paths: list[str]) -> None:
    if paths:
        more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        warn_input(f"{source}: {remark}: {', '.join(paths[:3]):.300}{more}")


def _same(a: float | str | None, b: float | str | None) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-4)
    return str(a).lower() == str(b).lower()


def _value(path: str, given: object) -> float | str:
    if isinstance(given, str):
        return given
    if isinstance(given, bool) or not isinstance(given, Real) or not math.isfinite(given):
        raise InputError(f"setup: {path!r:.80} must be a finite number, not {given!r:.40}")
    return float(given)


def with_setup(
    stock: Section, setup: Section | Mapping[str, float | str], source: object
) -> tuple[Section, Setup]:
    """The tuned car, and the values of it that the setup changed.

    `setup` is a file's sections, or SI values by path. Raises `InputError` for a mistyped name,
    and for text in the place of a number.
    """
    if isinstance(setup, Section):
        sections = setup
    else:
        sections = Section.from_flat({str(path): _value(path, setup[path]) for path in setup})
    if not isinstance(setup, CarriedSetup):
        _check(stock, sections, source, is_file=sections is setup)
    tuned = overlaid(stock, sections)
    before, asked, after = (dict(section.flattened()) for section in (stock, sections, tuned))
    held = [path for path in asked if not _same(asked[path], after.get(path))]
    _warn(source, "held to the car's limits, as in TORCS", held)
    changed = (path for path in asked if path in after and (path in _PATHS or path in before))
    return tuned, {path: after[path] for path in changed if after[path] != before.get(path)}
