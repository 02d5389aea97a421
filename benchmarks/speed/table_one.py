"""The whole of the online paper's Table I, by the clock and as a ratio to TORCS."""

import time
from statistics import fmean
from tempfile import TemporaryDirectory

import hotlap
from benchmarks.game import torcs_rate
from hotlap.experiments.studies.online import TRACKS


def measure(place):
    start_s = time.monotonic()
    with TemporaryDirectory(prefix="hotlap-") as folder:  # So that no kept run is used again.
        result = hotlap.experiment("scratch", out=folder)
    figures = {"clock_s": time.monotonic() - start_s, "torcs": fmean(map(torcs_rate, TRACKS))}
    return figures | {"simulated_s": result.simulated_s, "cpu_s": result.cpu_s}


def present(data):
    minutes = f"{data['clock_s'] / 60:.1f}"
    ratio = data["simulated_s"] / data["cpu_s"] / data["torcs"]
    return {
        "result": f"`hotlap experiment scratch`, the online paper's Table I, simulates "
        f"{data['simulated_s'] / 3600:,.0f} hours of driving in {minutes} minutes.\nFor each core, "
        f"and with all its work included, that is {ratio:.0f} times TORCS's mean rate on its "
        "tracks.",
        "minutes": minutes,
    }
