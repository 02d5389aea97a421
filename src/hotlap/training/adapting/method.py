"""A run of the method `adapt`: its time budget, its checkpoint and its champion."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.policies.catalogue import load_kind
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.dense.notes import OFFSETS, Offset
from hotlap.policies.policy import Policy
from hotlap.rollout.scenario import Scenario
from hotlap.training.adapting.champion import ranked
from hotlap.training.adapting.pacing import paced, with_notes
from hotlap.training.adapting.search import NoteSearch
from hotlap.training.config import DenseRunConfig, polishing_scenarios
from hotlap.training.method import (
    Method,
    PolishLaps,
    Progress,
    SearchCounters,
    Table,
    Totals,
    Trials,
)
from hotlap.training.scoring import variation_of
from hotlap.training.trial import Trajectory, cost_s, long_test_laps, try_from_grid
from hotlap.validation import Model

# The genes are kept as each of these shares of the time is passed, and may then be the champion.
_MILESTONES = (0.25, 0.5, 0.7, 0.8, 0.9, 0.95)
_CAUTIONS = (1.0, 0.95, 0.85, 0.7)  # So may the last ones, with so much of their change.
_LONG_TESTS, _SLOW_FINALISTS = 4, 3
# With a target, the search may end once it has this much in hand, after so many generations.
_SPARE_SHARE, _LEAST_GENERATIONS = 0.03, 40
clock_s = time.monotonic


class Adaptation(NamedTuple):
    """A row of a run's CSV."""

    searched_s: float
    generation: int
    trial_lap_s: float  # The candidates' median time for each stretch, summed.
    simulated_s: float


class AdaptState(Model):
    counters: SearchCounters
    genes: list[Offset]
    milestones: list[list[Offset]]
    trial_lap_s: float | None


class AdaptMethod(Method):
    TABLE, COLUMNS, STATE = "adapting.csv", Adaptation._fields, "adapt"

    def __init__(
        self, config: DenseRunConfig, scenario: Scenario, saved: AdaptState | None
    ) -> None:
        super().__init__()
        if config.parent is None:
            raise InputError("the run's settings have lost the driver that it adapts")
        self._settings, self._judge = config.settings, scenario
        (self._scenario,) = polishing_scenarios([scenario])
        self._variation = variation_of(config.settings, self._scenario.traits)
        self._start = with_notes(config.parent, scenario)
        first = self._start.parameters.tolist()
        saved = saved or AdaptState(
            counters=SearchCounters(), genes=first, milestones=[], trial_lap_s=None
        )
        if {len(saved.genes), *map(len, saved.milestones)} != {len(first)}:
            raise InputError("the checkpoint's notes do not fit this track")
        self.counters, self._trial_lap_s = saved.counters, saved.trial_lap_s
        self._genes = np.reshape(saved.genes, (-1, OFFSETS))
        self._milestones = list(saved.milestones)
        self._budget_s = 60 * config.settings.minutes
        self._search: NoteSearch | None = None

    @property
    def finished(self) -> bool:
        target_s, counters = self._settings.get("target_lap"), self.counters
        has_time = target_s and (self._trial_lap_s or np.inf) < (1 - _SPARE_SHARE) * target_s
        is_enough = bool(has_time) and counters.generations >= _LEAST_GENERATIONS
        return is_enough or counters.searched_s >= self._budget_s

    def _open_search(self) -> NoteSearch:
        self.enter_context(threadpool_limits(1))
        place = self._scenario, self._variation, self._settings.workers
        search = self.enter_context(NoteSearch(self._start, self._genes, *place))
        search.lap_s = self._trial_lap_s or search.lap_s
        return search

    def advance(self) -> list[Adaptation]:
        """The clock runs only while cars do, so that starting and compiling are not charged."""
        search = self._search = self._search or self._open_search()
        counters, started_s, before_s = self.counters, clock_s(), search.simulated_s
        share = counters.searched_s / self._budget_s
        if counters.generations:
            search.breed(
                share, np.random.default_rng([self._settings.seed or 0, counters.generations])
            )
        else:
            search.find_haste()
        if len(self._milestones) < np.searchsorted(_MILESTONES, share):
            self._milestones.append(self._genes.ravel().tolist())
        is_compiling = not counters.generations and self._scenario.traits.is_compiled
        counters.searched_s += 0.0 if is_compiling else clock_s() - started_s
        counters.simulated_s += search.simulated_s - before_s
        counters.generations += 1
        self._trial_lap_s = round(search.lap_s, 3)
        searched_s, simulated_s = round(counters.searched_s, 2), round(counters.simulated_s, 1)
        return [Adaptation(searched_s, counters.generations, self._trial_lap_s, simulated_s)]

    def progress(self, folder: Path) -> Progress:
        now = self.counters.progress(folder, self._budget_s, self.finished)
        engine = self._scenario.engine
        return replace(now, last_lap_s=self._trial_lap_s, engine=engine, stage="adapting")

    def totals(self) -> Totals:
        return Totals()

    def state(self) -> AdaptState:
        return AdaptState(
            counters=self.counters,
            genes=self._genes.ravel().tolist(),
            milestones=self._milestones,
            trial_lap_s=self._trial_lap_s,
        )

    def _candidates(self) -> list[DenseDriver]:
        first, last = self._start.parameters, self._genes.ravel()
        genes: list[Array] = [first + share * (last - first) for share in _CAUTIONS]
        earlier = list(map(np.array, reversed(self._milestones)))
        genes += earlier
        if not self._scenario.traits.is_compiled:
            genes = [last, *earlier[::2]][:_SLOW_FINALISTS]
        return [self._start.with_parameters(each.round(4)) for each in (*genes, first)]

    def champion(self, _polished: Sequence[Genome] = ()) -> list[Trajectory]:
        """The first of the best candidates that passes the long test in the run's own engine."""
        judge, target_s, trials = self._judge, self._settings.get("target_lap"), []
        assert judge.track
        best = ranked(self._candidates(), self._scenario, self._variation, self._settings.workers)
        # An SCR server cannot start again for another try.
        is_remote, length_m = judge.traits.is_remote, judge.track.length_m
        for driver in best[: 1 if is_remote else _LONG_TESTS]:
            if target_s:
                driver = paced(driver, self._scenario if is_remote else judge, target_s)
            trials.append(trial := try_from_grid(driver, judge))
            if trial.clean:
                return [trial]
        laps = long_test_laps(length_m)
        return [min(trials, key=lambda each: cost_s(each.stint, laps, length_m, target_s))]

    def test(self, driver: Policy) -> list[Trajectory]:
        driver = load_kind(driver, DenseDriver, "the run's champion is not one of method adapt")
        return [try_from_grid(driver, self._judge)]

    def draw(self, path: Path, table: Table, trials: Trials, polish_s: PolishLaps) -> None:
        from hotlap.training.picture import draw_run

        draw_run(path, table, polish_s, trials, [self._judge], self._settings.get("target_lap"))
