"""A dense network that treats left and right alike, by construction.

Each unit has a twin that sees the world in a mirror. A layer works on the twins' sums, which are
even, and their differences, which are odd. That takes half the weights, and half the time.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.matrices import COLUMNS_AT_ONCE, ROWS_AT_ONCE, weighted_sums
from hotlap.compiled.memory import row, set_row
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import maximum
from hotlap.policies.dense.inputs import INPUTS
from hotlap.policies.policy import MAX_PARAMETER
from hotlap.validation import Model

MAX_PAIRS, MAX_LAYERS, OUTPUTS = 96, 6, 2
# The rows of a car's `values`. Each of these is an even half, and then an odd one.
_SUMS = 2 * INPUTS
_UNITS = _SUMS + 2 * MAX_PAIRS
VALUES = _UNITS + 2 * MAX_PAIRS
EVEN_OUTPUTS, ODD_OUTPUTS = _SUMS, _SUMS + MAX_PAIRS

Row = tuple[Annotated[float, Field(ge=-MAX_PARAMETER, le=MAX_PARAMETER)], ...]


class Layer(Model):
    """Each matrix has a row for each pair of units, and a column for each pair of inputs."""

    even: tuple[Row, ...]
    odd: tuple[Row, ...]
    biases: Row


class DenseNetwork(Model):
    layers: Annotated[tuple[Layer, ...], Field(min_length=2, max_length=MAX_LAYERS)]

    @model_validator(mode="after")
    def _joined(self) -> Self:
        pairs, inputs = self.pairs, INPUTS
        if pairs % COLUMNS_AT_ONCE or not 0 < pairs <= MAX_PAIRS:
            raise ValueError(f"its layers must have 32, 64 or {MAX_PAIRS} pairs of units")
        for number, layer in enumerate(self.layers, 1):
            rows = pairs if number < len(self.layers) else OUTPUTS
            sizes = {len(layer.even), len(layer.odd), len(layer.biases)}
            if sizes != {rows} or {*map(len, layer.even), *map(len, layer.odd)} != {inputs}:
                raise ValueError(f"layer {number} must have {rows} rows of {inputs} weights")
            inputs = pairs
        return self

    @property
    def pairs(self) -> int:
        return len(self.layers[0].biases)

    def arrays(self) -> list[Array]:
        """Each layer's weights as [half, input, output], and then its biases."""
        return [
            np.ascontiguousarray(each, np.float32)
            for layer in self.layers
            for each in (np.transpose([layer.even, layer.odd], (0, 2, 1)), layer.biases)
        ]

    @classmethod
    def from_arrays(cls, arrays: Sequence[Array]) -> Self:
        def listed(values: Array) -> Any:
            return values.astype(float).round(5).tolist()

        layers = zip(arrays[::2], arrays[1::2], strict=True)
        return cls(
            layers=tuple(
                Layer(even=listed(weights[0].T), odd=listed(weights[1].T), biases=listed(biases))
                for weights, biases in layers
            )
        )


def packed(arrays: Sequence[Array]) -> Array:
    """The table that `run_network` reads: each layer's even rows, its odd rows, and its biases."""
    columns, parts = max(INPUTS, len(arrays[1])), []
    for weights, biases in zip(arrays[::2], arrays[1::2], strict=True):
        rows = max(len(biases), ROWS_AT_ONCE)
        parts.append(part := np.zeros((2 * rows + 1, columns), np.float32))
        part[:-1].reshape(2, rows, columns)[:, : len(biases), : weights.shape[1]] = weights.mT
        part[-1, : len(biases)] = biases
    return np.concatenate(parts)


@inline
def run_network(weights: Array, values: Array, layers: int, pairs: int) -> None:
    """From the inputs in the first rows of `values`, fill `EVEN_OUTPUTS` and `ODD_OUTPUTS`."""
    at, first, count, apart = 0, 0, INPUTS, INPUTS
    for layer in range(layers):
        rows = pairs if layer < layers - 1 else ROWS_AT_ONCE
        even, odd = weights[at : at + rows], weights[at + rows : at + 2 * rows]
        weighted_sums(even, values, first, count, EVEN_OUTPUTS)
        weighted_sums(odd, values, first + apart, count, ODD_OUTPUTS)
        biases = weights[at + 2 * rows]
        for unit in range(rows):
            total = row(values, EVEN_OUTPUTS + unit) + biases[unit]
            lean = row(values, ODD_OUTPUTS + unit)
            own, twin = maximum(total + lean, 0.0), maximum(total - lean, 0.0)
            set_row(values, EVEN_OUTPUTS + unit, total)
            set_row(values, _UNITS + unit, own + twin)
            set_row(values, _UNITS + MAX_PAIRS + unit, own - twin)
        at, first, count, apart = at + 2 * rows + 1, _UNITS, pairs, MAX_PAIRS
