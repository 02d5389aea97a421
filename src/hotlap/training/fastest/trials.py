"""Scoring candidates on the simulator: a sector's over that sector, and packages over a race."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.block import TICK_S
from hotlap.rollout.tally import Limits
from hotlap.training.fastest.encoding import LineEncoding, Package
from hotlap.training.fastest.reference import MOMENT_TICKS, RUN_ON_MOMENTS, Reference
from hotlap.training.fastest.rig import Rig
from hotlap.training.fastest.sectors import OUT_LAP_WEIGHT, Window

_PATIENCE = 1.15
_SLOW_M_S = 10.0
_OVERHANG_M = 60.0  # How far outside a window a car may look at its line.


class CandidateCosts(NamedTuple):
    """A mean for each candidate, over the two `cars` of the reference whose conditions it got."""

    time_s: Array
    mistakes_s: Array
    simulated_s: float


def _means(time_s: Array, mistakes_s: Array, simulated_s: float, cars: Array) -> CandidateCosts:
    time_s, mistakes_s = (each.reshape(len(cars), -1).mean(axis=0) for each in (time_s, mistakes_s))
    return CandidateCosts(time_s, mistakes_s, simulated_s)


def try_packages(
    rig: Rig,
    reference: Reference,
    cars: Array,
    packages: Sequence[Package],
    local: Array,
    laps: int,
    workers: int,
) -> CandidateCosts:
    rig.line_up(packages, local, cars.repeat(len(packages)))
    ticks = int(_PATIENCE * reference.race_ticks)
    results, mistakes_s = rig.drive(Limits(ticks, laps), workers)
    short_m = laps * rig.sim.length_m - results.reached_m
    lap_s = ticks * TICK_S / laps + short_m / _SLOW_M_S
    if results.completed.any():
        lap_s = np.where(results.completed, results.lap_times_s[:, -1], lap_s)
    time_s = lap_s + OUT_LAP_WEIGHT * results.time_s
    return _means(time_s, mistakes_s / laps, float(results.time_s.sum()), cars)


def try_window(
    rig: Rig,
    reference: Reference,
    cars: Array,
    encoding: LineEncoding,
    locals_: Array,
    window: Window,
) -> CandidateCosts:
    """From the reference's last moment before the window, to some seconds beyond it."""
    starts, ends = reference.moments_before(window.from_m), reference.moments_before(window.to_m)
    settled = reference.settled[starts, np.arange(len(starts))]
    cars = np.where(settled[cars], cars, settled.argmax())
    lead = cars[(ends - starts)[cars].argmin()]
    end = min(ends[lead] + 1 + RUN_ON_MOMENTS, len(reference.moments) - 1)
    moments, count = max(end - starts[lead], 1), len(locals_)

    from_m = reference.places_m[starts[cars], cars].min() - _OVERHANG_M
    to_m = reference.places_m[end, lead]
    for car, local in enumerate(locals_):
        table = rig.table_of(car)
        rows = encoding.lay(local, reference.package.grip, from_m, to_m + _OVERHANG_M, table)
        rig.table_of(count + car)[rows] = table[rows]
    twins = [reference.moments[starts[car]][car] for car in cars]
    rig.restore(rig.cars, np.repeat(twins, count, axis=0))
    ticks = int(_PATIENCE * (moments + 1) * MOMENT_TICKS)
    results, mistakes_s = rig.drive(Limits(ticks, end_m=to_m))
    past_m = results.reached_m - to_m
    speeds_m_s = np.where(past_m > 0, results.end_speed_m_s, 0).clip(min=_SLOW_M_S)
    time_s = window.weight * (results.time_s - past_m / speeds_m_s)
    return _means(time_s, mistakes_s, float(results.time_s.sum()), cars)
