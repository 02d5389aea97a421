"""Drivers by name or path."""

import os
from pathlib import Path
from typing import Any, Literal

from hotlap.engines.torcs.stock import PREFIX
from hotlap.errors import InputError, did_you_mean
from hotlap.policies.copies import Copies
from hotlap.policies.driver import Driver, MixedDriver
from hotlap.policies.field import SCRIPTED, SHIPPED, ScriptedDriver
from hotlap.policies.line_driver import LineDriver
from hotlap.storage import StrPath, is_bare_name, user_path
from hotlap.text import readable
from hotlap.validation import Model, validated

AnyDriver = Driver | MixedDriver | LineDriver | ScriptedDriver
SHIPPED_NAMES = ("driver", "overtaker", "mix", "all-senses")


class _Kind(Model):
    kind: Literal["neural", "mix", "line"]


def list_drivers() -> list[str]:
    """The names that `load_driver` knows: the shipped networks, then the scripted drivers."""
    return [*SHIPPED_NAMES, *SCRIPTED]


def _read(path: Path) -> Driver | MixedDriver | LineDriver:
    values = Driver.read_values(path)
    source = f"{path}: not a valid driver"
    kind = validated(_Kind, {"kind": values.get("kind", "neural")}, source).kind
    if kind == "mix":
        return validated(MixedDriver, values, source)
    if kind == "line":
        return validated(LineDriver, values, source)
    return validated(Driver, values, source)


def load_driver(driver: StrPath | AnyDriver) -> AnyDriver:
    """A shipped or scripted driver by name, or the driver in a file or in a run's folder."""
    if isinstance(driver, AnyDriver):
        return driver
    text = os.fspath(driver)
    name = text.strip().lower() if isinstance(driver, str) else ""
    if name in SCRIPTED:
        return SCRIPTED[name]
    if name in SHIPPED_NAMES:
        return _read(SHIPPED / f"{name}.json")
    if name.startswith(PREFIX):
        raise InputError(f"{text!r:.80}: TORCS's robots drive only in `race` and `scr serve`")
    path = user_path(text)
    if is_bare_name(path):
        raise InputError(f"unknown driver {text!r:.80}{did_you_mean(text, list_drivers())}")
    path = path / "champion.json" if os.path.isdir(path) else path  # noqa: PTH112
    found = _read(path)
    if path.name != "champion.json" or isinstance(found, MixedDriver) or not found.origin:
        return found
    return found.model_copy(update={"origin": Copies(path.parent).standing_in(found.origin)})


def name_of(given: StrPath | AnyDriver) -> str:
    if not isinstance(given, str | os.PathLike):
        return getattr(given, "name", "driver")
    path = Path(given).absolute()
    is_run = path.name == "champion.json"
    return readable(path.parent.name if is_run else path.name.removesuffix(".json"))


def load_network_driver(driver: StrPath | AnyDriver, role: str) -> Driver:
    """A driver that is one network, or an `InputError` that names its role."""
    found = load_driver(driver)
    if isinstance(found, ScriptedDriver):
        raise InputError(f"{role}: {found.name} is scripted, and has no network")
    if isinstance(found, LineDriver):
        raise InputError(f"{role}: it follows a racing line, and has no network")
    if isinstance(found, MixedDriver):
        raise InputError(f"{role}: it is a mix of two networks; give one of its two drivers")
    return found


def main_driver(driver: AnyDriver | None) -> Driver | LineDriver | None:
    """The one whose origin, setup, gearbox and recovery count."""
    if isinstance(driver, MixedDriver):
        return driver.driver
    return driver if isinstance(driver, Driver | LineDriver) else None


def mix_drivers(
    driver: StrPath | Driver, overtaker: StrPath | Driver, *, within_m: float = 40.0
) -> MixedDriver:
    """One driver that is `overtaker` while a car is within `within_m`, and otherwise `driver`."""
    parts: dict[str, Any] = {
        "driver": load_network_driver(driver, "driver"),
        "overtaker": load_network_driver(overtaker, "overtaker"),
    }
    if not parts["overtaker"].senses.sees_cars:
        raise InputError("overtaker: it senses no opponents; give the driver first, and then it")
    return validated(MixedDriver, parts | {"within_m": within_m})
