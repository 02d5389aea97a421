"""A user's program at work, and the log of its output."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from hotlap.errors import InputError
from hotlap.text import file_word

_KEEPER = Path(__file__).with_name("keeper.py")
_LOG_NAME = re.compile(r"\d{8}-\d{6}-.*-[0-9a-f]{6}\.log")
_KEPT_LOGS, _KEPT_S = 200, 24 * 3600
_LAST_WORDS_BYTES = 300


def new_log(name: str) -> Path:
    """A path for a new log. Of the logs that are over a day old, only the newest are kept."""
    named = os.environ.get("HOTLAP_LOG_DIR")
    folder = Path(named).expanduser().absolute() if named else platformdirs.user_log_path("hotlap")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        logs = sorted(path for path in folder.iterdir() if _LOG_NAME.fullmatch(path.name))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; set HOTLAP_LOG_DIR for the logs") from None
    for path in logs[:-_KEPT_LOGS]:
        with suppress(OSError):
            if path.stat().st_mtime > time.time() - _KEPT_S:
                break
            path.unlink()
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{file_word(name)}-{secrets.token_hex(3)}.log"


def log_end(log: Path, most_bytes: int) -> bytes:
    """The end of a log, or nothing if its program has removed it."""
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - most_bytes, 0))
        return file.read()
    return b""


def last_words(log: Path) -> str:
    """The last line of a log, or nothing."""
    text = log_end(log, _LAST_WORDS_BYTES).decode(errors="replace")
    return "".join(text.strip().splitlines()[-1:])


class KeptProcess:
    """It and all that it starts end with `close`, and with Hotlap however that ends."""

    def __init__(self, words: Sequence[str], folder: Path, log: Path) -> None:
        with log.open("wb") as output:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", _KEEPER],
                bufsize=0,
                cwd=folder,
                # A Python program that is killed would lose what it had printed.
                env={"PYTHONUNBUFFERED": "1", **os.environ},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for Hotlap, which then ends it in good order.
            )
        assert self._keeper.stdin
        self._pipe = self._keeper.stdin
        self._pipe.write(f"{json.dumps(words)}\n".encode())

    @property
    def status(self) -> int | None:
        """Its exit status, or None while it runs."""
        return self._keeper.poll()

    def close(self, patience_s: float) -> None:
        """Wait so long for it to end by itself, and then end it."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(patience_s)
        finally:
            self._pipe.close()
            if self._keeper.wait() < 0:  # The keeper itself was killed.
                with suppress(ProcessLookupError):
                    os.killpg(self._keeper.pid, signal.SIGKILL)
