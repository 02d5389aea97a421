"""CMA-ES over a driver's constants. Each generation meets another grip, and near misses cost time,
so that what it finds is clean in the game too."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from hotlap.compiled.records import Array
from hotlap.errors import InputError, warn_input
from hotlap.optimise.cmaes import CmaEs
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.results import Results
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.scoring import EDGE_MARGIN_M, WALL_MARGIN_M, Variation, near_misses_s
from hotlap.training.trial import cost_s
from hotlap.training.tuning.state import Constants, Finalist, TuningState

FIRST_SPREAD = 0.2  # Of each range.
_SETTLED_SPREAD = 0.004
_LEAST_POPULATION, _GRIP = 12, 0.02
_DIGITS = 4  # Of a range's width. A candidate is then just what its user will paste.
_PER_RANGE_BEYOND_S = 20.0
_PATIENCE = 1.2  # Times the ticks of the best lap so far.
_PROVED, _KEPT = 6, 100


def _attempt(limits: Limits, batch: Batch, cars: Array) -> Results | str:
    """Some constants may make a user's code fail, which need not end the search."""
    try:
        return batch.run(limits)[cars[:, 0]]
    except InputError as error:
        return str(error)


def _standing(finalist: Finalist) -> tuple[bool, float]:
    return not finalist.clean, finalist.cost_s


class ConstantSearch(ExitStack):
    """It holds running engines and workers, so use it in a `with`."""

    def __init__(
        self, driver: Policy, scenario: Scenario, state: TuningState, workers: int | None
    ) -> None:
        super().__init__()
        assert scenario.track
        self.state, self._driver, self._track = state, driver, scenario.track
        self._laps, self._has_warned = 1 if state.task.standing_start else 2, False
        self._lows, self._highs = np.transpose(list(state.task.vary.values()))
        self._variation, workers = Variation(_GRIP, 0.3), workers or available_cores()
        size = max(_LEAST_POPULATION, 4 + int(3 * math.log(len(self._lows))))
        self._size = size + -size % workers
        self._restart(np.array(state.mean), np.array(state.spread))
        # Idle threads of NumPy's linear algebra would spin on the cores that the cars need.
        self.enter_context(threadpool_limits(1))
        widened = replace(scenario, margin_m=WALL_MARGIN_M)
        self._evaluator = self.enter_context(Evaluator(widened, driver, self._size, workers))

    def _restart(self, mean: Array, spread: Array) -> None:
        random = np.random.default_rng([self.state.seed, self.state.generations])
        self._search = CmaEs(mean, spread, np.ones(len(mean)), self._size, random)

    def _constants(self, genes: Array) -> Constants:
        widths = self._highs - self._lows
        decimals = _DIGITS - np.ceil(np.log10(widths)).astype(int)
        values = map(round, (self._lows + widths * genes).tolist(), decimals.tolist())
        held = np.clip(list(values), self._lows, self._highs).tolist()
        tuned = self._driver.with_constants(dict(zip(self.state.task.vary, held, strict=True)))
        return {name: tuned.named_constants[name] for name in self.state.task.vary}

    def _drive(self, candidates: Sequence[Constants], **conditions: float) -> list[Finalist]:
        evaluator, half_m = self._evaluator, self._track.width_m / 2
        limits = Limits(self.state.most_ticks or math.inf, self._laps, off_track_ticks=1)
        limits = limits._replace(safe_position=1 - EDGE_MARGIN_M / half_m)
        fits = [self._driver.with_constants(each).fit(evaluator.fit.car) for each in candidates]
        outcomes = evaluator.map(partial(_attempt, limits), fits, **conditions)  # type: ignore[arg-type]
        failures = [each for each in outcomes if isinstance(each, str)]
        if len(failures) == len(outcomes):
            raise InputError(failures[0])
        if failures and not self._has_warned:
            warn_input(f"some constants make the driver fail, and are passed over: {failures[0]}")
            self._has_warned = True
        scores = [score for each in outcomes for score in self._scores(each)]
        return [
            Finalist(constants=constants, clean=clean, cost_s=own_s, lap_s=lap_s)
            for constants, (clean, own_s, lap_s) in zip(candidates, scores, strict=True)
        ]

    def _scores(self, results: Results | str) -> list[tuple[bool, float, float | None]]:
        if isinstance(results, str):
            return [(False, 1e9, None)]
        track, laps, stints = self._track, self._laps, results.stints()
        costs_s = np.array([cost_s(each, laps, track.length_m, None) for each in stints])
        costs_s += near_misses_s(results, track.width_m / 2, self._evaluator.tick_ms / 1000) / laps
        if results.clean.any():
            ticks = int(_PATIENCE * results.ticks[results.clean].min())
            self._note(most_ticks=min(ticks, self.state.most_ticks or ticks))
        laps_s = [
            each.lap_times_s[-1] if len(each.lap_times_s) == laps else None for each in stints
        ]
        return list(zip(results.clean.tolist(), costs_s.tolist(), laps_s, strict=True))

    def _note(self, **changes: object) -> None:
        self.state = self.state.model_copy(update=changes)

    def advance(self) -> None:
        """One generation."""
        started_s, genes = time.monotonic(), self._search.ask()
        conditions = self._variation.conditions(self.state.generations)
        found = self._drive(list(map(self._constants, genes)), **conditions)
        beyond_s = _PER_RANGE_BEYOND_S * np.square(genes - genes.clip(0, 1)).sum(axis=1)
        unclean, costs_s = np.transpose(list(map(_standing, found)))
        self._search.tell(np.lexsort((costs_s + beyond_s, unclean)).argsort())
        kept = sorted([*self.state.finalists, min(found, key=_standing)], key=_standing)
        # The slower ones are thinned and not dropped, since the game may pass only a timid one.
        kept = kept if len(kept) <= _KEPT else kept[: _KEPT // 2] + kept[_KEPT // 2 :: 2]
        if abs(self._search.spread).max() < _SETTLED_SPREAD:
            self._restart(self._search.mean.clip(0, 1), FIRST_SPREAD * np.eye(genes.shape[1]))
        self._note(
            searched_s=self.state.searched_s + time.monotonic() - started_s,
            generations=self.state.generations + 1,
            candidates=self.state.candidates + len(found),
            mean=self._search.mean.tolist(),
            spread=self._search.spread.tolist(),
            finalists=tuple(kept),
        )

    def shortlist(self) -> list[Constants]:
        """The constants to try in the game: the best that stay clean with the least grip and with
        the true one, and then ever more timid ones."""
        finalists = self.state.finalists
        best = [self._constants(self._search.mean), *(f.constants for f in finalists[:_PROVED])]
        trials = zip(*(self._drive(best, grip=grip) for grip in (1 - _GRIP, 1.0)), strict=True)
        totals = [(sum(not f.clean for f in pair), sum(f.cost_s for f in pair)) for pair in trials]
        others = [each.constants for each in finalists[_PROVED:] if each.clean]
        timid = [others[k] for k in (0, 2, 6, 14, 30, 62) if k < len(others) - 1] + others[-1:]
        return [best[index] for index in sorted(range(len(best)), key=totals.__getitem__)] + timid
