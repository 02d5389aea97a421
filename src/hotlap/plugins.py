"""Users' own objects, named as `module:object` or `file.py:object`, and the errors in them."""

import functools
import pkgutil
import secrets
import sys
import sysconfig
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from hotlap.errors import InputError, did_you_mean

# Stands in a saved file for an object that has no name to be found by.
UNNAMED = "python-object"


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def is_hotlaps(file: str) -> bool:
    return Path(file).is_relative_to(Path(__file__).parent)


def _remoteness(file: str) -> int:
    """0 for a user's own file, 1 for an installed package's, and 2 for Python's or Hotlap's."""
    paths = sysconfig.get_paths()
    if is_hotlaps(file):
        return 2
    if file.startswith((paths["purelib"], paths["platlib"])):
        return 1
    return 2 * file.startswith(("<frozen", paths["stdlib"]))


def shown_place(file: str, line: int | None) -> str:
    """`file:line`, from the working folder if the file is in that."""
    path = Path(file)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{line}"


def file_of(code: CodeType, names: Mapping[str, Any]) -> str:
    """The file of some code with these globals. A pickled function's own has been blanked."""
    is_blank = code.co_filename == "<dynamic-code>"
    return names.get("__file__", code.co_filename) if is_blank else code.co_filename


def blame(error: BaseException, otherwise: str = "") -> str:
    """An error in one line, after the last place in the user's own code that it passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(file_of(frame.f_code, frame.f_globals), line) for frame, line in frames]
    file, line = min(reversed(places), key=lambda place: _remoteness(place[0]))
    place, reason = shown_place(file, line) if _remoteness(file) < 2 else otherwise, str(error)
    if isinstance(error, SyntaxError) and error.filename:
        place, reason = shown_place(error.filename, error.lineno), error.msg
    return ": ".join(filter(None, [place, type(error).__name__, " ".join(reason.split())[:300]]))


def _run_file(path: Path) -> ModuleType:
    """A fresh module. No import finds it, so it goes to other processes whole."""
    module = ModuleType(f"{path.stem}_{secrets.token_hex(4)}")
    module.__file__ = str(path)
    _search(path.parent)
    sys.modules[module.__name__] = module  # A dataclass looks for its module as it is made.
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        del sys.modules[module.__name__]
    return module


def find_object(name: str, setting: str) -> Any:
    """The named object. The working folder, and a file's own, are searched last for modules."""
    _search(Path.cwd())
    source, _, member = name.rpartition(":")
    try:
        if not source.lower().endswith(".py"):
            return pkgutil.resolve_name(name)
        module = _run_file(Path(source).expanduser().absolute())
    except (Exception, SystemExit) as error:  # A user's module may raise anything.
        raise InputError(f"{setting}: cannot load {name!r:.100}: {blame(error)}") from error
    try:
        return functools.reduce(getattr, member.split("."), module)
    except AttributeError:
        near = did_you_mean(member, vars(module))
        raise InputError(f"{setting}: {source:.100} defines no {member!r:.60}{near}") from None


def import_object(name: str, setting: str) -> Any:
    """As `find_object`, but a class gives an instance."""
    if name == UNNAMED:
        raise InputError(
            f"{setting}: this was started with a Python object; pass it again as {setting}="
        )
    found = find_object(name, setting)
    try:
        return found() if isinstance(found, type) else found
    except Exception as error:
        raise InputError(f"{setting}: cannot load {name!r:.100}: {blame(error)}") from error
