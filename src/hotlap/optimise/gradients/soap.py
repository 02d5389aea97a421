"""SOAP, by Vyas et al.: Adam, along the principal axes of each matrix's gradients.

Neighbouring beams read nearly the same, so the axes matter far more than they cost.
"""

from collections.abc import Sequence

import numpy as np

from hotlap.compiled.records import Array

_MOMENTUM, _MEMORY, _TINY = 0.9, 0.99, 1e-12
_MOST_SLOPE = 1e4  # Only wild weights, as in an edited file, give more. Its square must be finite.
_STEPS_PER_AXES, _WARM_UP_STEPS = 20, 30


class _Matrices:
    """The optimiser's state for a stack of matrices."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._mean, self._square = np.zeros((2, *shape), np.float32)
        self._spreads = [np.zeros((shape[0], size, size), np.float32) for size in shape[1:]]
        self._axes = [each + np.eye(each.shape[1], dtype=np.float32) for each in self._spreads]

    def _turn_axes(self) -> None:
        old = self._axes
        self._axes = [np.linalg.eigh(each)[1] for each in self._spreads]
        left, right = (np.square(new.mT @ was) for new, was in zip(self._axes, old, strict=True))
        self._square = left @ self._square @ right.mT

    def direction(self, gradient: Array, step: int) -> Array:
        for spread, side in zip(self._spreads, (gradient, gradient.mT), strict=True):
            spread += (1 - _MEMORY) * (side @ side.mT - spread)
        if step % _STEPS_PER_AXES == 1:
            self._turn_axes()
        left, right = self._axes
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _MEMORY) * (np.square(left.mT @ gradient @ right) - self._square)
        size = np.sqrt(self._square / (1 - _MEMORY**step)) + _TINY
        return left @ (left.mT @ self._mean @ right / size) @ right.mT


def _stacked(array: Array) -> Array:
    """Biases become matrices of one number each, for which this is plain Adam."""
    return array if array.ndim == 3 else array.reshape(-1, 1, 1)


class Soap:
    """Changes the arrays in place. It soon learns its state, so a checkpoint need not keep that."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self._arrays, self._steps = list(map(_stacked, arrays)), 0
        self._states = [_Matrices(each.shape) for each in self._arrays]

    def step(self, gradients: Sequence[Array], rate: float) -> None:
        self._steps += 1
        rate *= min(self._steps / _WARM_UP_STEPS, 1.0)
        for array, state, gradient in zip(self._arrays, self._states, gradients, strict=True):
            tame = np.nan_to_num(_stacked(gradient)).clip(-_MOST_SLOPE, _MOST_SLOPE)
            array -= rate * state.direction(tame, self._steps)
