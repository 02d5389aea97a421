"""Users' own objects, named as `module:object`."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from hotlap.errors import InputError

# Stands in a saved file for an object that has no name to be found by.
UNNAMED = "python-object"


def import_object(name: str, setting: str) -> Any:
    """The named object, or an instance if it is a class. The working folder is searched last."""
    if name == UNNAMED:
        raise InputError(
            f"{setting}: this was started with a Python object; pass it again as {setting}="
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        return found() if isinstance(found, type) else found
    except Exception as error:  # A user's module may raise anything.
        reason = f"{type(error).__name__}: {error}"
        raise InputError(f"{setting}: cannot load {name!r:.100}: {reason}") from error
