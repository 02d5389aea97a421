"""Errors as sentences for a page."""

import re

# The labels of the fields whose names a visitor never sees.
_LABELS = {"opponent": "opponents", "aces": "cars", "old": "old password"}


def sentence(message: str) -> str:
    """A message for the command line starts with a setting's name, and has no full stop."""
    if field := re.match(r"([a-z_]+)(\.\d+)?: ", message):
        label = _LABELS.get(field[1], field[1].replace("_", " "))
        message = f"{label.capitalize()}: {message[field.end() :]}"
    return message if message.endswith((".", "?")) else f"{message}."
