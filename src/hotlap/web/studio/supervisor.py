"""The supervisor, which keeps a worker alive or rings for those elsewhere."""

import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE
from threading import Event, Thread

from sqlalchemy.exc import OperationalError

from hotlap.web.studio.bell import ROUND_S
from hotlap.web.studio.database import StudioSettings
from hotlap.web.studio.studio import Studio
from hotlap.web.trouble import Trouble


def _start_worker(settings: StudioSettings, name: str) -> "subprocess.Popen[bytes]":
    """Start a worker that ends when its pipe does, so even a killed server leaves none."""
    command = [sys.executable, "-P", "-m", "hotlap.web.studio.worker", name]
    worker = subprocess.Popen(command, 0, stdin=PIPE, stdout=DEVNULL, start_new_session=True)
    assert worker.stdin
    worker.stdin.write(settings.model_dump_json().encode() + b"\n")
    return worker


def _keep_worker(studio: Studio, settings: StudioSettings, name: str, stop: Event) -> None:
    trouble = Trouble("The worker cannot run")
    while not stop.is_set():
        try:
            with _start_worker(settings, name) as worker:
                while worker.poll() is None and not stop.wait(ROUND_S / 4):
                    pass
                worker.kill()
        except OSError as error:
            trouble.note(error)
        with suppress(OperationalError):  # Its order then passes on a little later.
            studio.orders.sign_out(name)
        stop.wait(ROUND_S)


def _check_orders(studio: Studio, stop: Event) -> None:
    unchecked, unattended = Trouble("Orders cannot be checked"), Trouble("A generation is waiting")
    while not stop.wait(ROUND_S):
        try:
            studio.shared.catch_up()
            if studio.bell and studio.orders.is_unattended():
                unattended.note("no worker is running; start `hotlap worker` with this --database")
            unchecked.end()
        except Exception as error:  # The database may come back.
            unchecked.note(error)


@contextmanager
def supervised(studio: Studio, settings: StudioSettings) -> Iterator[None]:
    stop = Event()
    if studio.bell:
        ringing = studio.database.fingerprint(), studio.has_news, stop
        staff = Thread(target=studio.bell.keep_ringing, args=ringing, daemon=True)
    else:
        # So that no page says that there is none while it starts.
        studio.orders.sign_in(name := secrets.token_hex(8))
        staff = Thread(target=_keep_worker, args=(studio, settings, name, stop), daemon=True)
    threads = staff, Thread(target=_check_orders, args=(studio, stop), daemon=True)
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        studio.has_news.set()
        for thread in threads:
            thread.join()
