"""Hints for LLVM, which handles kernels with more live vectors than registers badly."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hotlap.compiled.vectors import INT32, VectorType, emit_any_lane

_CACHE_LINE_BYTES = 64


def _opaque(builder: Any, *values: Any) -> None:
    """Emit no instruction, but one that LLVM must take to use `values` and all memory."""
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    builder.asm(kind, "", "r," * len(values) + "~{memory}", values, side_effect=True)


def _hide(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit no instruction, but one that LLVM must take to make the first value from them all."""
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    same = builder.asm(kind, "", "=r,0" + ",r" * (len(values) - 1), values, side_effect=False)
    same.attributes.add("readnone")
    return same


@intrinsic
def align_stack(_: Any) -> Any:
    """Put the calling kernel's stack on a cache line, so that no spilled vector straddles two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot = cgutils.alloca_once(builder, INT32)
        slot.align = _CACHE_LINE_BYTES
        _opaque(builder, slot)
        return context.get_dummy_value()

    return types.none(), emit


@intrinsic
def afresh(_: Any, record: Any, turn: Any) -> Any:
    """The same record, which LLVM takes for another at each `turn`.

    It would otherwise load fields once, ahead of a loop, only to keep copies of them on the stack.
    """
    return record(record, turn), _hide


@intrinsic
def unknown(_: Any, count: Any) -> Any:
    """The same count, hidden from LLVM, so that it does not unroll a loop."""
    return types.intp(types.intp), _hide


@intrinsic
def plain_index(_: Any, index: Any) -> Any:
    """An index that is not negative, to be used as it is.

    Numba then makes no check for counting from the end, and LLVM does not turn each address that
    depends on it into a loop counter of its own, of which there would be more than registers.
    """
    return types.uintp(types.intp), _hide


@intrinsic
def seldom(_: Any, mask: Any) -> Any:
    """`any_lane`, for work so rare that it should take no registers from the code around it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found, flag = emit_any_lane(builder, *values), ir.IntType(1)
        kind = ir.FunctionType(flag, [flag, flag])
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [found, flag(0)])

    return (types.boolean(mask), emit) if isinstance(mask, VectorType) else None
