"""A Huey worker. `hotlap web` runs this module, and gives it its settings on standard input."""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from threading import Thread

import numpy as np

from hotlap.web.studio.breeder import fill_order
from hotlap.web.studio.database import Database
from hotlap.web.studio.orders import Orders
from hotlap.web.studio.settings import StudioSettings
from hotlap.web.studio.shakedown import shake_down
from hotlap.world.breeding.algorithm import random_individual

_POLL_S = 0.05
_NICENESS = 5  # Pages come before breeding.


def run_worker(settings: StudioSettings, on_ready: Callable[[], None] = lambda: None) -> None:
    """Until Ctrl-C."""
    database = Database(settings)
    orders = Orders(settings, database, partial(fill_order, database))
    # This loads or compiles the simulator before any order is taken.
    shake_down(random_individual(np.random.default_rng(0)).layout)
    orders.ring_again(idle_s=0.0)
    on_ready()
    orders.queue.create_consumer(periodic=False, initial_delay=_POLL_S, max_delay=_POLL_S).run()


def _end_with_server() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    given = StudioSettings.model_validate_json(sys.stdin.readline())
    Thread(target=_end_with_server, daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    run_worker(given)
