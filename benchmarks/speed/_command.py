"""Timing a whole command. It needs a Unix."""

import json
import os
import subprocess
import sys
import time


def timed_evolve(*options, **variables):
    """The run's JSON, with the seconds on the clock and the process's peak memory."""
    command = [sys.executable, "-m", "hotlap", "evolve", "--seed=0", "--json", *map(str, options)]
    start_s, pipes = time.monotonic(), {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | variables, **pipes)
    result = json.load(process.stdout)
    peak_kb = os.wait4(process.pid, 0)[2].ru_maxrss
    return result | {"clock_s": time.monotonic() - start_s, "peak_mb": peak_kb / 1000}
