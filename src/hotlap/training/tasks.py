"""What a fitness scores a network on, from fresh starts: a timed lap, slots, or an overtake."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR
from hotlap.optimise.neat.network import Wiring
from hotlap.optimise.online.learner import checked_score
from hotlap.racing.overtaking import attempt, draw_starts, with_slower_car
from hotlap.rollout.batch import Batch
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.trial import TIMED_LAPS, after_first_lap
from hotlap.training.variation import variation_of

HOPELESS_MS = 8000  # Of recovery, in one evaluation.
OVERTAKING_STARTS, OVERTAKING_TICKS = 20, 2000


class Fitnesses(NamedTuple):
    scores: list[float]  # Each network's mean fitness.
    laps_s: list[float]  # The timed laps that were finished on the first track.
    simulated_s: float


def open_evaluators(
    owner: ExitStack, config: RunConfig, scenarios: Sequence[Scenario], usual: int
) -> list[Evaluator]:
    """One for the run's networks in each scenario. They close with `owner`."""
    with ExitStack() as on_failure:
        opened = (
            Evaluator(each, config.driver, usual, config.settings.workers) for each in scenarios
        )
        evaluators = list(map(on_failure.enter_context, opened))
        # This finds out now if no server answers.
        evaluators[0].batches[0].engine.sense()
        owner.enter_context(on_failure.pop_all())
    return evaluators


class Task(ExitStack, ABC):
    """It keeps engines running for `usual` networks at a time, on each track."""

    final_rounds = 1  # How many choose the champion.

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
    ) -> None:
        super().__init__()
        self.settings, self.fitness, self.traits = config.settings, fitness, scenarios[0].traits
        self.variation = variation_of(config.settings, self.traits)
        unworn = [replace(scenario, wear=NO_WEAR) for scenario in scenarios]
        self.evaluators = open_evaluators(self, config, unworn, usual)

    @abstractmethod
    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        """Score the networks, all under the conditions that the round's number decides."""


def judged_lap(whole: Stint, warm_up: Stint) -> Stint:
    """The second lap. For a car that stopped short it is half of all that the car did, so that
    getting further always scores more."""
    if len(whole.lap_times_s) == 2:
        return after_first_lap(whole, warm_up)
    ticks, time_s, distance_m = whole.ticks // 2, whole.time_s / 2, whole.distance_m / 2
    return replace(whole, ticks=ticks, time_s=time_s, distance_m=distance_m, lap_times_s=())


class TimedLap(Task):
    @property
    def final_rounds(self) -> int:  # type: ignore[override]
        return 8 if self.variation else 1

    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        # The transfer paper judges one lap from the grid.
        laps, tracks, simulated_s = 1 if self.traits.is_like_vdrift else 2, [], 0.0
        for evaluator in self.evaluators:
            results = evaluator.evaluate(
                evaluator.variants([wiring.weights for wiring in wirings]),
                Limits(laps=laps, recovery_ticks=HOPELESS_MS // evaluator.tick_ms),
                **self.variation.conditions(round_number),
            )
            stints = results.stints()
            simulated_s = sum((stint.time_s for stint in stints), simulated_s)
            tracks.append(
                stints if laps == 1 else list(map(judged_lap, stints, results.first_laps()))
            )
        scores = [[checked_score(self.fitness(lap)) for lap in track] for track in tracks]
        laps_s = [time_s for lap in tracks[0] for time_s in lap.lap_times_s]
        return Fitnesses(np.mean(scores, axis=0).tolist(), laps_s, simulated_s)


def _drive_slots(slot_ticks: int, batch: Batch, cars: Array) -> list[list[Stint]]:
    tick_ms, slots = batch.engine.tick_ms, [list[Stint]() for _ in cars]
    most = int(TIMED_LAPS * lap_limit_s(batch.engine.length_m) * 1000 / tick_ms)
    laps, recovering_ms = np.zeros((2, len(cars)))
    for _ in range(-(-most // slot_ticks)):
        going = np.flatnonzero((laps < TIMED_LAPS) & (recovering_ms < HOPELESS_MS))
        if not len(going):
            break
        results = batch.run(Limits(min(slot_ticks, most)), workers=1)
        for car, stint in zip(going, results[cars[going, 0]].stints(), strict=True):
            slots[car].append(stint)
            laps[car] += np.inf if stint.retired else len(stint.lap_times_s)
            recovering_ms[car] += stint.ticks_recovering * tick_ms
    return slots


class Slots(Task):
    """Two laps from the grid, cut into an online run's slots, which is what its fitness expects."""

    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        (evaluator,), drive = self.evaluators, partial(_drive_slots, self.settings.get("slot"))
        variants = evaluator.variants([wiring.weights for wiring in wirings])
        batches = evaluator.map(drive, variants, **self.variation.conditions(round_number))
        driven = [slots for cars in batches for slots in cars]
        scores = [np.mean([checked_score(self.fitness(s)) for s in slots]) for slots in driven]
        simulated_s = sum(stint.time_s for slots in driven for stint in slots)
        return Fitnesses(list(map(float, scores)), [], simulated_s)


class Overtaking(Task):
    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
    ) -> None:
        trials = [with_slower_car(each, config.settings.get("pace")) for each in scenarios]
        super().__init__(config, trials, fitness, usual * OVERTAKING_STARTS)
        self.final_rounds = 10 if self.traits.is_compiled else 1

    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        rng, ends = np.random.default_rng([self.settings.seed or 0, round_number]), []
        tables = [wiring.weights for wiring in wirings for _ in range(OVERTAKING_STARTS)]
        for evaluator in self.evaluators:
            assert evaluator.scenario.track
            start = draw_starts(evaluator.scenario.track, OVERTAKING_STARTS, rng, in_lanes=True)
            conditions = self.variation.conditions(round_number)
            conditions["start"] = np.tile(start, (1, len(wirings), 1))
            ends += attempt(evaluator, evaluator.variants(tables), OVERTAKING_TICKS, **conditions)
        scores = [checked_score(self.fitness(end)) for end in ends]
        means = np.reshape(scores, (-1, len(wirings), OVERTAKING_STARTS)).mean(axis=(0, 2))
        return Fitnesses(means.tolist(), [], sum(end.stint.time_s for end in ends))


def open_task(
    config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
) -> Task:
    """The task of the run's method, for `usual` networks at a time. Use it in a `with`."""
    kind = {"online": Slots, "offline": TimedLap}.get(config.settings.method, Overtaking)
    return kind(config, scenarios, fitness, usual)
