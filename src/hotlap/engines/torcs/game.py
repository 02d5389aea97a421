"""Real, unpatched TORCS: as an engine, in lock-step with Hotlap through a socket, and on its own,
to time its robots."""

import itertools
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import FULL_WEAR, TrackEngine, Wear
from hotlap.engines.sensors.course import piece_index, piece_table
from hotlap.engines.sensors.observation import start_clocks
from hotlap.engines.sensors.state import RACE_OVER, ControlledCars
from hotlap.engines.torcs.program import VERSION, Binary, StockRobot
from hotlap.engines.torcs.screen import OnFrame, filming, some_display
from hotlap.engines.torcs.stage import Entrant, Stage, prepare_window
from hotlap.engines.torcs.wire import CarReport, Greeting, Order, read_reports, write_orders
from hotlap.errors import EngineError, InputError
from hotlap.world.cars.car import Car
from hotlap.world.tracks.track import Track

_SILENCE_S = 60

MAX_OWN_CARS, MAX_CARS = 10, 40
_ENDLESS_LAPS = 1_000_000
_LENGTH_TOLERANCE_M = 0.5

_FIRST_BT = 2  # It drives car1-trb1.
_TIMEOUT_S = 600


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

    def __init__(
        self, stage: Stage, variables: dict[str, str], pipes: Sequence[int], *, window: bool
    ) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        if not window:
            # Python's own timeout would cost a system call on every tick. A window may be paused.
            limit = struct.pack("ll", _SILENCE_S, 0)
            self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)
        self._log = TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        channel = {"HOTLAP_CHANNEL": str(theirs.fileno())}
        with theirs:
            self._child = subprocess.Popen(
                stage.command + ([] if window else ["-r", stage.race_file]),
                cwd=stage.data,
                env=stage.program.environment | variables | channel,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno(), *pipes],
                # Ctrl-C is for Python, which then ends TORCS in good order.
                start_new_session=True,
            )
        self.pid = self._child.pid
        owned = self._child, self._channel, self._log, stage.local.parent
        self.close = weakref.finalize(self, _end, *owned)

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


def _check_entrants(entrants: Sequence[Entrant]) -> None:
    robots = [entrant for entrant in entrants if not isinstance(entrant, Car)]
    if not 1 <= len(entrants) - len(robots) <= MAX_OWN_CARS or len(entrants) > MAX_CARS:
        raise InputError(
            f"a race in TORCS has 1 to {MAX_OWN_CARS} of Hotlap's cars, and {MAX_CARS} cars at most"
        )
    if len(set(robots)) < len(robots):
        raise InputError("one of TORCS's robots can be in a race only once")


class Torcs(TrackEngine):
    """One race, with the entrants on the grid in their order. TORCS's robots drive themselves.

    TORCS never ends the race: `laps` only tells its robots how much fuel to take. With
    `countdown` the clocks start below zero, and otherwise the cars idle through that second.
    `on_frame` films the `window`, and is called in another thread.
    """

    def __init__(
        self,
        program: Binary,
        track: Track,
        entrants: Sequence[Entrant],
        *,
        laps: int | None = None,
        wear: Wear = FULL_WEAR,
        countdown: bool = False,
        window: bool = False,
        on_frame: OnFrame | None = None,
    ) -> None:
        _check_entrants(entrants)
        count = len(entrants)
        super().__init__(ControlledCars.zeros(count), count, track, piece_table(track), count)
        self._ours = np.array([isinstance(entrant, Car) for entrant in entrants])
        self._reports, self._orders = CarReport.zeros(count), Order.zeros(count)
        self._window = window
        # NumPy takes microseconds to make such a view, too long for every tick.
        self._incoming, self._outgoing = self._reports.data, self._orders.data
        with ExitStack() as on_failure:
            root = Path(tempfile.mkdtemp(prefix="hotlap-"))
            on_failure.callback(shutil.rmtree, root, ignore_errors=True)
            stage = Stage(root, program)
            stage.prepare(track, entrants, laps or _ENDLESS_LAPS, burn=wear.fuel)
            variables = prepare_window(stage) if window else {}
            variables |= {} if wear.damage else {"HOTLAP_UNHARMED": "1"}
            on_failure.callback(self.close)
            pipes = []
            if on_frame:
                pipe, order = self.closing.enter_context(filming(on_frame))
                pipes, variables = [pipe], variables | order
                variables |= self.closing.enter_context(some_display())
            self.process = Process(stage, variables, pipes, window=window)
            self.closing.callback(self.process.close)
            self._greet(program)
            if not self.process.receive(self._incoming):
                raise self.process.failure("before the race began")
            if not window:
                # TORCS has read all that it needs, and now not even a kill leaves files behind.
                shutil.rmtree(root)
            self._take_grid(countdown)
            on_failure.pop_all()

    def _greet(self, program: Binary) -> None:
        greetings = Greeting.zeros(1)
        if not self.process.receive(greetings.data):
            raise self.process.failure("while it loaded the track and cars")
        layout_holds, car_count, length_m, start_right_m = greetings[0].tolist()
        if not layout_holds:
            raise InputError(
                f"engine torcs: {program.file} does not lay out its records as unpatched TORCS "
                f"{VERSION} does; for a TORCS with the SCR patch, use --engine scr"
            )
        if car_count != self.count:
            raise InputError(f"TORCS accepted only {car_count} of the race's {self.count} cars")
        if abs(length_m - self.length_m) > _LENGTH_TOLERANCE_M:
            raise InputError(
                f"{self.track.name}: TORCS reads it as {length_m:.1f} m long and Hotlap as "
                f"{self.length_m:.1f} m"
            )
        # Where our origin is in TORCS's world. On dirt-4, for one, the game puts it 705 m away.
        corner = self.track.pose_at(0.0, -self.track.width_m / 2)
        self._origin_m = np.round(start_right_m - corner[:2], 2).astype(np.float32)

    def _take_grid(self, countdown: bool) -> None:
        slots_m = np.array([self.track.grid_slot(position)[0] for position in range(self.count)])
        self["piece"], self["brake"] = piece_index(self.pieces, slots_m % self.length_m), 1.0
        self._read()
        # Cars creep a little as they settle, and distance counts from where they came to rest.
        crept_m = (self["station_m"] - slots_m + self.length_m / 2) % self.length_m
        start_clocks(self.observations, slots_m + crept_m - self.length_m / 2, self.length_m)
        while not countdown and self["time_ms"][0] < 0 and not self["retired"][0]:
            self.step()

    def _read(self) -> None:
        read_reports(self._reports, self.blocks, self.pieces, self._origin_m, self._ours)

    def _exchange(self) -> None:
        self.process.send(self._outgoing)
        if self.process.receive(self._incoming):
            self._read()
        elif self._window and self.process.status == 0:
            self["retired"] = RACE_OVER
        else:
            raise self.process.failure("during the race")

    def step(self) -> None:
        write_orders(self.blocks, self._orders)
        self._exchange()

    def _stand(self, station_m: Array, offset_m: Array, angle_rad: Array) -> None:
        """Only our cars move, so give the robots' present stations."""
        orders, pose = self._orders, self.track.pose_at(station_m, offset_m)
        orders["place"], orders["station_m"] = self._ours, station_m
        orders["x_m"], orders["y_m"] = pose.x_m + self._origin_m[0], pose.y_m + self._origin_m[1]
        orders["yaw_rad"] = (pose.heading_rad - angle_rad) % (2 * np.pi)
        self.blocks[self._ours] = 0
        self["piece"], self["time_ms"], self["brake"] = piece_index(self.pieces, station_m), 0, 1.0
        self._exchange()

    def world_speed_m_s(self, car: int) -> tuple[float, float]:
        east, north = self._reports["world_speed_m_s"][car]
        return east, north


class Speed(NamedTuple):
    simulated_s: float
    cpu_s: float

    @property
    def rate(self) -> float:
        return self.simulated_s / self.cpu_s


def children_cpu_s() -> float:
    """CPU time of the child processes that have ended."""
    return os.times().children_user + os.times().children_system


def _race(
    program: Binary, track: Track, robots: list[StockRobot], laps: int
) -> tuple[list[float], float]:
    """The times at which the leader's laps ended, and the CPU time. No code of Hotlap's is in the
    process."""
    with tempfile.TemporaryDirectory(prefix="hotlap-") as scratch:
        stage = Stage(Path(scratch), program)
        stage.prepare(track, robots, laps, burn=True)
        before_s = children_cpu_s()
        done = subprocess.run(
            [*stage.command, "-r", stage.race_file],
            cwd=stage.data,
            env=program.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_S,
        )
    times_s = re.findall(r"Sim Time:\s*([\d.]+)", done.stdout)
    if done.returncode or not times_s:
        raise EngineError(f"TORCS's robot finished no lap (exit status {done.returncode})")
    return list(map(float, times_s)), children_cpu_s() - before_s


def time_robot(program: Binary, track: Track, laps: int, cars: int = 1) -> Speed:
    """Race the robot `bt`, or several."""
    robots = [StockRobot("bt", _FIRST_BT + index) for index in range(cars)]
    ends_s, cpu_s = _race(program, track, robots, laps)
    return Speed(ends_s[-1], cpu_s)


def robot_laps_s(program: Binary, track: Track, robot: StockRobot, laps: int) -> list[float]:
    ends_s, _ = _race(program, track, [robot], laps)
    return [end_s - start_s for start_s, end_s in itertools.pairwise([0.0, *ends_s])]
