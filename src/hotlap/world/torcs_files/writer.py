"""Writing parameter XML as TORCS needs it: in one file, in SI units, and in its own letter case."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

from hotlap.text import readable
from hotlap.world.torcs_files.params import Number, Section, Text

_ENDS, _SIDES = ("Front", "Rear"), ("Left", "Right")
_CAR_SECTIONS = [
    *("Car", "Steer", "Brake System", "Aerodynamics", "Engine", "Clutch", "Drivetrain", "Gearbox"),
    *("Central Differential", "data points", "gears", "r"),
    *map(" ".join, itertools.product(_ENDS, ("Wing", "Axle", "Anti-Roll Bar", "Differential"))),
    *map(" ".join, itertools.product(_ENDS, _SIDES, ("Wheel", "Suspension", "Brake"))),
]
_TRACK_SECTIONS = [
    *("Header", "Surfaces", "List", "Main Track", "Track Segments", "segments", "Starting Grid"),
    *("Pits", "Graphic"),
    *map(" ".join, itertools.product(_SIDES, ("Side", "Border", "Barrier"))),
]
_COLOURS = ("background color", "specular color", "ambient color", "diffuse color")
_KEYS = [
    *("GC height", "Cx", "front Clift", "rear Clift", "Tq"),
    *map(" ".join, itertools.product(_COLOURS, "RGB")),
]
_SECTION_SPELLINGS = {name.lower(): name for name in _CAR_SECTIONS + _TRACK_SECTIONS}
_KEY_SPELLINGS = {key.lower(): key for key in _KEYS}
_LOWER_CASE_WORDS = ("type", "style", "surface", "profil", "side")


def _spelt(section: str, key: str, text: str) -> str:
    if key == "type" and section.lower().endswith(("differential", "drivetrain")):
        return text.upper()
    return text.lower() if key.endswith(_LOWER_CASE_WORDS) else text


def _limits(value: Number | Text) -> dict[str, str]:
    if isinstance(value, Text):
        return {"in": ",".join(value.allowed)} if value.allowed else {}
    return {"min": repr(value.low), "max": repr(value.high)} if value.low < value.high else {}


def _element(
    tag: str, name: str, section: Section, *, surfaces: bool, exact: bool
) -> ElementTree.Element:
    element = ElementTree.Element(tag, name=name)
    for key, found in section.values.items():
        spelling = _KEY_SPELLINGS.get(key, key)
        if isinstance(found, Number):
            kind, text = "attnum", repr(found.value) if exact else f"{found.value:.9g}"
        elif isinstance(found, Text):
            kind, text = "attstr", found.value if exact else _spelt(section.name, key, found.value)
        else:
            continue
        limits = _limits(found) if exact else {}
        ElementTree.SubElement(element, kind, {"name": spelling, "val": text} | limits)
    used = set()
    for number, child in enumerate(section.children):
        lower = child.name.lower()
        spelling = _SECTION_SPELLINGS.get(lower, lower if surfaces else child.name)
        # TORCS refuses a file in which two sections share a name.
        spelling = f"{spelling} ({number})" if spelling in used or not spelling else spelling
        used.add(spelling)
        inside = surfaces or lower == "surfaces"
        element.append(_element("section", spelling, child, surfaces=inside, exact=exact))
    return element


def write_params(
    root: Section, path: Path, name: str | None = None, *, exact: bool = False
) -> None:
    """Write a file for TORCS or, if `exact`, one that Hotlap reads back to the last digit, with
    each value's limits."""
    top = _element("params", readable(name or path.stem), root, surfaces=False, exact=exact)
    tree = ElementTree.ElementTree(top)
    ElementTree.indent(tree)
    path.parent.mkdir(parents=True, exist_ok=True)
    tree.write(path, encoding="UTF-8", xml_declaration=True)
