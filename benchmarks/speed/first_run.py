"""`hotlap evolve` by the clock, with an empty compile cache and then with a full one."""

import shutil

from benchmarks.speed._command import timed_evolve


def measure(place):
    cache = str(place.scratch / "empty-cache")
    runs = [
        timed_evolve("--out", place.scratch / f"first-run-{k}", HOTLAP_CACHE_DIR=cache)
        for k in range(2)
    ]
    shutil.copy(runs[1]["picture"], place.pictures / "run.png")
    return [run["clock_s"] for run in runs]


def present(data):
    cold_s, warm_s = data
    return {
        "result": f"With `HOTLAP_CACHE_DIR` set to an empty folder, `hotlap evolve` takes "
        f"{cold_s:.0f} s by the clock.\nThe second time, it takes {warm_s:.0f} s.",
        "warm": f"{warm_s:.0f}",
        "compiling": f"{cold_s - warm_s:.0f}",
    }
