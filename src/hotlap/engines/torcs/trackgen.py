"""Building a track's 3D model with TORCS's trackgen, which needs a display but draws nothing."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hotlap.engines.torcs.program import Program
from hotlap.errors import EngineError
from hotlap.torcs_files.reader import read_params
from hotlap.torcs_files.writer import write_params

_WAIT_S = 300  # A trackgen that waits for a dead display uses no CPU.
_STEP_SCALES = 1.0, 1.1, 0.7, 1.5
_LEAST_CPU_S, _SEGMENTS_PER_CPU_S = 2, 50  # Several times what a sound run takes.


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


def _run(program: Program, xml: Path, cpu_s: int) -> bool:
    """A limit on CPU time is fair on a busy machine, and holds even if Hotlap is killed."""
    limited = ["sh", "-c", f'ulimit -t {cpu_s}; exec "$@"', "sh"]
    names = ["-c", xml.parents[1].name, "-n", xml.stem]
    with any_display() as display, suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            [*limited, program.libraries / "trackgen-bin", "-L", program.libraries, *names, "-a"],
            cwd=xml.parents[3],
            env=program.environment | {"DISPLAY": display},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=cpu_s + _WAIT_S,
        )
        return done.returncode == 0
    raise EngineError("TORCS's trackgen stalled; is DISPLAY right?")


def build_model(program: Program, xml: Path) -> None:
    """Write NAME.ac beside DATA/tracks/CATEGORY/NAME/NAME.xml, in a scratch DATA.

    On about one track in a hundred, trackgen never ends its terrain's mesh. With another step
    along the track it does.
    """
    if not (textures := xml.parents[3] / "data").exists():
        textures.symlink_to(program.data / "data")
    params = read_params(xml, program.data)
    terrain = params["Graphic"]["Terrain Generation"]
    step_m = terrain.number("track step", 10.0)
    segments = max((len(part.children) for part in params["Main Track"].children), default=0)
    for attempt, scale in enumerate(_STEP_SCALES):
        if attempt:
            terrain.update({"track step": scale * step_m})
            write_params(params, xml)
        if _run(program, xml, (_LEAST_CPU_S + segments // _SEGMENTS_PER_CPU_S) * 2**attempt):
            return
    raise EngineError("TORCS's trackgen failed to build the track's 3D model")
