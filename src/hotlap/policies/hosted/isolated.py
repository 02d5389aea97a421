"""A Python driver in a process of its own, so that a crash or a hang stops only its car.

Run as a script, this is that process. It loads the driver from a pickle in the driver's own folder,
and answers each datagram of readings with one of controls. An empty datagram ends the drive.
"""

import json
import marshal
import math
import socket
import struct
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from hotlap.engines.engine import Engine
from hotlap.engines.scr.messages import LOOPBACK, RACE
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.engines.sensors.state import DRIVER_CRASHED, DRIVER_ENDED, DRIVER_SILENT
from hotlap.errors import InputError
from hotlap.policies.catalogue import load_driver
from hotlap.policies.hosted.base import HostedPolicy
from hotlap.policies.hosted.process import KeptProcess, last_words
from hotlap.policies.hosted.program import SILENCE_S, START_S, farewell_s
from hotlap.policies.hosted.python import PythonDriver, Steering
from hotlap.policies.hosted.sensors import Sensors
from hotlap.policies.policy import Fit, Pilot, Terms
from hotlap.storage import replacing

PICKLE = "driver.pickle"  # Of the driver, or of the words that name it.
_CONTROLS = struct.Struct("5d")  # An automatic gear is NaN.
_MAX_BYTES, _WAKE_S = 4096, 0.1
_FAILED, _FORGOT = 1, 3  # Exit statuses.


class IsolatedDriver(HostedPolicy):
    """It stands for a `PythonDriver` and holds none of its code. Its `terms` need a folder with
    the `PICKLE`, and a log. It works in `folder` if that exists, and otherwise in its own."""

    KIND: ClassVar[str] = PythonDriver.KIND
    NATURE: ClassVar[str] = PythonDriver.NATURE

    def __init__(self, driver: PythonDriver, folder: Path | None, paths: Sequence[str]) -> None:
        super().__init__(driver.name, driver.named_constants, ())
        self._observation, self.folder, self.paths = driver.observation, folder, list(paths)

    @property
    def observation(self) -> ObservationSpec:
        return self._observation

    def pilot(self, engine: Engine, car: int, fit: Fit, is_automatic: Any) -> Pilot:
        return IsolatedPilot(self, engine, car, is_automatic)


class IsolatedPilot(Steering):
    """It sends no readings while an answer is owed, so a slow driver never falls behind."""

    log: Path

    def __init__(self, driver: IsolatedDriver, engine: Engine, car: int, is_automatic: Any) -> None:
        super().__init__(driver, engine, car, is_automatic)
        assert driver.terms.log
        self._driver, self.log = driver, driver.terms.log
        self._process: KeptProcess | None = None

    def begin(self) -> None:
        driver, (stage, own, _, _) = self._driver, self._driver.terms
        assert own
        self._link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._link.bind((LOOPBACK, 0))
        orders = json.dumps([self._link.getsockname()[1], stage, str(own / PICKLE), driver.paths])
        folder = driver.folder if driver.folder and driver.folder.is_dir() else own
        words = [sys.executable, "-P", "-m", __name__, orders]
        self._process = KeptProcess(words, folder, self.log)
        self._has_come, self._is_owed, self._silence_left_s = False, False, START_S

    def _receive(self, process: KeptProcess, within_s: float) -> tuple[bytes, Any] | None:
        """A datagram and its sender, unless the time runs out or the process ends."""
        deadline_s = time.monotonic() + within_s
        while (left_s := deadline_s - time.monotonic()) > 0:
            self._link.settimeout(min(left_s, _WAKE_S))
            try:
                return self._link.recvfrom(_MAX_BYTES)
            except (TimeoutError, ConnectionError):
                if process.status is not None:
                    break
        return None

    def _take_answer(self, process: KeptProcess, deadline_s: float) -> bool:
        answer = self._receive(process, deadline_s - time.monotonic())
        if answer and len(answer[0]) == _CONTROLS.size:
            steer, throttle, brake, gear, clutch = _CONTROLS.unpack(answer[0])
            self._work((steer, throttle, brake, None if math.isnan(gear) else gear, clutch))
            self._is_owed, self._silence_left_s = False, SILENCE_S
        return not self._is_owed

    def _converse(self, process: KeptProcess) -> bool:
        """Send the readings and take the answer. Returns whether the driver is still there."""
        if not self._has_come:
            if not (hello := self._receive(process, START_S)):
                return False
            self._link.connect(hello[1])
            self._has_come = True
        started_s, timeout_s = time.monotonic(), self._driver.terms.timeout_s
        deadline_s = started_s + (timeout_s or self._silence_left_s)
        if not self._is_owed or self._take_answer(process, deadline_s):
            self._is_owed = True
            with suppress(ConnectionError):
                self._link.send(marshal.dumps(tuple(self._sensors())))
            if self._take_answer(process, deadline_s):
                return True
        self.missed_ticks += bool(timeout_s)
        self._silence_left_s -= time.monotonic() - started_s
        return process.status is None and self._silence_left_s > 0

    def act(self) -> None:
        process = self._process
        if process is None or self._time_s[0] < 0:
            return
        if not (self._retired[0] or self._converse(process)):
            status = process.status
            ended = DRIVER_CRASHED if status else DRIVER_ENDED
            self._retired[0], self._has_come = DRIVER_SILENT if status is None else ended, False
        if self._retired[0]:
            self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with self._link, suppress(OSError):
                self._link.send(b"")
            process.close(farewell_s(self._driver.terms.stage) if self._has_come else 0.0)
            self.lapse = last_words(self.log) if process.status in (_FAILED, _FORGOT) else None


def _drive(link: socket.socket, driver: PythonDriver) -> None:
    drive = driver.checked(driver.named_constants)
    link.send(b"")
    while datagram := link.recv(_MAX_BYTES):
        steer, throttle, brake, gear, clutch = drive(Sensors(*marshal.loads(datagram)))
        with suppress(ConnectionError):  # A late answer may find that the drive is over.
            link.send(
                _CONTROLS.pack(steer, throttle, brake, math.nan if gear is None else gear, clutch)
            )


def main() -> None:
    import cloudpickle

    port, stage, name, paths = json.loads(sys.argv[1])
    sys.path += [path for path in paths if path not in sys.path]
    file = Path(name)
    try:
        driver: Any = load_driver(cloudpickle.loads(file.read_bytes())).on_terms(Terms(stage))
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link, suppress(ConnectionError):
            link.connect((LOOPBACK, port))
            _drive(link, driver)
    except InputError as error:
        sys.exit(str(error))
    try:
        if stage != RACE:
            cloudpickle.loads(content := cloudpickle.dumps(driver))
            with replacing(file) as draft:
                draft.write_bytes(content)
    except Exception as error:  # A user's object may raise anything.
        print(f"\nits memory could not be kept: {type(error).__name__}: {error}")
        sys.exit(_FORGOT)


if __name__ == "__main__":
    main()
