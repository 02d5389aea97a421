"""What the 3D game needs beyond a headless race."""

import os
from xml.etree import ElementTree

from hotlap.engines.torcs.stage import MODULE, Stage
from hotlap.engines.torcs.trackgen import build_model
from hotlap.errors import InputError

_SIZE = {"x": "1024", "y": "640"}


def require_display() -> None:
    if not os.environ.get("DISPLAY"):
        raise InputError("window: there is no display; set DISPLAY, or use `xvfb-run`")


def _follow_from_behind(stage: Stage) -> None:
    """Give the first screen the camera of a human player, in place of the trackside one."""
    file = stage.local / "config/graph.xml"
    graphics = ElementTree.parse(file)
    for player in graphics.iterfind("section[@name='Display Mode']/section[@name='Player']"):
        player.set("name", "0")
    graphics.write(file, encoding="UTF-8", xml_declaration=True)


def _size_window(stage: Stage) -> None:
    file = stage.local / "config/screen.xml"
    screen = ElementTree.parse(file)
    for setting in screen.iterfind("section[@name='Screen Properties']/attnum"):
        setting.set("val", _SIZE.get(setting.attrib["name"], setting.attrib["val"]))
    screen.write(file, encoding="UTF-8", xml_declaration=True)


def prepare_window(stage: Stage) -> dict[str, str]:
    """Set up the view and build a missing 3D model. Returns the variables that start the race."""
    _size_window(stage)
    _follow_from_behind(stage)
    if stage.lacks_model:
        build_model(stage.program, stage.own_track)
    # From TORCS's working folder, because LD_PRELOAD cannot hold a path with a space in it.
    robot = f"../{stage.libraries.name}/drivers/{MODULE}/{MODULE}.so"
    return {"LD_PRELOAD": robot, "HOTLAP_RACE": str(stage.race_file)}
