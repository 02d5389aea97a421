"""The words that name a user's own driver. Only a command line, Python or a settings file may
give them, because they run code."""

import ast
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotlap.errors import InputError
from hotlap.plugins import find_object
from hotlap.policies.hosted.program import PROGRAM_PREFIX, ScrProgram
from hotlap.policies.hosted.python import PythonDriver
from hotlap.policies.hosted.snakeoil import SnakeoilDriver
from hotlap.policies.policy import Policy
from hotlap.storage import MB, read_text, user_path
from hotlap.text import readable

_SNAKEOIL = "snakeoil:"
_OBJECT = re.compile(r"(.+\.py|[\w.]+):([\w.]+)", re.IGNORECASE)
_CLIENT_CALLS = re.compile(r"\b(recv|recvfrom|get_servers_input|respond_to_server)\(")


def _source(path: Path) -> str:
    return read_text(path, 8 * MB)


def _as_program(path: object) -> str:
    return f'run it as "{PROGRAM_PREFIX}python3 {path} --port {{port}}", with its flag for a port'


def _refuse_bare_file(path: Path) -> None:
    source = _source(path)
    if _CLIENT_CALLS.search(source):
        raise InputError(
            f"{path} is a whole SCR client: {_as_program(path)}; or name its function that "
            f"drives, as in {_SNAKEOIL}{path}:drive_example"
        )
    names = re.findall(r"^(?:def|class) ([^\W_]\w*)", source, re.MULTILINE)
    example = "drive" if "drive" in names or not names else names[-1]
    raise InputError(f"{path}: name the function or class that drives, as in {path}:{example}")


def _refuse_running_client(path: Path) -> None:
    """Loading a client whose loop has no `__main__` guard would wait for a server for ever."""
    with suppress(SyntaxError, RecursionError, MemoryError):  # Loading it will report these.
        for statement in ast.parse(_source(path)).body:
            is_loop = isinstance(statement, ast.For | ast.While | ast.With | ast.Try)
            if is_loop and _CLIENT_CALLS.search(ast.unparse(statement)):
                raise InputError(
                    f"{path}:{statement.lineno}: this is a whole SCR client, which starts as it is "
                    f"loaded: {_as_program(path)}; or put `if __name__ == '__main__':` around that"
                )


def _python_driver(text: str, kind: type[PythonDriver]) -> Policy:
    if not (parts := _OBJECT.fullmatch(text)):
        raise InputError(f"{text!r:.80}: name a function as file.py:name or module:name")
    source, member = parts.groups()
    if source.lower().endswith(".py"):
        _refuse_running_client(user_path(source))
        source = Path(source).stem
    found = find_object(text, "driver")
    if isinstance(found, Policy):
        return found
    if not callable(found):
        raise InputError(f"{text!r:.80} is no function or class, but {found!r:.60}")
    return kind(found, readable(f"{source}:{member}"))


def hosted_driver(given: Any) -> Policy | None:
    """The driver that a function, a class or their words give. None for anything else."""
    if callable(given):
        return PythonDriver(given)
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110
        text = given.strip()
        if text.lower().startswith(PROGRAM_PREFIX):
            return ScrProgram(text[len(PROGRAM_PREFIX) :])
        if text.lower().startswith(_SNAKEOIL) and text.count(":") > 1:
            return _python_driver(text[len(_SNAKEOIL) :], SnakeoilDriver)
        if _OBJECT.fullmatch(text) and not text.lower().endswith((".json", ".py")):
            return _python_driver(text, PythonDriver)
        given = text.removeprefix(_SNAKEOIL)
    if isinstance(given, str | os.PathLike) and os.fspath(given).lower().endswith(".py"):
        _refuse_bare_file(user_path(given))
    return None
