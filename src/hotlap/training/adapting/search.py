"""An evolution strategy on a dense driver's notes.

Candidates come in pairs, with opposite changes to every gene. A knot's genes are judged only by
the time lost in the next few seconds, so one lap tries all of them at once.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.dense.notes import KNOT_M, NO_LIMIT_M_S, OFFSETS, PEDAL, SPEED
from hotlap.policies.policy import Fit
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import lap_limit_s
from hotlap.training.scoring import WALL_MARGIN_M, Variation

_PAIRS_PER_PART, _PARTS, _SLOW_PAIRS = 32, 2, 6
# The deviation of each offset at a knot, and for the whole lap. Both halve as the time runs out.
_SIGMAS, _TRIM_SIGMAS = np.array([0.2, 0.1, 0.03]), np.array([0.04, 0.0, 0.01])
_RATE, _LAST_RATE, _MOMENTUM = 0.25, 0.04, 0.5  # A step, in deviations.
_REACH_S, _MOST_SURPRISE = 5.0, 4.0
_LOOK_TICKS, _RUN_UP_S, _FIRST_GUESS_M_S = 8, 8.0, 20.0
# In seconds, for each look: for the square of the depth into the margin, and for a fault.
_MARGIN_M, _PER_M2, _PER_FAULT, _PER_ROOT_OF_DAMAGE = 0.7, 0.3, 0.3, 0.1
# A fault that both of a pair make tells nothing. So where many make one, the pedal is eased by up
# to so much in a generation, over the seconds before it.
_USUAL_FAULTS, _EASING, _EASING_S = 0.05, 0.2, 1.5
# In a car that is new to it, a driver may need to take itself for much faster than it is.
_HASTES = np.array([0.0, -0.1, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0])


class Stretches(NamedTuple):
    """Each has a row for each candidate, and a column for the way from each knot to the next."""

    costs_s: Array  # NaN where it did not drive.
    times_s: Array
    faults: Array  # How many looks found it off the road or newly damaged.
    simulated_s: float


def _watch(seconds: float, batch: Batch, cars: Array) -> Array:
    """Readings by car, field and look."""
    seen, looks = batch.engine.observations, list[list[Array]]()
    for _ in range(math.ceil(1000 * seconds / (batch.engine.tick_ms * _LOOK_TICKS))):
        batch.advance(_LOOK_TICKS, is_sensed=bool(looks))
        looks.append([seen[name] for name in ("distance_m", "time_s", "track_position", "damage")])
    return np.nan_to_num(looks).T[cars[:, 0]]


def _surprises(differences_s: Array) -> Array:
    """Each column with a deviation of 1, and with a crash counted as no more than a bad loss."""
    usual_s = np.median(abs(differences_s), axis=0) + 1e-4
    clipped = (differences_s / usual_s).clip(-_MOST_SURPRISE, _MOST_SURPRISE)
    return clipped / (np.sqrt(np.square(clipped).mean(axis=0)) + 1e-9)


class NoteSearch(ExitStack):
    """`genes` has a row for the trim and one for each knot, and is changed in place. It holds
    running engines, so use it in a `with`."""

    def __init__(
        self,
        driver: DenseDriver,
        genes: Array,
        scenario: Scenario,
        variation: Variation,
        workers: int | None,
    ) -> None:
        super().__init__()
        assert scenario.track
        self.genes, self._track, self._variation = genes, scenario.track, variation
        self.lap_s = self._track.length_m / _FIRST_GUESS_M_S
        self.times_s = np.full(len(genes) - 1, self.lap_s / (len(genes) - 1))
        self.simulated_s, self._trend = 0.0, np.zeros_like(genes)
        scenario = replace(scenario, wear=NO_WEAR, margin_m=WALL_MARGIN_M)
        is_batched = scenario.traits.is_compiled
        self._pairs = _PAIRS_PER_PART * _PARTS if is_batched else _SLOW_PAIRS
        parts = _PARTS if is_batched else 1
        self._evaluators = [
            self.enter_context(Evaluator(scenario, driver, 2 * self._pairs // parts, workers))
            for _ in range(parts)
        ]
        threads = self.enter_context(ThreadPoolExecutor(workers or available_cores()))
        # A user's game may belong to the thread that made it.
        self._each: Callable[..., Iterable[list[Array]]] = threads.map if is_batched else map

    def _variant(self, genes: Array) -> Fit:
        fit, knots = self._evaluators[0].fit, genes[1:]
        table = np.column_stack([knots, np.full(len(knots), NO_LIMIT_M_S)]).astype(np.float32)
        return fit._replace(params={**fit.params, "trim": genes[0]}, table=table)

    def _drive(self, candidates: Array, conditions: Array) -> Stretches:
        """A flying lap of each candidate. `conditions` has rows of stations, grips and delays."""
        watch, track = partial(_watch, 1.03 * self.lap_s + _RUN_UP_S), self._track

        def drive(evaluator: Evaluator, some: Array) -> list[Array]:
            stations_m, grip, delay = conditions[:, some]
            start = np.array([stations_m, 0 * grip, 0 * grip])[..., None]
            variants = list(map(self._variant, candidates[some]))
            return evaluator.map(watch, variants, grip=grip, delay=delay, start=start)

        parts = np.array_split(np.arange(len(candidates)), len(self._evaluators))
        looks = np.concatenate(
            [x for part in self._each(drive, self._evaluators, parts) for x in part]
        )
        distances_m, times_s, positions, damages = looks.swapaxes(0, 1)
        places_m = conditions[0, :, None] + np.maximum.accumulate(distances_m, axis=1)
        over_m = ((abs(positions) - 1) * track.width_m / 2 + _MARGIN_M).clip(0, 1.5)
        harm = np.sqrt(np.diff(damages, prepend=0).clip(0))
        faults = (abs(positions) > 1) | (harm > 0)
        mistakes_s = _PER_M2 * over_m**2 + _PER_FAULT * faults + _PER_ROOT_OF_DAMAGE * harm
        sums = np.array([times_s + mistakes_s.cumsum(axis=1), times_s, faults.cumsum(axis=1)])
        knots = len(self.genes) - 1
        found, knot_m = np.empty((len(sums), len(candidates), knots)), track.length_m / knots
        for car, own_m in enumerate(places_m):
            # Its last whole lap of knots, which leaves out as much of its start as may be.
            numbers = math.floor(own_m[-1] / knot_m) + np.arange(-knots, 1)
            for own, row in zip(sums[:, car], found[:, car], strict=True):
                at_knots = np.interp(numbers * knot_m, own_m, own, left=np.nan)
                row[numbers[:-1] % knots] = np.diff(at_knots)
        return Stretches(found[0], found[1], found[2], float(times_s[:, -1].sum()))

    def _note_pace(self, times_s: Array) -> None:
        known = ~np.isnan(times_s).all(axis=0)
        self.times_s[known] = np.nanmedian(times_s[:, known], axis=0)
        self.lap_s = min(float(self.times_s.sum()), lap_limit_s(self._track.length_m))

    def find_haste(self) -> None:
        """Set the trim's speed to the best of some very different values."""
        candidates = np.repeat(self.genes[None], len(_HASTES), axis=0)
        candidates[:, 0, SPEED] += _HASTES
        laps = self._drive(candidates, np.repeat([[0.0], [1.0], [0.0]], len(_HASTES), axis=1))
        # Any stretch that a car did not reach counts at a crawl.
        best = int(np.nan_to_num(laps.costs_s, nan=KNOT_M / 3).sum(axis=1).argmin())
        self.genes[:], self.simulated_s = candidates[best], self.simulated_s + laps.simulated_s
        self._note_pace(laps.times_s[best : best + 1])

    def breed(self, share: float, rng: np.random.Generator) -> None:
        """One generation, when this share of the time is spent."""
        pairs, variation = self._pairs, self._variation
        sigmas = np.array([_TRIM_SIGMAS, *[_SIGMAS] * (len(self.genes) - 1)]) * (1 - share / 2)
        changes = rng.standard_normal((pairs, len(self.genes), OFFSETS))
        # Starts all round the lap also keep the notes safe for a car that comes up to them slowly.
        along, grips, delays = np.tile(rng.random((3, pairs)), 2)
        stations_m, grips = -self._track.length_m * along, 1 + variation.grip * (2 * grips - 1)
        conditions = np.array([stations_m, grips, variation.delay * delays])
        laps = self._drive(self.genes + sigmas * np.concatenate([changes, -changes]), conditions)
        self.simulated_s += laps.simulated_s
        self._note_pace(laps.times_s)

        losses_s = np.nan_to_num(laps.costs_s[:pairs] - laps.costs_s[pairs:])
        starts_s, knots = self.times_s.cumsum() - self.times_s, np.arange(len(self.times_s))
        ahead_s = (starts_s - starts_s[:, None]) % self.times_s.sum()
        blame = np.exp(-np.square(ahead_s / _REACH_S))
        blame[knots, knots - 1] = 1  # A knot's genes begin to act at the one before.
        losses_s = np.column_stack([losses_s.sum(axis=1), losses_s @ blame.T])
        slopes = np.einsum("pk,pkg->kg", _surprises(losses_s), changes) / math.sqrt(pairs)
        self._trend += (1 - _MOMENTUM) * (slopes - self._trend)
        steps = (_RATE + share * (_LAST_RATE - _RATE)) * sigmas * self._trend
        # The whole lap's step goes into the notes too. In the trim it would drift apart from them,
        # and cripple the car whenever they fade in traffic.
        self.genes[1:] -= steps[1:] + steps[0]
        excess = ((laps.faults > 0).mean(axis=0) - _USUAL_FAULTS).clip(0)
        self.genes[1:, PEDAL] -= _EASING * (np.exp(-np.square(ahead_s / _EASING_S)) * excess).max(
            axis=1
        )
