"""An engine's cars with their policies, driven in stints."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.lanes import Cars, Lanes, copy_cars, word_map
from hotlap.compiled.linking import address_of
from hotlap.compiled.records import Array
from hotlap.engines.engine import Engine, TrackEngine
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.aids import REMEMBERED, Aids, aid_values
from hotlap.policies.gearbox import chassis_values, plan_gearbox
from hotlap.policies.policy import Fit, Policy
from hotlap.rollout.groups import Group, group_key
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

OnReadings = Callable[[Array], None]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def new_readings(ticks: int, cars: int = 1) -> Array:
    """Room for a `Reading` of each tick and car."""
    return np.zeros((ticks, cars), Reading.dtype(0))


class Batch:
    """A policy in each of an engine's cars. None leaves a car to be driven by `control`.

    `run` gives all cars one stint. With `start` and `advance`, each has stints of its own.
    """

    def __init__(
        self, engine: Engine, policies: Sequence[Policy | None], cars: Sequence[AnyCar]
    ) -> None:
        self.engine, self.observations = engine, engine.observations
        blocks, lanes = len(engine.blocks), engine.lanes
        self.aids, self._tallies = (
            Lanes(record.zeros(blocks, lanes), engine.count, lanes) for record in (Aids, Tally)
        )
        self._columns = self._tallies.blocks.view(float).reshape(blocks, -1, lanes).swapaxes(1, 2)
        self._tallies["done"] = 1
        self._groups: dict[Any, Group] = {}
        self._group_of: dict[int, Group] = {}
        self._lap_times_s: dict[int, list[float]] = {}  # Of the cars that are in a stint.
        self._no_readings = Reading.zeros(0).reshape(0, 0) if lanes == 1 else None
        self._link()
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
            # This compiles before an SCR server's clock starts.
            decide(*(*(each[:0] for each in self._arrays), self._no_readings, 1, 0, 0))

    def _link(self) -> None:
        """Note where everything is, for the compiled loop."""
        calls = np.array([group.calls() for group in self._groups.values()], np.int64)
        calls = calls.reshape(len(self._groups), len(self._columns), 8).swapaxes(0, 1).copy()
        records = self.engine, self.observations, self.aids, self._tallies
        self._arrays: Any = *(each.blocks for each in records), calls
        vars(self).pop("_snapshot_map", None)

    def assign(self, cars: Sequence[int] | Array, fits: Fit | Sequence[Fit]) -> None:
        """Hand some cars to other policies, which start with no memories."""
        fits = [fits] * len(cars) if isinstance(fits, Fit) else fits
        alike: dict[tuple[int, int], dict[int, Fit]] = {}
        for car, fit in zip(map(int, cars), fits, strict=True):
            alike.setdefault((id(fit.policy), id(fit.car)), {})[car] = fit
        for own in alike.values():
            indices, first = list(own), next(iter(own.values()))
            if isinstance(self.engine, TrackEngine):
                first.policy.check_track(self.engine.track)
            if (key := group_key(first)) not in self._groups:
                self._groups[key] = Group(key[0], len(self._columns), self.engine.lanes)
            group, number = self._groups[key], list(self._groups).index(key) + 1
            self.engine.aim(indices, first.policy.observation)
            self.aids.update(indices, aid_values(first) | {"group": number})
            group.params.update(indices, first.params)
            group.state.update(indices, dict.fromkeys(group.state.plain(0), 0))
            group.make_room([fit.table.shape for fit in own.values()])
            for car, fit in own.items():
                self._group_of[car] = group
                group.load(car, fit.table)
                if fit.params is not first.params:
                    group.params.update(car, fit.params)
        self._link()

    def set_table(self, car: int, table: Array) -> None:
        """Give a car's policy another table, such as another network on the same senses."""
        group = self._group_of[car]
        if group.make_room([table.shape]):
            self._link()
        group.load(car, table)

    def table_of(self, car: int) -> Array:
        """A car's table, which may be changed in place."""
        block, lane = divmod(car, self.engine.lanes)
        return self._group_of[car].table[block, :, :, lane]

    def set_params(self, cars: Cars, params: Mapping[str, Any]) -> None:
        """Change some of the constants of cars that are in one group."""
        self._group_of[int(np.min(cars))].params.update(cars, params)

    def network_of(self, car: int) -> tuple[Array, Array]:
        """The weights of a car's network, and the values of its inputs, bias and neurons."""
        group, (block, lane) = self._group_of[car], self.engine.locate(car)
        neurons = int(group.params["rows", car])
        sources = int(group.params.blocks["inputs"][0]) + 1 + neurons
        return self.table_of(car)[:neurons, :sources], group.memory[block, 0, :sources, lane]

    def is_recovering(self, car: int) -> bool:
        return bool(self.aids["recovery.mode", car])

    def control(self, cars: Cars, **controls: ArrayLike) -> None:
        """Work the controls of cars that have no policy, by their names in `ControlledCars`."""
        self.engine.update(cars, controls)

    def automate(self, cars: Cars, car: AnyCar) -> None:
        """Change the gears of cars that have no policy, as suits `car`."""
        self.aids.update(cars, chassis_values(car, plan_gearbox(car)) | {"is_automatic": 1})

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

    def _forget(self) -> None:
        for field in REMEMBERED:
            self.aids[field] = 0
        for group in self._groups.values():
            group.state.blocks[:] = group.memory[:] = 0

    def rescue(self, car: int) -> None:
        """Free one stuck car. Only the simulator leaves the others as they are."""
        time_s = self.observations["time_s", car]
        self.engine.put_back_on_road(car)
        if self.observations["time_s", car] < time_s:
            self._forget()

    def _moving_parts(self) -> list[Array]:
        own = (
            (each.params.blocks, each.state.blocks, each.memory) for each in self._groups.values()
        )
        return [*self._arrays[:3], *(array for arrays in own for array in arrays)]

    @cached_property
    def _snapshot_map(self) -> Array:
        return word_map(self._moving_parts(), self.engine.lanes)

    def snapshot(self, cars: Array) -> Array:
        """A row of words for each of these simulated cars: all but its stint and its table."""
        words = np.empty((len(cars), self._snapshot_map[:, -1].sum()), np.uint32)
        copy_cars(self._snapshot_map, self.engine.lanes, cars, words, True)
        return words

    def restore(self, cars: Array, snapshot: Array) -> None:
        """Make cars into copies of those in a snapshot of any batch that has the same policies."""
        assert snapshot.shape == (len(cars), self._snapshot_map[:, -1].sum())
        copy_cars(self._snapshot_map, self.engine.lanes, cars, snapshot, False)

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
        return *self._simulation, *(
            each[blocks] for each in (self.engine.fans.blocks, *self._arrays)
        )

    def _drive(
        self, fewest: int, ticks: int, readings: Array | None, is_sensed: bool = False
    ) -> int:
        engine = self.engine
        notes = self._no_readings if readings is None else readings.view(Reading.dtype())
        if self._simulation:
            arrays: Any = *self._simulation, engine.fans.blocks, *self._arrays
            return drive_blocks(*arrays, notes, engine.race_size, fewest, ticks, int(is_sensed))
        for tick in range(ticks + 1):
            if tick >= is_sensed:
                engine.sense()
            if not decide(*self._arrays, notes, fewest, tick, ticks):
                break
            engine.step()
        return tick

    def start(self, car: int, limits: Limits) -> None:
        """Begin a stint for one car of a batch that has one race or one block."""
        self._columns[divmod(car, self.engine.lanes)][:_LAP_TIMES] = *limits, *_NOTHING_COUNTED
        self._lap_times_s[car] = []

    def advance(
        self,
        ticks: int = _TICKS_PER_CALL,
        readings: Array | None = None,
        *,
        is_sensed: bool = False,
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
            for car in (
                np.flatnonzero(self._columns[blocks, :, _NOTED]) + blocks.start * engine.lanes
            ):
                lap_times_s[car] += self._take_laps(car)
            return not self._columns[blocks, :, _DONE].all()

        if len(engine.blocks) > engine.race_size:
            self._run_parts(limits, workers or available_cores(), collect)
        else:
            readings = new_readings(_TICKS_PER_CALL, len(cars)) if on_readings else None
            while collect(slice(0, None)):
                driven = self._drive(1, _TICKS_PER_CALL, readings)
                if on_readings and readings is not None:
                    on_readings(readings[:driven])
        return Results.from_tallies(self._columns[*engine.locate(cars), _RESULTS], lap_times_s)

    def _run_parts(self, limits: Limits, workers: int, collect: Callable[[slice], bool]) -> None:
        """Share the simulator's races among threads."""
        size, lanes, stop = self.engine.race_size, self.engine.lanes, Event()
        tables = [group.table for group in self._groups.values()]
        arrays = [*self._moving_parts(), self.engine.fans.blocks, self._tallies.blocks, *tables]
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
                    drive_blocks(*self._arguments(part), None, size, 1, _TICKS_PER_CALL, 0)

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
