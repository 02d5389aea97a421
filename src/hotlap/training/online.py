"""Online evolution: one car that never stops, driven by one network after another."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from hotlap.driving.crew import Crew
from hotlap.driving.stints import Stint, run_stints
from hotlap.engines.sim.simulator import Simulator
from hotlap.errors import InputError
from hotlap.online.learner import Learner, LearnerState, learner_state, wiring_of
from hotlap.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.storage import Model
from hotlap.training.fitness import Fitness
from hotlap.training.settings import EvolveSettings
from hotlap.training.variation import Variation

# A car that gains less than this in five minutes is lifted back onto the road.
_STUCK_M, _STUCK_S = 30.0, 300.0
_RESCUES_PER_LAP = 20


class Lap(NamedTuple):
    """A row of a run's CSV. The learner's figures are those at the end of the lap's last slot."""

    lap: int
    lap_time_s: float
    simulated_s: float
    generation: int
    evaluations: int
    species: int
    best_fitness: float


@dataclass
class Counters:
    laps: int = 0
    lap_ended_s: float = 0.0
    last_lap_s: float | None = None
    best_lap_s: float | None = None
    simulated_s: float = 0.0
    rescues: int = 0
    rescues_this_lap: int = 0
    stuck_m: float = 0.0
    stuck_s: float = 0.0


class OnlineState(Model):
    counters: Counters
    crew: dict[str, dict[str, Any]]
    learner: LearnerState


class OnlineRun:
    """The car burns no fuel and takes no harm: it has thousands of laps to do."""

    def __init__(
        self,
        settings: EvolveSettings,
        crew: Crew,
        learner: Learner,
        fitness: Fitness,
    ) -> None:
        self.settings, self.learner, self.fitness = settings, learner, fitness
        self.crew = crew
        varied = isinstance(crew.engine, Simulator)
        self.variation = Variation(settings.vary_grip * varied, settings.vary_delay * varied)
        self.counters = Counters()
        self.was_ended = False  # By an SCR server, before the last lap.

    @property
    def finished(self) -> bool:
        return self.counters.laps >= self.settings.laps

    def run_slot(self) -> list[Lap]:
        """Give the car to one network and score it. Returns the laps that ended meanwhile."""
        ticket = self.learner.ask()
        self.crew.set_network(0, wiring_of(ticket))
        if self.variation:
            # By generation, so that rivals meet the same conditions.
            self.variation.apply(self.crew, self.learner.generation)
        laps_left = self.settings.laps - self.counters.laps
        (stint,) = run_stints(self.crew, self.settings.slot, laps=laps_left)
        self.learner.tell(ticket, self.fitness(stint))
        self.counters.simulated_s += stint.time_s
        laps = [self._count_lap(time_s) for time_s in stint.lap_times_s]
        self.was_ended = stint.retired == RETIREMENTS[RACE_OVER] and not self.finished
        if not self.was_ended:
            self._keep_moving(stint)
        return laps

    def _count_lap(self, time_s: float) -> Lap:
        counters, learner = self.counters, self.learner
        counters.laps += 1
        counters.lap_ended_s += time_s
        counters.last_lap_s = time_s
        counters.best_lap_s = min(counters.best_lap_s or time_s, time_s)
        counters.rescues_this_lap = 0
        return Lap(
            counters.laps,
            round(time_s, 3),
            round(counters.lap_ended_s, 3),
            learner.generation,
            learner.evaluations,
            learner.species,
            round(learner.champion_score, 3),
        )

    def _keep_moving(self, stint: Stint) -> None:
        counters = self.counters
        counters.stuck_m += stint.distance_m
        counters.stuck_s += stint.time_s
        if counters.stuck_m > _STUCK_M and not stint.retired:
            counters.stuck_m = counters.stuck_s = 0.0
        elif counters.stuck_s > _STUCK_S or stint.retired:
            counters.stuck_m = counters.stuck_s = 0.0
            counters.rescues += 1
            counters.rescues_this_lap += 1
            station_m, time_s = self.crew.engine.frames[["station_m", "time_s"]][0].tolist()
            self.crew.engine.put_back_on_road()
            if self.crew.engine.frames["time_s"][0] < time_s:
                self.crew.forget()
            if counters.rescues_this_lap > _RESCUES_PER_LAP:
                raise InputError(
                    f"this car cannot get round this track: it is stuck at {station_m:.0f} m"
                )

    def state(self) -> OnlineState:
        crew, learner = self.crew.state(0), learner_state(self.learner)
        return OnlineState.model_construct(counters=self.counters, crew=crew, learner=learner)

    def restore(self, state: OnlineState) -> None:
        """Take up the car's state; the learner's comes with the learner."""
        self.counters = state.counters
        try:
            self.crew.restore(0, state.crew)
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            raise InputError(f"the checkpoint's car is damaged: {error}") from None
