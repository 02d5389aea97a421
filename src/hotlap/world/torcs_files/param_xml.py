"""TORCS's parameter XML. It is read with its units and external entities, within fixed limits.

It is written as TORCS needs it: in one file, in SI units, and in its own letter case.
"""

import itertools
import math
import re
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from hotlap.errors import InputError
from hotlap.file_kinds import XML
from hotlap.storage import MB, read_text
from hotlap.text import readable
from hotlap.world.torcs_files.params import Number, Section, Text, Unreadable, Value

# These are TORCS's factors, not the standard's: its foot is slightly long, `lbs` is a mass even in
# a spring rate, and a litre is 1. Speed Dreams adds a few, such as kN.
_UNITS = {
    ("m", "kg", "s", "rad", "pa", "n", "nm", "l", "litre", "w", ""): 1.0,
    ("ft", "feet"): 0.304801,
    ("in", "inch", "inches"): 0.0254,
    ("km", "kn", "kw"): 1000.0,
    ("cm",): 0.01,
    ("mm",): 0.001,
    ("deg",): math.pi / 180,
    ("h", "hour", "hours"): 3600.0,
    ("day", "days"): 86_400.0,
    ("lb", "lbs"): 0.45359237,
    ("lbf",): 0.45359237 * 9.80665,
    ("slug", "slugs"): 14.59484546,
    ("kpa",): 1e3,
    ("bar",): 1e5,
    ("mpa",): 1e6,
    ("psi",): 6894.76,
    ("rpm",): math.pi / 30,
    ("%", "percent"): 0.01,
    ("mph",): 0.44704,
}
_FACTORS = {name: factor for names, factor in _UNITS.items() for name in names}

MAX_BYTES = 8 * MB
MAX_ELEMENTS = 200_000
MAX_DEPTH = 32
MAX_INCLUDES = 32
MAX_ENTITY_CHARACTERS = 40
MAX_MAGNITUDE = 1e12

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
_NEEDED = {"section": ["name"], "attnum": ["name", "val"], "attstr": ["name", "val"]}
_ENDINGS = expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN
_CUT_SHORT = {expat.errors.codes[reason] for reason in _ENDINGS}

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


def si_factor(unit: str) -> float | None:
    """The factor to SI for a unit such as `kg.m2` or `lbs/in/s`, or None if it is unknown."""
    above, _, below = unit.strip().lower().partition("/")
    factor = 1.0
    for terms, sign in ((above, 1), (below, -1)):
        for term in re.split(r"[./]", terms):
            name = term.removesuffix("2")
            if name not in _FACTORS:
                return None
            factor *= _FACTORS[name] ** (sign * (1 if name == term else 2))
    return factor


def read_params(path: Path, torcs_data: Path | None) -> Section:
    """The file's sections. Entities may come from its own folder and TORCS's data folder only."""
    reader = _Reader(path, torcs_data)
    parser = expat.ParserCreate()
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.EntityDeclHandler = reader.declare
    parser.ExternalEntityRefHandler = reader.include
    reader.parse(parser, path)
    return reader.root


def _bound(text: str | None, value: float) -> float:
    # Only the leading number counts: one of TORCS's own files says "350.0.0".
    leading = _NUMBER.match(text or "")
    return float(leading.group()) if leading else value


def _number(attributes: dict[str, str], place: str) -> Value:
    text, unit = attributes["val"], attributes.get("unit", "")
    said = f"{place}: {attributes['name']!r:.60}"
    if not _NUMBER.fullmatch(text):
        advice = "; write a decimal point and no separators" if "," in text else ""
        return Unreadable(f"{said} is {text!r:.40}, which is not a number{advice}")
    factor = si_factor(unit[:40])
    if factor is None:
        return Unreadable(f"{said} has the unit {unit!r:.40}, which is not known")
    value = float(text)
    if abs(value * factor) > MAX_MAGNITUDE:
        return Unreadable(f"{said} is {text:.40}, which is impossibly large")
    low = min(_bound(attributes.get("min"), value), value)
    high = max(_bound(attributes.get("max"), value), value)
    return Number(value * factor, low * factor, high * factor)


class _Reader:
    def __init__(self, path: Path, torcs_data: Path | None) -> None:
        self.path, self.torcs_data = path, torcs_data
        self.root = Section("")
        self.open_sections: list[Section] = []
        self.open_files: list[tuple[expat.XMLParserType, Path]] = []
        self.characters = self.elements = self.includes = 0

    @property
    def place(self) -> str:
        parser, path = self.open_files[-1]
        return f"{path}, line {parser.CurrentLineNumber}"

    def parse(self, parser: expat.XMLParserType, path: Path) -> None:
        text = read_text(path, MAX_BYTES, XML)
        self.characters += len(text)
        if self.characters > MAX_BYTES:
            raise InputError(f"{self.path}: with its entities it is over {MAX_BYTES // MB} MB")
        # The text is decoded already, and XML would refuse blank lines before its declaration.
        text = _DECLARATION.sub(lambda found: "\n" * found.group().count("\n"), text)
        self.open_files.append((parser, path))
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            reason = "the file is cut short" if error.code in _CUT_SHORT else "not valid XML"
            detail = expat.errors.messages[error.code]
            raise InputError(f"{path}, line {error.lineno}: {reason} ({detail})") from None
        self.open_files.pop()

    def start(self, tag: str, written: dict[str, str]) -> None:
        tag, attributes = tag.lower(), {key.lower(): value for key, value in written.items()}
        self.elements += 1
        if self.elements > MAX_ELEMENTS or len(self.open_sections) >= MAX_DEPTH:
            raise InputError(f"{self.place}: over {MAX_ELEMENTS} elements or {MAX_DEPTH} levels")
        if not self.open_sections:
            if tag != "params":
                raise InputError(f"{self.place}: not a TORCS file: it does not start with <params>")
            self.open_sections.append(self.root)
            return
        section = self.open_sections[-1]
        for needed in _NEEDED.get(tag, ()):
            if needed not in attributes:
                raise InputError(f"{self.place}: <{tag}> has no {needed}")
        name = attributes.get("name", "").strip()
        if tag == "section":
            section = section.add(Section(name))
        elif tag == "attnum":
            section.values[name.lower()] = _number(attributes, self.place)
        elif tag == "attstr":
            allowed = tuple(attributes["in"].lower().split(",")) if "in" in attributes else ()
            section.values[name.lower()] = Text(attributes["val"].strip(), allowed)
        self.open_sections.append(section)

    def end(self, _tag: str) -> None:
        self.open_sections.pop()

    def declare(self, name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        if value is not None and ("&" in value or len(value) > MAX_ENTITY_CHARACTERS):
            raise InputError(
                f"{self.place}: the entity {name!r:.40} could expand without bound; an inline "
                f"entity may hold {MAX_ENTITY_CHARACTERS} characters and no other entity"
            )

    def include(self, context: str, _base: object, target: str | None, _public: object) -> int:
        self.includes += 1
        if self.includes > MAX_INCLUDES:
            raise InputError(f"{self.place}: entities include over {MAX_INCLUDES} files")
        path = self.resolve(PurePosixPath((target or "").replace("\\", "/")))
        if path is not None:
            self.parse(self.open_files[-1][0].ExternalEntityParserCreate(context), path)
        return 1

    def resolve(self, target: PurePosixPath) -> Path | None:
        """The entity's file, or None for one of TORCS's shared files when there is no TORCS."""
        folder = self.path.resolve().parent
        roots = [root for root in (folder, self.torcs_data) if root]
        candidates = [folder / target]
        # A track kept outside TORCS's tree still means TORCS's shared files.
        shared = target.parts[-3:-1] == ("data", "tracks")
        if shared:
            candidates += [root / "data/tracks" / target.name for root in roots]
        for candidate in candidates:
            real = candidate.resolve()
            if any(real.is_relative_to(root) for root in roots) and real.is_file():
                return real
        if not shared:
            raise InputError(
                f"{self.place}: the entity {str(target)!r:.100} is not a file in this file's "
                "folder or in TORCS's data folder"
            )
        self.root.missing_files.append(target.name)
        return None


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
