"""What a fitness scores a network on, from fresh starts: a timed lap, slots, or an overtake."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR
from hotlap.optimise.neat.network import Wiring
from hotlap.optimise.online.learner import checked_score
from hotlap.racing.heats import Heats
from hotlap.racing.overtaking import OvertakingGround, Starts, draw_starts
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.stints import lap_limit_s, run_stints
from hotlap.rollout.tally import Stint
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.trial import TIMED_LAPS, after_first_lap, first_laps
from hotlap.training.variation import variation_of

HOPELESS_MS = 8000  # Of recovery, in one evaluation.
OVERTAKING_STARTS, OVERTAKING_TICKS = 20, 2000


class Marks(NamedTuple):
    scores: list[float]  # Each network's mean fitness.
    laps_s: list[float]  # The timed laps that were finished on the first track.
    simulated_s: float


class Task(ExitStack, ABC):
    """It keeps engines running for `usual` networks at a time, on each track."""

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
    ) -> None:
        super().__init__()
        self.config, self.scenarios, self.fitness = config, scenarios, fitness
        self.variation = variation_of(config.settings, scenarios[0].engine)
        with ExitStack() as on_failure:
            self.grounds = [on_failure.enter_context(self.open(v, usual)) for v in scenarios]
            self.enter_context(on_failure.pop_all())

    @property
    def missed_ticks(self) -> int:
        return sum(batch.engine.missed_ticks for ground in self.grounds for batch in ground.batches)

    @property
    @abstractmethod
    def final_rounds(self) -> int:
        """How many rounds choose the champion."""

    @abstractmethod
    def open(self, scenario: Scenario, usual: int) -> Heats: ...

    @abstractmethod
    def mark(self, wirings: Sequence[Wiring], round_number: int) -> Marks:
        """All the networks meet the same conditions, which the round's number decides."""


def hand_out(batch: Batch, cars: Array, wirings: Sequence[Wiring], owners: Array) -> None:
    """Give each car the network that `owners` numbers for it."""
    for owner in np.unique(owners):
        batch.set_network(cars[owners == owner], wirings[owner])


def judged_lap(whole: Stint, warm_up: Stint) -> Stint:
    """The second lap. For a car that stopped short it is half of all that the car did, so that
    getting further always scores more."""
    if len(whole.lap_times_s) == 2:
        return after_first_lap(whole, warm_up)
    ticks, time_s, distance_m = whole.ticks // 2, whole.time_s / 2, whole.distance_m / 2
    return replace(whole, ticks=ticks, time_s=time_s, distance_m=distance_m, lap_times_s=())


class TimedLap(Task):
    @property
    def final_rounds(self) -> int:
        return 8 if self.variation else 1

    def open(self, scenario: Scenario, usual: int) -> Heats:
        heats = Heats(scenario, [self.config.driver], usual, NO_WEAR, self.config.settings.workers)
        # This finds out now if no server answers.
        run_stints(heats.batches[0], 0)
        return heats

    def mark(self, wirings: Sequence[Wiring], round_number: int) -> Marks:
        # `drive` may go to another process, so it must not hold this task.
        variation, workers = self.variation, self.config.settings.workers
        # The transfer paper judges one lap from the grid.
        laps = 1 if self.scenarios[0].engine == "bullet" else 2

        def drive(batch: Batch, cars: Array, numbers: Array) -> list[tuple[Stint, float]]:
            batch.line_up()
            hand_out(batch, cars[:, 0], wirings, numbers)
            if variation:
                variation.apply(batch, round_number)
            hopeless = HOPELESS_MS // batch.engine.tick_ms
            stints = run_stints(batch, laps=laps, recovery_ticks=hopeless, workers=workers)
            return [
                (stint if laps == 1 else judged_lap(stint, first), stint.time_s)
                for stint, first in zip(stints, first_laps(batch), strict=True)
            ]

        tracks = [ground.run(drive, len(wirings)) for ground in self.grounds]
        scores = [[checked_score(self.fitness(lap)) for lap, _ in track] for track in tracks]
        laps_s = [time_s for lap, _ in tracks[0] for time_s in lap.lap_times_s]
        simulated_s = sum(time_s for track in tracks for _, time_s in track)
        return Marks(np.mean(scores, axis=0).tolist(), laps_s, simulated_s)


class Slots(TimedLap):
    """Two laps from the grid, cut into an online run's slots, which is what its fitness expects."""

    @property
    def final_rounds(self) -> int:
        return 1

    def mark(self, wirings: Sequence[Wiring], round_number: int) -> Marks:
        variation, slot_ticks = self.variation, self.config.settings.slot

        def drive(batch: Batch, cars: Array, numbers: Array) -> list[list[Stint]]:
            batch.line_up()
            hand_out(batch, cars[:, 0], wirings, numbers)
            if variation:
                variation.apply(batch, round_number)
            engine = batch.engine
            most = int(TIMED_LAPS * lap_limit_s(engine.length_m) * 1000 / engine.tick_ms)
            slots: list[list[Stint]] = [[] for _ in range(engine.count)]
            laps, recovering_ms = np.zeros((2, engine.count))
            for _ in range(-(-most // slot_ticks)):
                going = np.flatnonzero((laps < TIMED_LAPS) & (recovering_ms < HOPELESS_MS))
                if not len(going):
                    break
                stints = run_stints(batch, min(slot_ticks, most), workers=1)
                for car in going:
                    slots[car].append(stints[car])
                    laps[car] += np.inf if stints[car].retired else len(stints[car].lap_times_s)
                    recovering_ms[car] += stints[car].ticks_recovering * engine.tick_ms
            return slots

        (ground,) = self.grounds
        driven = ground.run(drive, len(wirings))
        scores = [np.mean([checked_score(self.fitness(s)) for s in slots]) for slots in driven]
        simulated_s = sum(stint.time_s for slots in driven for stint in slots)
        return Marks(list(map(float, scores)), [], simulated_s)


class Overtaking(Task):
    @property
    def final_rounds(self) -> int:
        return 10 if self.scenarios[0].engine == "sim" else 1

    def open(self, scenario: Scenario, usual: int) -> OvertakingGround:
        settings, trials = self.config.settings, usual * OVERTAKING_STARTS
        return OvertakingGround(
            scenario, self.config.driver, settings.pace, trials, settings.workers
        )

    def mark(self, wirings: Sequence[Wiring], round_number: int) -> Marks:
        variation = self.variation

        def prepare(batch: Batch, cars: Array, numbers: Array) -> None:
            hand_out(batch, cars, wirings, numbers // OVERTAKING_STARTS)
            if variation:
                variation.apply(batch, round_number)

        rng, ends = np.random.default_rng([self.config.settings.seed or 0, round_number]), []
        for scenario, ground in zip(self.scenarios, self.grounds, strict=True):
            assert scenario.track
            assert isinstance(ground, OvertakingGround)
            starts = draw_starts(scenario.track, OVERTAKING_STARTS, rng, in_lanes=True)
            starts = Starts(*(np.tile(rows, (len(wirings), 1)) for rows in starts))
            ends += ground.attempt(starts, OVERTAKING_TICKS, prepare)
        scores = [checked_score(self.fitness(end)) for end in ends]
        means = np.reshape(scores, (-1, len(wirings), OVERTAKING_STARTS)).mean(axis=(0, 2))
        return Marks(means.tolist(), [], sum(end.stint.time_s for end in ends))


def open_task(
    config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
) -> Task:
    """The task of the plan's method, for `usual` networks at a time. Use it in a `with`."""
    kind = {"online": Slots, "offline": TimedLap}.get(config.settings.method, Overtaking)
    return kind(config, scenarios, fitness, usual)
