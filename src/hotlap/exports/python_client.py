"""A driver as a Python program that speaks SCR and needs nothing installed.

Compiled code is valid Python, so the program is the very code that Hotlap runs: the source of the
driver's function and of all that it uses, gathered in one module.
"""

import dis
import inspect
import pprint
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from hotlap.compiled.lanes import Lanes
from hotlap.compiled.records import Record
from hotlap.engines.scr.remote import all_beams
from hotlap.exports.client import STAND_INS, main
from hotlap.policies.aids import Aids, aid_values
from hotlap.policies.policy import Fit

_HEAD = (
    '"""An SCR client, exported by Hotlap. Run it with --help. '
    'The driver\'s numbers are at the end."""\n\n'
)


def _globals_used(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_used(constant)


def _methods(kind: type) -> list[FunctionType]:
    """Those that its own source defines."""
    functions = filter(inspect.isfunction, vars(kind).values())
    return [each for each in functions if each.__module__ == kind.__module__]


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
            self.imports.add(f"from {value.__module__.lstrip('_')} import {name}")
        else:
            self.imports |= {"from typing import NamedTuple"} if inspect.isclass(value) else set()
            self.definitions.append(self._source(name, value))

    def _source(self, name: str, value: Any) -> str:
        source, renamed = inspect.getsource(value).removeprefix("@inline\n"), {value.__name__: name}
        is_class = inspect.isclass(value)
        for function in _methods(value) if is_class else [value]:
            for used in dict.fromkeys(_globals_used(function.__code__)):
                if used in function.__globals__:
                    renamed[used] = self.take(used, function.__globals__[used], value.__module__)
        if is_class and inspect.isabstract(base := value.__base__):
            source = source.replace(f"({base.__name__}):", ":", 1)
        return re.sub(r"(?<![.\w])\w+", lambda word: renamed.get(word[0], word[0]), source)


def gather(functions: Sequence[Callable[..., Any]], stand_ins: Mapping[str, Any]) -> str:
    """The functions' source. `stand_ins` replaces, by name, the vectors' own functions."""
    found = _Gatherer(stand_ins)
    for function in functions:
        found.take(function.__name__, function, function.__module__)
    head = ["from __future__ import annotations", "", *sorted(found.imports, reverse=True), ""]
    return "\n\n".join(["\n".join([*head, *found.constants, ""]), *found.definitions])


def _nested(record: Any) -> Any:
    names = record.dtype.names
    return {name: _nested(record[name]) for name in names} if names else record.tolist()


def _plain(record: type[Record], values: Mapping[str, Any]) -> dict[str, Any]:
    """One car's record with these values, as dictionaries."""
    car = Lanes(record.zeros(1), 1, 1)
    car.update(0, values)
    return _nested(car.blocks.view(record.dtype(0))[0])


def python_client(fit: Fit) -> str:
    program, spec = fit.policy.program, fit.policy.observation
    numbers = {
        "beam_angles_deg": list(all_beams(spec.beam_angles_deg)),
        "beam_range_m": spec.beam_range_m,
        "aids": _plain(Aids, aid_values(fit)),
        "own": {
            "params": _plain(program.params, {**fit.params, "rows": len(fit.table)}),
            "state": _plain(program.state, {}),
            "table": fit.table.tolist(),
            "memory": [[0.0] * sum(fit.table.shape)] * program.memory_rows,
            # NumPy spells each with no more digits than a float32 needs. No race copies a tuple.
            "shared": tuple(map(tuple, fit.shared.astype(str).astype(float).tolist())),
        },
    }
    student = fit.policy.student()
    parts: list[Any] = [program.act, *[type(student)] * bool(student)]
    code, names = gather([*parts, main], STAND_INS), [each.__name__ for each in parts]
    start = f'if __name__ == "__main__":\n    main({", ".join(["DRIVER", *names])})\n'
    return f"{_HEAD}{code}\n\n{assignment('DRIVER', numbers)}\n\n{start}"
