"""Seeing a run through to its champion, with checkpoints and progress on the way."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

from hotlap.driving.crew import Crew
from hotlap.driving.driver import Driver, Origin
from hotlap.driving.stints import run_stints
from hotlap.driving.venue import Venue
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.torcs.baseline import children_cpu_s
from hotlap.errors import EngineError
from hotlap.online.learner import Learner, restored_learner
from hotlap.online.strategies import Strategy
from hotlap.training.champion import (
    MAX_CANDIDATES,
    Trial,
    best_trial,
    pick_on_simulator,
    try_from_grid,
    try_in_flight,
)
from hotlap.training.fitness import Fitness, find_fitness
from hotlap.training.folder import Checkpoint, RunFile, RunFolder
from hotlap.training.online import Lap, OnlineRun

CHECKPOINT_S = 1.0
_CHECKPOINT_SHARE = 0.02  # Of the run's time; large populations are saved less often.
_PROGRESS_S = 0.1


@dataclass(frozen=True)
class Progress:
    folder: Path
    lap: int
    laps: int
    last_lap_s: float | None
    best_lap_s: float | None
    generation: int
    simulated_s: float


@dataclass(frozen=True)
class EvolveResult:
    champion: Path
    lap_time_s: float | None  # The champion's second lap from the grid, if it got that far.
    simulated_s: float  # Driven while learning; the champion's test is left out.
    cpu_s: float  # Up to the champion's choice, over every resumption.
    folder: Path
    picture: Path
    engine: str
    track: str
    car: str
    seed: int
    laps: int
    generations: int
    rescues: int  # Times that a stuck car was lifted back onto the road.
    missed_ticks: int  # Those for which an SCR server did not wait, since the last resumption.


OnProgress = Callable[[Progress], None]


def cpu_clock_s() -> float:
    """The CPU time of this process, and of the TORCS processes that it has ended."""
    return time.process_time() + children_cpu_s()


class Job:
    """It holds a running engine, so use it in a `with`."""

    def __init__(
        self,
        plan: RunFile,
        venue: Venue,
        strategy: str | Strategy | None,
        fitness: str | Fitness | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.plan, self.venue = plan, venue
        settings, network = plan.settings, plan.driver.network
        own_strategy = None if isinstance(strategy, str) else strategy
        score = find_fitness(settings.fitness if isinstance(fitness, str | None) else fitness)
        if checkpoint:
            learner = restored_learner(checkpoint.online.learner, own_strategy)
        else:
            learner = Learner(
                network.inputs,
                network.outputs,
                algorithm=settings.algorithm,
                strategy=settings.strategy if own_strategy is None else own_strategy,
                population=settings.population,
                seed=settings.seed,
                neat=settings.neat,
                selection=settings.selection,
                start=network if settings.from_driver else None,
            )
        self.csv_bytes = checkpoint.csv_bytes if checkpoint else 0
        with ExitStack() as on_failure:
            self.engine = on_failure.enter_context(venue.open(wear=NO_WEAR))
            crew = Crew(self.engine, [plan.driver], [venue.car], handover_ticks=settings.handover)
            self.run = OnlineRun(settings, crew, learner, score)
            if checkpoint:
                self.run.restore(checkpoint.online)
            # This finds out now if no server answers.
            run_stints(crew, 0)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.close()

    def finish(
        self, folder: RunFolder, started_cpu_s: float, progress: OnProgress | None
    ) -> EvolveResult:
        folder.rewind_laps(self.csv_bytes)
        self._learn(folder, started_cpu_s, progress)
        trial = self._champion()
        self._with_origin(trial).save(folder.champion)
        self.engine.close()
        cpu_s = cpu_clock_s() - started_cpu_s

        # Matplotlib takes half a second to import, which a refused command should not wait for.
        from hotlap.training.picture import draw_run

        draw_run(folder.picture, folder.lap_times_s(), trial, self.venue)
        counters = self.run.counters
        return EvolveResult(
            champion=folder.champion,
            lap_time_s=trial.lap_time_s,
            simulated_s=round(counters.simulated_s, 3),
            cpu_s=round(cpu_s, 3),
            folder=folder.path,
            picture=folder.picture,
            engine=self.plan.settings.engine,
            track=self.venue.track_name,
            car=self.venue.car.name,
            seed=self.plan.settings.seed or 0,
            laps=counters.laps,
            generations=self.run.learner.generation,
            rescues=counters.rescues,
            missed_ticks=self.engine.missed_ticks,
        )

    def _learn(self, folder: RunFolder, started_cpu_s: float, progress: OnProgress | None) -> None:
        run, counters = self.run, self.run.counters
        unsaved: list[Lap] = []
        save_at_s, report_at_s = time.monotonic() + CHECKPOINT_S, 0.0
        while not run.finished:
            unsaved += run.run_slot()
            now_s = time.monotonic()
            if now_s >= save_at_s or run.finished or run.was_ended:
                csv_bytes, cpu_s = folder.append_laps(unsaved), cpu_clock_s() - started_cpu_s
                Checkpoint(csv_bytes=csv_bytes, cpu_s=cpu_s, online=run.state()).save(
                    folder.checkpoint
                )
                unsaved.clear()
                save_at_s = now_s + max(
                    CHECKPOINT_S, (time.monotonic() - now_s) / _CHECKPOINT_SHARE
                )
            if run.was_ended:
                raise EngineError(
                    f"the SCR server ended the race at the run's lap {counters.laps}; start it "
                    "with more laps and no fuel, damage or lap-time limit, then run "
                    f"`hotlap resume {folder.path}`"
                )
            if progress and (now_s >= report_at_s or run.finished):
                report_at_s = now_s + _PROGRESS_S
                progress(
                    Progress(
                        folder=folder.path,
                        lap=counters.laps,
                        laps=run.settings.laps,
                        last_lap_s=counters.last_lap_s,
                        best_lap_s=counters.best_lap_s,
                        generation=run.learner.generation,
                        simulated_s=counters.simulated_s,
                    )
                )

    def _champion(self) -> Trial:
        settings, learner, template = self.plan.settings, self.run.learner, self.plan.driver
        venue, run = self.venue, self.run
        # A seed takes part too, so that a seeded run never ends slower than it began.
        seed = [template] if settings.from_driver else []
        networks = [learner.champion, *(g for g in learner.genomes if g != learner.champion)]
        networks = networks[: MAX_CANDIDATES[venue.engine] - len(seed)]
        candidates = [template.model_copy(update={"network": each}) for each in networks] + seed
        if venue.engine == "sim" and venue.track:
            how = run.fitness, settings.slot, run.variation, next(iter(seed), None)
            candidates = [pick_on_simulator(candidates, venue.track, venue.car, *how)]
        if venue.engine == "scr":
            # A restart crashes some servers.
            return best_trial([try_in_flight(each, run.crew) for each in candidates], run.fitness)
        return best_trial([try_from_grid(each, venue) for each in candidates], run.fitness)

    def _with_origin(self, trial: Trial) -> Driver:
        described = self.plan.settings.model_dump(include=set(Origin.model_fields))
        origin = Origin(hotlap=version("hotlap"), lap_time_s=trial.lap_time_s, **described)
        return trial.driver.model_copy(update={"origin": origin})
