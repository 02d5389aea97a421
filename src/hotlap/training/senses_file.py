"""The file that chooses a network's inputs."""

from pathlib import Path
from typing import Any

from hotlap.errors import InputError
from hotlap.policies.senses import MAX_INPUTS, USUAL_SCALES, Senses
from hotlap.storage import MB, parse_json, read_text
from hotlap.text import any_case
from hotlap.training.settings import plain_keys, read_toml
from hotlap.validation import listed, validated

_DEFAULTS: dict[str, Any] = {"beam_range_m": 100.0, "clear_road_input": None}


def _completed(given: Any, ranges_m: dict[str, Any]) -> Any:
    """An input with the usual scale, if it has none."""
    if not isinstance(given, dict):
        return given
    own = plain_keys(given)
    own["sensor"] = sensor = str(any_case(own.get("sensor"))).replace("-", "_")
    range_m = ranges_m.get(sensor)
    scale = 1 / range_m if isinstance(range_m, int | float) and range_m > 0 else None
    own["angles_deg"] = listed(own.get("angles_deg"))
    return {"scale": scale or USUAL_SCALES.get(sensor, 1.0)} | own


def read_senses(path: Path) -> Senses:
    """The `senses` of a driver's file, or the same keys alone, in JSON or TOML."""
    is_toml = path.suffix.lower() == ".toml"
    values = read_toml(path) if is_toml else parse_json(read_text(path, 8 * MB), path)
    values = plain_keys(values).get("senses", values) if isinstance(values, dict) else None
    if not isinstance(values, dict) or not isinstance(plain_keys(values).get("inputs"), list):
        raise InputError(f"{path}: not valid senses: it needs a list of `inputs`")
    values = _DEFAULTS | plain_keys(values)
    ranges_m = {"beams": values["beam_range_m"], "opponents": values.get("opponent_range_m")}
    inputs = [_completed(each, ranges_m) for each in values["inputs"][: MAX_INPUTS + 1]]
    return validated(Senses, values | {"inputs": inputs}, f"{path}: not valid senses")
