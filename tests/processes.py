"""Waiting, and looking at Linux's processes."""

import time
from pathlib import Path


def wait_for(condition, seconds=120):
    deadline_s = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "it did not happen in time"
        time.sleep(0.02)
    return found


def status(pid, field):
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return dict(line.split(":", 1) for line in lines)[field].split()[0]


def is_running(pid):
    return status(pid, "State") not in (None, "Z", "X")


def children_of(parent):
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if status(pid, "PPid") == str(parent)]


def games_of(parent):
    return [pid for pid in children_of(parent) if status(pid, "Name") == "torcs-bin"]
