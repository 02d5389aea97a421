"""Proximal policy optimisation, by Schulman et al., of a mirrored actor and critic.

The actor's first outputs, even and odd, are the means of two actions. Its second even output is
taught to estimate a number that it cannot sense. The critic reads more inputs than the actor.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array
from hotlap.optimise.gradients.mirrored import SAMPLES_AT_ONCE, Room, Weights, backward, forward
from hotlap.optimise.gradients.soap import Soap

# The columns of a decision's notes. A nudge is what exploring added to an action's mean.
MEAN, ODD_MEAN, NUDGE, ODD_NUDGE, ESTIMATE, REWARD, IS_LESSON, IS_END, ADVANTAGE, WORTH = range(10)
NOTES = 10

_DISCOUNT, _TRACE, _CLIP = 0.985, 0.92, 0.2
_BATCH, _PARTS = 120 * SAMPLES_AT_ONCE, 4  # Threads share the parts.
_ESTIMATE_WEIGHT, _BOUND_WEIGHT, _BOUND = 0.3, 0.3, 1.3

Map = Callable[..., Iterable[Any]]


class Decisions(NamedTuple):
    inputs: Array  # By step, agent, half and input.
    notes: Array  # By step, agent and column.


class Scales(NamedTuple):
    sigmas: Array  # Of the nudges.
    usual: float  # The advantages' mean and deviation.
    spread: float


@kernel
def _look_back(notes: Array, values: Array, discount: float, trace: float) -> None:
    """Generalised advantage estimation. The last step only lends its value."""
    for agent in range(notes.shape[1]):
        notes[-1, agent, IS_LESSON] = advantage = 0.0
        for step in range(len(notes) - 2, -1, -1):
            note, value = notes[step, agent], values[step, agent]
            later = discount * (values[step + 1, agent] + trace * advantage)
            advantage = note[REWARD] - value + (0.0 if note[IS_END] else later)
            advantage = advantage if note[IS_LESSON] else 0.0
            note[ADVANTAGE], note[WORTH] = advantage, advantage + value


@inline
def _take(inputs: Array, chosen: Array, taken: Array) -> None:
    for sample in range(len(chosen)):
        for half in range(2):
            source, target = inputs[chosen[sample], half], taken[half, sample]
            for index in range(len(target)):
                target[index] = source[index]


@inline
def _actor_slopes(outputs: Array, notes: Array, chosen: Array, scales: Scales) -> None:
    """Replace the outputs by the loss's slopes there."""
    sigmas, usual, spread = scales
    for sample in range(len(chosen)):
        note, mean, odd_mean = notes[chosen[sample]], outputs[0, sample, 0], outputs[1, sample, 0]
        miss = (note[MEAN] + note[NUDGE] - mean) / sigmas[0]
        odd_miss = (note[ODD_MEAN] + note[ODD_NUDGE] - odd_mean) / sigmas[1]
        before = (note[NUDGE] / sigmas[0]) ** 2 + (note[ODD_NUDGE] / sigmas[1]) ** 2
        ratio = np.exp(min(0.5 * (before - miss * miss - odd_miss * odd_miss), 1.0))
        advantage = (note[ADVANTAGE] - usual) / spread
        is_clipped = ratio > 1 + _CLIP if advantage > 0 else ratio < 1 - _CLIP
        pull = 0.0 if is_clipped else ratio * advantage
        # Far beyond its range, no nudge would change the even action, and nothing would be learnt.
        beyond = mean - min(max(mean, -_BOUND), _BOUND)
        outputs[0, sample, 0] = _BOUND_WEIGHT * beyond - pull * miss / sigmas[0]
        outputs[1, sample, 0] = -pull * odd_miss / sigmas[1]
        outputs[0, sample, 1] = _ESTIMATE_WEIGHT * (outputs[0, sample, 1] - note[ESTIMATE])
        outputs[1, sample, 1] = 0.0


@kernel
def _find_values(
    critic: Weights, room: Room, inputs: Array, taken: Array, chosen: Array, values: Array
) -> None:
    for first in range(0, len(chosen), SAMPLES_AT_ONCE):
        some = chosen[first : first + SAMPLES_AT_ONCE]
        _take(inputs, some, taken)
        forward(critic, taken, room)
        for sample in range(len(some)):
            values[first + sample] = room.outputs[0, sample, 0]


@kernel
def _add_gradients(
    actor: tuple[Weights, Room, Weights],
    critic: tuple[Weights, Room, Weights],
    decisions: Decisions,
    taken: Array,
    chosen: Array,
    scales: Scales,
) -> None:
    """Each network comes with its room and its gradient."""
    for first in range(0, len(chosen), SAMPLES_AT_ONCE):
        some = chosen[first : first + SAMPLES_AT_ONCE]
        _take(decisions.inputs, some, taken)
        forward(actor[0], taken, actor[1])
        _actor_slopes(actor[1].outputs, decisions.notes, some, scales)
        backward(actor[0], taken, actor[1], actor[2])
        forward(critic[0], taken, critic[1])
        values = critic[1].outputs
        for sample in range(len(some)):
            values[0, sample, 0] -= decisions.notes[some[sample], WORTH]
            values[1, sample, 0] = 0.0
        backward(critic[0], taken, critic[1], critic[2])


def _in_rows(decisions: Decisions) -> Decisions:
    inputs, notes = decisions
    return Decisions(inputs.reshape(-1, *inputs.shape[-2:]), notes.reshape(-1, NOTES))


class Ppo:
    """Changes both networks in place."""

    def __init__(self, actor: Sequence[Array], critic: Sequence[Array]) -> None:
        self.actor, self.critic = actor, critic
        self._optimisers = Soap(actor), Soap(critic)
        self._weights = [Weights.of(actor), Weights.of(critic)]

    def _room_for_inputs(self) -> Array:
        return np.zeros((2, SAMPLES_AT_ONCE, self.critic[0].shape[1]), np.float32)

    def judge(self, decisions: Decisions) -> None:
        """Fill in the advantage and the worth of each decision."""
        inputs, critic = _in_rows(decisions).inputs, self._weights[1]
        values, rows = np.empty(len(inputs), np.float32), np.arange(len(inputs))
        _find_values(critic, critic.room(), inputs, self._room_for_inputs(), rows, values)
        _look_back(decisions.notes, values.reshape(decisions.notes.shape[:2]), _DISCOUNT, _TRACE)

    def _gradients(self, decisions: Decisions, scales: Scales, chosen: Array) -> list[list[Array]]:
        actor, critic = ((each, each.room(), each.zeros()) for each in self._weights)
        _add_gradients(actor, critic, decisions, self._room_for_inputs(), chosen, scales)
        return [actor[2].network(), critic[2].network()]

    def learn(
        self, decisions: Decisions, sigmas: Array, rates: Sequence[float], rng: Generator, each: Map
    ) -> None:
        """Learn once from each judged decision, since new ones cost no more than a second look.

        Args:
            decisions: They may have more axes in front.
            sigmas: The deviations that the nudges had.
            rates: The actor's and the critic's.
            each: Something like `map`, which may use threads.
        """
        decisions = _in_rows(decisions)
        lessons = np.flatnonzero(decisions.notes[:, IS_LESSON])
        if len(lessons) < _BATCH:
            return
        advantages = decisions.notes[lessons, ADVANTAGE]
        scales = Scales(sigmas, float(advantages.mean()), float(advantages.std()) + 1e-6)
        order = rng.permutation(lessons)[: len(lessons) // _BATCH * _BATCH]
        for batch in order.reshape(-1, _PARTS, _BATCH // _PARTS):
            found = zip(*each(partial(self._gradients, decisions, scales), batch), strict=True)
            for optimiser, parts, rate in zip(self._optimisers, found, rates, strict=True):
                optimiser.step([np.sum(own, 0) / _BATCH for own in zip(*parts, strict=True)], rate)
            self._weights = [Weights.of(self.actor), Weights.of(self.critic)]
