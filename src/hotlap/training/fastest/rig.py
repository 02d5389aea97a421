"""Line drivers on the simulator, under varied conditions, and what their mistakes cost."""

from collections.abc import Sequence

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import Wear
from hotlap.engines.sim.block import TICK_S
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.gearbox import chassis_values
from hotlap.rollout.batch import Batch
from hotlap.rollout.results import Results
from hotlap.rollout.tally import Limits
from hotlap.training.fastest.encoding import LineEncoding, Package
from hotlap.training.variation import WALL_MARGIN_M, Variation, near_misses_s

CONDITIONS = 8
_EDGE_MARGIN_M = 0.4
# Seconds that a mistake costs, at the strictest.
_PER_SECOND_OFF_TRACK = 1.0
_PER_DAMAGE = 0.1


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
            cars, table = (
                self.cars[first :: len(packages)],
                self._encoding.table(local, package.grip),
            )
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
