"""The pages' templates."""

import functools
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from hotlap.text import counted
from hotlap.web import drawing
from hotlap.web.studio.tables import BredTrack

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


@functools.lru_cache(512)
def _map(track: BredTrack) -> Markup:
    """Maps are most of a page's work, and all visitors share the shared tracks' objects."""
    return Markup(render("map", drawn=drawing.track_map(track.outline)))


_TEMPLATES.globals.update(counted=counted, drawing=drawing, map=_map)
