"""A script that runs one command, and ends all that it started when it ends or Hotlap does.

The command comes as a line of JSON on stdin, so that a search for it by name finds only the
program. Hotlap then holds that pipe open, which even a kill cannot outlast.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

import psutil

_ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER.
_GRACE_S = 1.0
_ROUNDS = 5  # A process may start another as it is ended.
SIGNALLED = 128  # A shell adds this to the number of a fatal signal.


def _end_descendants() -> None:
    for number in range(_ROUNDS):
        left = psutil.Process().children(recursive=True)
        for each in left:
            with suppress(psutil.Error):
                (each.kill if number else each.terminate)()
        psutil.wait_procs(left, _GRACE_S)


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    endings: SimpleQueue[int] = SimpleQueue()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda number, _: endings.put(-number))
    program = subprocess.Popen(json.loads(sys.stdin.readline()), stdin=subprocess.DEVNULL)
    for wait in (program.wait, lambda: len(sys.stdin.read())):
        Thread(target=lambda wait=wait: endings.put(wait()), daemon=True).start()
    status = endings.get()
    _end_descendants()
    os._exit(status if status >= 0 else SIGNALLED - status)


if __name__ == "__main__":
    main()
