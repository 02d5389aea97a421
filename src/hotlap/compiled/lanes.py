"""One car's part of the blocks that hold many cars side by side.

In a block's record every field of floats has a lane for each car, and all cars share the integers.
"""

import functools
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.linking import array_at
from hotlap.compiled.records import Array

Cars: TypeAlias = int | Sequence[int] | Array
_WORD_BYTES = 4


class Lanes:
    """Blocks as Python sees them: `lanes[field]` has a row for each car, and `lanes[field, cars]`
    for some. A dot leads into a nested record. What is read is a copy."""

    def __init__(self, blocks: Array, count: int, lanes: int) -> None:
        self.blocks, self.count, self.lanes = blocks, count, lanes
        self._cars = np.arange(len(blocks) * lanes).reshape(-1, lanes)
        self._field = functools.cache(lambda name: functools.reduce(_part, name.split("."), blocks))

    def __getitem__(self, key: str | tuple[str, Cars]) -> Any:
        name, cars = (key, None) if isinstance(key, str) else key
        field = self._field(name)
        if cars is None and field.ndim == 2:
            return field.flatten()[: self.count]
        block, lane = self.locate(np.arange(self.count) if cars is None else cars)
        return field[block, ..., lane].copy()[()]

    def __setitem__(self, key: str | tuple[str, Cars | None], values: ArrayLike) -> None:
        """With no cars named, the spare lanes of the last block repeat the last car."""
        name, cars = (key, None) if isinstance(key, str) else key
        field = self._field(name)
        if field.dtype.kind != "f" or (cars is None and np.ndim(values) == 0):
            field[...] = values
        elif cars is None:
            rows = np.asarray(values).take(self._cars, 0, mode="clip")
            field[...] = rows if rows.ndim == 2 else np.moveaxis(rows, 1, -1)
        else:
            block, lane = self.locate(cars)
            field[block, ..., lane] = values

    def is_shared(self, name: str) -> bool:
        return self._field(name).dtype.kind != "f"

    def locate(self, cars: Cars) -> tuple[Any, Any]:
        """The block and the lane of each car."""
        return divmod(cars if isinstance(cars, int) else np.asarray(cars), self.lanes)

    def update(self, cars: Cars | None, values: Mapping[str, Any]) -> None:
        """Set fields by name, for some of the cars or for all."""
        for name, value in values.items():
            self[name, cars] = value

    def clear(self, cars: Cars, part: str = "") -> None:
        """Zero all that some cars have, nested records included."""
        fields = (self._field(part) if part else self.blocks).dtype
        for name in fields.names or ():
            path = f"{part}.{name}".lstrip(".")
            if fields[name].names:
                self.clear(cars, path)
            elif fields[name].base.kind == "f":
                self[path, cars] = 0

    def cell(self, name: str, car: int) -> Any:
        """One car's number, which `cell[0]` reads and writes far quicker than NumPy does."""
        block, lane = self.locate(car)
        return self._field(name)[block, lane : lane + 1].data

    def reader(self, car: int, *names: str, most: int | None = None) -> Callable[[], Any]:
        """A quick function that returns a car's fields as one flat tuple, with the `most` first
        numbers of each. Name them in their record's order."""
        (block, lane), layout, end = self.locate(car), "=", self.blocks.ctypes.data
        for name in names:
            numbers = self._field(name)[block, ..., lane : lane + 1].reshape(-1, 1)[:most]
            for number in range(len(numbers)):
                address = numbers.ctypes.data + numbers.strides[0] * number
                layout += f"{address - end}x{numbers.dtype.char}"
                end = address + numbers.itemsize
        return functools.partial(struct.Struct(layout).unpack_from, self.blocks.view(np.uint8).data)

    def plain(self, car: int, part: str = "") -> dict[str, Any]:
        """One car's fields, or those of a nested record, as JSON values. What is nested further
        is left out."""
        fields = (self._field(part) if part else self.blocks).dtype
        return {
            name: self[f"{part}.{name}".lstrip("."), car].tolist()
            for name in fields.names or ()
            if fields[name].base.kind == "f"
        }


def _part(records: Array, name: str) -> Array:
    return records[name]


def _float_fields(record: Any, start: int) -> Iterator[tuple[int, int, int]]:
    for field, offset in record.fields.values():
        if field.names:
            yield from _float_fields(field, start + offset)
        elif field.base.kind == "f":
            yield start + offset, start + offset + field.itemsize, field.base.itemsize


@functools.cache
def _runs(record: np.dtype[Any]) -> list[tuple[int, int, int]]:
    """The start, the end and the floats' size of each unbroken run of like fields, in bytes."""
    runs: list[tuple[int, int, int]] = []
    for start, end, size in _float_fields(record, 0):
        joins = runs and runs[-1][1:] == (start, size)
        runs.append((runs.pop()[0] if joins else start, end, size))
    return runs


def word_map(arrays: Sequence[Array], lanes: int) -> Array:
    """Where a car's words are in arrays of blocks, which must outlive the map.

    Each row is an address, the bytes to the next block and to the next lane, and a count of words.
    """
    rows = []
    for array in arrays:
        block_bytes = array[0].nbytes
        runs = _runs(array.dtype) if array.dtype.names else [(0, block_bytes, array.itemsize)]
        rows += [
            (array.ctypes.data + start + half, block_bytes, size, (end - start) // size // lanes)
            for start, end, size in runs
            for half in range(0, size, _WORD_BYTES)
        ]
    return np.array(rows, np.int64)


@inline
def exchange(places: Array, lanes: int, car: int, words: Array, takes: bool, gives: bool) -> None:
    """Copy a car from where a `word_map` places it to `words`, or back, or swap the two."""
    at = 0
    for place in range(len(places)):
        size = places[place, 2]
        address = places[place, 0] + car // lanes * places[place, 1] + car % lanes * size
        step = lanes * size // _WORD_BYTES
        field = array_at(address, types.uint32, (places[place, 3] * step,))
        for index in range(places[place, 3]):
            own, other = field[index * step], words[at]
            field[index * step], words[at] = other if gives else own, own if takes else other
            at += 1


@kernel
def copy_cars(places: Array, lanes: int, cars: Array, words: Array, takes: bool) -> None:
    """Copy each car to its row of `words` if `takes`, and otherwise from it."""
    for index in range(len(cars)):
        exchange(places, lanes, cars[index], words[index], takes, not takes)


@intrinsic
def count_lanes(_: Any, mask: Any) -> Any:
    """How many lanes of a mask are true."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(mask.width))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(mask), emit


@intrinsic
def pick(_: Any, table: Any, rows: Any, column: Any) -> Any:
    """`table[rows][column]` where each lane has a row of its own. Rows are clamped."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(table)(context, builder, values[0])
        count, columns = (builder.extract_value(array.shape, axis) for axis in (0, 1))
        whole, wanted = count.type, values[1]
        for symbol, bound in ((">", whole(0)), ("<", builder.sub(count, whole(1)))):
            limit = context.cast(builder, bound, types.intp, rows)
            wanted = builder.select(builder.fcmp_ordered(symbol, wanted, limit), wanted, limit)
        floats = builder.bitcast(array.data, wanted.type.element.as_pointer())
        found = wanted
        for lane in map(whole, range(rows.width)):
            row = builder.fptosi(builder.extract_element(wanted, lane), whole)
            cell = builder.add(builder.mul(row, columns), values[2])
            index = builder.add(builder.mul(cell, whole(rows.width)), lane)
            found = builder.insert_element(found, builder.load(builder.gep(floats, [index])), lane)
        return found

    return rows(table, rows, types.intp), emit
