"""The policies of a batch's cars. Those with the same code and wiring are one group."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numba
import numpy as np

from hotlap.compiled.lanes import Cars, Lanes, word_map
from hotlap.compiled.linking import address_for
from hotlap.compiled.memory import with_vector_fields
from hotlap.compiled.records import Array, aligned_zeros
from hotlap.compiled.vectors import VectorType
from hotlap.engines.engine import Engine, TrackEngine
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.aids import REMEMBERED, Aids, aid_values
from hotlap.policies.gearbox import Chassis, chassis_values, plan_gearbox
from hotlap.policies.policy import Action, Fit, Own, Pilot
from hotlap.rollout.loop import CALL_COLUMNS
from hotlap.world.cars.catalogue import AnyCar


@functools.cache
def _address(program: Any, lanes: int) -> int:
    params, state, *others = (
        with_vector_fields(numba.from_dtype(record.dtype(lanes)), lanes)
        for record in (program.params, program.state, Chassis, Observation, Action)
    )
    rows = numba.types.Array(VectorType(lanes), 2, "C")
    own = numba.types.NamedTuple((params, state, rows, rows, numba.float32[:, ::1]), Own)
    return address_for(program.act, (own, *others))


def _group_key(fit: Fit) -> tuple[Any, ...]:
    """What the cars of a group have in common."""
    program = fit.policy.program
    probe = Lanes(program.params.zeros(1), 1, 1)
    wiring = (value for name, value in fit.params.items() if probe.is_shared(name))
    return program, fit.shared.tobytes(), *wiring


class Group:
    """All that `Own` holds, with room for every car of a batch."""

    def __init__(self, fit: Fit, blocks: int, lanes: int) -> None:
        program, self.shared = fit.policy.program, fit.shared
        self.params, self.state = (
            Lanes(record.zeros(blocks, lanes), blocks * lanes, lanes)
            for record in (program.params, program.state)
        )
        self.table = aligned_zeros((blocks, 0, 0, lanes), np.float32)
        self.memory = aligned_zeros((blocks, program.memory_rows, 0, lanes), np.float32)
        self._act = _address(program, lanes)  # type: ignore[arg-type]
        self._rows = self.params.blocks["rows"]

    def make_room(self, shapes: Sequence[tuple[int, ...]]) -> bool:
        """Grow to hold tables of these shapes. Returns whether that moved the arrays."""
        blocks, had_rows, had_columns, lanes = self.table.shape
        rows, columns = map(max, zip((had_rows, had_columns), *shapes, strict=True))
        if (rows, columns) == (had_rows, had_columns):
            return False
        table = aligned_zeros((blocks, rows, columns, lanes), np.float32)
        memory = aligned_zeros((*self.memory.shape[:2], rows + columns, lanes), np.float32)
        table[:, :had_rows, :had_columns] = self.table
        memory[:, :, : had_rows + had_columns] = self.memory
        self.table, self.memory = table, memory
        return True

    def load(self, car: int, table: Array) -> None:
        """Give a car a table that there is room for, and clear its memory."""
        block, lane = divmod(car, self.params.lanes)
        self.table[block, :, :, lane] = self.memory[block, :, :, lane] = 0
        self.table[block, : len(table), : table.shape[1], lane] = table
        self._rows[block, lane] = len(table)

    def calls(self) -> Array:
        """Its row of `loop`'s `calls` for each block."""
        arrays = self.params.blocks, self.state.blocks, self.table, self.memory
        blocks = len(self.table)
        addresses = (each.ctypes.data + each[0].nbytes * np.arange(blocks) for each in arrays)
        sizes = *self.table.shape[1:3], self.memory.shape[1]
        shared = self.shared.ctypes.data, *self.shared.shape
        return np.column_stack(np.broadcast_arrays(self._act, *addresses, *sizes, *shared))


def _close_all(pilots: Mapping[int, Pilot]) -> None:
    with ExitStack() as each_of_them:
        for pilot in pilots.values():
            each_of_them.callback(pilot.close)


class Assignment:
    """Which policy each of an engine's cars has, and the aids around it."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.aids = Lanes(Aids.zeros(len(engine.blocks), engine.lanes), engine.count, engine.lanes)
        self._groups: dict[Any, Group] = {}
        self._group_of: dict[int, Group] = {}
        self.pilots: dict[int, Pilot] = {}  # By car, for the policies that are hosted.
        self._unbegun: dict[int, Pilot] = {}
        self._has_consulted = False  # About the present tick.
        # A method here would make a cycle, and the engine's memory would wait for the collector.
        engine.closing.callback(_close_all, self.pilots)
        self._link()

    def _link(self) -> None:
        """Note where each group's arrays are, for the compiled loop."""
        shape = len(self.engine.blocks), len(self._groups), CALL_COLUMNS
        self._calls = np.empty(shape, np.int64)
        for number, group in enumerate(self._groups.values()):
            self._calls[:, number] = group.calls()
        own = (
            (each.params.blocks, each.state.blocks, each.memory) for each in self._groups.values()
        )
        shared = self.engine.blocks, self.engine.observations.blocks, self.aids.blocks
        self._moving_parts = [*shared, *itertools.chain(*own)]
        self._places = word_map(self._moving_parts, self.engine.lanes)

    def assign(self, cars: Sequence[int] | Array, fits: Fit | Sequence[Fit]) -> None:
        """Hand some cars to other policies, which start with no memories."""
        fits = [fits] * len(cars) if isinstance(fits, Fit) else fits
        alike: dict[tuple[int, int], dict[int, Fit]] = {}
        for car, fit in zip(map(int, cars), fits, strict=True):
            if self.pilots:
                self._dismiss(car)
            if fit.policy.IS_HOSTED:
                self._host(car, fit)
            else:
                alike.setdefault((id(fit.policy), id(fit.car)), {})[car] = fit
        for own in alike.values():
            indices, first = list(own), next(iter(own.values()))
            if isinstance(self.engine, TrackEngine):
                first.policy.check_track(self.engine.track)
            if (key := _group_key(first)) not in self._groups:
                self._groups[key] = Group(first, len(self.engine.blocks), self.engine.lanes)
            group, number = self._groups[key], list(self._groups).index(key) + 1
            self.engine.aim(indices, first.policy.observation)
            self.aids.update(indices, aid_values(first) | {"group": number})
            group.params.update(indices, first.params)
            group.state.clear(indices)
            group.make_room([fit.table.shape for fit in own.values()])
            for car, fit in own.items():
                self._group_of[car] = group
                group.load(car, fit.table)
                if fit.params is not first.params:
                    group.params.update(car, fit.params)
        self._link()

    def automate(self, cars: Cars, car: AnyCar) -> None:
        """Leave cars with no policy, and change their gears as suits `car`."""
        self.aids.update(cars, chassis_values(car, plan_gearbox(car)))
        self.aids.update(cars, {"is_automatic": 1, "group": 0})

    def _host(self, car: int, fit: Fit) -> None:
        self.engine.aim(car, fit.policy.observation)
        self.automate(car, fit.car)
        if pilot := fit.policy.pilot(self.engine, car, fit, self.aids.cell("is_automatic", car)):
            self.pilots[car] = self._unbegun[car] = pilot
        self._has_consulted = False

    def _dismiss(self, car: int) -> None:
        self._unbegun.pop(car, None)
        if pilot := self.pilots.pop(car, None):
            pilot.close()

    def renew_pilots(self, cars: Iterable[int]) -> None:
        """Have any pilots of these cars start afresh."""
        for car in self.pilots.keys() & cars:
            self.pilots[car].close()
            self._unbegun[car], self._has_consulted = self.pilots[car], False

    def _consult(self) -> None:
        """Let the pilots set their controls, once for each tick."""
        while self._unbegun:  # Programs then start up side by side.
            self._unbegun.pop(next(iter(self._unbegun))).begin()
        if not self._has_consulted:
            self._has_consulted = True
            for pilot in self.pilots.values():
                pilot.act()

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

    def group_of(self, car: int) -> Group:
        return self._group_of[car]

    def network_of(self, car: int) -> tuple[Array, Array]:
        """The weights of a car's network, and the values of its inputs, bias and neurons."""
        group, (block, lane) = self._group_of[car], self.engine.locate(car)
        neurons = int(group.params["rows", car])
        sources = int(group.params.blocks["inputs"][0]) + 1 + neurons
        return self.table_of(car)[:neurons, :sources], group.memory[block, 0, :sources, lane]

    def is_recovering(self, car: int) -> bool:
        return bool(self.aids["recovery.mode", car])

    def _forget(self) -> None:
        self.renew_pilots(self.pilots)
        for field in REMEMBERED:
            self.aids[field] = 0
        for group in self._groups.values():
            group.state.blocks[:] = group.memory[:] = 0
