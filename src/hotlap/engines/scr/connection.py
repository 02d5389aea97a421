"""A client's end of an SCR conversation. Every wait is bounded."""

import socket
import time
from collections.abc import Sequence

from hotlap.engines.scr.messages import (
    CLIENT_ID,
    FIRST_PORT,
    IDENTIFIED,
    RESTART,
    SHUTDOWN,
    write_groups,
)
from hotlap.errors import EngineError, InputError

CONNECT_S = 15.0
START_S = 60.0  # The race may be waiting for other clients.
SILENCE_S = 10.0
_RETRY_S = 1.0
_MAX_BACKLOG = 10_000


class Connection:
    def __init__(self, host: str, port: int) -> None:
        self.place = f"{host}:{port}"
        self._ending: bytes | None = None
        try:
            # SCR servers listen on IPv4 only.
            address = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_DGRAM)[0][4]
        except (OSError, ValueError):
            raise InputError(f"host: {host!r:.80} is not a known name or IPv4 address") from None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.connect(address)

    def close(self) -> None:
        self._socket.close()

    def send(self, datagram: bytes) -> None:
        try:  # noqa: SIM105 - `suppress` is slow for every tick
            self._socket.send(datagram)
        except ConnectionError:
            pass

    def _receive(self, deadline_s: float) -> bytes | None:
        """The next datagram. One that is waiting is returned even after the deadline."""
        while True:
            self._socket.settimeout(max(deadline_s - time.monotonic(), 0.0))
            try:
                return self._socket.recv(4096).rstrip(b"\0")
            except (TimeoutError, BlockingIOError):
                return None
            except ConnectionError:
                # An earlier datagram found the port closed. The server may yet start.
                continue

    def identify(self, beam_angles_deg: Sequence[float]) -> None:
        self._ending, give_up_s = None, time.monotonic() + CONNECT_S
        while time.monotonic() < give_up_s:
            self.send(CLIENT_ID + write_groups({"init": beam_angles_deg}))
            retry_s = time.monotonic() + _RETRY_S
            while time.monotonic() < retry_s:
                if self._receive(retry_s) == IDENTIFIED:
                    return
        raise EngineError(
            f"no SCR server answered at {self.place} within {CONNECT_S:.0f} s; start `hotlap scr "
            f"serve`, or a race with scr_server in a TORCS that has the SCR patch, and check the "
            f"port: the first car's is {FIRST_PORT}"
        )

    def newest(self, wait_s: float) -> bytes:
        """The newest state, or else `RESTART` or `SHUTDOWN`.

        Answering every state of a backlog would leave all later answers late.
        """
        state, deadline_s = None, time.monotonic() + wait_s
        for _ in range(_MAX_BACKLOG):
            datagram = None if self._ending else self._receive(0.0 if state else deadline_s)
            if datagram is None:
                break
            if datagram in (RESTART, SHUTDOWN):
                self._ending = datagram
            elif datagram.startswith(b"("):
                state = datagram
        if found := state or self._ending:
            return found
        raise EngineError(
            f"the SCR server at {self.place} has been silent for {wait_s:.0f} s; it may have "
            "crashed, be paused, or be waiting for another client"
        )
