"""A track as TORCS's own loader sees it."""

import math
import re
import subprocess


def gap_and_length_m(program, xml, display):
    """How far the lap's end is from its start."""
    command = [program.libraries / "trackgen-bin", "-L", program.libraries, "-c", "road"]
    printed = subprocess.check_output(
        [*command, "-n", xml.stem, "-i", xml.parent, "-z"],
        cwd=program.data,
        env=program.environment | {"DISPLAY": display},
        text=True,
    )
    figures = dict(re.findall(r"^(\w[\w ]*?) *= *(\S+)", printed, re.MULTILINE))
    return math.hypot(*(float(figures[f"Delta {axis}"]) for axis in "XYZ")), float(
        figures["length"]
    )
