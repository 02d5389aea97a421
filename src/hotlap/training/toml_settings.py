"""Reading a run's settings from TOML."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hotlap.errors import InputError
from hotlap.storage import MB, read_text, user_path
from hotlap.training.settings import PATHS
from hotlap.world.tracks.centre_line import split_scale

_RENAMED = {"from": "from_driver"}


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _beside(file: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [_beside(file, each) for each in value]
    if isinstance(value, str) and value.startswith("~"):
        value = str(user_path(value))
    found = isinstance(value, str) and os.path.exists(file.parent / split_scale(value)[0])  # noqa: PTH110
    return str((file.parent / value).absolute()) if found else value


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MB)
    try:
        return _plain_keys(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def plain_settings(table: dict[str, Any], file: Path) -> dict[str, Any]:
    """A TOML table as arguments of `evolve`. Paths in it are taken from its file's folder."""
    values = {_RENAMED.get(name, name): value for name, value in _plain_keys(table).items()}
    for name, value in values.items():
        if name in ("neat", "selection") and isinstance(value, dict):
            values[name] = _plain_keys(value)
        elif name in PATHS:
            values[name] = _beside(file, value)
    return values


def read_config(path: Path) -> dict[str, Any]:
    return plain_settings(read_toml(path), path)
