"""The figures of a comparison, which its PNG or SVG picture carries as its description."""

import html
import json
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from PIL import PngImagePlugin
from pydantic import TypeAdapter

from hotlap.racing.compare import CompareResult

_MARK = "Hotlap comparison, format 1: "
_SVG_HEAD_BYTES = 1_000_000
_RESULT = TypeAdapter(CompareResult)


def described(result: CompareResult) -> str:
    """It leaves out the picture's path, which is nobody else's business."""
    return _MARK + json.dumps(asdict(result) | {"picture": ""})


def _description(path: Path) -> str:
    if path.suffix.lower() == ".png":
        with PngImagePlugin.PngImageFile(path) as picture:
            return str(picture.info.get("Description", ""))
    with path.open(encoding="utf-8") as file:
        found = re.search("<dc:description>([^<]*)<", file.read(_SVG_HEAD_BYTES))
    return html.unescape(found[1]) if found else ""


def read_comparison(path: Path) -> CompareResult | None:
    """What a picture of `compare` shows, or None for any other file."""
    if path.suffix.lower() in (".png", ".svg") and path.is_file():
        # Pillow raises `SyntaxError` for a file that is no PNG.
        with suppress(OSError, SyntaxError, ValueError):
            if (text := _description(path)).startswith(_MARK):
                return _RESULT.validate_python(json.loads(text.removeprefix(_MARK)))
    return None
