"""Offline evolution: a whole generation is scored at once, from fresh starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.online.learner import LearnerState, Ticket, learner_state, wiring_of
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.method import NetworkMethod, Progress, Totals
from hotlap.training.tasks import open_task
from hotlap.validation import Count, Model

# The champion is chosen among the leaders of this many last generations.
_SIMULATED_FINALISTS, _USUAL_FINALISTS, _REMOTE_FINALISTS = 32, 8, 3
# rtNEAT breeds from scored parents, so it can have only a share of its population out at once.
_REAL_TIME_BATCHES = 4


class GenerationRow(NamedTuple):
    """A row of a run's CSV."""

    generation: int
    best_fitness: float
    mean_fitness: float
    best_lap_s: float | None
    species: int
    evaluations: int
    simulated_s: float


@dataclass
class GenerationCounters:
    generations: Count = 0
    simulated_s: float = 0.0
    best_fitness: float | None = None
    last_lap_s: float | None = None
    best_lap_s: float | None = None


class GenerationsState(Model):
    counters: GenerationCounters
    leaders: list[Genome]
    learner: LearnerState


class GenerationalMethod(NetworkMethod):
    TABLE, COLUMNS, STATE = "generations.csv", GenerationRow._fields, "generations"

    def __init__(
        self,
        config: RunConfig,
        scenarios: Sequence[Scenario],
        fitness: Fitness,
        saved: GenerationsState | None,
    ) -> None:
        super().__init__(config, scenarios, fitness)
        settings = config.settings
        self.learner = config.learner(saved.learner if saved else None)
        self.counters = saved.counters if saved else GenerationCounters()
        self.leaders = saved.leaders if saved else []
        batches = _REAL_TIME_BATCHES if settings.algorithm == "rtneat" else 1
        self._batch = -(-settings.population // batches)
        self.task = self.enter_context(open_task(config, scenarios, fitness, self._batch))

    @property
    def finished(self) -> bool:
        counters, settings = self.counters, self.config.settings
        return counters.generations >= settings.get("generations") or settings.is_spent(
            counters.simulated_s
        )

    def advance(self) -> list[GenerationRow]:
        counters, learner, size = self.counters, self.learner, self.config.settings.population
        tickets: list[Ticket] = []
        scores: list[float] = []
        laps_s: list[float] = []
        for first in range(0, size, self._batch):
            asked = [learner.ask() for _ in range(min(self._batch, size - first))]
            found = self.task.score([wiring_of(ticket) for ticket in asked], counters.generations)
            for ticket, score in zip(asked, found.scores, strict=True):
                learner.tell(ticket, score)
            scores, tickets, laps_s = scores + found.scores, tickets + asked, laps_s + found.laps_s
            counters.simulated_s += found.simulated_s
        leader = tickets[int(np.argmax(scores))].network.genome
        traits = self.scenario.traits
        kept = _REMOTE_FINALISTS if traits.is_remote else _USUAL_FINALISTS
        self.leaders = [*self.leaders, leader][
            -(_SIMULATED_FINALISTS if traits.is_compiled else kept) :
        ]
        counters.generations += 1
        counters.best_fitness = round(float(max(scores)), 3)
        counters.last_lap_s = round(min(laps_s), 3) if laps_s else None
        counters.best_lap_s = min(
            filter(None, (counters.best_lap_s, counters.last_lap_s)), default=None
        )
        row = GenerationRow(
            counters.generations,
            counters.best_fitness,
            round(float(np.mean(scores)), 3),
            counters.last_lap_s,
            learner.species,
            learner.evaluations,
            round(counters.simulated_s, 3),
        )
        return [row]

    def progress(self, folder: Path) -> Progress:
        counters, done = self.counters, self.counters.generations
        figures = counters.last_lap_s, counters.best_lap_s, counters.best_fitness
        total = self.config.settings.get("generations")
        return Progress(folder, done, total, "generation", done, counters.simulated_s, *figures)

    def totals(self) -> Totals:
        return Totals(missed_ticks=sum(each.missed_ticks for each in self.task.evaluators))

    def state(self) -> GenerationsState:
        return GenerationsState.model_construct(
            counters=self.counters, leaders=self.leaders, learner=learner_state(self.learner)
        )

    def best_networks(self) -> list[Genome]:
        return list(dict.fromkeys([*reversed(self.leaders), self.learner.champion]))

    def server_batch(self) -> Batch:
        (batch,) = self.task.evaluators[0].batches
        batch.reset()
        return batch
