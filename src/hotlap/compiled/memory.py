"""Moving vectors between arrays, records and registers, in compiled code only."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_setattr_generic, models, register_model
from numba.np.arrayobj import record_setattr

from hotlap.compiled.kernel import inline
from hotlap.compiled.vectors import (
    INT32,
    REGISTER_LANES,
    WIDTH,
    VectorType,
    concatenate,
    llvm_call,
    shuffle,
)

TABLE_COLUMNS = 8
PAIR_LANES = 2 * REGISTER_LANES


def _address(context: Any, builder: Any, kind: Any, place: Any, width: int) -> Any:
    """A pointer to `width` floats. `place` starts with a contiguous array and a flat index."""
    array, start = place[:2]
    member = functools.partial(context.data_model_manager[kind].get, builder, array)
    for index in (0, width - 1) if context.enable_boundscheck else ():
        end = builder.add(start, start.type(index))
        cgutils.do_boundscheck(context, builder, end, member("nitems"))
    vector = ir.VectorType(ir.FloatType(), width)
    return builder.bitcast(builder.gep(member("data"), [start]), vector.as_pointer())


def _store_whole(builder: Any, vector: Any, target: Any) -> None:
    """Emit a plain store. LLVM would make a masked one of `field = where(mask, x, field)`, which
    AMD's AVX2 takes a dozen cycles over, and which no processor hands on quickly to a load."""
    builder.store(llvm_call("arithmetic.fence")(builder, vector), target, align=4)


def _holds_floats(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.dtype == types.float32 and kind.layout == "C"


@inline
def group_lanes(field: Any) -> int:
    """How much of a record's field to work on at once: a register, but never part of a block."""
    return max(REGISTER_LANES, field.shape[-1])


def _loader(width_for: Callable[[Any], int]) -> Any:
    """Make a function that gives `array[start : start + width]` as a vector."""

    def load(_: Any, array: Any, start: Any) -> Any:
        width = width_for(array)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, array, values, width), align=4)

        return (VectorType(width)(array, types.intp), emit) if _holds_floats(array) else None

    return intrinsic(load)


load, load_group = _loader(lambda _: WIDTH), _loader(group_lanes)
load_pair = _loader(lambda _: PAIR_LANES)


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector to the array from `start` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = _address(context, builder, array, values, vector.width)
        _store_whole(builder, values[2], target)
        return context.get_dummy_value()

    return (types.none(array, types.intp, vector), emit) if _holds_floats(array) else None


@intrinsic
def row(_: Any, field: Any, index: Any) -> Any:
    """`field[index]` as a vector, for a record's field of two or more dimensions."""
    width = math.prod(field.shape[1:])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.mul(values[1], values[1].type(width))
        return builder.load(_address(context, builder, field, (values[0], start), width), align=4)

    return (VectorType(width)(field, types.intp), emit) if _holds_floats(field) else None


@inline
def set_row(field: Any, index: int, vector: Any) -> None:
    """Write what `row` reads, in a field of two dimensions."""
    store(field, index * field.shape[1], vector)


def _row_addresses(context: Any, builder: Any, field: Any, place: Any, width: int) -> list[Any]:
    """Pointers to `width` floats of each row of a field, from the lane that `place` gives."""
    first, step = _address(context, builder, field, place, width), math.prod(field.shape[1:])
    return [builder.gep(first, [INT32(k * step // width)]) for k in range(field.shape[0])]


@intrinsic
def rows(_: Any, field: Any, start: Any = None) -> Any:
    """Every `row` of a record's field, as a tuple; or one group of each, from lane `start`."""
    is_part, whole = isinstance(start, types.Integer), math.prod(field.shape[1:])
    width = min(whole, group_lanes(field)) if is_part else whole
    result = types.UniTuple(VectorType(width), field.shape[0])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = values[1] if is_part else context.get_constant(types.intp, 0)
        places = _row_addresses(context, builder, field, (values[0], first), width)
        return context.make_tuple(builder, result, [builder.load(at, align=4) for at in places])

    return result(field, types.intp if is_part else types.none), emit


@intrinsic
def store_rows(_: Any, field: Any, start: Any, vectors: Any) -> Any:
    """Write a tuple of vectors to the `rows` of a record's field, from lane `start` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        widest = VectorType(max(kind.width for kind in vectors))
        places = _row_addresses(context, builder, field, values, widest.width)
        for index, (kind, target) in enumerate(zip(vectors, places, strict=True)):
            vector = context.cast(builder, builder.extract_value(values[2], index), kind, widest)
            _store_whole(builder, vector, target)
        return context.get_dummy_value()

    return types.none(field, types.intp, vectors), emit


@intrinsic
def hold_row(_: Any, field: Any, lane: Any, table: Any, index: Any) -> Any:
    """Copy `table[index]` into one lane of each of the field's `rows`."""
    count, width = field.shape[0], math.prod(field.shape[1:])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.mul(values[3], values[3].type(count))
        for column in range(count):
            source = builder.add(first, first.type(column))
            target = builder.add(values[1], first.type(column * width))
            value = builder.load(_address(context, builder, table, (values[2], source), 1), align=4)
            builder.store(value, _address(context, builder, field, (values[0], target), 1), align=4)
        return context.get_dummy_value()

    return types.none(field, types.intp, table, types.intp), emit


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A whole number with a bit set for each true lane of a mask."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def spilled(_: Any, vector: Any) -> Any:
    """A vector's lanes on the stack, for a loop to index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot = cgutils.alloca_once_value(builder, values[0])
        return builder.bitcast(slot, ir.FloatType().as_pointer())

    return types.CPointer(types.float32)(vector), emit


class _VectorRecord(types.Record):  # type: ignore[misc]
    @property
    def dtype(self) -> Any:
        # NumPy has no vector type, and Numba asks only for the size.
        return np.dtype((np.void, self.size))

    def __repr__(self) -> str:
        # Numba words a message for each look-up that fails, and would spell out every field.
        return f"Record({next(iter(self.fields))}, ...)"


register_model(_VectorRecord)(models.RecordModel)


@lower_setattr_generic(_VectorRecord)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    record, kind = signature.args[0], signature.args[0].typeof(name)
    if not isinstance(kind, VectorType):
        return record_setattr(context, builder, signature, values, name)
    vector = context.cast(builder, values[1], signature.args[1], kind)
    target = cgutils.get_record_member(builder, values[0], record.offset(name), vector.type)
    return _store_whole(builder, vector, target)


def with_vector_fields(record: Any, lanes: int) -> Any:
    """Numba's type for a record whose per-car and per-wheel fields are vectors."""
    fields = []
    for name, field in record.fields.items():
        kind = field.type
        if isinstance(kind, types.Record):
            kind = with_vector_fields(kind, lanes)
        elif getattr(kind, "shape", None) in ((lanes,), (4, lanes)):
            kind = VectorType(math.prod(kind.shape), kind.dtype.bitwidth)
        fields.append((name, {"type": kind, "offset": field.offset}))
    return _VectorRecord(fields, record.size, aligned=False)


@intrinsic
def as_vectors(_: Any, record: Any) -> Any:
    """The same record, with its per-car and per-wheel fields read and written as vectors."""
    lanes = next(iter(record.fields.values())).type.shape[-1]
    return with_vector_fields(record, lanes)(record), lambda _, __, ___, values: values[0]


def _columns(builder: Any, rows: list[Any]) -> list[Any]:
    """Emit the four columns of rows of four, by 4 x 4 transposes in shuffles of one instruction."""
    width = len(rows)
    if width == 1:
        return [shuffle(builder, rows[0], rows[0], [k]) for k in range(4)]
    rows = [concatenate(builder, rows[k::4]) for k in range(4)]
    low = [first + k for first in range(0, width, 4) for k in (0, width, 1, width + 1)]
    for _ in range(2):
        picks = low, [lane + 2 for lane in low]
        rows = [shuffle(builder, rows[k], rows[k + 2], lanes) for k in (0, 1) for lanes in picks]
    return rows


@intrinsic
def gather(_: Any, table: Any, index: Any) -> Any:
    """The eight columns of `table[index]` as vectors. Indices are clamped, and NaN reads row 0.

    Loading half rows and transposing them is several times faster than gather instructions.
    """
    result = types.UniTuple(index, TABLE_COLUMNS)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = context.make_array(table)(context, builder, values[0]).shape
        count = builder.extract_value(shape, 0)
        low = context.cast(builder, count.type(0), types.intp, index)
        high = context.cast(builder, builder.sub(count, count.type(1)), types.intp, index)
        wanted = builder.select(builder.fcmp_ordered(">", values[1], low), values[1], low)
        wanted = builder.select(builder.fcmp_ordered("<", wanted, high), wanted, high)
        whole = builder.fptosi(wanted, ir.VectorType(INT32, index.width))
        halves: dict[int, list[Any]] = {0: [], 4: []}
        for lane in range(index.width):
            number = builder.zext(builder.extract_element(whole, INT32(lane)), count.type)
            start = builder.mul(number, count.type(TABLE_COLUMNS))
            for column, rows in halves.items():
                first = builder.add(start, count.type(column))
                address = _address(context, builder, table, (values[0], first), 4)
                rows.append(builder.load(address, align=4))
        columns = [column for rows in halves.values() for column in _columns(builder, rows)]
        return context.make_tuple(builder, result, columns)

    return (result(table, index), emit) if _holds_floats(table) else None
