"""A SIMD vector type for Numba, with NumPy's operators.

Code written with these is vector code by construction: it does not depend on LLVM's loop
vectoriser, and LLVM splits each vector to fit the machine's registers. Numbers are broadcast, and a
narrow vector is repeated to the width of a wider one. Lanes are float32, unless an operand is
`precise`. Each function's Python body says what it computes.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Operand: TypeAlias = Vector | float

# The width of vectors that are loaded from plain arrays.
WIDTH = 8
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# The width that suits the processor which Numba compiles for. No result may depend on it.
REGISTER_LANES = 16 if "+avx512f" in _FEATURES.split(",") else 8
INT32 = ir.IntType(32)
_ROOT_BITS = 0x5F1FFFF9


class VectorType(types.Type):  # type: ignore[misc]
    """`width` lanes of floats that have so many `bits`, or of booleans, which have one."""

    def __init__(self, width: int, bits: int = 32) -> None:
        self.width, self.bits = width, bits
        super().__init__(f"Vector{width}x{bits}")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """A field or a result takes a number, or a vector of the other precision."""
        fits = isinstance(other, VectorType) and other.width == self.width and other.bits > 1
        return (
            Conversion.unsafe
            if self.bits > 1 and (fits or isinstance(other, types.Number))
            else None
        )


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        lane = {1: ir.IntType(1), 32: ir.FloatType(), 64: ir.DoubleType()}[kind.bits]
        super().__init__(manager, kind, ir.VectorType(lane, kind.width))


@functools.cache  # llvmlite is slow to make a constant and to spell it.
def _picks(*lanes: int) -> Any:
    return ir.VectorType(INT32, len(lanes))(list(lanes) if any(lanes) else None)


def shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """Emit the vector of the given lanes of `first` followed by `second`."""
    return builder.shuffle_vector(first, second, _picks(*lanes))


@lower_cast(types.Number, VectorType)
def _broadcast(context: Any, builder: Any, source: Any, target: VectorType, value: Any) -> Any:
    number = context.cast(
        builder, value, source, types.float64 if target.bits == 64 else types.float32
    )
    single = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, INT32(0))
    return shuffle(builder, single, single, [0] * target.width)


@lower_cast(VectorType, VectorType)
def _convert(context: Any, builder: Any, source: VectorType, target: VectorType, value: Any) -> Any:
    if source.width != target.width:
        value = shuffle(builder, value, value, [k % source.width for k in range(target.width)])
    if source.bits in (1, target.bits):
        return value
    resize = builder.fpext if target.bits == 64 else builder.fptrunc
    return resize(value, context.get_value_type(target))


def _common(kinds: Sequence[Any]) -> VectorType:
    """The type to which an operation's operands are brought."""
    vectors = [kind for kind in kinds if isinstance(kind, VectorType)]
    return VectorType(max(v.width for v in vectors), max(32, *(v.bits for v in vectors)))


def _is_product(value: Any) -> bool:
    return getattr(value, "opname", None) == "fmul" and isinstance(value.type, ir.VectorType)


def _fuse(context: Any, builder: Any, pairs: Sequence[tuple[Any, Any]], *, subtract: bool) -> Any:
    """Emit a sum or difference that has a product in it as one multiply-add.

    Left to itself, LLVM fuses different products at each width, and a car must get the same result
    alone as in a batch. Here the source alone decides.
    """
    common, at = _common([kind for _, kind in pairs]), int(_is_product(pairs[1][0]))
    product, kind = pairs[at]
    a, b = (context.cast(builder, factor, kind, common) for factor in product.operands)
    term = context.cast(builder, *pairs[1 - at], common)
    if subtract:
        a, term = (builder.fneg(a), term) if at else (a, builder.fneg(term))
    return llvm_call("fmuladd")(builder, a, b, term)


def _lanewise(function: Any, arity: int, emit: Callable[..., Any], *, bits: int = 0) -> None:
    """Teach Numba that `function` of vectors and numbers is `emit(builder, *vectors)`.

    `bits` are those of the result, if it is not of the operands' kind.
    """

    def result(*kinds: Any) -> VectorType | None:
        others = [kind for kind in kinds if not isinstance(kind, VectorType)]
        if len(others) == arity or not all(isinstance(kind, types.Number) for kind in others):
            return None
        return VectorType(_common(kinds).width, bits) if bits else _common(kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(signature.args) if bits <= 1 else signature.return_type
        pairs = list(zip(values, signature.args, strict=True))
        is_sum = emit in (ir.IRBuilder.fadd, ir.IRBuilder.fsub)
        if is_sum and common.bits == 32 and any(map(_is_product, values)):
            return _fuse(context, builder, pairs, subtract=emit is ir.IRBuilder.fsub)
        return emit(builder, *(context.cast(builder, *pair, common) for pair in pairs))

    # Numba binds arguments to the typer's parameters, so it cannot take *args.
    typers = {
        1: lambda a: result(a),
        2: lambda a, b: result(a, b),
        3: lambda a, b, c: result(a, b, c),
    }
    type_callable(function)(lambda _: typers[arity])
    for first_vector in range(arity):
        rest = [types.Any] * (arity - first_vector - 1)
        lower_builtin(function, *[types.Number] * first_vector, VectorType, *rest)(lower)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def llvm_call(name: str) -> Callable[..., Any]:
    """What emits a call of one of LLVM's own functions on vectors."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        signature = ir.FunctionType(kind, [kind] * len(values))
        symbol = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, symbol), values
        )

    return emit


def _emit_rough_inverse_root(builder: Any, x: Any) -> Any:
    whole = ir.VectorType(INT32, x.type.count)
    halved = builder.lshr(builder.bitcast(x, whole), whole([1] * whole.count))
    return builder.bitcast(builder.sub(whole([_ROOT_BITS] * whole.count), halved), x.type)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def where(condition: Mask, yes: Operand, no: Operand) -> Vector:
    return np.where(condition, yes, no)


def minimum(a: Operand, b: Operand) -> Vector:
    """The smaller value, or `b` if either is NaN."""
    return np.where(a < b, a, b)


def maximum(a: Operand, b: Operand) -> Vector:
    """The larger value, or `b` if either is NaN."""
    return np.where(a > b, a, b)


def sqrt(x: Vector) -> Vector:
    return np.sqrt(x)


def rough_inverse_root(x: Vector) -> Vector:
    """1 / sqrt(x) within a quarter, from the bits of x. See `maths.inverse_root`."""
    return (np.int32(_ROOT_BITS) - (x.view(np.int32) >> 1)).view(np.float32)


def floor(x: Vector) -> Vector:
    return np.floor(x)


def copysign(size: Operand, sign: Vector) -> Vector:
    return np.copysign(size, sign)


def precise(x: Vector) -> Vector:
    """The same in float64, for clocks, long sums and what is worked out from them."""
    return x.astype(np.float64)


def rounded(x: Vector) -> Vector:
    """The same in float32."""
    return x.astype(np.float32)


def any_lane(mask: Mask) -> bool:
    return bool(mask.any())


def splat(number: float) -> Vector:
    """One number in each of `WIDTH` lanes."""
    return np.full(WIDTH, number, np.float32)


def quarters(x: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    return x[0], x[1], x[2], x[3]


def join(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """The vector whose `quarters` are these."""
    return np.stack([a, b, c, d])


for _name, _emit, _bits in [
    ("add", ir.IRBuilder.fadd, 0),
    ("sub", ir.IRBuilder.fsub, 0),
    ("mul", ir.IRBuilder.fmul, 0),
    ("truediv", ir.IRBuilder.fdiv, 0),
    ("and", ir.IRBuilder.and_, 1),
    ("or", ir.IRBuilder.or_, 1),
]:
    _lanewise(getattr(operator, f"__{_name}__"), 2, _emit, bits=_bits)
    _lanewise(getattr(operator, f"__i{_name}__"), 2, _emit, bits=_bits)
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _lanewise(getattr(operator, _name), 2, _comparison(_symbol), bits=1)
_lanewise(operator.invert, 1, lambda builder, a: builder.xor(a, a.type([1] * a.type.count)), bits=1)
_lanewise(operator.neg, 1, ir.IRBuilder.fneg)
_lanewise(abs, 1, llvm_call("fabs"))
_lanewise(sqrt, 1, llvm_call("sqrt"))
_lanewise(rough_inverse_root, 1, _emit_rough_inverse_root)
_lanewise(floor, 1, llvm_call("floor"))
_lanewise(copysign, 2, llvm_call("copysign"))
_lanewise(minimum, 2, _pick("<"))
_lanewise(maximum, 2, _pick(">"))
_lanewise(precise, 1, lambda _, x: x, bits=64)
_lanewise(rounded, 1, lambda _, x: x, bits=32)
_lanewise(where, 3, ir.IRBuilder.select)

type_callable(any_lane)(lambda _: lambda mask: types.boolean)
type_callable(splat)(lambda _: lambda number: VectorType(WIDTH))
type_callable(quarters)(lambda _: lambda x: types.UniTuple(VectorType(x.width // 4), 4))
type_callable(join)(lambda _: lambda a, b, c, d: VectorType(4 * a.width))


def concatenate(builder: Any, parts: Sequence[Any]) -> Any:
    """Emit one vector from a power-of-two number of equally wide ones."""
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [
            shuffle(builder, a, b, lanes) for a, b in zip(parts[::2], parts[1::2], strict=True)
        ]
    return parts[0]


def emit_any_lane(builder: Any, mask: Any) -> Any:
    """Emit `any_lane`. Registers are joined by `or`, which is cheaper than in a row."""
    while (width := mask.type.count // 2) >= REGISTER_LANES:
        mask = builder.or_(*(shuffle(builder, mask, mask, range(k, k + width)) for k in (0, width)))
    bits = ir.IntType(mask.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


lower_builtin(any_lane, VectorType)(lambda _, builder, __, values: emit_any_lane(builder, *values))


@lower_builtin(splat, types.Number)
def _lower_splat(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


@lower_builtin(quarters, VectorType)
def _lower_quarters(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    whole, width = values[0], signature.args[0].width // 4
    parts = [shuffle(builder, whole, whole, range(k * width, (k + 1) * width)) for k in range(4)]
    return context.make_tuple(builder, signature.return_type, parts)


@lower_builtin(join, VectorType, VectorType, VectorType, VectorType)
def _lower_join(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return concatenate(builder, values)
