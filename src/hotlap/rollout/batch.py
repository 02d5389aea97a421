"""An engine's cars with their policies, driven in stints."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.lanes import Cars, Lanes, copy_cars, word_map
from hotlap.compiled.linking import address_of, entry_of
from hotlap.compiled.records import Array
from hotlap.engines.engine import Engine, TrackEngine
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.policy import Fit, Policy
from hotlap.rollout.groups import Assignment
from hotlap.rollout.loop import Reading, decide, drive_blocks, drive_queue
from hotlap.rollout.results import Results, Stint, to_stint
from hotlap.rollout.tally import LAPS_PER_CALL, Limits, Tally, corner_rule, lap_limit_s, tally_row
from hotlap.world.cars.catalogue import AnyCar

# One call lasts some tens of milliseconds at most, so that Ctrl-C is heard.
_TICKS_PER_CALL, _BLOCKS_PER_CALL = 2000, 16
_MOST_MOVED_WORDS = 10_000  # Moving a larger car between lanes would cost more than it saves.
_RESULTS, _NOTED = slice(tally_row("ticks"), tally_row("done")), tally_row("laps_noted")
_DONE, _LAP_TIMES = tally_row("done"), tally_row("lap_times_s")
_NOTHING_COUNTED = (0.0,) * (_LAP_TIMES - len(Limits._fields))
_SAVED_AIDS = ("recovery", "handover")

# Its arguments are kept in tuples, whose lengths the type checker does not know.
_drive_blocks: Any = drive_blocks

OnReadings = Callable[[Array], None]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def new_readings(ticks: int, cars: int = 1) -> Array:
    """Room for a `Reading` of each tick and car."""
    return np.zeros((ticks, cars), Reading.dtype(0))


class Batch(Assignment):
    """A policy in each of an engine's cars. None leaves a car to be driven by `control`.

    `run` gives all cars one stint. With `start` and `advance`, each has stints of its own.
    """

    def __init__(
        self, engine: Engine, policies: Sequence[Policy | None], cars: Sequence[AnyCar]
    ) -> None:
        super().__init__(engine)
        blocks, lanes, self.observations = len(engine.blocks), engine.lanes, engine.observations
        self._tallies = Lanes(Tally.zeros(blocks, lanes), engine.count, lanes)
        self._columns = self._tallies.blocks.view(float).reshape(blocks, -1, lanes).swapaxes(1, 2)
        self._tallies["done"] = 1
        self._records = *self._moving_parts, self._tallies.blocks
        self._lap_times_s: dict[int, list[float]] = {}  # Of the cars that are in a stint.
        self._no_readings: Any = Reading.zeros(0).reshape(0, 0) if lanes == 1 else None
        alike: dict[tuple[int, int], list[int]] = {}
        for index, (policy, car) in enumerate(zip(policies, cars, strict=True)):
            alike.setdefault((id(policy), id(car)), []).append(index)
        fits: dict[int, Fit] = {}
        for indices in alike.values():
            policy, car = policies[indices[0]], cars[indices[0]]
            if isinstance(engine, TrackEngine):
                self._tallies.update(indices, corner_rule(engine.track, car.width_m))
            if policy:
                fits |= dict.fromkeys(indices, policy.fit(car))
        self.assign(list(fits), list(fits.values()))
        if not isinstance(engine, Simulator):
            _ = self._kernel  # This compiles before an SCR server's clock starts.

    def vary(self, grip: ArrayLike, delay: ArrayLike, cars: Cars | None = None) -> None:
        """Make the controls late by a share of a tick, and on the simulator scale the grip."""
        cars = np.arange(self.engine.count) if cars is None else cars
        self.aids["delay", cars] = delay
        if isinstance(self.engine, Simulator):
            self.engine["grip", cars] = grip

    def reset(self, start: Sequence[ArrayLike] | None = None) -> None:
        """Start afresh from rest: on the grid, or at the stations, offsets and angles given."""
        if start is None:
            self.engine.line_up()
        else:
            assert isinstance(self.engine, TrackEngine)
            self.engine.place(*start)
        self._forget()

    def rescue(self, car: int) -> None:
        """Free one stuck car. Only the simulator leaves the others as they are."""
        time_s = self.observations["time_s", car]
        self.engine.put_back_on_road(car)
        if self.observations["time_s", car] < time_s:
            self._forget()

    def snapshot(self, cars: Array) -> Array:
        """A row of words for each of these simulated cars: all but its stint and its table."""
        words = np.empty((len(cars), self._places[:, -1].sum()), np.uint32)
        copy_cars(self._places, self.engine.lanes, cars, words, True)
        return words

    def restore(self, cars: Array, snapshot: Array) -> None:
        """Make cars into copies of those in a snapshot of any batch that has the same policies."""
        assert snapshot.shape == (len(cars), self._places[:, -1].sum())
        copy_cars(self._places, self.engine.lanes, cars, snapshot, False)

    def state(self, car: int) -> dict[str, dict[str, Any]]:
        """What a simulated car carries from one network's stint to the next, as JSON values."""
        if not isinstance(self.engine, Simulator):
            return {}
        state = {"car": self.engine.plain(car), "frame": self.observations.plain(car)}
        return state | {part: self.aids.plain(car, part) for part in _SAVED_AIDS}

    def load_state(self, car: int, state: Mapping[str, Mapping[str, Any]]) -> None:
        """Put back a `state`."""
        if isinstance(self.engine, Simulator):
            self.engine.restore(car, state["car"])
            self.observations.update(car, state["frame"])
            for part in _SAVED_AIDS:
                self.aids.update(car, {f"{part}.{k}": value for k, value in state[part].items()})

    @cached_property
    def _simulation(self) -> tuple[Any, ...]:
        """The first arguments of `drive_blocks`, or none for an engine that Python steps."""
        engine = self.engine
        return (engine.kernels(), engine.terrain) if isinstance(engine, Simulator) else ()

    def _arguments(self, blocks: slice) -> Any:
        arrays = self.engine.fans.blocks, *self._records, self._calls
        return *self._simulation, *(each[blocks] for each in arrays)

    @cached_property
    def _kernel(self) -> Callable[..., Any]:
        """`drive_blocks` for these arrays, or `decide` for an engine that Python steps."""
        arguments = *self._arguments(slice(0)), self._no_readings
        if self._simulation:
            return entry_of(drive_blocks, *arguments, 1, 1, 0, 0)
        return entry_of(decide, *arguments[1:], 1, 0, 0)

    def _stepper(self) -> Callable[[Any, int, int, int, int], int]:
        """A function with the last five arguments of `drive_blocks`, for any engine."""
        engine, arrays = self.engine, (*self._records, self._calls)
        if self._simulation:
            return partial(self._kernel, *self._simulation, engine.fans.blocks, *arrays)

        def drive(notes: Any, size: int, fewest: int, ticks: int, sensed_ticks: int) -> int:
            for tick in range(ticks + 1):
                if tick >= sensed_ticks:
                    engine.sense()
                if not self._kernel(*arrays, notes, fewest, tick, ticks):
                    break
                engine.step()
            return tick

        return drive

    def _drive(self, fewest: int, ticks: int, readings: Array | None, is_sensed: bool) -> int:
        drive, size = self._stepper(), self.engine.race_size
        notes = self._no_readings if readings is None else readings.view(Reading.dtype())
        if not self.pilots:
            return drive(notes, size, fewest, ticks, int(is_sensed))
        drive(notes, size, fewest, 0, int(is_sensed))
        for tick in range(ticks):
            self._consult()
            if not drive(notes if readings is None else notes[tick:], size, fewest, 1, 1):
                return tick
            self._has_consulted = False
        return ticks

    def start(self, car: int, limits: Limits) -> None:
        """Begin a stint for one car of a batch that has one race or one block."""
        self._columns[divmod(car, self.engine.lanes)][:_LAP_TIMES] = *limits, *_NOTHING_COUNTED
        self._lap_times_s[car] = []

    def advance(
        self, ticks: int = _TICKS_PER_CALL, readings: Array | None = None, is_sensed: bool = False
    ) -> tuple[int, dict[int, Stint]]:
        """Drive all cars for `ticks`, or until a stint ends.

        Args:
            readings: Room from `new_readings` for the ticks of a batch that has one race.
            is_sensed: Whether nothing has changed since the last call, which sensed at its end.

        Returns:
            How many ticks were driven, and the stints that ended, by car.
        """
        going, lanes = self._lap_times_s, self.engine.lanes
        driven, ended = self._drive(len(going), ticks, readings, is_sensed), {}
        marks = self._columns[..., _DONE : _NOTED + 1].tolist() if going else []
        for car in sorted(going):
            done, _, noted = marks[car // lanes][car % lanes]
            if noted:
                going[car] += self._take_laps(car)
            if done:
                results = self._columns[car // lanes, car % lanes, _RESULTS].tolist()
                ended[car] = to_stint(results, going.pop(car))
        return driven, ended

    def stop(self) -> dict[int, Stint]:
        """End the stints that `start` began and that still go on, and return them by car."""
        self._tallies["tick_limit"] = 0
        return self.advance(0, is_sensed=True)[1]

    def log_of(self, car: int) -> Path | None:
        """The file with the output of a car's program, if it has one."""
        return self.pilots[car].log if car in self.pilots else None

    def _take_laps(self, car: int) -> list[float]:
        column = self._columns[divmod(car, self.engine.lanes)]
        noted, column[_NOTED] = int(column[_NOTED]), 0
        return column[_LAP_TIMES : _LAP_TIMES + noted].tolist()

    def run(
        self, limits: Limits, workers: int | None = None, on_readings: OnReadings | None = None
    ) -> Results:
        """Drive every car to the end of one stint.

        With no limit of ticks, and outside a race, the cars get TORCS's limit for each lap. A car
        that ends before others may roll on, so `reset` it before reuse. `on_readings`, for a batch
        of one race, gets chunks of readings with a row per tick and a column per car.
        """
        engine, cars = self.engine, np.arange(self.engine.count)
        if limits.ticks == math.inf and not limits.longest_lap_s:
            lap_ticks = int(lap_limit_s(engine.length_m) * 1000 / engine.tick_ms)
            limits = limits._replace(ticks=limits.laps * lap_ticks)
        self._columns[*engine.locate(cars), :_LAP_TIMES] = *limits, *_NOTHING_COUNTED
        lap_times_s: list[list[float]] = [[] for _ in cars]

        def collect(blocks: slice) -> bool:
            """Returns whether any of their stints goes on."""
            first = blocks.start * engine.lanes
            for car in first + np.flatnonzero(self._columns[blocks, :, _NOTED]):
                lap_times_s[car] += self._take_laps(car)
            return not self._columns[blocks, :, _DONE].all()

        if len(engine.blocks) > engine.race_size:
            assert not self.pilots
            self._run_parts(limits, workers or available_cores(), collect)
        else:
            readings = new_readings(_TICKS_PER_CALL, len(cars)) if on_readings else None
            while collect(slice(0, None)):
                driven = self._drive(1, _TICKS_PER_CALL, readings, False)
                if on_readings and readings is not None:
                    on_readings(readings[:driven])
            self._consult()  # A user's driver also sees how its drive ended.
        return Results.from_tallies(self._columns[*engine.locate(cars), _RESULTS], lap_times_s)

    def _run_parts(self, limits: Limits, workers: int, collect: Callable[[slice], bool]) -> None:
        """Share the simulator's races among threads."""
        size, lanes, stop = self.engine.race_size, self.engine.lanes, Event()
        tables = [group.table for group in self._groups.values()]
        arrays = [*self._moving_parts, self.engine.fans.blocks, self._tallies.blocks, *tables]
        sets, words = len(self._columns) // size, int(word_map(arrays, lanes)[:, -1].sum())
        # Stints of so many ticks end together, and may be followed by more.
        is_uneven = min(limits.laps, limits.recovery_ticks) < math.inf
        refills = is_uneven and sets > workers and words < _MOST_MOVED_WORDS
        # Without refills the parts are small, so that no core waits long for the last.
        each = min(sets // (8 * workers), _BLOCKS_PER_CALL // size)
        each = size * (-(-sets // workers) if refills else max(each, 1))

        def run(first: int) -> None:
            part = slice(first, first + each)
            if refills:
                head = *self._arguments(slice(first, first + size)), None, size
                room = np.empty(words, np.uint32), np.empty(lanes, np.int64)
                places = word_map([array[part] for array in arrays], lanes)
                ticks = _TICKS_PER_CALL * (_BLOCKS_PER_CALL if limits.laps <= LAPS_PER_CALL else 1)
                queue = address_of(drive_blocks, *head, 0, 0, 0), head, self._tallies.blocks[part]
            while collect(part) and not stop.is_set():
                if refills:
                    drive_queue(*queue, places, *room, ticks // size)
                else:
                    _drive_blocks(*self._arguments(part), None, size, 1, _TICKS_PER_CALL, 0)

        firsts = range(0, len(self._columns), each)
        if workers == 1:
            list(map(run, firsts))
            return
        with ThreadPoolExecutor(workers) as pool:
            try:
                list(pool.map(run, firsts))
            finally:
                stop.set()

    def record(self, limits: Limits) -> tuple[Results, Array]:
        """`run` for one car, which also returns its readings."""
        chunks = [new_readings(0)]
        results = self.run(limits, on_readings=lambda rows: chunks.append(rows.copy()))
        return results, np.concatenate(chunks)[:, 0]
