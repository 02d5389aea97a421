"""A float32 SIMD vector type for Numba, with NumPy's operators.

Code written with these is vector code by construction: it does not depend on LLVM's loop
vectoriser, and LLVM splits each vector to fit the machine's registers. Numbers are broadcast as
float32, and a narrow vector is repeated to the width of a wider one. Each function's Python body
says what it computes.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Operand: TypeAlias = Vector | float

# The width of vectors that are loaded from plain arrays.
WIDTH = 8
INT32 = ir.IntType(32)
_ROOT_BITS = 0x5F1FFFF9


class VectorType(types.Type):  # type: ignore[misc]
    """`width` float32 lanes, or as many booleans."""

    def __init__(self, width: int, *, mask: bool = False) -> None:
        self.width, self.mask = width, mask
        super().__init__(f"{'Mask' if mask else 'Vector'}{width}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        lane = ir.IntType(1) if kind.mask else ir.FloatType()
        super().__init__(manager, kind, ir.VectorType(lane, kind.width))


def shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """Emit the vector of the given lanes of `first` followed by `second`."""
    picks = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, picks)


@lower_cast(types.Number, VectorType)
def _broadcast(context: Any, builder: Any, source: Any, target: VectorType, value: Any) -> Any:
    number = context.cast(builder, value, source, types.float32)
    single = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, INT32(0))
    return shuffle(builder, single, single, [0] * target.width)


def _widen(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if not isinstance(kind, VectorType):
        return context.cast(builder, value, kind, VectorType(width))
    if kind.width == width:
        return value
    return shuffle(builder, value, value, [lane % kind.width for lane in range(width)])


def _width(kinds: Sequence[Any]) -> int:
    return max((kind.width for kind in kinds if isinstance(kind, VectorType)), default=0)


def _is_product(value: Any) -> bool:
    return getattr(value, "opname", None) == "fmul" and isinstance(value.type, ir.VectorType)


def _fuse(context: Any, builder: Any, pairs: Sequence[tuple[Any, Any]], *, subtract: bool) -> Any:
    """Emit a sum or difference that has a product in it as one multiply-add.

    Left to itself, LLVM fuses different products at each width, and a car must get the same result
    alone as in a batch. Here the source alone decides.
    """
    width, at = _width([kind for _, kind in pairs]), int(_is_product(pairs[1][0]))
    product, kind = pairs[at]
    a, b = (_widen(context, builder, factor, kind, width) for factor in product.operands)
    term = _widen(context, builder, *pairs[1 - at], width)
    if subtract:
        a, term = (builder.fneg(a), term) if at else (a, builder.fneg(term))
    return _llvm("fmuladd")(builder, a, b, term)


def _lanewise(function: Any, arity: int, emit: Callable[..., Any], *, mask: bool = False) -> None:
    """Teach Numba that `function` of vectors and numbers is `emit(builder, *vectors)`."""

    def result(*kinds: Any) -> VectorType | None:
        usable = all(isinstance(kind, VectorType | types.Number) for kind in kinds)
        return VectorType(_width(kinds), mask=mask) if usable and _width(kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = _width(signature.args)
        pairs = list(zip(values, signature.args, strict=True))
        if emit in (ir.IRBuilder.fadd, ir.IRBuilder.fsub) and any(map(_is_product, values)):
            return _fuse(context, builder, pairs, subtract=emit is ir.IRBuilder.fsub)
        return emit(builder, *(_widen(context, builder, *pair, width) for pair in pairs))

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


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        signature = ir.FunctionType(kind, [kind] * len(values))
        symbol = f"llvm.{name}.v{kind.count}f32"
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


for _name, _emit, _is_mask in [
    ("add", ir.IRBuilder.fadd, False),
    ("sub", ir.IRBuilder.fsub, False),
    ("mul", ir.IRBuilder.fmul, False),
    ("truediv", ir.IRBuilder.fdiv, False),
    ("and", ir.IRBuilder.and_, True),
    ("or", ir.IRBuilder.or_, True),
]:
    _lanewise(getattr(operator, f"__{_name}__"), 2, _emit, mask=_is_mask)
    _lanewise(getattr(operator, f"__i{_name}__"), 2, _emit, mask=_is_mask)
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _lanewise(getattr(operator, _name), 2, _comparison(_symbol), mask=True)
_lanewise(
    operator.invert, 1, lambda builder, a: builder.xor(a, a.type([1] * a.type.count)), mask=True
)
_lanewise(operator.neg, 1, ir.IRBuilder.fneg)
_lanewise(abs, 1, _llvm("fabs"))
_lanewise(sqrt, 1, _llvm("sqrt"))
_lanewise(rough_inverse_root, 1, _emit_rough_inverse_root)
_lanewise(floor, 1, _llvm("floor"))
_lanewise(copysign, 2, _llvm("copysign"))
_lanewise(minimum, 2, _pick("<"))
_lanewise(maximum, 2, _pick(">"))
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


@lower_builtin(any_lane, VectorType)
def _lower_any_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = ir.IntType(signature.args[0].width)
    return builder.icmp_unsigned("!=", builder.bitcast(values[0], bits), bits(0))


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
