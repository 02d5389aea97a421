"""The errors that say "the input is at fault" and "the engine failed", and a warning."""

import difflib
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class InputError(ValueError):
    """A file, name or setting that Hotlap cannot use. The message is one line for the user."""


class EngineError(OSError):
    """TORCS or an SCR server ended, or fell silent. The message is one line for the user."""


class MissingExtraError(InputError, ImportError):
    """A feature needs libraries that were not installed."""


class NotFoundError(InputError):
    """It does not exist, or is another's. A visitor cannot tell which."""

    def __init__(self, noun: str) -> None:
        super().__init__(f"There is no such {noun}, or it is not yours.")


class LimitError(InputError):
    """Too many or too often."""


class InputWarning(UserWarning):
    """Input that Hotlap could use only after changing or replacing a part of it."""


def warn_input(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause that offers the known names nearest to `name`, or nothing."""
    near = difflib.get_close_matches(name.lower()[:100], list(known), n=3, cutoff=0.6)
    return f" (did you mean {', '.join(near)}?)" if near else ""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name in front of the input errors that lack it."""
    try:
        yield
    except InputError as error:
        named = str(error).startswith(str(source))
        raise InputError(str(error) if named else f"{source}: {error}") from None


def extra_hint(extra: str) -> str:
    """How to add an extra to the installed Hotlap, wherever that came from."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # The environments that uv makes, for itself or for pipx, have no pip.
    install = (
        f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    )
    return f'run `{install} "hotlap[{extra}]"`'


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Put this around the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"{feature} needs {error.name}; {extra_hint(extra)}") from None
