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
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.training.adaptive import AdaptiveLearning, AdaptiveState
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.learning import Counters, Lap, Learning
from hotlap.training.method import NetworkMethod, Progress, Totals
from hotlap.training.settings import OnlineSettings, races_ghosts
from hotlap.validation import Model

_TICKS_PER_LOOK = 2000  # So that Ctrl-C is heard.


class OnlineState(Model):
    counters: Counters
    crew: dict[str, dict[str, Any]]
    learner: LearnerState
    adaptive: AdaptiveState | None = None


def start_learning(
    config: RunConfig, learner: Learner, fitness: Fitness, batch: Batch, car: int
) -> Learning:
    """Let one car of a batch learn online."""
    settings = config.settings
    assert isinstance(settings, OnlineSettings)
    batch.aids["handover.ticks", car] = settings.handover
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
        learner = config.learner(saved.learner if saved else None, strategy)
        with ExitStack() as on_failure:
            engine = on_failure.enter_context(scenario.open(wear=NO_WEAR))
            self.batch = Batch(engine, [config.driver], [scenario.car])
            self.learning = start_learning(config, learner, fitness, self.batch, 0)
            if saved:
                self._restore(saved)
            # This finds out now if no server answers.
            engine.sense()
            self._is_in_slot = False
            self.enter_context(on_failure.pop_all())

    @property
    def finished(self) -> bool:
        return self.learning.finished

    def advance(self) -> list[Lap]:
        laps = self.advance_by(_TICKS_PER_LOOK)[1]
        while self._is_in_slot:
            laps = self.advance_by(_TICKS_PER_LOOK)[1]
        return laps

    def advance_by(self, ticks: int, readings: Array | None = None) -> tuple[int, list[Lap]]:
        """Drive up to `ticks`, or to the end of the slot. Returns how many, and the new rows."""
        if not self._is_in_slot:
            self.batch.start(0, self.learning.begin_slot())
            self._is_in_slot = True
        driven, ended = self.batch.advance(ticks, readings)
        return driven, self._end_slot(ended[0]) if ended else []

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
            self.batch.load_state(0, saved.crew)
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            raise InputError(f"the checkpoint's car is damaged: {error}") from None

    def progress(self, folder: Path) -> Progress:
        now, generation = self.learning.counters, self.learning.learner.generation
        figures = now.simulated_s, now.last_lap_s, now.best_lap_s
        return Progress(folder, now.laps, self.learning.settings.laps, "lap", generation, *figures)

    def totals(self) -> Totals:
        counters = self.learning.counters
        return Totals(counters.laps, counters.rescues, self.batch.engine.missed_ticks)

    def best_networks(self) -> list[Genome]:
        return list(dict.fromkeys([self.learning.learner.champion, *self.learning.leaders]))

    def server_batch(self) -> Batch:
        return self.batch
