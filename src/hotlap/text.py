"""Plurals, names in any letter case, and names of files."""

import re
import shlex
import subprocess
import sys
import unicodedata
from collections.abc import Iterable
from typing import Any

# Control characters, line breaks, what turns the text after it round, and what XML cannot hold.
_NOT_IN_A_LINE = re.compile(
    r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def readable(name: str) -> str:
    """A file's name as text that can be shown, even if its bytes are not valid in the locale."""
    return name.encode(errors="replace").decode()


def is_one_line(text: str) -> bool:
    """Unlike `isprintable`, it allows every script's spaces and joiners, and the newest emoji."""
    return not _NOT_IN_A_LINE.search(text)


def visible(text: str) -> str:
    """The text without its joiners and other marks that take no room."""
    return "".join(each for each in text if unicodedata.category(each) != "Cf")


def file_word(name: str) -> str:
    """A name as one word that is safe in the name of a file, and is never taken for a flag."""
    return re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII).lstrip(".-")[:40].rstrip(".") or "_"


def shell_line(words: Iterable[str]) -> str:
    """Words as a command that a user can paste into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)

    def quoted(word: str) -> str:
        # `cmd` knows no single quotes. Double ones also keep its `&` and PowerShell's `{` as text.
        escaped = subprocess.list2cmdline([word])
        is_ready = escaped.startswith('"') or re.fullmatch(r"[\w\\/.:=+-]+", word)
        return escaped if is_ready else f'"{escaped}"'

    return " ".join(map(quoted, words))


def as_cell(value: Any) -> Any:
    """Quote a text that starts like a formula, which a spreadsheet would run."""
    return f"'{value}" if isinstance(value, str) and value[:1] in tuple("=+-@\t\r") else value


def any_case(given: Any) -> Any:
    """A name in lower case. A `module:object` keeps its case."""
    return given.strip().lower() if isinstance(given, str) and ":" not in given else given
