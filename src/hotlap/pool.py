"""Worker processes that end with their parent."""

import os
import signal
from collections.abc import Callable
from threading import Thread
from typing import Any

import cloudpickle
import loky
import psutil

WorkerKilledError = loky.BrokenProcessPool


def _start(parent_pid: int, prepare: Callable[[], None] | None) -> None:
    """Have a worker end when its parent does, since a killed parent cannot end it."""

    def watch() -> None:
        try:
            psutil.Process(parent_pid).wait()
        finally:
            os._exit(1)

    Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the parent.
    os.dup2(2, 1)  # What a user's code prints must stay out of a command's results.
    if prepare:
        prepare()


def can_send(value: object) -> bool:
    """Whether a worker can be given a copy of it."""
    try:
        cloudpickle.dumps(value)
    except Exception:  # A user's object may raise anything.
        return False
    return True


def open_pool(count: int, prepare: Callable[[], None] | None = None) -> Any:
    """Unlike the standard pool, loky's needs no `__main__` guard in a user's script. End it with
    `shutdown(kill_workers=True)`."""
    return loky.ProcessPoolExecutor(count, initializer=_start, initargs=(os.getpid(), prepare))
