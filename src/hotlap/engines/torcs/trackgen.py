"""Building a track's 3D model with TORCS's trackgen, which needs a display but draws nothing."""

import math
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hotlap.engines.torcs.program import Binary
from hotlap.errors import EngineError
from hotlap.world.torcs_files.param_xml import read_params, write_params

_WAIT_S = 300  # A trackgen that waits for a dead display uses no CPU.
_STEP_SCALES = 1.0, 1.1, 0.7, 1.5
_LEAST_CPU_S, _SEGMENTS_PER_CPU_S = 2, 50  # Several times what a sound run usually takes.
_MOST_CPU_S, _POLL_S = 600, 0.02


def why_no_model(program: Binary | None) -> str | None:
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


def _cpu_s(process: "subprocess.Popen[bytes]") -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def _attempt(program: Binary, xml: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Run trackgen on DATA/tracks/CATEGORY/NAME/NAME.xml."""
    (xml.parents[3] / "data").symlink_to(program.data / "data")
    # This limit holds even if Hotlap is killed.
    limited = ["sh", "-c", f'ulimit -t {_MOST_CPU_S}; exec "$@"', "sh"]
    names = ["-c", xml.parents[1].name, "-n", xml.stem]
    with (
        any_display() as display,
        subprocess.Popen(
            [*limited, program.libraries / "trackgen-bin", "-L", program.libraries, *names, "-a"],
            cwd=xml.parents[3],
            env=program.environment | {"DISPLAY": display},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _first_to_succeed(
    attempts: Mapping[Path, "subprocess.Popen[bytes]"], newest_cpu_s: float
) -> Path | None:
    """Wait for a success, or until the newest attempt has failed or used that much CPU."""
    *_, newest = attempts.values()
    used_s, stalled_at_s = -1.0, math.inf
    while not (done := [xml for xml, process in attempts.items() if process.poll() == 0]):
        running = [process for process in attempts.values() if process.returncode is None]
        is_spent = newest not in running or _cpu_s(newest) > newest_cpu_s
        if not running or (is_spent and newest_cpu_s < math.inf):
            return None
        if (now_s := sum(map(_cpu_s, running))) != used_s:
            used_s, stalled_at_s = now_s, time.monotonic() + _WAIT_S
        elif time.monotonic() > stalled_at_s:
            raise EngineError("TORCS's trackgen stalled; is DISPLAY right?")
        time.sleep(_POLL_S)
    return done[0]


def build_model(program: Binary, xml: Path) -> None:
    """Write NAME.ac beside CATEGORY/NAME/NAME.xml.

    On about one track in a hundred, trackgen never ends its terrain's mesh. With another step
    along the track it does. A run that takes long may only be on a slow machine, so it is left
    running while the next is tried in a copy of the folder.
    """
    params = read_params(xml, program.data)
    terrain = params["Graphic"]["Terrain Generation"]
    step_m = terrain.number("track step", 10.0)
    segments = max((len(part.children) for part in params["Main Track"].children), default=0)
    usual_cpu_s = _LEAST_CPU_S + segments / _SEGMENTS_PER_CPU_S
    attempts: dict[Path, subprocess.Popen[bytes]] = {}
    with TemporaryDirectory(prefix="hotlap-") as scratch, ExitStack() as running:
        for number, scale in enumerate(_STEP_SCALES):
            copy = Path(scratch, str(number), "tracks", *xml.parts[-3:])
            shutil.copytree(xml.parent, copy.parent, symlinks=True)
            if number:
                terrain.update({"track step": scale * step_m})
                write_params(params, copy)
            attempts[copy] = running.enter_context(_attempt(program, copy))
            most_cpu_s = math.inf if number == len(_STEP_SCALES) - 1 else usual_cpu_s * 4**number
            if built := _first_to_succeed(attempts, most_cpu_s):
                for file in built.parent.iterdir():
                    if not file.is_symlink():
                        shutil.copyfile(file, xml.parent / file.name)
                return
    raise EngineError("TORCS's trackgen failed to build the track's 3D model")
