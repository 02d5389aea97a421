"""Networks: a genome pruned to the nodes that matter, as a matrix that vector code can step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.linking import array_at
from hotlap.compiled.maths import growth
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Mask, Vector, VectorType, where
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome, include, position, to_genes, to_genome

STEEPNESS = 4.924273
_ONE_LANE = VectorType(1)


@inline
def _sigmoid(x: Vector) -> Vector:
    large = growth(STEEPNESS * abs(x))
    return where(x < 0.0, 1.0, large) / (1.0 + large)


@inline
def activate(weights: Array, values: Array, sensors: int, neurons: int, awake: Mask) -> None:
    """Step the network of each lane that is `awake`.

    Every neuron sums the old values, and then all take their new ones. `values` holds the sensors,
    the neurons (outputs first), and room for their next values.
    """
    sources = sensors + neurons
    for neuron in range(neurons):
        own = weights[neuron]
        total = own[0] * values[0]
        for source in range(1, sources):
            total += own[source] * values[source]
        values[sources + neuron] = where(awake, _sigmoid(total), values[sensors + neuron])
    for neuron in range(neurons):
        values[sensors + neuron] = values[sources + neuron]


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
def _find_cells(genes: Array, sensors: int, neurons: Array, cells: Array) -> None:
    count = len(neurons)
    for index in range(len(genes)):
        gene, cells[index] = genes[index], -1
        target = position(neurons, count, gene.target)
        neuron = position(neurons, count, gene.source)
        if gene.enabled and target >= 0 and (gene.source < sensors or neuron >= 0):
            source = gene.source if gene.source < sensors else sensors + neuron
            cells[index] = target * (sensors + count) + source


@kernel
def _run(weights: Array, values: Array, settle: int, inputs: Array, outputs: Array) -> None:
    """Step once for each row of inputs; or, from rest each time, `settle` times."""
    sensors, neurons = inputs.shape[1] + 1, len(weights)
    matrix = array_at(weights.ctypes.data, _ONE_LANE, weights.shape)
    lane = array_at(values.ctypes.data, _ONE_LANE, values.shape)
    for row in range(len(inputs)):
        for index in range(sensors - 1):
            values[index] = inputs[row, index]
        values[sensors - 1] = 1.0
        for index in range(neurons if settle else 0):
            values[sensors + index] = 0.0
        for _ in range(max(settle, 1)):
            activate(matrix, lane, sensors, neurons, lane[sensors - 1] > 0.0)
        for index in range(outputs.shape[1]):
            outputs[row, index] = values[sensors + index]


class Wiring(NamedTuple):
    """A genome and what `activate` needs of it."""

    genes: Array
    inputs: int
    outputs: int
    # A row per neuron, outputs first, and a column per input, the bias and each neuron.
    weights: Array
    cells: Array  # Each gene's place among the weights, counted row by row, or -1.

    def reweighted(self, weights: Array) -> Array:
        """A matrix for each row of other weights for the genes."""
        matrices = np.zeros((len(weights), self.weights.size + 1), np.float32)
        # Two genes may join the same nodes.
        np.add.at(matrices.T, self.cells, weights.T)
        return matrices[:, :-1].reshape(len(weights), *self.weights.shape)


def wire(genes: Array, inputs: int, outputs: int) -> Wiring:
    """Prune a genome's genes to the nodes that matter, and lay them out as a matrix."""
    nodes, cells = np.empty((2, len(genes) + outputs), np.int32), np.empty(len(genes), np.intp)
    neurons = _list_neurons(genes, inputs + 1, outputs, nodes)
    _find_cells(genes, inputs + 1, nodes[0, :neurons], cells)
    weights = np.zeros(neurons * (inputs + 1 + neurons) + 1, np.float32)
    np.add.at(weights, cells, genes["weight"])
    return Wiring(genes.copy(), inputs, outputs, weights[:-1].reshape(neurons, -1), cells)


def wire_genome(genome: Genome) -> Wiring:
    return wire(to_genes(genome), genome.inputs, genome.outputs)


class Network:
    """A genome, ready to run. Outputs lie in 0..1, and the bias is supplied."""

    def __init__(self, genome: Genome | Wiring) -> None:
        self._wiring = genome if isinstance(genome, Wiring) else wire_genome(genome)
        self._values = np.zeros(sum(self._wiring.weights.shape), np.float32)

    @property
    def genome(self) -> Genome:
        """The genome that it runs."""
        return to_genome(self._wiring.genes, self._wiring.inputs, self._wiring.outputs)

    def step(self, inputs: ArrayLike) -> Array:
        """The outputs after one step, for control. A signal takes one step to cross each link.

        The network remembers its state until `reset`. Rows of inputs are successive steps.
        Inputs of another size raise `InputError`.
        """
        return self._outputs_for(inputs, self._values, settle=0)

    def evaluate(self, inputs: ArrayLike) -> Array:
        """The outputs once signals have crossed the whole network from rest; a row for each row."""
        return self._outputs_for(inputs, np.zeros_like(self._values), len(self._wiring.weights))

    def reset(self) -> None:
        """Bring every neuron to rest."""
        self._values[:] = 0

    def _outputs_for(self, inputs: ArrayLike, values: Array, settle: int) -> Array:
        wiring = self._wiring
        given = np.array(inputs, np.float32, order="C")
        if given.ndim not in (1, 2) or given.shape[-1] != wiring.inputs:
            raise InputError(f"inputs: expected {wiring.inputs} to a row, not shape {given.shape}")
        rows = given.reshape(-1, wiring.inputs)
        outputs = np.empty((len(rows), wiring.outputs))
        _run(wiring.weights, values, settle, rows, outputs)
        return outputs if given.ndim == 2 else outputs[0]
