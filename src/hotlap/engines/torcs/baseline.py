"""How fast real TORCS is on this machine, with one of its own robots."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from hotlap.torcs_files.install import Installation

ROBOT, ROBOT_INDEX = "bt", 2  # It drives car1-trb1.
_TIMEOUT_S = 600


class Speed(NamedTuple):
    simulated_s: float
    cpu_s: float

    @property
    def rate(self) -> float:
        return self.simulated_s / self.cpu_s


def _element(tag: str, name: str, values: dict[str, object]) -> ElementTree.Element:
    element = ElementTree.Element(tag, name=name)
    for key, value in values.items():
        if isinstance(value, dict):
            element.append(_element("section", key, value))
        else:
            ElementTree.SubElement(
                element, "attstr" if isinstance(value, str) else "attnum", name=key, val=str(value)
            )
    return element


def _race(track_file: Path, laps: int) -> ElementTree.ElementTree:
    race = {"laps": laps, "type": "race", "starting order": "drivers list"}
    grid = {"rows": 2, "distance to start": 25, "initial height": 0.2}
    sections: dict[str, object] = {
        "Header": {"name": "Quick Race"},
        "Tracks": {"1": {"name": track_file.stem, "category": track_file.parents[1].name}},
        "Races": {"1": {"name": "Quick Race"}},
        "Quick Race": race | {"Starting Grid": grid},
        "Drivers": {"maximum number": 1, "1": {"module": ROBOT, "idx": ROBOT_INDEX}},
    }
    return ElementTree.ElementTree(_element("params", "Quick Race", sections))


def time_robot(program: Path, torcs: Installation, track_file: Path, laps: int) -> Speed:
    """Race the robot alone, with settings in a private folder so that the user's stay untouched."""
    with tempfile.TemporaryDirectory(prefix="hotlap-") as scratch:
        local, libraries = Path(scratch), program.parent
        shutil.copytree(torcs.data / "config", local / "config")
        _race(track_file, laps).write(local / "race.xml", encoding="UTF-8", xml_declaration=True)
        before = os.times()
        done = subprocess.run(
            [program, "-l", local, "-L", libraries, "-D", torcs.data, "-r", local / "race.xml"],
            cwd=torcs.data,
            env=os.environ | {"LD_LIBRARY_PATH": str(libraries / "lib")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_S,
        )
        after = os.times()
    times_s = re.findall(r"Sim Time:\s*([\d.]+)", done.stdout)
    if done.returncode or not times_s:
        raise OSError(f"TORCS's robot finished no lap (exit status {done.returncode})")
    cpu_s = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Speed(float(times_s[-1]), cpu_s)
