"""Line drivers on the simulator, under varied conditions, and what their mistakes cost."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array, from_plain
from hotlap.engines.engine import Wear
from hotlap.engines.seating import BATCH_LANES
from hotlap.engines.sim.block import TICK_S
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.gearbox import shift_points
from hotlap.rollout.batch import Batch
from hotlap.rollout.stints import Limits, run_tallies
from hotlap.training import near_misses
from hotlap.training.fastest.encoding import LineEncoding, Package
from hotlap.training.variation import Variation

_EDGE_MARGIN_M = 0.4
# Seconds that a mistake costs, at the strictest.
_PER_SECOND_OFF_TRACK = 1.0
_PER_DAMAGE = 0.1


class Outcome(NamedTuple):
    """An entry for each car."""

    time_s: Array
    mistakes_s: Array
    strayed: Array
    damaged: Array
    recovered: Array


class Moment(NamedTuple):
    """A rig's cars at one tick."""

    blocks: Array
    frames: Array
    seats: Array


def _as_bytes(records: Array) -> Array:
    """NumPy copies records field by field, many times slower than these rows."""
    return records.view(np.uint8).reshape(len(records), -1)


def mistakes_s(overrun_m2: Array, ticks_off_track: Array, damage: Array) -> Array:
    edges_s = TICK_S * (
        near_misses.PER_OVERRUN_M2_S * overrun_m2 + _PER_SECOND_OFF_TRACK * ticks_off_track
    )
    return edges_s + _PER_DAMAGE * np.sqrt(damage)


def _conditions(variation: Variation, count: int) -> tuple[Array, Array]:
    """Grips and delays. Each car of the first half is slippier than its twin in the second."""
    depths = np.linspace(1, 0.4, count // 2)
    delays = np.resize([1, 0, 0.33, 0.67], count // 2)
    grips = 1 + variation.grip * np.concatenate([-depths, depths])
    return grips, variation.delay * np.concatenate([delays, 1 - delays])


class Rig:
    def __init__(self, encoding: LineEncoding, count: int, variation: Variation) -> None:
        self._encoding, genes = encoding, encoding.first_genes()
        package = encoding.package(genes.shared, genes.fuel_l)
        cars = [package.car] * count
        self.sim = Simulator(encoding.track, cars, wear=Wear(damage=False))
        self.batch = Batch(self.sim, [encoding.driver(genes.local, package)] * count, cars)
        self.sim.fans["count"] = 0
        self.tables = self.batch.cockpits.weights.reshape(count, len(encoding.cells), -1)
        self._grips, self._delays = _conditions(variation, BATCH_LANES)
        self._half_width_m = encoding.track.width_m / 2

    def line_up(self, packages: Sequence[Package], local: Array, conditions: Array) -> None:
        """Put the packages on the grid, over and over until every car has one.

        `conditions` numbers each car's grip and delay, of which there is a block's worth.
        """
        seats, count = self.batch.seats, len(packages)
        for first, package in enumerate(packages):
            cars = slice(first, None, count)
            from_plain(seats["follower"][cars], package.handling)
            seats["shifts"][cars] = shift_points(package.gearbox)
            self.tables[cars] = self._encoding.table(local, package.grip)
        self.sim.refit([package.car for package in packages] * (len(seats) // count))
        self.sim.widen(near_misses.WALL_MARGIN_M)
        self.batch.line_up()
        self.vary(self._grips[conditions], self._delays[conditions])

    def vary(self, grips: Array, delays: Array) -> None:
        self.sim["grip"], self.batch.seats["delay"] = grips, delays

    def moment(self) -> Moment:
        arrays = self.sim.blocks, self.sim.frames, self.batch.seats
        return Moment(*(_as_bytes(array).copy().view(array.dtype)[:, 0] for array in arrays))

    def start_from(self, moment: Moment, car: int, first: int, count: int) -> None:
        """Fill whole blocks with copies of a car of a moment's one block."""
        lanes, cars = self.sim.lanes, slice(first, first + count)
        blocks = self.sim.blocks[first // lanes : (first + count) // lanes]
        floats = moment.blocks.view(np.float32).reshape(-1, lanes)
        blocks.view(np.float32).reshape(len(blocks), -1, lanes)[:] = floats[:, car, None]
        blocks["time_ms"] = moment.blocks["time_ms"][0, car]
        _as_bytes(self.sim.frames)[cars] = _as_bytes(moment.frames)[car]
        _as_bytes(self.batch.seats)[cars] = _as_bytes(moment.seats)[car]

    def drive(self, limits: Limits, workers: int = 1) -> Outcome:
        safe_position = 1 - _EDGE_MARGIN_M / self._half_width_m
        tallies = run_tallies(self.batch, limits._replace(safe_position=safe_position), workers)
        off_track, damage = tallies["ticks_off_track"], tallies["damage"]
        overrun_m2 = tallies["overrun"] * self._half_width_m**2
        near_misses_s = near_misses.PER_METRE_SCRAPED * tallies["scraped_m"]
        near_misses_s += near_misses.PER_SKIMMED_M2_S * TICK_S * tallies["skimmed_m2"]
        return Outcome(
            time_s=tallies["time_s"].copy(),
            mistakes_s=mistakes_s(overrun_m2, off_track, damage) + near_misses_s,
            strayed=off_track > 0,
            damaged=damage > 0,
            recovered=tallies["ticks_recovering"] > 0,
        )
