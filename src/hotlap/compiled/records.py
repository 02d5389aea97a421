"""Named fields in plain arrays: a class's annotations become a NumPy structured dtype.

Compiled code reads `record.field`; Python reads `array["field"]`.
"""

import functools
import math
from typing import Annotated, Any, TypeAlias, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from hotlap.compiled.vectors import Vector

Array: TypeAlias = NDArray[Any]

# In a shape, this stands for the number of cars in a block, which `Record.zeros` is told.
LANES = -1

Float32 = Annotated[float, np.float32]
Float64 = Annotated[float, np.float64]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Flag = Annotated[bool, np.bool_]
PerCar = Annotated[Vector, (np.float32, (LANES,))]
PrecisePerCar = Annotated[Vector, (np.float64, (LANES,))]
# Front right, front left, rear right, rear left.
PerWheel = Annotated[Vector, (np.float32, (4, LANES))]

_CACHE_LINE_BYTES = 64


def _on_cache_lines(fields: list[tuple[str, Any]]) -> np.dtype[Any]:
    """A layout in which no vector straddles two cache lines."""
    names, kinds = zip(*fields, strict=True)
    offsets, end = [], 0
    for kind in kinds:
        size = np.dtype(kind).itemsize
        offsets.append(end + -end % math.gcd(size, _CACHE_LINE_BYTES))
        end = offsets[-1] + size
    size = end + -end % _CACHE_LINE_BYTES
    layout = {"names": names, "formats": kinds, "offsets": offsets, "itemsize": size}
    return np.dtype(layout, align=True)  # type: ignore[call-overload]


class Record:
    """Subclass this and annotate the fields. It is never instantiated; see `zeros`."""

    @classmethod
    @functools.cache
    def dtype(cls, lanes: int = 1) -> np.dtype[Any]:
        """With 0 lanes the layout is that of one, and the fields have no axis for lanes."""
        fields = []
        for name, hint in get_type_hints(cls, include_extras=True).items():
            kind = hint.__metadata__[0] if get_origin(hint) is Annotated else hint.dtype(lanes)
            if isinstance(kind, tuple):
                shape = (lanes if size == LANES else size for size in kind[1])
                kind = kind[0], tuple(filter(None, shape))
            fields.append((name, kind))
        return np.dtype(fields, align=True) if lanes <= 1 else _on_cache_lines(fields)

    @classmethod
    def zeros(cls, count: int, lanes: int = 1) -> Array:
        """An array of zeroed records."""
        return aligned_zeros((count,), cls.dtype(lanes))


def aligned_zeros(shape: tuple[int, ...], kind: Any) -> Array:
    """An array of zeros that starts on a cache line, where vectors load fastest."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return np.ndarray(shape, kind, memory, start)
