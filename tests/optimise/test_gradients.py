import numpy as np
import pytest

from hotlap.compiled.kernel import kernel
from hotlap.optimise.gradients import ppo
from hotlap.optimise.gradients.mirrored import (
    SAMPLES_AT_ONCE,
    Weights,
    backward,
    forward,
    random_network,
)
from hotlap.optimise.gradients.soap import Soap


@kernel
def half_squares(weights, inputs, room, gradient):
    forward(weights, inputs, room)
    backward(weights, inputs, room, gradient)


def plainly(network, inputs):
    """The same network as an ordinary one of twice the width, on the inputs and their mirror."""
    own, twin = (inputs[0] + inputs[1]) / 2, (inputs[0] - inputs[1]) / 2
    for weights, biases in zip(network[::2], network[1::2], strict=True):
        alike, unlike = weights[0] + weights[1], weights[0] - weights[1]
        sums = own @ alike + twin @ unlike + biases, own @ unlike + twin @ alike + biases
        own, twin = np.maximum(sums, 0)
    return np.array([sums[0] + sums[1], sums[0] - sums[1]]) / 2


@pytest.mark.parametrize("sizes", [(8, 32, 1), (12, 64, 64, 64, 2)])
def test_the_outputs_and_the_gradient_are_those_of_a_plain_network(sizes):
    rng = np.random.default_rng(0)
    network = [each + rng.normal(0, 0.05, each.shape) for each in random_network(sizes, rng)]
    inputs = rng.normal(size=(2, SAMPLES_AT_ONCE, sizes[0])).astype(np.float32)
    weights = Weights.of(network)
    room, gradient = weights.room(), weights.zeros()
    half_squares(weights, inputs, room, gradient)
    np.testing.assert_allclose(room.outputs, plainly(network, inputs), atol=1e-4)
    for index, found in enumerate(gradient.network()):
        step = 1e-7 * rng.normal(size=found.shape)
        moved = ([a + way * step if a is network[index] else a for a in network] for way in (1, -1))
        higher, lower = (np.square(plainly(each, inputs)).sum() / 2 for each in moved)
        assert (found * step).sum() == pytest.approx((higher - lower) / 2, rel=2e-3)


def test_soap_beats_adam_on_inputs_that_rise_and_fall_together():
    rng = np.random.default_rng(0)
    inputs = (rng.normal(size=(500, 1)) + 0.1 * rng.normal(size=(500, 8))).astype(np.float32)
    truth = rng.normal(size=(8, 4)).astype(np.float32)
    # A flat array is taken for biases, which get plain Adam.
    both = [np.zeros((1, 8, 4), np.float32), np.zeros(32, np.float32)]
    optimiser = Soap(both)
    for step in range(600):
        misses = [each.reshape(8, 4) - truth for each in both]
        slopes = [inputs.T @ (inputs @ miss) / len(inputs) for miss in misses]
        optimiser.step([slopes[0][None], slopes[1].ravel()], 0.03 * (1 - step / 600))
    assert misses[0].std() < misses[1].std() / 3


def test_an_advantage_looks_no_further_than_the_end_of_a_run():
    rng = np.random.default_rng(0)
    critic = random_network((4, 32, 1), rng)
    critic[-2][:], critic[-1][:] = 0, 2
    decisions = ppo.Decisions(np.ones((4, 1, 2, 4), "f"), np.zeros((4, 1, ppo.NOTES), "f"))
    notes = decisions.notes[:, 0]
    notes[:, ppo.REWARD], notes[:, ppo.IS_LESSON], notes[1, ppo.IS_END] = [1, 5, 3, 9], 1, 1
    ppo.Ppo(random_network((4, 32, 2), rng), critic).judge(decisions)
    first = 1 + 0.985 * 2 - 2 + 0.985 * 0.92 * 3
    assert notes[:3, ppo.ADVANTAGE] == pytest.approx([first, 5 - 2, 3 + 0.985 * 2 - 2])
    assert notes[:, ppo.IS_LESSON].tolist() == [1, 1, 1, 0]
