"""The server's sockets, one for each car and held by one client at a time, and how long to wait
for a client's action when the user has set no timeout.

An action carries no tick number, so a skipped reply looks like a slow one until the client speaks
again. A client is therefore waited for as if in lock-step until it has been seen to skip.
"""

import select
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from hotlap.engines.scr.messages import IDENTIFIED, MAX_BYTES, USUAL_BEAMS_DEG
from hotlap.engines.scr.requests import ClientAction, Init, read_request
from hotlap.errors import InputError

FIRST_WAIT_S = 5.0  # Longer than a busy machine holds a process up.
_FURTHER_WAIT_S = 0.5
_SKIPS_COST_S = 0.001  # Of the mean tick, so the more often a client skips, the less each may cost.
_LEAST_WAIT_S = 0.003
_REPLY_MARGIN = 4.0  # Times the client's usual time to reply.
_REPLY_MEMORY = 0.05
_GONE_AFTER = 20  # Unanswered states in a row, and at least this many times as many as is usual.
_GONE_MARGIN = 4

# A client that has owed an answer for this long may have gone, or may have missed our greeting.
_ABSENT_S = 0.9
_MAX_BACKLOG = 256
_WAKE_S = 0.25  # On Windows, Ctrl-C is not heard during a wait.


@dataclass
class Patience:
    """One client's record of replies."""

    states: int = 0
    skips: int = 0  # States that it left unanswered, and then answered a later one.
    owed: int = 0  # States that it has not answered since it last caught up.
    reply_s: float = 0.0  # How long it usually takes.

    def note_state(self) -> None:
        self.states += 1
        self.owed += 1

    def note_reply(self, after_s: float) -> None:
        if self.owed == 1 or self.skips:
            self.reply_s += _REPLY_MEMORY * (after_s - self.reply_s)
        self.owed = max(self.owed - 1, 0)

    def write_off(self) -> None:
        """It has replied and fallen silent, so what it still owes was skipped."""
        self.skips += self.owed
        self.owed = 0

    @property
    def is_gone(self) -> bool:
        usual_run = self.skips / max(self.states - self.skips - self.owed, 1)
        return self.owed > max(_GONE_AFTER, _GONE_MARGIN * usual_run)

    @property
    def catching_up_s(self) -> float:
        """The pause after which a client that owes replies is taken to have skipped them."""
        return 0.0 if self.skips else _FURTHER_WAIT_S + _REPLY_MARGIN * self.reply_s

    def wait_s(self, *, holds_others_up: bool) -> float:
        """For the answer to the latest state."""
        least_s = max(_REPLY_MARGIN * self.reply_s, _LEAST_WAIT_S)
        if self.is_gone:
            # Alone, the race keeps, so that its user can start the client again.
            return 0.0 if holds_others_up else FIRST_WAIT_S
        if self.skips:
            return max(least_s, min(_SKIPS_COST_S * self.states / self.skips, FIRST_WAIT_S))
        return max(least_s, FIRST_WAIT_S if self.owed <= 1 else _FURTHER_WAIT_S)


class ClientPort:
    def __init__(self, host: str, port: int) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind((host, port))
        except (OSError, ValueError, TypeError) as error:
            self._socket.close()
            reason = getattr(error, "strerror", None) or "not a valid address"
            raise InputError(f"cannot listen on {host:.80}:{port}: {reason}") from None
        self._socket.setblocking(False)
        self.number: int = self._socket.getsockname()[1]
        self.malformed_packets = self.missed_ticks = 0
        self.client: tuple[str, int] | None = None
        self.angles_deg = USUAL_BEAMS_DEG
        self.changed_hands, self.patience = False, Patience()
        self.start_over()

    def start_over(self) -> None:
        """Get ready for a new race. Only a client that has just come need not identify again."""
        self.client = self.client if self.changed_hands else None
        self.action = ClientAction(gear=0)
        self.answered = self.changed_hands = False
        self._has_acted = False
        self._state, self._heard_s = b"", time.monotonic()
        self._sent_s, self.patience.owed = self._heard_s, 0

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def send(self, message: bytes) -> None:
        if self.client:
            with suppress(OSError):
                self._socket.sendto(message + b"\0", self.client)

    def send_state(self, state: bytes) -> None:
        if self.answered or not self._state:
            self._heard_s = time.monotonic()
        self._state, self.answered, self._sent_s = state, False, time.monotonic()
        self.patience.note_state()
        self.send(state)

    def read(self) -> None:
        """Take all that is waiting. The newest action counts, so a late one delays no others."""
        for _ in range(_MAX_BACKLOG):
            try:
                datagram, sender = self._socket.recvfrom(2 * MAX_BYTES)
            except BlockingIOError:
                return
            except OSError:
                # Windows reports an oversized datagram, or a client that has gone, in this way.
                continue
            request, is_malformed = read_request(datagram)
            self.malformed_packets += is_malformed
            if isinstance(request, Init):
                self._greet(request, sender)
            elif request and sender == self.client and self._state:
                self.patience.note_reply(time.monotonic() - self._sent_s)
                restart = self.answered and self.action.meta == 1
                self.action = request._replace(meta=1) if restart else request
                self.answered = self._has_acted = True

    def catch_up(self) -> None:
        """After a silence, hear out a client that was only slow, so that it is not left behind."""
        patience = self.patience
        while self.answered and (owed := patience.owed):
            wait_until([self], lambda _, owed=owed: patience.owed < owed, patience.catching_up_s)  # type: ignore[misc]
            if patience.owed == owed:
                patience.write_off()

    def _greet(self, init: Init, sender: tuple[str, int]) -> None:
        absent = not self.answered and time.monotonic() - self._heard_s > _ABSENT_S
        if self.client and not absent:
            return
        self.changed_hands = self._has_acted
        self.client, self.angles_deg, self._heard_s = sender, init.angles_deg, time.monotonic()
        self.patience = Patience(owed=int(bool(self._state) and not self.changed_hands))
        self.send(IDENTIFIED)
        if self._state and not self.changed_hands:
            self.send(self._state)


def has_spoken(port: ClientPort) -> bool:
    return port.answered or port.changed_hands


def wait_until(
    ports: Sequence[ClientPort], ready: Callable[[ClientPort], object], timeout_s: float | None
) -> None:
    """Read until every port is ready, or the time is up."""
    deadline_s = None if timeout_s is None else time.monotonic() + timeout_s
    while not all(map(ready, ports)):
        left_s = _WAKE_S if deadline_s is None else deadline_s - time.monotonic()
        for port in select.select(ports, [], [], min(max(left_s, 0.0), _WAKE_S))[0]:
            port.read()
        if left_s <= 0:
            return
