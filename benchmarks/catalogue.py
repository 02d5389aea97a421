"""The benchmarks by name, and the result that is kept of each."""

import json
import math
import pkgutil
import platform
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from llvmlite import binding

from benchmarks import ROOT
from hotlap.engines.torcs.program import find_program
from hotlap.rollout.batch import available_cores

GROUPS = "drivers", "papers", "fidelity", "speed", "examples"
RESULTS = ROOT / "benchmarks/results"
NAMES = {
    module.name.replace("_", "-"): f"benchmarks.{group}.{module.name}"
    for group in GROUPS
    for module in pkgutil.iter_modules([ROOT / "benchmarks" / group])
    if not module.name.startswith("_")
}
_VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2", "neon": "NEON"}


class Place(NamedTuple):
    """The folders that a measurement uses."""

    scratch: Path  # For its runs.
    data: Path  # Other people's files, which are no part of this project.
    pictures: Path


def load(name):
    return import_module(NAMES[name])


def machine():
    """This computer, in the words of a sentence."""
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = re.sub(r"\((R|TM)\)| (CPU|Processor)\b", "", found[1] if found else "a processor")
    features = binding.get_host_cpu_features()
    vectors = next((title for name, title in _VECTORS.items() if features.get(name)), "no vectors")
    software = [f"Python {platform.python_version()}", f"Numba {version('numba')}"]
    software += [f"TORCS {program.version}"] if (program := find_program(None)) else []
    return f"{available_cores()} cores ({processor}, {vectors}), with {', '.join(software)}"


def plain(value):
    """The value as JSON would give it back, with six digits, and None for a missing number."""
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value


def save_result(name, data):
    text = json.dumps({"machine": machine(), "data": plain(data)}, ensure_ascii=False)
    (RESULTS / f"{name}.json").write_text(text.replace("}, {", "},\n{") + "\n", "utf-8")


def read_result(name):
    return json.loads((RESULTS / f"{name}.json").read_bytes())
