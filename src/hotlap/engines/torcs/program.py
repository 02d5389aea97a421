"""The installed TORCS: whether it can run with Hotlap's robot, how to start it, and its robots."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from hotlap.errors import InputError, did_you_mean
from hotlap.storage import StrPath
from hotlap.world.torcs_files.install import INSTALL_HINT, find_torcs
from hotlap.world.torcs_files.param_xml import read_params

VERSION = "1.3.7"
ROBOT = Path(__file__).with_name("robot") / "hotlap.so"
ROBOT_HINT = (
    "install a C compiler (`apt-get install gcc`), then install Hotlap from its source again, "
    "with pip's --force-reinstall --no-deps --no-cache-dir, or uv's --reinstall --no-cache"
    if sys.platform == "linux"
    else "it runs on Linux only; use --engine scr with a TORCS that has the SCR patch"
)

PREFIX = "torcs:"


@dataclass(frozen=True)
class Binary:
    """An installed TORCS that can race."""

    data: Path
    file: Path

    @property
    def libraries(self) -> Path:
        return self.file.parent

    @property
    def version(self) -> str:
        """The program does not say it, but the library that draws its splash screen holds it."""
        library = self.libraries / "lib/libclient.so"
        code = library.read_bytes() if library.is_file() else b""
        found = re.search(rb"\0(\d\.\d+\.\d+[-\w.]{0,20})\0", code)
        return found[1].decode() if found else "of an unknown version"

    @property
    def environment(self) -> dict[str, str]:
        search = [str(self.libraries / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
        return os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, search))}


def find_program(torcs_dir: StrPath | None) -> Binary | None:
    torcs = find_torcs(torcs_dir)
    return Binary(torcs.data, torcs.program) if torcs and torcs.program else None


def require_program(torcs_dir: StrPath | None) -> Binary:
    """The TORCS that the engine will run, or an `InputError` that says what is missing."""
    if not ROBOT.is_file():
        raise InputError(f"engine torcs: Hotlap was installed without its robot; {ROBOT_HINT}")
    program = find_program(torcs_dir)
    if program is None:
        raise InputError(f"engine torcs: TORCS's program was not found; {INSTALL_HINT}")
    if program.version != VERSION:
        raise InputError(
            f"engine torcs: {program.file} is TORCS {program.version}; Hotlap's robot knows "
            f"{VERSION} only"
        )
    return program


def can_run(torcs_dir: StrPath | None) -> bool:
    try:
        require_program(torcs_dir)
    except InputError:
        return False
    return True


@dataclass(frozen=True)
class StockRobot:
    """It brings its own car and setup."""

    module: str
    index: int

    @property
    def name(self) -> str:
        return f"{PREFIX}{self.module}/{self.index}"


def find_robot(name: str, program: Binary) -> StockRobot:
    """The robot with a name such as `torcs:inferno/3`."""
    module, _, index = name.strip().lower().removeprefix(PREFIX).partition("/")
    files = program.libraries.glob("drivers/*/*.so")
    modules = [file.stem for file in files if file.stem != "human"]
    if module not in modules:
        raise InputError(f"unknown TORCS robot {module!r:.60}{did_you_mean(module, modules)}")
    description = read_params(program.data / "drivers" / module / f"{module}.xml", program.data)
    known = [section.name for section in description["Robots"]["index"].children]
    if index not in known:
        indices = ", ".join(known)
        raise InputError(f"{name!r:.60}: write {PREFIX}{module}/N, with N one of {indices}")
    return StockRobot(module, int(index))
