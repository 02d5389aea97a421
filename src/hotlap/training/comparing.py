"""Comparing networks on whole laps, where leaving the road and damage cost dearly."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.simulator import Simulator
from hotlap.optimise.neat.network import Wiring
from hotlap.racing.heats import Heats
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.stints import run_stints
from hotlap.rollout.tally import Stint
from hotlap.training import near_misses
from hotlap.training.config import RunConfig
from hotlap.training.tasks import hand_out
from hotlap.training.trial import TIMED_LAPS, has_finished, is_clean, timed_lap_s, worst_miss_s
from hotlap.training.variation import variation_of
from hotlap.world.tracks.track import Track

TRUE_CONDITIONS = -1  # In place of a variation's number.
# Roberts's sequence in three dimensions. A start leaves enough of the lap to get up to speed in.
_START_STRIDES = 0.8191725133961645, 0.6710436067037893, 0.5497004779019703
_START_SHARE, _START_CLEARANCE_M, _START_RAD = 0.7, 2.0, 0.25
_HOPELESS_S = 30.0  # Of recovery, for each lap.
# The game parts a little from the simulator, so a driver that is to be clean in it needs room.
_EDGE_MARGIN_M = 1.0
# Seconds that a mistake costs.
_PER_SECOND_OFF_TRACK, _PER_ROOT_OF_DAMAGE = 3.0, 0.3
_PER_UNCLEAN_METRE, _PER_FAILURE = 0.002, 10.0
_WALKING_M_S = 10.0  # For the way that a car did not drive.
_PER_SECOND_OFF_TARGET = 2.0


class Laps(NamedTuple):
    """An entry for each network. Over several tracks, it finished or was clean only if on all."""

    cost_s: Array  # A lap's time, or its miss of the target, plus the mistakes. Lower is better.
    finished: Array
    clean: Array
    damage: Array  # For each lap, on the worst track.
    lap_s: Array  # The second lap on the first track, or NaN.
    ticks: Array  # With a column for each track.
    simulated_s: float

    def best_first(self, costs: Array | None = None) -> Array:
        """The clean networks, then the other finishers, then the rest, each by `costs`."""
        own_s = self.cost_s if costs is None else np.where(self.finished, costs, self.cost_s)
        return np.lexsort((own_s, ~self.finished, ~self.clean))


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
    return (_PER_SECOND_OFF_TARGET * target_s if target_s else stint.time_s / laps) + (
        left_s / laps + mistakes_s
    )


def _starts(track: Track, numbers: Array) -> tuple[Array, Array, Array]:
    """The station, offset and angle of each numbered start. Even numbers are on the grid."""
    along, across, turned = ((0.5 + numbers * stride) % 1.0 for stride in _START_STRIDES)
    room_m = max(track.width_m / 2 - _START_CLEARANCE_M, 0.0)
    scattered = (
        _START_SHARE * track.length_m * along,
        room_m * (2 * across - 1),
        _START_RAD * (2 * turned - 1),
    )
    on_grid = (numbers % 2 == 0) | (numbers == TRUE_CONDITIONS)
    station_m, offset_m, angle_rad = (
        np.where(on_grid, usual, own)
        for usual, own in zip((*track.grid_slot(), 0.0), scattered, strict=True)
    )
    return station_m, offset_m, angle_rad


class Comparison(ExitStack):
    """It keeps engines running for `usual` networks at a time, on each track.

    With `margins`, coming near an edge or a wall costs too.
    """

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], usual: int, *, margins: bool = False
    ) -> None:
        super().__init__()
        self._settings, self._margins = config.settings, margins
        self.variation = variation_of(config.settings, scenarios[0].engine)
        with ExitStack() as on_failure:
            self._grounds = [
                on_failure.enter_context(
                    Heats(scenario, [config.driver], usual, workers=config.settings.workers)
                )
                for scenario in scenarios
            ]
            self.enter_context(on_failure.pop_all())
        for engine in (batch.engine for ground in self._grounds for batch in ground.batches):
            if margins and isinstance(engine, Simulator):
                engine.widen(near_misses.WALL_MARGIN_M)
        self._tracks = [scenario.track for scenario in scenarios if scenario.track]

    def drive(
        self,
        wirings: Sequence[Wiring],
        conditions: int | Array = TRUE_CONDITIONS,
        laps: int | None = None,
        *,
        ticks: Sequence[int | None] = (),
        gives_up: bool = False,
        scatter: bool = False,
    ) -> Laps:
        """Drive each network on each track, under the variation of one number or of one each.

        `laps` defaults to the fewest that show a pace. `ticks` is the most for each track. With
        `gives_up`, a car's drive ends as soon as it needs recovery. With `scatter`, odd numbers
        start from rest somewhere along the first lap, as a car must after a spin or on a full grid.
        """
        target_s = self._settings.target_lap
        laps = laps or TIMED_LAPS + bool(target_s)
        numbers, limits = np.broadcast_to(conditions, len(wirings)), dict(enumerate(ticks))
        stints, costs_s = [], []
        for index, track in enumerate(self._tracks):
            starts = _starts(track, numbers) if scatter else None
            ends = self._drive_on(
                index, wirings, numbers, starts, laps, limits.get(index), gives_up
            )
            stints.append([stint for stint, _ in ends])
            own_s = [cost_s(stint, laps, track.length_m, target_s) + near for stint, near in ends]
            # A long track would otherwise outweigh the others.
            costs_s.append(np.multiply(own_s, self._tracks[0].length_m / track.length_m))
        finished = np.array([[has_finished(stint, laps) for stint in row] for row in stints])
        faultless = np.array([[is_clean(s, finished=True) for s in row] for row in stints])
        return Laps(
            cost_s=np.mean(costs_s, axis=0),
            finished=np.asarray(finished.all(axis=0)),
            clean=(finished & faultless).all(axis=0),
            damage=np.max([[stint.damage for stint in row] for row in stints], axis=0) / laps,
            lap_s=np.array(list(map(timed_lap_s, stints[0])), float),
            ticks=np.transpose([[stint.ticks for stint in row] for row in stints]),
            simulated_s=sum(stint.time_s for row in stints for stint in row),
        )

    def _drive_on(
        self,
        track: int,
        wirings: Sequence[Wiring],
        conditions: Array,
        starts: tuple[Array, Array, Array] | None,
        laps: int,
        ticks: int | None,
        gives_up: bool,
    ) -> list[tuple[Stint, float]]:
        """Each network's stint, and what its near misses cost for each lap."""
        # `drive` may go to another process, so it must not hold this comparison.
        variation, workers, margins = self.variation, self._settings.workers, self._margins
        half_m = self._tracks[track].width_m / 2

        def drive(batch: Batch, cars: Array, numbers: Array) -> list[tuple[Stint, float]]:
            if starts:
                batch.place(*(each[numbers][: batch.engine.count] for each in starts))
            else:
                batch.line_up()
            hand_out(batch, cars[:, 0], wirings, numbers)
            if variation:
                own = conditions[numbers][: batch.engine.count]
                grips, delays = variation.conditions(own)
                is_true = own == TRUE_CONDITIONS
                batch.engine["grip"] = np.where(is_true, 1.0, grips)
                batch.seats["delay"] = np.where(is_true, 0.0, delays)
            tick_s = batch.engine.tick_ms / 1000
            stints = run_stints(
                batch,
                ticks,
                laps=laps,
                recovery_ticks=1 if gives_up else int(laps * _HOPELESS_S / tick_s),
                safe_position=1 - _EDGE_MARGIN_M / half_m,
                workers=workers,
            )
            tallies = batch.seats["tally"]
            near_s = near_misses.PER_OVERRUN_M2_S * tick_s * half_m**2 * tallies["overrun"]
            near_s += near_misses.PER_METRE_SCRAPED * tallies["scraped_m"]
            near_s += near_misses.PER_SKIMMED_M2_S * tick_s * tallies["skimmed_m2"]
            return list(zip(stints, (margins * near_s / laps).tolist(), strict=True))

        return self._grounds[track].run(drive, len(wirings))
