"""What may follow the name of a file of points, as in `spa.geojson@width=14,reverse`."""

import re
from typing import Annotated

from pydantic import Field

from hotlap.errors import InputError
from hotlap.validation import Model, validated
from hotlap.world.tracks.csv_table import number
from hotlap.world.tracks.track import MAX_WIDTH_M, MIN_WIDTH_M

SUFFIXES = (".csv", ".tsv", ".gpx", ".geojson", ".json", ".npy")
MARK = "@"
_SWITCHES = "reverse", "flat"


class LineOptions(Model):
    scale: Annotated[float, Field(ge=1e-4, le=1e4)] = 1.0
    width: Annotated[float, Field(ge=MIN_WIDTH_M, le=MAX_WIDTH_M)] | None = None  # After scaling.
    circuit: Annotated[int, Field(ge=1)] | None = None  # Of several in the file.
    reverse: bool = False
    flat: bool = False


def split_options(reference: str) -> tuple[str, str]:
    """`FILE.csv@10` as the file and the rest. Other references have no rest."""
    file, mark, rest = reference.rpartition(MARK)
    has_rest = file.lower().endswith(SUFFIXES) and not rest.lower().endswith(SUFFIXES)
    return (file, mark + rest) if has_rest and "/" not in rest else (reference, "")


def read_options(rest: str) -> LineOptions:
    """A number alone is the scale, which may have a decimal comma."""
    text, values = rest.removeprefix(MARK).lower(), dict[str, object]()
    if re.search(r"=\s*\d+,\d", text):
        raise InputError(
            f"after its {MARK}, write any scale first, and numbers with a decimal point"
        )
    items = [text] if number(text) > 0 else text.split(",")
    for item in map(str.strip, items if rest else ()):
        name, _, value = map(str.strip, item.rpartition("="))
        name = name or (value if value[:1].isalpha() else "scale")
        if name not in LineOptions.model_fields:
            raise InputError(f"{name!r:.30} is not a scale, width=M, circuit=N, reverse or flat")
        if name in values:
            raise InputError(f"it is given two values of {name:.20}")
        values[name] = True if item in _SWITCHES else value.replace(",", ".")
    return validated(LineOptions, values, f"after its {MARK}")
