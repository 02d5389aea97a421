"""Comparing networks on whole laps, where leaving the road and damage cost dearly."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.optimise.neat.network import Wiring
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.config import RunConfig
from hotlap.training.tasks import open_evaluators
from hotlap.training.trial import TIMED_LAPS, has_finished, is_clean, timed_lap_s, worst_miss_s
from hotlap.training.variation import WALL_MARGIN_M, near_misses_s, variation_of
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


def _starts(track: Track, numbers: Array) -> Array:
    """The station, offset and angle of each numbered start. Even numbers are on the grid."""
    along, across, turned = ((0.5 + numbers * stride) % 1.0 for stride in _START_STRIDES)
    room_m = max(track.width_m / 2 - _START_CLEARANCE_M, 0.0)
    scattered = (
        _START_SHARE * track.length_m * along,
        room_m * (2 * across - 1),
        _START_RAD * (2 * turned - 1),
    )
    on_grid = (numbers % 2 == 0) | (numbers == TRUE_CONDITIONS)
    return np.where(on_grid, np.c_[[*track.grid_slot(), 0.0]], scattered)[..., None]


class Comparison(ExitStack):
    """It keeps engines running for `usual` networks at a time, on each track.

    With `margins`, coming near an edge or a wall costs too.
    """

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], usual: int, *, margins: bool = False
    ) -> None:
        super().__init__()
        self._target_s, self._margins = config.settings.get("target_lap"), margins
        self._variation = variation_of(config.settings, scenarios[0].traits)
        self._tracks = [scenario.track for scenario in scenarios if scenario.track]
        widened = [replace(each, margin_m=margins * WALL_MARGIN_M) for each in scenarios]
        self._evaluators = open_evaluators(self, config, widened, usual)

    def drive(
        self,
        wirings: Sequence[Wiring],
        conditions: int | Array = TRUE_CONDITIONS,
        laps: int | None = None,
        *,
        ticks: Sequence[int] = (),
        gives_up: bool = False,
        scatter: bool = False,
    ) -> Laps:
        """Drive each network on each track, under the variation of one number or of one each.

        `laps` defaults to the fewest that show a pace. `ticks` is the most for each track. With
        `gives_up`, a car's drive ends as soon as it needs recovery. With `scatter`, odd numbers
        start from rest somewhere along the first lap, as a car must after a spin or on a full grid.
        """
        target_s, laps = self._target_s, laps or TIMED_LAPS + bool(self._target_s)
        numbers = np.broadcast_to(conditions, len(wirings))
        varied, is_true = self._variation.conditions(numbers), numbers == TRUE_CONDITIONS
        grip, delay = (
            np.where(is_true, 1.0, varied["grip"]),
            np.where(is_true, 0.0, varied["delay"]),
        )
        stints, costs_s = [], []
        for evaluator, track, most in zip_longest(self._evaluators, self._tracks, ticks):
            tick_s, half_m = evaluator.tick_ms / 1000, track.width_m / 2
            hopeless = 1 if gives_up else int(laps * _HOPELESS_S / tick_s)
            results = evaluator.evaluate(
                evaluator.variants([wiring.weights for wiring in wirings]),
                Limits(most or math.inf, laps, hopeless, safe_position=1 - _EDGE_MARGIN_M / half_m),
                grip=grip,
                delay=delay,
                start=_starts(track, numbers) if scatter else None,
            )
            stints.append(results.stints())
            own_s = np.array([cost_s(each, laps, track.length_m, target_s) for each in stints[-1]])
            own_s += self._margins * near_misses_s(results, half_m, tick_s) / laps
            # A long track would otherwise outweigh the others.
            costs_s.append(own_s * (self._tracks[0].length_m / track.length_m))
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
