"""The source of a function and of all that it uses, as one module that needs only Python.

Compiled code is valid Python, so an exported driver can be the very code that Hotlap runs.
"""

import dis
import inspect
import pprint
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType, ModuleType
from typing import Any


def _globals_used(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_used(constant)


def assignment(name: str, value: Any) -> str:
    return f"{name} = {pprint.pformat(value, width=96, compact=True, sort_dicts=False)}"


class _Gatherer:
    def __init__(self, stand_ins: Mapping[str, Any]) -> None:
        self.stand_ins = stand_ins
        self.named: dict[str, Any] = {}
        self.imports = {"import re", "from math import inf"}
        self.constants: list[str] = []
        self.definitions: list[str] = []

    def take(self, name: str, value: Any, module: str) -> str:
        """Gather one global, and return its name here. Modules may each have a `_pedal`."""
        if getattr(value, "__module__", "").startswith("hotlap.compiled."):
            value = self.stand_ins.get(name, value)
        name = value.__name__ if inspect.isfunction(value) else name
        if self.named.get(name, value) != value:
            name = f"_{module.rpartition('.')[2]}_{name.lstrip('_')}"
        if name not in self.named:
            self.named[name] = value
            self._define(name, value)
        return name

    def _define(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType):
            assert value.__name__ in sys.stdlib_module_names, f"{name} cannot be exported"
            self.imports.add(f"import {name}")
        elif not callable(value):
            self.constants.append(assignment(name, value))
        elif value.__module__.partition(".")[0] in sys.stdlib_module_names:
            self.imports.add(f"from {value.__module__} import {name}")
        else:
            self.definitions.append(self._source(name, value))

    def _source(self, name: str, value: Any) -> str:
        source, renamed = inspect.getsource(value).removeprefix("@inline\n"), {value.__name__: name}
        if inspect.isfunction(value):
            for used in dict.fromkeys(_globals_used(value.__code__)):
                if used in value.__globals__:
                    renamed[used] = self.take(used, value.__globals__[used], value.__module__)
        return re.sub(r"(?<![.\w])\w+", lambda word: renamed.get(word[0], word[0]), source)


def gather(functions: Sequence[Callable[..., Any]], stand_ins: Mapping[str, Any]) -> str:
    """The functions' source. `stand_ins` replaces, by name, the vectors' own functions."""
    found = _Gatherer(stand_ins)
    for function in functions:
        found.take(function.__name__, function, function.__module__)
    head = ["from __future__ import annotations", "", *sorted(found.imports, reverse=True), ""]
    return "\n\n".join(["\n".join([*head, *found.constants, ""]), *found.definitions])
