"""Online evolution: one car that never stops, driven by one network after another."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hotlap.driving.crew import Crew
from hotlap.driving.stints import run_stints
from hotlap.driving.tally import Stint
from hotlap.driving.venue import Venue
from hotlap.engines.engine import NO_WEAR
from hotlap.errors import InputError
from hotlap.online.learner import LearnerState, learner_state, wiring_of
from hotlap.online.strategies import Strategy
from hotlap.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.storage import Model
from hotlap.training.champion import (
    MAX_CANDIDATES,
    Trial,
    best_trial,
    pick_on_simulator,
    try_from_grid,
    try_in_flight,
)
from hotlap.training.fitness import Fitness
from hotlap.training.plan import Plan
from hotlap.training.run import Progress, Run, Totals
from hotlap.training.variation import variation_of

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


class OnlineRun(Run):
    """The car burns no fuel and takes no harm: it has thousands of laps to do."""

    TABLE, COLUMNS, STATE = "laps.csv", Lap._fields, "online"

    def __init__(
        self,
        plan: Plan,
        venue: Venue,
        fitness: Fitness,
        strategy: Strategy | None,
        saved: OnlineState | None,
    ) -> None:
        super().__init__()
        self.plan, self.settings, self.venue, self.fitness = plan, plan.settings, venue, fitness
        self.learner = plan.learner(saved.learner if saved else None, strategy)
        self.variation = variation_of(self.settings)
        self.counters = saved.counters if saved else Counters()
        with ExitStack() as on_failure:
            engine = on_failure.enter_context(venue.open(wear=NO_WEAR))
            self.crew = Crew(
                engine, [plan.driver], [venue.car], handover_ticks=self.settings.handover
            )
            if saved:
                self._restore_car(saved)
            # This finds out now if no server answers.
            run_stints(self.crew, 0)
            self.enter_context(on_failure.pop_all())

    @property
    def finished(self) -> bool:
        return self.counters.laps >= self.settings.laps

    def advance(self) -> list[Lap]:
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
        if stint.retired == RETIREMENTS[RACE_OVER] and not self.finished:
            self.interruption = (
                f"the SCR server ended the race at the run's lap {self.counters.laps}; start it "
                "with more laps and no fuel, damage or lap-time limit"
            )
        else:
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

    def _restore_car(self, saved: OnlineState) -> None:
        try:
            self.crew.restore(0, saved.crew)
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            raise InputError(f"the checkpoint's car is damaged: {error}") from None

    def progress(self, folder: Path) -> Progress:
        now, generation = self.counters, self.learner.generation
        figures = now.simulated_s, now.last_lap_s, now.best_lap_s
        return Progress(folder, now.laps, self.settings.laps, "lap", generation, *figures)

    def totals(self) -> Totals:
        return Totals(self.counters.laps, self.counters.rescues, self.crew.engine.missed_ticks)

    def champion(self) -> Trial:
        venue, learner, seeds = self.venue, self.learner, self.plan.seeds
        networks = [learner.champion, *(g for g in learner.genomes if g != learner.champion)]
        networks = networks[: MAX_CANDIDATES[venue.engine] - len(seeds)]
        # A seed takes part too, so that a seeded run never ends slower than it began.
        candidates = [*map(self.plan.driver_with, networks), *seeds]
        if venue.engine == "sim" and venue.track:
            how = self.fitness, self.settings.slot, self.variation, next(iter(seeds), None)
            candidates = [pick_on_simulator(candidates, venue.track, venue.car, *how)]
        if venue.engine == "scr":
            # A restart crashes some servers.
            return best_trial([try_in_flight(each, self.crew) for each in candidates], self.fitness)
        return best_trial([try_from_grid(each, venue) for each in candidates], self.fitness)
