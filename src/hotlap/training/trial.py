"""A champion's test, with fuel burning and damage counting, and how any stint's laps are judged."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sensors.state import OUT_OF_FUEL, RACE_OVER, RETIREMENTS
from hotlap.optimise.neat.network import wire_genome
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.line import LineDriver
from hotlap.policies.neat import Driver
from hotlap.rollout.batch import Batch
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits

TIMED_LAPS = 2  # The paper times the second.
TARGET_TOLERANCE = 0.03
_LEAST_LAPS, _MOST_LAPS, _MOST_M = 3, 10, 70_000.0
_BLAMELESS = RETIREMENTS[OUT_OF_FUEL], RETIREMENTS[RACE_OVER]
_COUNTED = ("ticks", "time_s", "distance_m", "ticks_off_track", "ticks_recovering", "damage")
# Seconds that a mistake costs.
_PER_SECOND_OFF_TRACK, _PER_ROOT_OF_DAMAGE = 3.0, 0.3
_PER_UNCLEAN_METRE, _PER_FAILURE = 0.002, 10.0
_WALKING_M_S = 10.0  # For the way that a car did not drive.
_PER_SECOND_OFF_TARGET = 2.0


class Trajectory(NamedTuple):
    """One driver's test on one track."""

    driver: Driver | LineDriver | DenseDriver
    stint: Stint
    readings: Array  # Of the timed lap at least, and of any tick off the track.
    lap_time_s: float | None
    finished: bool
    shown_lap: int = 0  # How many laps the car had done before the one that `readings` has whole.

    @property
    def clean(self) -> bool:
        return is_clean(self.stint, finished=self.finished)

    def holds(self, target_s: float) -> bool:
        return self.finished and worst_miss_s(self.stint, target_s) <= TARGET_TOLERANCE * target_s


def long_test_laps(length_m: float) -> int:
    """How many laps a champion must last. A fault may need a lighter car, or a certain line."""
    return min(max(int(_MOST_M / max(length_m, 1.0)), _LEAST_LAPS), _MOST_LAPS)


def has_finished(stint: Stint, laps: int) -> bool:
    """A test may be cut short by a small tank or a short race, which is not the driver's fault."""
    done = len(stint.lap_times_s)
    return done >= laps or (done >= TIMED_LAPS and stint.retired in _BLAMELESS)


def is_clean(stint: Stint, *, finished: bool) -> bool:
    return finished and not (stint.ticks_off_track or stint.damage)


def timed_lap_s(stint: Stint) -> float | None:
    """The paper's measure of a champion: its second lap."""
    laps_s = stint.lap_times_s
    return round(laps_s[TIMED_LAPS - 1], 3) if len(laps_s) >= TIMED_LAPS else None


def worst_miss_s(stint: Stint, target_s: float) -> float:
    """How far from a target its flying laps were, at the most, or with none the whole target."""
    return max((abs(lap_s - target_s) for lap_s in stint.lap_times_s[1:]), default=target_s)


def _after_first_lap(whole: Stint, first_lap: Stint) -> Stint:
    """The rest of a stint."""
    rest = {name: getattr(whole, name) - getattr(first_lap, name) for name in _COUNTED}
    return replace(whole, **rest, lap_times_s=whole.lap_times_s[1:])


def judged_lap(whole: Stint, warm_up: Stint) -> Stint:
    """The second lap. For a car that stopped short it is half of all that the car did, so that
    getting further always scores more."""
    if len(whole.lap_times_s) == 2:
        return _after_first_lap(whole, warm_up)
    ticks, time_s, distance_m = whole.ticks // 2, whole.time_s / 2, whole.distance_m / 2
    return replace(whole, ticks=ticks, time_s=time_s, distance_m=distance_m, lap_times_s=())


def cost_s(stint: Stint, laps: int, length_m: float, target_s: float | None) -> float:
    """What a drive of `laps` costs for each lap, in seconds."""
    finished = has_finished(stint, laps)
    off_track_s = stint.time_s * stint.ticks_off_track / max(stint.ticks, 1)
    mistakes_s = _PER_SECOND_OFF_TRACK * off_track_s + _PER_ROOT_OF_DAMAGE * math.sqrt(stint.damage)
    mistakes_s = mistakes_s / laps
    if not is_clean(stint, finished=finished):
        mistakes_s += _PER_UNCLEAN_METRE * length_m
    if finished and target_s:
        return _PER_SECOND_OFF_TARGET * worst_miss_s(stint, target_s) + mistakes_s
    if finished:
        return sum(stint.lap_times_s) / len(stint.lap_times_s) + mistakes_s
    left_s = max(laps * length_m - stint.distance_m, 0.0) / _WALKING_M_S + _PER_FAILURE
    # Going slowly is no fault with a target, but failing must cost more than any miss.
    driven_s = _PER_SECOND_OFF_TARGET * target_s if target_s else stint.time_s / laps
    return driven_s + (left_s / laps + mistakes_s)


def is_fault(seen: Array) -> Array:
    """For each tick, whether the car was off the track or had just taken damage."""
    hurt = np.diff(seen["damage"], prepend=seen["damage"][:1]) > 0
    return hurt | (abs(seen["track_position"]) > 1)


def _trial(driver: Driver | DenseDriver, stint: Stint, readings: Array, laps: int) -> Trajectory:
    done = readings["observation"]["laps"]
    shown = int(min(done[-1], done[0] + TIMED_LAPS - 1)) if len(done) else 0
    readings = readings[(done == shown) | is_fault(readings["observation"])]
    return Trajectory(driver, stint, readings, timed_lap_s(stint), has_finished(stint, laps), shown)


def try_from_grid(driver: Driver | DenseDriver, scenario: Scenario) -> Trajectory:
    """The long test, in a new game as `drive` does it."""
    with scenario.open() as engine:
        laps = long_test_laps(engine.length_m)
        results, readings = Batch(engine, [driver], [scenario.car]).record(Limits(laps=laps))
    return _trial(driver, results.stints()[0], readings, laps)


def try_in_flight(driver: Driver, batch: Batch, laps: int = TIMED_LAPS) -> Trajectory:
    """In a car that is under way. What happens before it first crosses the line is not held
    against the driver, who may have been handed the car in the grass."""
    batch.set_table(0, wire_genome(driver.network).weights)
    results, readings = batch.record(Limits(laps=laps))
    (stint,) = results.stints()
    if len(stint.lap_times_s) >= TIMED_LAPS:
        rest = _after_first_lap(stint, results.first_laps()[0])
        stint = replace(stint, ticks_off_track=rest.ticks_off_track, damage=rest.damage)
    return _trial(driver, stint, readings, laps)
