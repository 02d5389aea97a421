"""Drivers by name or path, and the copies of tracks and cars that a run's folder holds for one."""

import os
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import PlainValidator, SerializeAsAny

from hotlap.engines.torcs.program import PREFIX
from hotlap.errors import InputError, did_you_mean
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.hosted.naming import hosted_driver
from hotlap.policies.line import LineDriver
from hotlap.policies.line_mix import LineMixDriver
from hotlap.policies.mix import Mix, MixedDriver
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Origin, Policy
from hotlap.policies.scripted import SCRIPTS, SHIPPED, scripted
from hotlap.storage import StrPath, is_bare_name, user_path
from hotlap.text import readable
from hotlap.validation import listed, validated
from hotlap.world.tracks import kept
from hotlap.world.tracks.line_options import split_options

# Begins the reference of a track that was given as an object, and that only its run has.
ONLY_IN_RUN = "run:"


def is_gone(reference: str) -> bool:
    """Whether the track or car that a driver names can no longer be loaded by that name."""
    file = split_options(reference)[0]
    return reference.startswith(ONLY_IN_RUN) or (os.path.isabs(file) and not os.path.exists(file))  # noqa: PTH110, PTH117


@dataclass(frozen=True)
class Copies:
    run_folder: Path

    @property
    def folder(self) -> Path:
        return self.run_folder.absolute() / "copies"

    @property
    def car_folder(self) -> Path:
        return self.folder / "car"

    def track(self, index: int) -> Path:
        return self.folder / f"{index + 1}{kept.SUFFIX}"

    def car(self) -> Path | None:
        files = sorted(self.car_folder.glob("*"))
        return next((file for file in files if file.suffix in (".xml", ".json")), None)

    def standing_in(self, origin: Origin) -> Origin:
        """The origin of the run's champion, with a copy for its track or car if that is gone."""
        changes = {}
        if origin.track and is_gone(origin.track) and self.track(0).is_file():
            changes["track"] = str(self.track(0))
        if is_gone(origin.car) and (car := self.car()):
            changes["car"] = str(car)
        return origin.model_copy(update=changes)


# The class of each `kind` of driver file.
KINDS = {
    "neural": "hotlap.policies.neat:Driver",
    "mix": "hotlap.policies.mix:MixedDriver",
    "line": "hotlap.policies.line:LineDriver",
    "dense": "hotlap.policies.dense.driver:DenseDriver",
    "line-mix": "hotlap.policies.line_mix:LineMixDriver",
    "scripted": "hotlap.policies.scripted:ScriptedDriver",
}
SHIPPED_NAMES = ("driver", "overtaker", "mix", "all-senses", "ace")

DriverSource = StrPath | Policy | Callable[..., Any]
Kind = TypeVar("Kind", bound=Policy)


def list_drivers() -> list[str]:
    """The names that `load_driver` knows: the shipped networks, then the scripted drivers."""
    return [*SHIPPED_NAMES, *SCRIPTS]


def _parsed(values: Any, source: str = "not a valid driver") -> Policy:
    if isinstance(values, Policy):
        return values
    kind = values.get("kind", "neural") if isinstance(values, dict) else None
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"{source}: kind: it must be {', '.join(KINDS)}, not {kind!r:.60}")
    return validated(pkgutil.resolve_name(KINDS[kind]), values, source)


StoredPolicy = SerializeAsAny[Annotated[Policy, PlainValidator(lambda values: _parsed(values))]]


def _read(path: Path) -> Policy:
    return _parsed(Driver.read_values(path), f"{path}: not a valid driver")


def is_robot(given: object) -> bool:
    return isinstance(given, str) and given.strip().lower().startswith(PREFIX)


def load_driver(driver: DriverSource) -> Policy:
    """Load a driver of any kind. This may run the code that it names.

    Args:
        driver: A name from `list_drivers`, a driver's file, a run's folder, or a driver. A
            function or class, also as `file.py:name` or `module:name`. Or `scr:COMMAND`.

    Raises:
        InputError: There is no such driver, or its file or code is not valid.
    """
    return (not is_robot(driver) and hosted_driver(driver)) or load_stored_driver(driver)


def load_stored_driver(driver: object) -> Policy:
    """`load_driver` for words that a web page or a stored file gave, which never runs code."""
    if isinstance(driver, Policy):
        return driver
    if not isinstance(driver, str | os.PathLike):
        raise InputError(
            f"a driver is a name, a path, a function or a loaded driver, not {driver!r:.60}"
        )
    text = os.fspath(driver)
    name = text.strip().lower() if isinstance(driver, str) else ""
    if name in SCRIPTS:
        return scripted(name)
    if name in SHIPPED_NAMES:
        return _read(SHIPPED / f"{name}.json")
    if is_robot(name):
        raise InputError(f"{text!r:.80}: TORCS's robots drive in `race`, `compare` and `scr serve`")
    path = user_path(text)
    if is_bare_name(path):
        raise InputError(f"unknown driver {text!r:.80}{did_you_mean(text, list_drivers())}")
    path = path / "champion.json" if os.path.isdir(path) else path  # noqa: PTH112
    found = _read(path)
    own: Any = found
    if path.name != "champion.json" or not getattr(own, "origin", None):
        return found
    return own.model_copy(update={"origin": Copies(path.parent).standing_in(own.origin)})


def listed_drivers(given: Any) -> list[Any]:
    """One driver or several, as a list. Some drivers can themselves be iterated."""
    return [given] if isinstance(given, Policy) or callable(given) else listed(given)


def driver_info(driver: DriverSource) -> dict[str, Any]:
    """Describe a driver, given as for `load_driver`, which also says what is raised.

    Returns:
        JSON values: its `kind`, its size, and for an evolved one its `setup` and `origin`.
    """
    return load_driver(driver).info()


def name_of(given: DriverSource, loaded: Policy) -> str:
    if loaded.IS_HOSTED or not isinstance(given, str | os.PathLike):
        return getattr(loaded, "name", "driver")
    path = Path(given).absolute()
    is_run = path.name == "champion.json"
    return readable(path.parent.name if is_run else path.name.removesuffix(".json"))


def load_kind(driver: StrPath | Policy, kind: type[Kind], problem: str) -> Kind:
    """A driver of one kind, or an `InputError` that states the problem."""
    found = load_driver(driver)
    if not isinstance(found, kind):
        raise InputError(problem)
    return found


def load_network_driver(driver: StrPath | Policy, role: str) -> Driver:
    """A driver that is one network, or an `InputError` that names its role."""
    found = load_driver(driver)
    advice = "; give one of its two drivers" if found.networks else ", and has no network of NEAT's"
    return load_kind(found, Driver, f"{role}: {found.NATURE}{advice}")


def mix_drivers(
    driver: StrPath | Policy, overtaker: StrPath | Policy, *, within_m: float = 40.0
) -> Mix:
    """Join two drivers, each given as for `load_driver`, in one.

    Args:
        driver: An evolved network or a racing line. It drives on an open road.
        overtaker: A network that senses opponents, and drives while one is ahead and within
            `within_m`. With a racing line it may be a dense one, such as `ace`.

    Raises:
        InputError: One of them is of another kind, or the overtaker senses no opponents.
    """
    first, second = load_driver(driver), load_driver(overtaker)
    if second.evolved and not second.observation.sees_cars:
        raise InputError("overtaker: it senses no opponents; give the driver first, and then it")
    has_line = isinstance(first, LineDriver)
    parts: dict[str, Any] = {"driver": first, "overtaker": second, "within_m": within_m}
    if not has_line:
        parts["driver"] = load_network_driver(first, "driver")
    if not (has_line and isinstance(second, DenseDriver)):
        parts["overtaker"] = load_network_driver(second, "overtaker")
    return validated(LineMixDriver if has_line else MixedDriver, parts)
