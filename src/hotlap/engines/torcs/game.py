"""Real, unpatched TORCS as an engine, in lock-step with Hotlap."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import FULL_WEAR, TrackEngine, Wear
from hotlap.engines.sensors.course import piece_index, piece_table
from hotlap.engines.sensors.observation import start_clocks
from hotlap.engines.sensors.state import RACE_OVER, ControlledCars
from hotlap.engines.torcs.process import Process
from hotlap.engines.torcs.program import VERSION, Program
from hotlap.engines.torcs.stage import Entrant, Stage
from hotlap.engines.torcs.window import prepare_window
from hotlap.engines.torcs.wire import CarReport, Greeting, Order, read_reports, write_orders
from hotlap.errors import InputError
from hotlap.world.cars.car import Car
from hotlap.world.tracks.track import Track

MAX_OWN_CARS, MAX_CARS = 10, 40
_ENDLESS_LAPS = 1_000_000
_LENGTH_TOLERANCE_M = 0.5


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
    """

    def __init__(
        self,
        program: Program,
        track: Track,
        entrants: Sequence[Entrant],
        *,
        laps: int | None = None,
        wear: Wear = FULL_WEAR,
        countdown: bool = False,
        window: bool = False,
    ) -> None:
        _check_entrants(entrants)
        count = len(entrants)
        super().__init__(ControlledCars.zeros(count), count, track, piece_table(track), count)
        self._ours = np.array([isinstance(entrant, Car) for entrant in entrants])
        self._reports, self._orders, self._window = (
            CarReport.zeros(count),
            Order.zeros(count),
            window,
        )
        # NumPy takes microseconds to make such a view, too long for every tick.
        self._incoming, self._outgoing = self._reports.data, self._orders.data
        with ExitStack() as on_failure:
            root = Path(tempfile.mkdtemp(prefix="hotlap-"))
            on_failure.callback(shutil.rmtree, root, ignore_errors=True)
            stage = Stage(root, program)
            stage.prepare(track, entrants, laps or _ENDLESS_LAPS, burn=wear.fuel)
            variables = prepare_window(stage) if window else {}
            variables |= {} if wear.damage else {"HOTLAP_UNHARMED": "1"}
            self.process = Process(stage, variables, window=window)
            on_failure.callback(self.close)
            self._greet(program)
            if not self.process.receive(self._incoming):
                raise self.process.failure("before the race began")
            if not window:
                # TORCS has read all that it needs, and now not even a kill leaves files behind.
                shutil.rmtree(root)
            self._take_grid(countdown)
            on_failure.pop_all()

    def _greet(self, program: Program) -> None:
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

    def close(self) -> None:
        self.process.close()
