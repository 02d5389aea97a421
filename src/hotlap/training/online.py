"""Online evolution: one car that never stops, driven by one network after another."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.online.learner import Learner, LearnerState, learner_state
from hotlap.optimise.online.strategies import Strategy
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.stints import NO_READINGS, Relay, run_stints
from hotlap.rollout.tally import Stint
from hotlap.training.adaptive import AdaptiveLearning, AdaptiveState
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.learning import Counters, Lap, Learning
from hotlap.training.method import NetworkMethod, Progress, Totals
from hotlap.training.settings import EvolveSettings, races_ghosts
from hotlap.validation import Model


class OnlineState(Model):
    counters: Counters
    crew: dict[str, dict[str, Any]]
    learner: LearnerState
    adaptive: AdaptiveState | None = None


def start_learning(
    settings: EvolveSettings, learner: Learner, fitness: Fitness, batch: Batch, car: int
) -> Learning:
    kind = AdaptiveLearning if races_ghosts(settings.strategy, settings.fitness) else Learning
    return kind(settings, learner, fitness, batch, car)


class OnlineMethod(NetworkMethod):
    TABLE, COLUMNS, STATE = "laps.csv", Lap._fields, "online"

    def __init__(
        self,
        config: RunConfig,
        scenario: Scenario,
        fitness: Fitness,
        strategy: Strategy | None,
        saved: OnlineState | None,
    ) -> None:
        super().__init__(config, [scenario], fitness)
        settings = config.settings
        learner = config.learner(saved.learner if saved else None, strategy)
        with ExitStack() as on_failure:
            engine = on_failure.enter_context(scenario.open(wear=NO_WEAR))
            self.batch = Batch(
                engine, [config.driver], [scenario.car], handover_ticks=settings.handover
            )
            self.learning = start_learning(settings, learner, fitness, self.batch, 0)
            if saved:
                self._restore(saved)
            # This finds out now if no server answers.
            run_stints(self.batch, 0)
            self._relay, self._is_in_slot = Relay(self.batch), False
            self.enter_context(on_failure.pop_all())

    @property
    def finished(self) -> bool:
        return self.learning.finished

    def advance(self) -> list[Lap]:
        self._begin_slot()
        ((_, stint),) = self._relay.run()
        return self._end_slot(stint)

    def advance_by(self, ticks: int, readings: Array = NO_READINGS) -> tuple[int, list[Lap]]:
        """Drive up to `ticks`, or to the end of the slot. Returns how many, and the new rows."""
        self._begin_slot()
        counted = self.batch.seats["tally"]["ticks"]
        before = counted[0]
        ended = self._relay.run_for(ticks, readings)
        return int(counted[0] - before), self._end_slot(ended[0][1]) if ended else []

    def _begin_slot(self) -> None:
        if not self._is_in_slot:
            self._relay.start(0, self.learning.begin_slot())
            self._is_in_slot = True

    def _end_slot(self, stint: Stint) -> list[Lap]:
        self._is_in_slot = False
        rows = self.learning.end_slot(stint)
        if stint.retired == RETIREMENTS[RACE_OVER] and not self.finished:
            self.interruption = (
                f"the SCR server ended the race at the run's lap {self.learning.counters.laps}; "
                "start it with more laps and no fuel, damage or lap-time limit"
            )
        return rows

    def state(self) -> OnlineState:
        learning = self.learning
        return OnlineState.model_construct(
            counters=learning.counters,
            crew=self.batch.state(0),
            learner=learner_state(learning.learner),
            adaptive=learning.state if isinstance(learning, AdaptiveLearning) else None,
        )

    def _restore(self, saved: OnlineState) -> None:
        self.learning.counters = saved.counters
        if isinstance(self.learning, AdaptiveLearning) and saved.adaptive:
            self.learning.restore(saved.adaptive)
        try:
            self.batch.restore(0, saved.crew)
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            raise InputError(f"the checkpoint's car is damaged: {error}") from None

    def progress(self, folder: Path) -> Progress:
        now, generation = self.learning.counters, self.learning.learner.generation
        figures = now.simulated_s, now.last_lap_s, now.best_lap_s
        return Progress(folder, now.laps, self.config.settings.laps, "lap", generation, *figures)

    def totals(self) -> Totals:
        counters = self.learning.counters
        return Totals(counters.laps, counters.rescues, self.batch.engine.missed_ticks)

    def best_networks(self) -> list[Genome]:
        return list(dict.fromkeys([self.learning.learner.champion, *self.learning.leaders]))

    def server_batch(self) -> Batch:
        return self.batch
