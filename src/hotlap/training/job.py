"""Seeing a run through to its champion, with checkpoints and progress on the way."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from hotlap.cars.car import Car
from hotlap.driving.driver import Driver, Origin
from hotlap.online.learner import Learner, restored_learner
from hotlap.online.strategies import Strategy
from hotlap.tracks.track import Track
from hotlap.training.champion import MAX_CANDIDATES, pick_champion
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


OnProgress = Callable[[Progress], None]


class Job:
    def __init__(
        self,
        plan: RunFile,
        track: Track,
        car: Car,
        strategy: str | Strategy | None,
        fitness: str | Fitness | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.plan, self.track, self.car = plan, track, car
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
        self.run = OnlineRun(settings, track, car, plan.driver, learner, score)
        self.csv_bytes = checkpoint.csv_bytes if checkpoint else 0
        if checkpoint:
            self.run.restore(checkpoint.online)

    def finish(
        self, folder: RunFolder, started_cpu_s: float, progress: OnProgress | None
    ) -> EvolveResult:
        folder.rewind_laps(self.csv_bytes)
        self._learn(folder, started_cpu_s, progress)
        champion, lap_time_s = self._champion()
        champion.save(folder.champion)
        cpu_s = time.process_time() - started_cpu_s

        # Matplotlib takes half a second to import, which a refused command should not wait for.
        from hotlap.training.picture import draw_run

        draw_run(folder.picture, folder.lap_times_s(), champion, self.track, self.car)
        counters = self.run.counters
        return EvolveResult(
            champion=folder.champion,
            lap_time_s=lap_time_s,
            simulated_s=round(counters.simulated_s, 3),
            cpu_s=round(cpu_s, 3),
            folder=folder.path,
            picture=folder.picture,
            engine=self.plan.settings.engine,
            track=self.track.name,
            car=self.car.name,
            seed=self.plan.settings.seed or 0,
            laps=counters.laps,
            generations=self.run.learner.generation,
            rescues=counters.rescues,
        )

    def _learn(self, folder: RunFolder, started_cpu_s: float, progress: OnProgress | None) -> None:
        run, counters = self.run, self.run.counters
        unsaved: list[Lap] = []
        save_at_s, report_at_s = time.monotonic() + CHECKPOINT_S, 0.0
        while not run.finished:
            unsaved += run.run_slot()
            now_s = time.monotonic()
            if now_s >= save_at_s or run.finished:
                csv_bytes, cpu_s = folder.append_laps(unsaved), time.process_time() - started_cpu_s
                Checkpoint(csv_bytes=csv_bytes, cpu_s=cpu_s, online=run.state()).save(
                    folder.checkpoint
                )
                unsaved.clear()
                save_at_s = now_s + max(
                    CHECKPOINT_S, (time.monotonic() - now_s) / _CHECKPOINT_SHARE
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

    def _champion(self) -> tuple[Driver, float | None]:
        settings, learner, template = self.plan.settings, self.run.learner, self.plan.driver
        # A seed takes part too, so that a seeded run never ends slower than it began.
        networks = [learner.champion, *learner.genomes[: MAX_CANDIDATES - 2]]
        networks += [template.network] if settings.from_driver else []
        candidates = [template.model_copy(update={"network": network}) for network in networks]
        best, lap_time_s = pick_champion(
            candidates, self.track, self.car, self.run.fitness, settings.slot
        )
        described = settings.model_dump(include=set(Origin.model_fields))
        origin = Origin(hotlap=version("hotlap"), lap_time_s=lap_time_s, **described)
        return best.model_copy(update={"origin": origin}), lap_time_s
