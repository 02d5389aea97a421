"""All that a program can be written against: names, arguments, fields, flags and routes."""

import dataclasses
import inspect
from tempfile import TemporaryDirectory

from typer.main import get_command

import hotlap
import hotlap.types
from hotlap.cli import app
from hotlap.scr_server.settings import ServeSettings
from hotlap.training.settings import SETTING_NAMES
from hotlap.web.server import WebSettings, make_app
from hotlap.web.studio.studio import Studio

_OPAQUE = "Track", "Ticket", "Scores"


def commands(group=None, prefix=""):
    found = {}
    for name, command in (group or get_command(app)).commands.items():
        is_group = hasattr(command, "commands")
        found |= commands(command, f"{name} ") if is_group else {prefix + name: command}
    return found


def _routes():
    with TemporaryDirectory() as data:
        settings = WebSettings(data=data, torcs_dir="none")
        studio = Studio(settings)
        paths = make_app(studio, settings).openapi()["paths"]
        studio.database.close()
    return {
        f"{method.upper()} {path}": [each["name"] for each in route.get("parameters", ())]
        for path, methods in paths.items()
        for method, route in methods.items()
    }


def _parts(thing):
    """Of the other classes, only the members that the manual names are promised."""
    is_record = dataclasses.is_dataclass(thing) and thing.__name__ not in _OPAQUE
    if inspect.isfunction(thing) or is_record or thing in (hotlap.Learner, hotlap.Motion):
        return list(inspect.signature(thing).parameters)
    return []


def surface():
    names = {
        f"{module.__name__}.{name}": _parts(getattr(module, name))
        for module in (hotlap, hotlap.types)
        for name in module.__all__
    }
    names["hotlap.evolve"] += SETTING_NAMES
    names["hotlap.serve_scr"] += ServeSettings.model_fields
    flags = {
        f"hotlap {name}": [each.opts[0] for each in command.params]
        for name, command in commands().items()
    }
    return names | flags | _routes()
