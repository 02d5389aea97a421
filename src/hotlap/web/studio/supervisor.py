"""The supervisor, which keeps a worker alive and finds lost orders."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE
from threading import Event, Thread

from hotlap.web.studio.database import StudioSettings
from hotlap.web.studio.studio import Studio

_ROUND_S = 1.0
_log = logging.getLogger(__name__)


def _start_worker(settings: StudioSettings) -> "subprocess.Popen[bytes]":
    """Start a worker that ends when its pipe does, so even a killed server leaves none."""
    command = [sys.executable, "-P", "-m", "hotlap.web.studio.worker"]
    worker = subprocess.Popen(command, 0, stdin=PIPE, stdout=DEVNULL, start_new_session=True)
    assert worker.stdin
    worker.stdin.write(settings.model_dump_json().encode() + b"\n")
    return worker


def _end(worker: "subprocess.Popen[bytes] | None") -> None:
    if worker:
        worker.kill()
        worker.communicate()


def _rounds(studio: Studio, settings: StudioSettings, stop: Event) -> None:
    worker, trouble = None, ""
    while not stop.is_set():
        try:
            if not settings.queue and (worker is None or worker.poll() is not None):
                _end(worker)
                worker = _start_worker(settings)
            studio.shared.catch_up()
            studio.orders.ring_again()
            trouble = ""
        except Exception as error:  # The database or the queue may come back.
            if trouble != (trouble := str(error)):
                _log.warning("Orders cannot be checked: %s", trouble)
        stop.wait(_ROUND_S)
    _end(worker)


@contextmanager
def supervised(studio: Studio, settings: StudioSettings) -> Iterator[None]:
    stop = Event()
    thread = Thread(target=_rounds, args=(studio, settings, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
