"""What a file is, by how it starts, so that one of the wrong kind is refused by name."""

import re

JSON, GEOJSON, XML, GPX = "JSON", "GeoJSON", "XML", "GPX"
ZIP, NPY = "a ZIP archive", "a NumPy array"
TEXT = "plain text"
HEAD_BYTES = 4096

_PROLOGUE = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
_STARTS = {
    "a pickle, which is never loaded": rb"\x80[\x02-\x05]",
    "an Office or OpenDocument file": rb"PK\x03\x04.*(?:\[Content_Types\]|xl/work|opendocument)",
    ZIP: rb"PK(?:\x03\x04|\x05\x06)",
    NPY: rb"\x93NUMPY",
    "a compressed file": rb"\x1f\x8b|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|BZh\d1AY",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a PDF document": rb"%PDF-",
    "a database": rb"SQLite format 3\0",
    "a Garmin FIT recording": rb"[\x0c\x0e].{7}\.FIT",
    "a shapefile": rb"\0\0\x27\x0a",
    "a pointer of Git LFS": rb"version https://git-lfs",
    GEOJSON: rb'\s*\{.*"(?:coordinates|geometry|features)"\s*:',
    JSON: rb'\s*(?:\{\s*["}]|(?:\[\s*)+(?:\{|-?\d[\d.]*\s*,))',
    GPX: _PROLOGUE + rb"<gpx\b",
    "KML": _PROLOGUE + rb"<kml\b",
    "a Garmin TCX recording": _PROLOGUE + rb"<TrainingCenterDatabase\b",
    "OpenStreetMap's XML": _PROLOGUE + rb"<osm\b",
    "an SVG drawing": _PROLOGUE + rb"<(?:!DOCTYPE )?svg\b",
    "a web page": _PROLOGUE + rb"<(?i:(?:!doctype )?html)\b",
    XML: rb"\s*<[?!A-Za-z]",
}
# A reader of the first finds the fault itself in the others, or the mark came too late to be seen.
_ALSO = {JSON: (GEOJSON, TEXT), GEOJSON: (JSON, TEXT), XML: (TEXT,), GPX: (XML, TEXT)}


def kind_of(head: bytes) -> str:
    """The kind of a file that starts so, in words that follow "this is"."""
    head = head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf")
    return next((kind for kind, start in _STARTS.items() if re.match(start, head, re.S)), TEXT)


def may_be(kind: str, wanted: str) -> bool:
    return kind == wanted or kind in _ALSO.get(wanted, ())
