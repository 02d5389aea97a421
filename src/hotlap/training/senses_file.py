"""The file that chooses a network's inputs."""

from pathlib import Path
from typing import Any

from hotlap.errors import InputError
from hotlap.file_kinds import JSON
from hotlap.policies.senses import MAX_INPUTS, USUAL_SCALES, Senses
from hotlap.storage import MB, parse_json, read_text
from hotlap.text import any_case
from hotlap.training.settings import plain_keys, read_toml
from hotlap.validation import listed, validated

_DEFAULTS: dict[str, Any] = {"beam_range_m": 100.0, "clear_road_input": None}


def _tidied(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    own = plain_keys(given)
    own["sensor"] = str(any_case(own.get("sensor"))).replace("-", "_")
    return own | {"angles_deg": listed(own.get("angles_deg"))}


def read_senses(path: Path) -> Senses:
    """The `senses` of a driver's file, or the same keys alone, in JSON or TOML."""
    is_toml = path.suffix.lower() == ".toml"
    values = read_toml(path) if is_toml else parse_json(read_text(path, 8 * MB, JSON), path)
    values = plain_keys(values).get("senses", values) if isinstance(values, dict) else None
    if not isinstance(values, dict) or not isinstance(plain_keys(values).get("inputs"), list):
        raise InputError(f"{path}: not valid senses: it needs a list of `inputs`")
    values = _DEFAULTS | plain_keys(values)
    given = [_tidied(each) for each in values["inputs"][: MAX_INPUTS + 1]]

    def scaled(usual: dict[str, float]) -> Senses:
        inputs = [
            {"scale": usual.get(each["sensor"], 1.0)} | each if isinstance(each, dict) else each
            for each in given
        ]
        return validated(Senses, values | {"inputs": inputs}, f"{path}: not valid senses")

    # The ranges must be valid before scales can follow from them.
    checked = scaled({})
    by_range = {"beams": 1 / checked.beam_range_m, "opponents": 1 / checked.opponent_range_m}
    return scaled(USUAL_SCALES | by_range)
