"""Results go to stdout, and everything else to stderr."""

import dataclasses
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from hotlap.text import is_one_line


def printable(text: str) -> str:
    """One line without control characters: names in messages come from users' files."""
    return "".join(c if is_one_line(c) else c.encode("unicode_escape").decode() for c in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def _plain(value: Any) -> Any:
    import numpy as np

    if isinstance(value, np.generic):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else dataclasses.asdict(value)


def report(result: Any, lines: list[str], *, as_json: bool) -> None:
    print(json.dumps(result, default=_plain) if as_json else "\n".join(map(printable, lines)))


def note_missed_ticks(count: int) -> None:
    if count:
        advice = "lengthen its timeout"
        say(f"warning: the server went on without our answer in {count} ticks; {advice}")


def aligned(rows: Mapping[str, Any]) -> list[str]:
    return table(list(rows.items()))


def table(rows: Sequence[Sequence[Any]]) -> list[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows]


@contextmanager
def at_work() -> Iterator[None]:
    """Say so if the work has to compile, and keep what users' code prints out of the results."""
    from hotlap.compiled.kernel import on_first_compile

    notice = "Compiling for this machine. This happens once, and takes under a minute."
    with on_first_compile(lambda: say(notice)), redirect_stdout(sys.stderr):
        yield
