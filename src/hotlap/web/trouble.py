"""Logging a fault that goes on, such as a server that is down, without a flood."""

import logging
import math
import time

_REMINDER_S = 60.0
_log = logging.getLogger("hotlap.web")


class Trouble:
    """Logs one line when it begins, one a minute while it lasts, and one when it is over."""

    def __init__(self, what: str) -> None:
        self._what, self._told_s, self._is_told = what, -math.inf, False

    def note(self, cause: object) -> None:
        if time.monotonic() - self._told_s >= _REMINDER_S:
            self._told_s, self._is_told = time.monotonic(), True
            reason = str(getattr(cause, "orig", cause)).strip().partition("\n")[0]
            _log.warning("%s: %s", self._what, reason)

    def end(self) -> None:
        if self._is_told:
            self._is_told = False
            _log.warning("%s: that is over.", self._what)
