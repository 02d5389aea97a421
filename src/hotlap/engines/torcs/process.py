"""One running TORCS, and the socket to the robot in it."""

import shutil
import signal
import socket
import struct
import subprocess
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from hotlap.engines.torcs.stage import Stage
from hotlap.errors import EngineError

_SILENCE_S = 60


def _end(
    child: subprocess.Popen[bytes], channel: socket.socket, log: IO[bytes], root: Path
) -> None:
    child.kill()
    child.wait()
    channel.close()
    log.close()
    shutil.rmtree(root, ignore_errors=True)


class Process:
    """It ends with `close`, with this object, or, by the robot's doing, with a killed parent."""

    def __init__(self, stage: Stage, variables: dict[str, str], *, window: bool) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        if not window:
            # Python's own timeout would cost a system call on every tick. A window may be paused.
            limit = struct.pack("ll", _SILENCE_S, 0)
            self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)
        self._log = TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        with theirs:
            self._child = subprocess.Popen(
                stage.command + ([] if window else ["-r", stage.race_file]),
                cwd=stage.data,
                env=stage.program.environment
                | variables
                | {"HOTLAP_CHANNEL": str(theirs.fileno())},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                # Ctrl-C is for Python, which then ends TORCS in good order.
                start_new_session=True,
            )
        self.pid = self._child.pid
        self.close = weakref.finalize(
            self, _end, self._child, self._channel, self._log, stage.local.parent
        )

    def send(self, message: memoryview) -> None:
        # If TORCS has gone, the next `receive` finds out why.
        try:  # noqa: SIM105 - `suppress` is slow for every tick
            self._channel.send(message, socket.MSG_NOSIGNAL)
        except ConnectionError:
            pass

    def receive(self, message: memoryview) -> bool:
        """Fill the message, or return False if TORCS has ended."""
        try:
            return self._channel.recv_into(message, 0, socket.MSG_TRUNC) == message.nbytes
        except BlockingIOError:
            raise EngineError(f"TORCS has been silent for {_SILENCE_S} s") from None
        except ConnectionError:
            return False

    @property
    def status(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout=2)
        return self._child.returncode

    def failure(self, when: str) -> EngineError:
        """Why `receive` returned False, in TORCS's own last words if it left any."""
        status = self.status
        if status is None:
            return EngineError("Hotlap's robot is from another version; install Hotlap again")
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        self._log.seek(max(self._log.seek(0, 2) - 300, 0))
        words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return EngineError(": ".join([f"TORCS ended {when} ({cause})", *words]))
