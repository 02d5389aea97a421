"""The one error that means "the input is at fault", and the warning for input that was mended."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, name or setting that Hotlap cannot use. The message is one line for the user."""


class InputWarning(UserWarning):
    """Input that Hotlap could use only after changing or replacing a part of it."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause that offers the known names nearest to `name`, or nothing."""
    near = difflib.get_close_matches(name.lower()[:100], list(known), n=3, cutoff=0.6)
    return f" (did you mean {', '.join(near)}?)" if near else ""
