"""Compiled functions that call one another by address.

A caller then holds none of the callee's code, so each is compiled once, and only if it is used.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from hotlap.compiled.kernel import kernel


def address_of(compiled: Any, *examples: Any) -> int:
    """The address of a kernel's code for arguments like these, with arrays in C's order."""
    return _address(compiled, _kinds(examples))


def entry_of(compiled: Any, *examples: Any) -> Callable[..., Any]:
    """The kernel for arguments like these and no others. It saves the microseconds that Numba
    takes to choose by their types, and so checks nothing."""
    return compiled.compile(_kinds(examples))


def _kinds(examples: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(
        _array_type(each.dtype, each.ndim) if isinstance(each, np.ndarray) else numba.typeof(each)
        for each in examples
    )


@functools.cache  # Numba takes milliseconds over a large record.
def _array_type(dtype: Any, dimensions: int) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C")


def address_for(function: Callable[..., None], kinds: tuple[Any, ...]) -> int:
    """The same for an `inline` function and Numba's types, which Python need have no values of."""
    compiled: Any = kernel(function)
    compiled.targetoptions["no_cpython_wrapper"] = True
    return _address(compiled, kinds)


@functools.cache  # This also keeps the code alive.
def _address(compiled: Any, kinds: tuple[Any, ...]) -> int:
    compiled.compile(kinds)
    result = compiled.overloads[kinds]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    """Call a function that returns an integer or nothing. Nothing checks the tuple of arguments
    against those that it was compiled for. A record may be given as its address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        kind = convention.get_function_type(types.int64, kinds)
        function = builder.inttoptr(values[0], kind.as_pointer())
        given = cgutils.unpack_tuple(builder, values[1])
        return convention.call_function(builder, function, types.int64, kinds, given)[1]

    return types.int64(types.int64, arguments), emit


@intrinsic
def array_at(_: Any, address: Any, like: Any, shape: Any) -> Any:
    """The array at an address, of a Numba type or of values like the given one."""
    kind = getattr(like, "instance_type", like)
    result = types.Array(kind, len(shape), "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, sizes = (
            context.make_array(result)(context, builder),
            cgutils.unpack_tuple(builder, values[2]),
        )
        strides = [
            context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind)))
        ]
        for size in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.inttoptr(values[0], array.data.type)
        populate_array(array, data, sizes, strides, strides[-1], meminfo=None)
        return array._getvalue()

    return result(types.int64, like, types.UniTuple(types.intp, len(shape))), emit
