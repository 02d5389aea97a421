"""One car's online learning, a slot at a time: on its own, or as one of a batch."""

from dataclasses import dataclass
from typing import NamedTuple

from hotlap.engines.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.online.learner import (
    Learner,
    Ticket,
    is_first_try,
    recent_winners,
    scored_count,
    wiring_of,
)
from hotlap.rollout.batch import Batch
from hotlap.rollout.results import Stint
from hotlap.rollout.tally import Limits
from hotlap.training.fitness import Fitness
from hotlap.training.scoring import variation_of
from hotlap.training.settings import OnlineSettings
from hotlap.validation import Count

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
    laps: Count = 0
    lap_ended_s: float = 0.0
    last_lap_s: float | None = None
    best_lap_s: float | None = None
    simulated_s: float = 0.0
    rescues: Count = 0
    rescues_this_lap: Count = 0
    stuck_m: float = 0.0
    stuck_s: float = 0.0


class Learning:
    """The car burns no fuel and takes no harm: it has thousands of laps to do."""

    def __init__(
        self, settings: OnlineSettings, learner: Learner, fitness: Fitness, batch: Batch, car: int
    ) -> None:
        self.settings, self.learner, self.fitness = settings, learner, fitness
        self.batch, self.car = batch, car
        self.variation, self.counters = variation_of(settings, settings.traits), Counters()
        self._varied_for = -1
        self._ticket: Ticket | None = None

    @property
    def finished(self) -> bool:
        return self.counters.laps >= self.settings.laps or self.settings.is_spent(
            self.counters.simulated_s
        )

    @property
    def leaders(self) -> list[Genome]:
        """The paper's champion, which is the best of the final population, and then the rest."""
        ranked = self.learner.genomes
        scored, earlier = ranked[: scored_count(self.learner)], recent_winners(self.learner)
        return list(dict.fromkeys([*scored, self.learner.champion, *ranked, *earlier]))

    @property
    def is_trying(self) -> bool:
        """Whether the network at the wheel is on its first try."""
        return self._ticket is not None and is_first_try(self._ticket)

    def begin_slot(self) -> Limits:
        """Give the car to a network."""
        # Conditions go by generation, so that rivals meet the same ones.
        if self.variation and self._varied_for != self.learner.generation:
            self._varied_for = self.learner.generation
            self.batch.vary(**self.variation.conditions(self._varied_for), cars=self.car)
        return self._hand_over(self.settings.laps - self.counters.laps)

    def end_slot(self, stint: Stint) -> list[Lap]:
        """Score the network. Returns the laps that ended meanwhile."""
        self._score(stint)
        self.counters.simulated_s += stint.time_s
        laps = [self._count_lap(time_s) for time_s in stint.lap_times_s]
        if stint.retired != RETIREMENTS[RACE_OVER]:
            self._keep_moving(stint)
        return laps

    def _hand_over(self, laps: int) -> Limits:
        self._ticket = self.learner.ask()
        self.batch.set_table(self.car, wiring_of(self._ticket).weights)
        return Limits(self.settings.slot, laps)

    def _score(self, stint: Stint) -> None:
        assert self._ticket
        self.learner.tell(self._ticket, self.fitness(stint))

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
            station_m = self.batch.observations["station_m", self.car]
            self.batch.rescue(self.car)
            self._varied_for = -1
            if counters.rescues_this_lap > _RESCUES_PER_LAP:
                raise InputError(
                    f"this car cannot get round this track: it is stuck at {station_m:.0f} m"
                )
