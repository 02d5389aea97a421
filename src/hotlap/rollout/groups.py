"""The policies of a batch's cars. Those with the same code and wiring are one group."""

import functools
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from hotlap.compiled.lanes import Lanes
from hotlap.compiled.linking import address_for
from hotlap.compiled.memory import with_vector_fields
from hotlap.compiled.records import Array, aligned_zeros
from hotlap.compiled.vectors import VectorType
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.gearbox import Chassis
from hotlap.policies.policy import Action, Fit, Own, Program


@functools.cache
def _address(program: Any, lanes: int) -> int:
    params, state, *others = (
        with_vector_fields(numba.from_dtype(record.dtype(lanes)), lanes)
        for record in (program.params, program.state, Chassis, Observation, Action)
    )
    rows = numba.types.Array(VectorType(lanes), 2, "C")
    own = numba.types.NamedTuple((params, state, rows, rows), Own)
    return address_for(program.act, (own, *others))


def group_key(fit: Fit) -> tuple[Any, ...]:
    """What the cars of a group have in common."""
    program = fit.policy.program
    probe = Lanes(program.params.zeros(1), 1, 1)
    return program, *(value for name, value in fit.params.items() if probe.is_shared(name))


class Group:
    """All that `Own` holds, with room for every car of a batch."""

    def __init__(self, program: Program, blocks: int, lanes: int) -> None:
        self.params, self.state = (
            Lanes(record.zeros(blocks, lanes), blocks * lanes, lanes)
            for record in (program.params, program.state)
        )
        self.table = aligned_zeros((blocks, 0, 0, lanes), np.float32)
        self.memory = aligned_zeros((blocks, program.memory_rows, 0, lanes), np.float32)
        self._act, self._rows = _address(program, lanes), self.params.blocks["rows"]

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
        arrays, blocks = (
            (self.params.blocks, self.state.blocks, self.table, self.memory),
            len(self.table),
        )
        addresses = (each.ctypes.data + each[0].nbytes * np.arange(blocks) for each in arrays)
        sizes = *self.table.shape[1:3], self.memory.shape[1]
        return np.column_stack(np.broadcast_arrays(self._act, *addresses, *sizes))
