"""Connections to PostgreSQL that give up on a server which has hung.

Its own time limits are no help then, and its host still answers TCP's keep-alives.
"""

import math
import time
from typing import Any

import psycopg

SILENCE_S = 5


class ImpatientConnection(psycopg.Connection[Any]):
    patience_s: float = SILENCE_S

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._limited(gen), *arguments, **options)

    def _limited(self, exchange: Any) -> Any:
        """psycopg resumes an exchange ten times a second, with 0 if nothing has been heard."""
        ready, deadline_s = None, math.inf
        while True:
            if ready != 0:
                deadline_s = time.monotonic() + self.patience_s
            elif time.monotonic() > deadline_s:
                self.pgconn.finish()
                raise psycopg.OperationalError(f"it has not answered for {self.patience_s:g} s")
            try:
                wanted = exchange.send(ready)
            except StopIteration as end:
                return end.value
            ready = yield wanted
