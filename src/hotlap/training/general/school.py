"""One round of learning after another: heats on many tracks, and then a step of PPO."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from hotlap.compiled.records import Array
from hotlap.optimise.gradients import ppo
from hotlap.policies.dense.network import packed
from hotlap.policies.policy import Fit
from hotlap.training.general.circuits import Syllabus
from hotlap.training.general.heats import CARS, Heat, Mileage
from hotlap.training.general.rewards import CRITIC_INPUTS
from hotlap.training.scoring import Variation

# A round drives some of the open heats, so that the next one meets other tracks.
HEATS, OPEN_HEATS, STEPS = 24, 96, 48
# Of the pedal's and the steering's nudges, at the start and the end. When the network learns how
# far to explore, it stops too soon.
FIRST_SIGMAS, LAST_SIGMAS = np.array([0.6, 0.4]), np.array([0.15, 0.08])
FIRST_RATE, LAST_RATE, CRITIC_HASTE = 1.5e-3, 1e-5, 2.0


class School(ExitStack):
    """It changes the learner's networks in place. It holds threads, so use it in a `with`."""

    def __init__(
        self,
        learner: ppo.Ppo,
        fit: Fit,
        syllabus: Syllabus,
        variation: Variation,
        rng: np.random.Generator,
        workers: int,
    ) -> None:
        super().__init__()
        self._learner, self._fit, self._syllabus = learner, fit, syllabus
        self._variation, self._rng = variation, rng
        self._each = self.enter_context(ThreadPoolExecutor(workers)).map
        self._heats: dict[int, Heat] = {}
        self._inputs = np.zeros((HEATS, STEPS, CARS, 2, CRITIC_INPUTS), np.float32)
        self._notes = np.zeros((HEATS, STEPS, CARS, ppo.NOTES), np.float32)
        fit.shared[:] = packed(learner.actor)

    def _drive(self, row: int, slot: int, track: int | None, seed: int, sigmas: Array) -> Mileage:
        if track is not None:
            circuit, rng = self._syllabus.circuit(track), np.random.default_rng(seed)
            self._heats[slot] = Heat(circuit, self._fit, self._variation, rng)
        decisions = ppo.Decisions(self._inputs[row], self._notes[row])
        mileage = self._heats[slot].drive(decisions, sigmas)
        self._learner.judge(decisions)
        return mileage

    def round(self, share: float, *, only_critic: bool = False) -> tuple[Mileage, Mileage]:
        """Learn, when this share of the course is over. Returns the sums alone and in traffic."""
        rng, heats, syllabus = self._rng, self._heats, self._syllabus
        sigmas = (FIRST_SIGMAS ** (1 - share) * LAST_SIGMAS**share).astype(np.float32)
        slots = rng.permutation(OPEN_HEATS)[:HEATS].tolist()
        tracks = [
            None if k in heats and heats[k].rounds_left else syllabus.draw(rng) for k in slots
        ]
        seeds = rng.integers(2**63, size=HEATS).tolist()
        found = list(self._each(self._drive, range(HEATS), slots, tracks, seeds, [sigmas] * HEATS))
        alone, in_traffic = [Mileage()], [Mileage()]
        for slot, mileage in zip(slots, found, strict=True):
            (alone if heats[slot].kind == "alone" else in_traffic).append(mileage)
            if heats[slot].kind == "alone":
                syllabus.note(heats[slot].circuit, mileage.faults, mileage.driven_m)
        rate = LAST_RATE + FIRST_RATE * (1 - share)
        rates = 0.0 if only_critic else rate, CRITIC_HASTE * rate
        self._learner.learn(
            ppo.Decisions(self._inputs, self._notes), sigmas, rates, rng, self._each
        )
        self._fit.shared[:] = packed(self._learner.actor)
        return summed(alone), summed(in_traffic)


def summed(mileages: Sequence[Mileage]) -> Mileage:
    return Mileage(*map(sum, zip(*mileages, strict=True)))
