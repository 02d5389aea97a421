"""What is installed, what is missing, and the command that mends it."""

import platform
from dataclasses import dataclass
from importlib.metadata import distributions, requires, version

from llvmlite import binding
from packaging.requirements import Requirement

from hotlap.compiled.kernel import cache_folder, cache_is_writable
from hotlap.engines.torcs.program import ROBOT, ROBOT_HINT, VERSION, Binary, find_program
from hotlap.engines.torcs.trackgen import why_no_model
from hotlap.errors import InputError, extra_hint
from hotlap.rollout.batch import available_cores
from hotlap.storage import StrPath
from hotlap.world.torcs_files.install import INSTALL_HINT, find_torcs


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    fix: str | None = None


def _processor() -> Check:
    features = binding.get_host_cpu_features()
    vectors = next(filter(features.get, ("avx512f", "avx2", "avx", "sse4.1", "neon")), "basic")
    detail = f"{available_cores()} cores, {platform.machine()}, {vectors} vectors"
    return Check("processor", True, detail)


def _cache() -> Check:
    folder = cache_folder()
    if not cache_is_writable():
        fix = "set HOTLAP_CACHE_DIR to a folder of yours"
        return Check("compile cache", False, f"{folder} cannot be written", fix)
    is_warm = any(folder.glob("*drive_blocks*.nbc"))
    state = "warm" if is_warm else "empty, so the first run will compile"
    return Check("compile cache", True, f"{folder}, {state}")


def _torcs(torcs_dir: StrPath | None) -> list[Check]:
    try:
        torcs = find_torcs(torcs_dir)
    except InputError as error:
        return [Check("TORCS data", False, str(error), INSTALL_HINT)]
    if torcs is None:
        detail = "not found; the built-in tracks and car work without it"
        return [Check("TORCS data", False, detail, INSTALL_HINT)]
    program = find_program(torcs_dir)
    counts = f"{len(torcs.track_files())} tracks and {len(torcs.car_files())} cars in {torcs.data}"
    return [Check("TORCS data", True, counts), _program(program), _trackgen(program)]


def _program(program: Binary | None) -> Check:
    if program is None:
        return Check("TORCS program", False, "not found; --engine torcs needs it", INSTALL_HINT)
    ok, found = program.version == VERSION, f"{program.file}, version {program.version}"
    return Check("TORCS program", ok, found, None if ok else f"install TORCS {VERSION}")


def _trackgen(program: Binary | None) -> Check:
    if reason := why_no_model(program):
        return Check("3D models", False, reason, "run `apt-get install torcs xvfb`")
    return Check("3D models", True, "TORCS's trackgen can build them")


def _robot() -> Check:
    if ROBOT.is_file():
        return Check("TORCS robot", True, "compiled")
    return Check("TORCS robot", False, "not compiled; --engine torcs needs it", ROBOT_HINT)


def _extra(name: str) -> Check:
    needs = [Requirement(text) for text in requires("hotlap") or ()]
    own = [need.name for need in needs if need.marker and need.marker.evaluate({"extra": name})]
    if missing := [each for each in own if not any(distributions(name=each))]:
        return Check(f"extra {name}", False, f"it lacks {', '.join(missing)}", extra_hint(name))
    return Check(f"extra {name}", True, "installed")


def doctor(*, torcs_dir: StrPath | None = None) -> list[Check]:
    versions = ", ".join(f"{name} {version(name)}" for name in ("hotlap", "numba", "numpy"))
    software = Check("software", True, f"Python {platform.python_version()}, {versions}")
    extras = map(_extra, ("bullet", "gym", "lab", "sb3", "video", "web"))
    return [software, _processor(), _cache(), *_torcs(torcs_dir), _robot(), *extras]
