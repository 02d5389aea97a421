"""Choosing among adapted drivers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotlap.policies.dense.driver import DenseDriver
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.scoring import WALL_MARGIN_M, Variation
from hotlap.training.trial import cost_s

_CONDITIONS, _GRID_PLACES, _LAPS = 16, 8, 3
_HOPELESS_MS = 60_000
_PER_UNCLEAN_CONDITION = 0.02  # Of a lap's time.


def ranked(
    drivers: Sequence[DenseDriver], scenario: Scenario, variation: Variation, workers: int | None
) -> list[DenseDriver]:
    """The best first, by their laps from the grid. On the simulator each drives under varied
    conditions and from several places on the grid, and every fault costs it."""
    assert scenario.track
    each = _CONDITIONS if scenario.traits.is_compiled else 1
    numbers = np.tile(np.arange(each), len(drivers))
    slots = np.array([(*scenario.track.grid_slot(k % _GRID_PLACES), 0.0) for k in numbers])
    wider = replace(scenario, margin_m=WALL_MARGIN_M / 2)
    with Evaluator(wider, drivers[0], len(numbers), workers) as evaluator:
        fits = [driver.fit(scenario.car, evaluator.fit) for driver in drivers]
        results = evaluator.evaluate(
            [fit for fit in fits for _ in range(each)],
            Limits(laps=_LAPS, recovery_ticks=_HOPELESS_MS // evaluator.tick_ms),
            start=slots.T[..., None],
            **variation.conditions(numbers),
        )
    costs_s = np.array([cost_s(x, _LAPS, scenario.track.length_m, None) for x in results.stints()])
    costs_s *= 1 + _PER_UNCLEAN_CONDITION * _CONDITIONS * ~results.clean
    return [
        drivers[index] for index in costs_s.reshape(-1, each).mean(axis=1).argsort(kind="stable")
    ]
