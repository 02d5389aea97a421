"""The two pages of reference that are made from the code: every flag, and every public name."""

import json
import re

import griffe
from typer.main import get_command

from hotlap.cli import app

MODULES = "hotlap", "hotlap.types", "hotlap.gym", "hotlap.gym.sb3"
_DRIVERS = (
    *("Driver", "MixedDriver", "DenseDriver", "LineDriver", "LineMixDriver", "ScriptedDriver"),
    *("PythonDriver", "ScrProgram"),
)
# Later releases keep each member that the manual names, so of these classes it names only a part.
MEMBERS = {
    **dict.fromkeys([*_DRIVERS, "Car", "VDriftCar"], ()),
    **dict.fromkeys(["HotlapEnv", "HotlapParallelEnv", "HotlapVectorEnv", "HotlapVecEnv"], ()),
    "AnyDriver": ("parameters", "with_parameters", "named_constants", "with_constants"),
    "Genome": ("inputs", "outputs", "save", "load"),
    "Replay": ("engine", "roads", "races", "load"),
    "Results": (
        *("lap_times_s", "distance_m", "time_s", "ticks", "ticks_off_track", "ticks_recovering"),
        *("damage", "completed", "clean", "stints"),
    ),
    "Scores": (
        *("mean", "evaluations", "deviation", "pending", "best", "untried", "slots", "real_time"),
    ),
    "Track": ("name", "length_m", "width_m", "pose_at"),
}
# Users make these themselves, and only get the others.
MADE = "Learner", "Network"


def _commands(group, words):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, [*words, name])
        else:
            yield " ".join([*words, name]), command


def _cell(text):
    """Help as Markdown, with flags, blanks and paths as code."""
    code = r"""`[^`]*`|"scr:[^"]*"|--[\w-]+|\{\w+\}|\S*[:@/]\S*[\w/]"""
    return re.sub(code, lambda found: f"`{found[0].strip('`')}`", text)


def _row(param):
    value = "" if getattr(param, "is_flag", False) else param.metavar
    is_flag = param.param_type_name == "option"
    name = " ".join(filter(None, [param.opts[0] * is_flag, value]))
    meaning = param.help
    if param.required and is_flag:
        meaning += " It must be given."
    elif param.default is not None and param.default is not False and not param.required:
        meaning += f" Default: `{param.default}`."
    return f"| `{name}` | {_cell(meaning)} |"


def command_line():
    parts = []
    for name, command in _commands(get_command(app), ["hotlap"]):
        arguments = [each.metavar for each in command.params if each.param_type_name == "argument"]
        usage = f"```text\n{' '.join([name, *arguments, '[OPTIONS]'])}\n```"
        rows = ["| Argument or flag | Meaning |", "|---|---|", *map(_row, command.params)]
        parts += [f"## {name}", command.help, usage, "\n".join(rows)]
    return "\n\n".join(parts) + "\n"


def _entry(path):
    name = path.rpartition(".")[2]
    options = {"merge_init_into_class": name in MADE}
    if name in MEMBERS:
        options |= {"members": list(MEMBERS[name]), "inherited_members": list(MEMBERS[name])}
    return f"::: {path}\n    options: {json.dumps(options)}"


def _names(module):
    """`hotlap` loads its names lazily, so only the running package can list them."""
    if module.path != "hotlap":
        return module.exports
    import hotlap

    return sorted(hotlap.__all__, key=lambda name: (name[0].isupper(), name))


def python_names():
    # The source is only read, so that the extras need not be installed.
    package, parts = griffe.load("hotlap", allow_inspection=False), []
    for path in MODULES:
        module = package if path == "hotlap" else package[path.removeprefix("hotlap.")]
        parts += [f"## {path}", *(_entry(f"{path}.{name}") for name in _names(module))]
    return "\n\n".join(parts) + "\n"
