"""Building a track's 3D model with TORCS's trackgen, which needs a display but draws nothing."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hotlap.engines.torcs.program import Program
from hotlap.errors import EngineError

_TIMEOUT_S = 300


def why_no_model(program: Program | None) -> str | None:
    """What this machine lacks for building one."""
    if program is None or not (program.libraries / "trackgen-bin").is_file():
        return "TORCS's trackgen was not found (`apt-get install torcs`)"
    if not (shutil.which("Xvfb") or os.environ.get("DISPLAY")):
        return "TORCS's trackgen needs a display (`apt-get install xvfb`)"
    return None


@contextmanager
def any_display() -> Iterator[str]:
    """A virtual one if there can be one, so that no window flashes up."""
    if not shutil.which("Xvfb"):
        yield os.environ.get("DISPLAY", "")
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-terminate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield f":{server.stdout.readline().decode().strip()}"
        finally:
            server.terminate()


def build_model(program: Program, xml: Path) -> None:
    """Write NAME.ac beside TRACKS/CATEGORY/NAME/NAME.xml, where TRACKS is in a data folder."""
    names = ["-c", xml.parents[1].name, "-n", xml.stem]
    try:
        with any_display() as display:
            subprocess.run(
                [program.libraries / "trackgen-bin", "-L", program.libraries, *names, "-a"],
                cwd=xml.parents[3],
                env=program.environment | {"DISPLAY": display},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_S,
                check=True,
            )
    except (OSError, subprocess.SubprocessError):
        raise EngineError("TORCS's trackgen failed to build the track's 3D model") from None
