"""Worker processes that end with their parent."""

import os
from collections.abc import Callable
from threading import Thread
from typing import Any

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
    if prepare:
        prepare()


def open_pool(count: int, prepare: Callable[[], None] | None = None) -> Any:
    """Unlike the standard pool, loky's needs no `__main__` guard in a user's script. End it with
    `shutdown(kill_workers=True)`."""
    return loky.ProcessPoolExecutor(count, initializer=_start, initargs=(os.getpid(), prepare))
