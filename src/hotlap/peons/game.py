"""One game, from Python."""

from collections.abc import Sequence

import numpy as np

from hotlap.compiled.records import Array
from hotlap.peons.brain import NEURON_VALUES, WEIGHTS
from hotlap.peons.scenarios import SCENARIOS
from hotlap.peons.step import take_steps
from hotlap.peons.world import PEONS, SEATS, STEPS_PER_S, Field, Peons


def seated(networks: Array) -> Array:
    """From a row per peon, or one row for all, to a column per seat."""
    weights = np.zeros((WEIGHTS, SEATS), np.float32)
    weights.T[:PEONS] = networks
    return weights


class PeonGame:
    def __init__(
        self, networks: Array, scenario: int, rng: np.random.Generator, *, evolving: bool
    ) -> None:
        self._fields, self._fitness = Field.zeros(1), np.zeros(PEONS)
        self.field = self._fields[0]
        x, y, age, journey_steps, mines_found, reached = np.zeros((6, SEATS), np.float32)
        neurons, weights = np.zeros(NEURON_VALUES, np.float32), seated(networks)
        self.peons = Peons(x, y, age, journey_steps, mines_found, weights, reached, neurons)
        self.field["random_state"], self.field["evolving"] = rng.integers(2**63), evolving
        self.switch(scenario)
        self.field["enemy_x"], self.field["enemy_y"] = rng.random(2)

    def switch(self, scenario: int) -> None:
        """The peons and the enemy stay where they are."""
        chosen, field = SCENARIOS[scenario], self.field
        field["mines"], field["enemy"], field["last_mine"] = len(chosen.mines), chosen.enemy_kind, 0
        for mine, place in enumerate(chosen.mines):
            field["mine_x"][mine], field["mine_y"][mine] = place

    @property
    def networks(self) -> Array:
        return self.peons.weights.T[:PEONS].copy()

    @property
    def journeys(self) -> tuple[int, int]:
        """How many have ended at a mine, and how many in a death."""
        field = self.field
        return int(field["mines_found"]), int(field["caught"] + field["starved"])

    def step(self, steps: int) -> None:
        take_steps(self._fields, self.peons, self._fitness, steps)

    def play(self, scenarios: Sequence[int], seconds: int) -> Array:
        """Each scenario in turn for `seconds`. Returns `journeys` within each second."""
        totals = [self.journeys]
        for scenario in scenarios:
            self.switch(scenario)
            for _ in range(seconds):
                self.step(STEPS_PER_S)
                totals.append(self.journeys)
        return np.diff(totals, axis=0)


def survival_rate(journeys: Array) -> Array:
    """Of pairs of counts along the last axis. NaN where no journey ended."""
    ended = journeys.sum(axis=-1)
    return np.where(ended > 0, journeys[..., 0] / np.maximum(ended, 1), np.nan)
