"""Hints for LLVM, which handles kernels with more live vectors than registers badly."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hotlap.compiled.vectors import INT32

_CACHE_LINE_BYTES = 64


def _opaque(builder: Any, *values: Any) -> None:
    """Emit no instruction, but one that LLVM must take to use `values` and all memory."""
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    builder.asm(kind, "", "r," * len(values) + "~{memory}", values, side_effect=True)


@intrinsic
def align_stack(_: Any) -> Any:
    """Put the calling kernel's stack on a cache line, so that no spilled vector straddles two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot = cgutils.alloca_once(builder, INT32)
        slot.align = _CACHE_LINE_BYTES
        _opaque(builder, slot)
        return context.get_dummy_value()

    return types.none(), emit
