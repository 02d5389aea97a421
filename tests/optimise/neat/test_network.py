import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap import InputError, Network
from hotlap.optimise.neat.network import wire_genome
from hotlap.types import Genome


def sigmoid(x):
    return 1 / (1 + math.exp(-4.924273 * x))


def genome(*links, inputs=1, outputs=1):
    return Genome(
        inputs=inputs, outputs=outputs, links=[(k, *link) for k, link in enumerate(links)]
    )


def test_a_hidden_layer_delays_by_one_step():
    network = Network(genome((0, 7, 0.5), (7, 2, -1.0), (1, 2, 0.25)))
    settled = sigmoid(0.25 - sigmoid(0.5))
    assert network.step([[1], [1]])[:, 0] == pytest.approx([sigmoid(0.25), settled], abs=1e-5)
    assert network.evaluate([1]) == pytest.approx([settled], abs=1e-5)


def test_a_recurrent_link_remembers_until_reset():
    network = Network(genome((0, 2, 1.0), (2, 2, -1.0, True, True)))
    first = network.step([0.2])[0]
    assert network.step([0.2])[0] == pytest.approx(sigmoid(0.2 - first), abs=1e-5)
    network.reset()
    assert network.step([0.2])[0] == first


def test_dead_ends_and_unfed_nodes_are_pruned():
    wasteful = genome((0, 2, 1.0), (0, 5, 1.0), (6, 2, 3.0), (0, 8, 1.0, False), (8, 2, 2.0))
    assert len(wire_genome(wasteful).weights) == 1
    assert Network(wasteful).evaluate([0.3]) == pytest.approx([sigmoid(0.3)], abs=1e-5)


@given(st.integers(0, 10**6), st.integers(0, 30))
def test_any_network_steps_as_the_plain_definition_does(seed, hidden):
    rng = np.random.default_rng(seed)
    nodes = 6 + hidden
    weights = rng.uniform(-1, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < 0.2)
    weights[3], weights[:, :4] = 0.1, 0
    links = [(int(a), int(b), weights[a, b]) for a, b in zip(*weights.nonzero(), strict=True)]
    network, values = Network(genome(*links, inputs=3, outputs=2)), np.zeros(nodes)
    for inputs in rng.uniform(-1, 1, (4, 3)):
        values[:4] = *inputs, 1
        values[4:] = [sigmoid(total) for total in (values @ weights)[4:]]
        assert network.step(inputs) == pytest.approx(values[4:6], abs=1e-3)


def test_wrong_inputs_and_wrong_genomes_are_refused():
    with pytest.raises(InputError, match="expected 1"):
        Network(genome((0, 2, 1.0))).step([1, 2])
    with pytest.raises(ValueError, match="into an input"):
        genome((2, 0, 1.0))
