"""Time and memory of `hotlap evolve` at ten times the laps, as ratios. Needs a Unix.

Run: python benchmarks/scaling.py [TRACK]
"""

import json
import os
import subprocess
import sys
import tempfile


def measure(track, algorithm, laps):
    """CPU seconds as the run reports them, simulated seconds, and the process's peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--track", track, "--algorithm", algorithm, "--laps", str(laps), "--seed", "0"]
        command = [sys.executable, "-m", "hotlap", "evolve", *options, "--out", folder, "--json"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        result = json.load(process.stdout)
        peak_kb = os.wait4(process.pid, 0)[2].ru_maxrss
    return result["cpu_s"], result["simulated_s"], peak_kb / 1000


if __name__ == "__main__":
    track = sys.argv[1] if len(sys.argv) > 1 else "hotlap-fast"
    for algorithm in ("neat", "rtneat"):
        measure(track, algorithm, 1)
        short, long = measure(track, algorithm, 2000), measure(track, algorithm, 20_000)
        print(
            f"{algorithm}: 2,000 laps take {short[0]:.1f} s and {short[2]:.0f} MB; 20,000 take "
            f"{long[0] / short[0]:.1f} times the CPU, for {long[1] / short[1]:.1f} times the "
            f"simulated time, and {long[2] / short[2]:.2f} times the memory"
        )
