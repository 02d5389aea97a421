"""Choosing among adapted drivers, and slowing one down to a target lap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotlap.compiled.records import Array
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.dense.notes import NO_LIMIT_M_S, TOP_SPEED, Notes
from hotlap.rollout.batch import Batch
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.scoring import WALL_MARGIN_M, Variation
from hotlap.training.trial import TIMED_LAPS, cost_s

_CONDITIONS, _GRID_PLACES, _LAPS = 16, 8, 3
_HOPELESS_MS = 60_000
_PER_UNCLEAN_CONDITION = 0.02  # Of a lap's time.
_PACE_TRIES, _PACE_TOLERANCE, _SLOWEST_M_S = 8, 0.001, 2.0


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


def _flying_lap(driver: DenseDriver, scenario: Scenario) -> tuple[float | None, Array]:
    """Its second lap's time, and what it sensed in that lap."""
    with scenario.open() as engine:
        results, readings = Batch(engine, [driver], [scenario.car]).record(Limits(laps=TIMED_LAPS))
    laps_s, seen = results.stints()[0].lap_times_s, readings["observation"]
    return laps_s[-1] if len(laps_s) == TIMED_LAPS else None, seen[seen["laps"] == TIMED_LAPS - 1]


def paced(driver: DenseDriver, scenario: Scenario, target_s: float) -> DenseDriver:
    """The driver held to one share of its own speed all round, so that it keeps its line and its
    rhythm. One that is not faster than the target is left as it is."""
    assert driver.notes
    lap_s, seen = _flying_lap(driver, scenario)
    if lap_s is None or lap_s >= target_s:
        return driver
    table, length_m = driver.notes.table, driver.notes.length_m
    knots_m = np.linspace(0, length_m, len(table), endpoint=False)
    speeds_m_s = np.interp(knots_m, seen["station_m"], seen["speed_x_m_s"], period=length_m)
    share, tries = lap_s / target_s, [(target_s - lap_s, driver)]
    for _ in range(_PACE_TRIES):
        table[:, TOP_SPEED] = (share * speeds_m_s).clip(_SLOWEST_M_S, NO_LIMIT_M_S)
        slower = driver.model_copy(update={"notes": Notes.from_table(table, length_m)})
        if (lap_s := _flying_lap(slower, scenario)[0]) is None:
            break
        tries.append((abs(lap_s - target_s), slower))
        if tries[-1][0] <= _PACE_TOLERANCE * target_s:
            break
        share *= lap_s / target_s
    return min(tries, key=lambda pair: pair[0])[1]
