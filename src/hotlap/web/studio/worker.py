"""A worker, which takes a studio's orders one at a time.

`hotlap web` runs this module with a name, and gives it its settings on standard input.
"""

import gc
import os
import secrets
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import numpy as np
from sqlalchemy.exc import OperationalError

from hotlap.errors import InputError
from hotlap.web.studio.bell import ROUND_S, Bell
from hotlap.web.studio.breeding import figures_of, fill_order
from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.orders import HEARTBEAT_S, Orders
from hotlap.web.trouble import Trouble
from hotlap.world.breeding.algorithm import random_individual

_POLL_S = 0.02
_NICENESS = 5  # Pages come before breeding.


@contextmanager
def _signed_in(orders: Orders, name: str) -> Iterator[None]:
    def beat() -> None:
        while not stop.wait(HEARTBEAT_S):
            with suppress(OperationalError):
                orders.sign_in(name)

    stop, heart = Event(), Thread(target=beat, daemon=True)
    orders.sign_in(name)
    heart.start()
    try:
        yield
    finally:
        stop.set()
        heart.join()
        with suppress(OperationalError):
            orders.sign_out(name)


def _wait_for_news(bell: Bell | None, database: Database) -> None:
    if bell is None:
        time.sleep(_POLL_S)
    elif (studio := bell.listen()) and studio != database.fingerprint():
        raise InputError(
            f"database: the studio on this queue does not use {database.name}; give the same "
            "--database as to `hotlap web`, and each studio its own queue"
        )


def _work(database: Database, orders: Orders, bell: Bell | None, name: str) -> None:
    trouble, is_holding = Trouble("The worker cannot use the database"), False
    while True:
        try:
            if is_holding:
                orders.release(name)
            # A failure may hide whether an order was taken.
            is_holding = True
            if order := orders.take(name):
                fill_order(database, order)
            else:
                is_holding = False
                _wait_for_news(bell, database)
            trouble.end()
        except OperationalError as error:
            trouble.note(error)
            time.sleep(ROUND_S)


def run_worker(
    settings: StudioSettings, on_ready: Callable[[str], None], name: str | None = None
) -> None:
    """Fill orders until Ctrl-C. `on_ready` is told which database they come from."""
    database, name = Database(settings), name or secrets.token_hex(8)
    orders, bell = Orders(database), Bell(settings.queue) if settings.queue else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _signed_in(orders, name):
        # This loads or compiles the simulator before any order is taken.
        figures_of(random_individual(np.random.default_rng(0)).layout)
        gc.freeze()  # Or each few generations would search all of Numba's objects for garbage.
        on_ready(database.name)
        _work(database, orders, bell, name)


def _end_with_server(pipe: int) -> None:
    while os.read(pipe, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    given = StudioSettings.model_validate_json(sys.stdin.readline())
    # On Windows, a library that looks at stdin as it loads would wait for ever behind that read.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    Thread(target=_end_with_server, args=[pipe], daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    # The server tells of a database that is down, and starts another worker.
    with suppress(InputError, OperationalError):
        run_worker(given, lambda _: None, sys.argv[1])
