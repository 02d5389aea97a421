"""Worker processes that end with their parent."""

import os
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import resource_tracker
from threading import Thread
from typing import Any

import cloudpickle
import loky
import psutil

WorkerKilledError = loky.BrokenProcessPool
_WATCH_S = 0.1
# Loky replaces a worker that has grown by this many bytes since its first task, and warns of a
# leak. Its own 300 MB is less than the engines, or a user's learning library, take to load.
_WORKER_ENV = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}


def _end_with(parent_pid: int) -> None:
    """A killed parent cannot end its workers. It stays a zombie for as long as its own parent reads
    a pipe that they hold open, so they cannot wait for it to vanish."""
    try:
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_S)
    finally:
        os._exit(1)


def _start(parent_pid: int, packed: bytes) -> None:
    Thread(target=_end_with, args=[parent_pid], daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the parent.
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    os.dup2(2, 1)  # What a user's code prints must stay out of a command's results.
    if prepare := cloudpickle.loads(packed):
        prepare()


def _launch(pool: Any) -> None:
    """Start the workers with Ctrl-C held back, which they inherit until they are ready for it."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # Starting this would let Ctrl-C through again.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    pool.submit(int)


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
    # Packed, `prepare` has its slow imports done by all the workers at once.
    arguments = os.getpid(), cloudpickle.dumps(prepare)
    pool = loky.ProcessPoolExecutor(count, initializer=_start, initargs=arguments, env=_WORKER_ENV)
    with ExitStack() as on_failure:
        on_failure.callback(pool.shutdown, kill_workers=True)
        # Ctrl-C interrupts only the main thread, so it cannot leave a worker half started.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(_launch, pool).result()
        on_failure.pop_all()
    return pool
