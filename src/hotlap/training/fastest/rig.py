"""Line drivers on the simulator, under varied conditions, and what their mistakes cost.

The `Reference` is the search's present guess, driven from the grid. A sector's candidates are
scored over that sector from its saved moments, and packages over a whole race.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import Wear
from hotlap.engines.sim.block import TICK_S
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.gearbox import chassis_values
from hotlap.rollout.batch import Batch
from hotlap.rollout.results import Results
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.training.fastest.encoding import LineEncoding, Package
from hotlap.training.fastest.sectors import OUT_LAP_WEIGHT, RUN_ON_S, Fault, Window, onsets
from hotlap.training.scoring import WALL_MARGIN_M, Variation, near_misses_s

CONDITIONS = 8
_EDGE_MARGIN_M = 0.4
# Seconds that a mistake costs, at the strictest.
_PER_SECOND_OFF_TRACK = 1.0
_PER_DAMAGE = 0.1

MOMENT_TICKS = 50
MOMENT_S = MOMENT_TICKS * TICK_S
RUN_ON_MOMENTS = math.ceil(RUN_ON_S / MOMENT_S)
_UNSETTLED_MOMENTS = 6  # After a recovery.
_STRAGGLERS_MOMENTS = 20
_SEEN = "distance_m", "start_station_m", "speed_x_m_s", "laps", "last_lap_s", "fuel_l"

_PATIENCE = 1.15
_SLOW_M_S = 10.0
_OVERHANG_M = 60.0  # How far outside a window a car may look at its line.


def faults_s(ticks_off_track: Array, damage: Array) -> Array:
    """What leaving the track and damage cost."""
    return _PER_SECOND_OFF_TRACK * TICK_S * ticks_off_track + _PER_DAMAGE * np.sqrt(damage)


def _conditions(variation: Variation) -> tuple[Array, Array]:
    """Grips and delays. Each car of the first half is slippier than its twin in the second."""
    depths, delays = np.linspace(1, 0.4, CONDITIONS // 2), np.array([1, 0, 0.33, 0.67])
    grips = 1 + variation.grip * np.concatenate([-depths, depths])
    return grips, variation.delay * np.concatenate([delays, 1 - delays])


class Rig(Batch):
    """A batch whose lines and cars are changed in place, as building drivers would take long."""

    def __init__(self, encoding: LineEncoding, count: int, variation: Variation) -> None:
        self._encoding, genes = encoding, encoding.first_genes()
        package = encoding.package(genes.shared, genes.fuel_l)
        self.sim = Simulator(encoding.track, [package.car] * count, wear=Wear(damage=False))
        super().__init__(self.sim, [encoding.driver(genes.local, package)] * count, self.sim.cars)
        self.sim.fans["count"], self.cars = 0, np.arange(count)
        self._grips, self._delays = _conditions(variation)

    def line_up(self, packages: Sequence[Package], local: Array, conditions: Array) -> None:
        """Put the packages on the grid, over and over until every car has one.

        `conditions` numbers each car's grip and delay.
        """
        for first, package in enumerate(packages):
            cars = self.cars[first :: len(packages)]
            table = self._encoding.table(local, package.grip)
            self.set_params(cars, package.handling)
            self.aids.update(cars, chassis_values(package.car, package.gearbox))
            for car in cars:
                self.table_of(car)[:] = table
        self.sim.refit([package.car for package in packages] * (len(self.cars) // len(packages)))
        self.sim.widen(WALL_MARGIN_M)
        self.reset()
        self.vary(self._grips[conditions], self._delays[conditions])

    def drive(self, limits: Limits, workers: int = 1) -> tuple[Results, Array]:
        """Each car's stint, and what its mistakes cost."""
        half_m = self._encoding.track.width_m / 2
        results = self.run(limits._replace(safe_position=1 - _EDGE_MARGIN_M / half_m), workers)
        near_s = near_misses_s(results, half_m, TICK_S)
        return results, near_s + faults_s(results.ticks_off_track, results.damage)


class Reference:
    """Its arrays have a row for each moment, and a column for each car."""

    def __init__(self, rig: Rig, package: Package, laps: int) -> None:
        self.package, self.moments = package, list[Array]()
        self._seen: list[list[Array]] = []
        stints, costs_s = zip(*self._race(rig, laps), strict=True)
        results, mistakes_s = Results.join([each[None] for each in stints]), np.array(costs_s)
        distances_m, starts_m, self.speeds_m_s, done, lap_s, fuel_l = np.swapaxes(self._seen, 0, 1)
        self.places_m = distances_m + starts_m
        padded = np.pad(results.ticks_recovering > 0, ((_UNSETTLED_MOMENTS + 1, 0), (0, 0)))
        troubles = padded.cumsum(axis=0)
        self.settled = troubles[_UNSETTLED_MOMENTS:] == troubles[:-_UNSETTLED_MOMENTS]

        racing = done[:-1] < laps
        finish = racing.sum(axis=0), rig.cars
        self._strayed = results.ticks_off_track > 0
        self._faulty = racing & (self._strayed | (results.damage > 0))
        self.finished = bool((done[finish] >= laps).all())
        self.clean = self.finished and not self._faulty.any()
        self.lap_s = float(lap_s[finish].mean()) if self.finished else math.inf
        self.mistakes_s = float((mistakes_s * racing).sum(axis=0).mean()) / laps
        self.race_ticks = int(racing.sum(axis=0).min()) * MOMENT_TICKS
        self.burnt_l = float((package.car.fuel_l - fuel_l[finish]).max())
        self.simulated_s = racing.size * MOMENT_S

    def _note_moment(self, rig: Rig) -> None:
        self.moments.append(rig.snapshot(rig.cars))
        self._seen.append([rig.observations[name] for name in _SEEN])

    def _race(self, rig: Rig, laps: int) -> list[tuple[Results, Array]]:
        """Go on a little past the finish, but do not wait long for a car that has crashed."""
        stints, last = [], laps * lap_limit_s(rig.sim.length_m) / MOMENT_S
        rig.sim.sense()
        self._note_moment(rig)
        while len(self.moments) <= last:
            stints.append(rig.drive(Limits(MOMENT_TICKS)))
            self._note_moment(rig)
            home = rig.observations["laps"] >= laps
            if home.all():
                last = min(last, len(stints) + (laps > 1) * (RUN_ON_MOMENTS + 1))
            elif home.any():
                last = min(last, len(stints) + _STRAGGLERS_MOMENTS)
        return stints

    @cached_property
    def faults_by_car(self) -> list[list[Fault]]:
        return list(map(self._faults_of, range(self._faulty.shape[1])))

    def faults(self) -> list[Fault]:
        """Those of all its cars."""
        return [fault for own in self.faults_by_car for fault in own]

    def _faults_of(self, car: int) -> list[Fault]:
        places_m, on_road = self.places_m[:, car], ~self._strayed[:, car]
        middles_m, speeds_m_s = (places_m[:-1] + places_m[1:]) / 2, self.speeds_m_s[:, car]
        moments = onsets(np.arange(len(on_road)) * MOMENT_S, self._faulty[:, car])
        return [Fault(middles_m[k], speeds_m_s[k], too_fast=on_road[k]) for k in moments]

    def moments_before(self, place_m: float) -> Array:
        """For each car, the last moment before it passes a place."""
        passed = self.places_m > place_m
        return np.where(passed.any(axis=0), passed.argmax(axis=0) - 1, len(passed) - 1).clip(min=0)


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
