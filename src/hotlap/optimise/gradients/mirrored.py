"""A dense network with mirror symmetry, on many samples at once, and its gradient.

Values are arrays of [half, sample, unit], with the even half first. A network is a list with each
layer's weights, as [half, input, output], and then its biases, which only the even half has. Its
hidden layers are all of one size.

The matrices are so small that a library's calls would cost as much as their arithmetic, and its
threads would wait on one another. So whole batches are worked in one kernel.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hotlap.compiled.kernel import inline, subroutine
from hotlap.compiled.matrices import add_product
from hotlap.compiled.records import Array, aligned_zeros

SAMPLES_AT_ONCE = 48  # Their values stay in the cache.
_ZERO = np.float32(0)


def _aligned(array: Array) -> Array:
    copy = aligned_zeros(array.shape, np.float32)
    copy[:] = array
    return copy


def random_network(sizes: Sequence[int], rng: np.random.Generator) -> list[Array]:
    """A network with so many pairs in each layer, whose outputs are all near zero."""
    arrays = []
    for inputs, outputs in itertools.pairwise(sizes):
        arrays += [rng.normal(0, (2 * inputs) ** -0.5, (2, inputs, outputs)), np.zeros(outputs)]
    arrays[-2] *= 0.02
    return [each.astype(np.float32) for each in arrays]


class Weights(NamedTuple):
    """A copy of a network, laid out for `forward` and `backward`, or a gradient of that shape."""

    first: Array
    hidden: Array  # The later layers but the last, stacked.
    biases: Array  # Of all these.
    last: Array  # As [half, output, input].
    last_biases: Array
    backwards: Array  # The transposes of `hidden`.

    @classmethod
    def of(cls, network: Sequence[Array]) -> Self:
        pairs = len(network[1])
        hidden = np.reshape(network[2:-2:2], (-1, 2, pairs, pairs))
        parts = (
            network[0],
            hidden,
            np.array(network[1:-1:2]),
            network[-2].mT,
            network[-1],
            hidden.mT,
        )
        return cls(*map(_aligned, parts))

    def zeros(self) -> Self:
        return type(self)(*(aligned_zeros(each.shape, np.float32) for each in self))

    def network(self) -> list[Array]:
        layers = zip([self.first, *self.hidden], self.biases, strict=True)
        return [*itertools.chain(*layers), self.last.mT, self.last_biases]

    def room(self) -> "Room":
        (layers, pairs), outputs = self.biases.shape, len(self.last_biases)
        units, slopes = (
            aligned_zeros((n, 2, SAMPLES_AT_ONCE, pairs), np.float32) for n in (layers, 2)
        )
        return Room(units, np.zeros((2, SAMPLES_AT_ONCE, outputs), np.float32), slopes)


class Room(NamedTuple):
    """What one thread works in."""

    units: Array  # By hidden layer.
    outputs: Array  # `forward` fills these, and `backward` takes the loss's slopes from them.
    slopes: Array


@inline
def _fire(sums: Array) -> None:
    for sample in range(SAMPLES_AT_ONCE):
        even, odd = sums[0, sample], sums[1, sample]
        for unit in range(len(even)):
            own, twin = max(even[unit] + odd[unit], _ZERO), max(even[unit] - odd[unit], _ZERO)
            even[unit], odd[unit] = own + twin, own - twin


@subroutine
def forward(weights: Weights, inputs: Array, room: Room) -> None:
    """Work out `room.outputs`. Any columns of `inputs` beyond the network's are ignored."""
    for layer in range(len(weights.biases)):
        sums, biases = room.units[layer], weights.biases[layer]
        for sample in range(SAMPLES_AT_ONCE):
            even, odd = sums[0, sample], sums[1, sample]
            for unit in range(len(biases)):
                even[unit], odd[unit] = biases[unit], _ZERO
        for half in range(2):
            if layer:
                add_product(
                    sums[half], room.units[layer - 1, half], weights.hidden[layer - 1, half]
                )
            else:
                add_product(
                    sums[half], inputs[half, :, : weights.first.shape[1]], weights.first[half]
                )
        _fire(sums)
    units = room.units[-1]
    for output in range(len(weights.last_biases)):
        own_even, own_odd = weights.last[0, output], weights.last[1, output]
        for sample in range(SAMPLES_AT_ONCE):
            even, odd, total, lean = units[0, sample], units[1, sample], _ZERO, _ZERO
            for unit in range(len(even)):
                total += even[unit] * own_even[unit]
                lean += odd[unit] * own_odd[unit]
            room.outputs[0, sample, output] = total + weights.last_biases[output]
            room.outputs[1, sample, output] = lean


@inline
def _blame_last(weights: Weights, room: Room, slopes: Array, gradient: Weights) -> None:
    for half in range(2):
        for output in range(len(weights.last_biases)):
            own, sums = weights.last[half, output], gradient.last[half, output]
            for sample in range(SAMPLES_AT_ONCE):
                slope, units = room.outputs[half, sample, output], room.units[-1, half, sample]
                gradient.last_biases[output] += _ZERO if half else slope
                earlier = slopes[half, sample]
                for unit in range(len(own)):
                    sums[unit] += slope * units[unit]
                    earlier[unit] += slope * own[unit]


@inline
def _blame_firing(slopes: Array, units: Array, bias_slopes: Array) -> None:
    """Carry slopes back through `_fire`, which gave these `units`."""
    for sample in range(SAMPLES_AT_ONCE):
        even, odd = slopes[0, sample], slopes[1, sample]
        total, lean = units[0, sample], units[1, sample]
        for unit in range(len(bias_slopes)):
            own = (even[unit] + odd[unit]) * np.float32(total[unit] > -lean[unit])
            twin = (even[unit] - odd[unit]) * np.float32(total[unit] > lean[unit])
            even[unit], odd[unit] = own + twin, own - twin
            bias_slopes[unit] += own + twin


@inline
def _clear(slopes: Array) -> None:
    for half in range(2):
        for sample in range(SAMPLES_AT_ONCE):
            own = slopes[half, sample]
            for unit in range(len(own)):
                own[unit] = _ZERO


@subroutine
def backward(weights: Weights, inputs: Array, room: Room, gradient: Weights) -> None:
    """After `forward`, add to the gradient of a loss whose slopes are now in `room.outputs`."""
    last = len(weights.biases) - 1
    _clear(room.slopes[last % 2])
    _blame_last(weights, room, room.slopes[last % 2], gradient)
    for layer in range(last, 0, -1):
        slopes, earlier = room.slopes[layer % 2], room.slopes[1 - layer % 2]
        _blame_firing(slopes, room.units[layer], gradient.biases[layer])
        _clear(earlier)
        for half in range(2):
            add_product(
                gradient.hidden[layer - 1, half], room.units[layer - 1, half].T, slopes[half]
            )
            add_product(earlier[half], slopes[half], weights.backwards[layer - 1, half])
    _blame_firing(room.slopes[0], room.units[0], gradient.biases[0])
    for half in range(2):
        add_product(gradient.first[half], inputs[half].T, room.slopes[0, half])
