"""Networks: a genome pruned to the nodes that matter, as a matrix that vector code can step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.maths import growth
from hotlap.compiled.memory import load, store
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import WIDTH, Vector, splat, where
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome, to_genes, to_genome
from hotlap.optimise.neat.graph import include, position

STEEPNESS = 4.924273


def padded(neurons: int) -> int:
    return -(-neurons // WIDTH) * WIDTH


@inline
def _sigmoid(x: Vector) -> Vector:
    large = growth(STEEPNESS * abs(x))
    return where(x < 0.0, 1.0, large) / (1.0 + large)


@inline
def _weighed(weights: Array, start: int, values: Array, sources: int) -> Vector:
    total = splat(0.0)
    for source in range(sources):
        total += load(weights, start + source * WIDTH) * values[source]
    return total


@inline
def add_up(weights: Array, values: Array, sensors: int, neurons: int) -> None:
    """The first half of `activate`: each neuron's value becomes the sum of its inputs."""
    sources = sensors + neurons
    if neurons <= WIDTH:
        store(values, sensors, _weighed(weights, 0, values, sources))
        return
    spare = sources + WIDTH
    for first in range(0, neurons, WIDTH):
        store(values, spare + first, _weighed(weights, first * sources, values, sources))
    for first in range(0, neurons, WIDTH):
        store(values, sensors + first, load(values, spare + first))


@inline
def squash(values: Array, sensors: int, neurons: int) -> None:
    """The second half of `activate`."""
    store(values, sensors, _sigmoid(load(values, sensors)))
    for first in range(sensors + WIDTH, sensors + neurons, WIDTH):
        store(values, first, _sigmoid(load(values, first)))


@inline
def activate(weights: Array, values: Array, sensors: int, neurons: int) -> None:
    """One synchronous step: every neuron sums the old values, and then all take their new ones.

    `values` holds the sensors, the neurons (outputs first) and as much room again. `weights` holds,
    for each group of `WIDTH` neurons, one vector per source.
    """
    add_up(weights, values, sensors, neurons)
    squash(values, sensors, neurons)


@inline
def _fed(genes: Array, sensors: int, nodes: Array) -> int:
    """List the neurons that a sensor's signal reaches."""
    count, before = 0, -1
    while count != before:
        before = count
        for gene in genes:
            if gene.enabled and (gene.source < sensors or position(nodes, count, gene.source) >= 0):
                count = include(nodes, count, gene.target)
    return count


@kernel
def _list_neurons(genes: Array, sensors: int, outputs: int, nodes: Array) -> int:
    """List the outputs, then the hidden nodes that lie on a path from a sensor to an output."""
    neurons, fed = nodes[0], nodes[1]
    fed_count = _fed(genes, sensors, fed)
    for output in range(outputs):
        neurons[output] = sensors + output
    done, count = 0, outputs
    while done < count:
        for gene in genes:
            if (
                gene.enabled
                and gene.target == neurons[done]
                and position(fed, fed_count, gene.source) >= 0
            ):
                count = include(neurons, count, gene.source)
        done += 1
    return count


@kernel
def _fill_weights(genes: Array, sensors: int, neurons: Array, weights: Array) -> None:
    count = len(neurons)
    for gene in genes:
        target, neuron = (
            position(neurons, count, gene.target),
            position(neurons, count, gene.source),
        )
        if gene.enabled and target >= 0 and (gene.source < sensors or neuron >= 0):
            source = gene.source if gene.source < sensors else sensors + neuron
            lane = target % WIDTH
            weights[(target - lane) * (sensors + count) + source * WIDTH + lane] += gene.weight


@kernel
def _run(
    weights: Array, values: Array, neurons: int, settle: int, inputs: Array, outputs: Array
) -> None:
    """Step once for each row of inputs; or, from rest each time, `settle` times."""
    sensors = inputs.shape[1] + 1
    for row in range(len(inputs)):
        for index in range(sensors - 1):
            values[index] = inputs[row, index]
        values[sensors - 1] = 1.0
        for index in range(neurons if settle else 0):
            values[sensors + index] = 0.0
        for _ in range(max(settle, 1)):
            activate(weights, values, sensors, neurons)
        for index in range(outputs.shape[1]):
            outputs[row, index] = values[sensors + index]


def weight_matrix(weights: Array, sensors: int, neurons: int) -> Array:
    """A row per neuron, outputs first, and a column per input, the bias and each neuron."""
    sources = sensors + neurons
    groups = weights[: padded(neurons) * sources].reshape(-1, sources, WIDTH)
    return np.concatenate(groups.swapaxes(1, 2))[:neurons]


class Wiring(NamedTuple):
    """A genome and what `activate` needs of it."""

    genes: Array
    inputs: int
    outputs: int
    neurons: int
    weights: Array

    @property
    def value_count(self) -> int:
        return self.inputs + 1 + self.neurons + WIDTH + padded(self.neurons)

    @property
    def matrix(self) -> Array:
        return weight_matrix(self.weights, self.inputs + 1, self.neurons)


def wire(genes: Array, inputs: int, outputs: int) -> Wiring:
    nodes = np.empty((2, len(genes) + outputs), np.int32)
    neurons = _list_neurons(genes, inputs + 1, outputs, nodes)
    weights = np.zeros(padded(neurons) * (inputs + 1 + neurons), np.float32)
    _fill_weights(genes, inputs + 1, nodes[0, :neurons], weights)
    return Wiring(genes.copy(), inputs, outputs, neurons, weights)


def wire_genome(genome: Genome) -> Wiring:
    return wire(to_genes(genome), genome.inputs, genome.outputs)


class Network:
    """A genome, ready to run. Outputs lie in 0..1, and the bias is supplied."""

    def __init__(self, genome: Genome | Wiring) -> None:
        self._wiring = genome if isinstance(genome, Wiring) else wire_genome(genome)
        self._values = np.zeros(self._wiring.value_count, np.float32)

    @property
    def genome(self) -> Genome:
        return to_genome(self._wiring.genes, self._wiring.inputs, self._wiring.outputs)

    def step(self, inputs: ArrayLike) -> Array:
        """The outputs after one step, for control. A signal takes one step to cross each link.

        The network remembers its state until `reset`. Rows of inputs are successive steps.
        """
        return self._outputs_for(inputs, self._values, settle=0)

    def evaluate(self, inputs: ArrayLike) -> Array:
        """The outputs once signals have crossed the whole network from rest; a row for each row."""
        return self._outputs_for(inputs, np.zeros_like(self._values), settle=self._wiring.neurons)

    def reset(self) -> None:
        self._values[:] = 0

    def _outputs_for(self, inputs: ArrayLike, values: Array, settle: int) -> Array:
        wiring = self._wiring
        given = np.array(inputs, np.float32, order="C")
        if given.ndim not in (1, 2) or given.shape[-1] != wiring.inputs:
            raise InputError(f"inputs: expected {wiring.inputs} to a row, not shape {given.shape}")
        rows = given.reshape(-1, wiring.inputs)
        outputs = np.empty((len(rows), wiring.outputs))
        _run(wiring.weights, values, wiring.neurons, settle, rows, outputs)
        return outputs if given.ndim == 2 else outputs[0]
