"""Seeing a run through to its champion, with checkpoints and progress on the way."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hotlap.driving.driver import Driver, Origin
from hotlap.driving.line_driver import LineDriver
from hotlap.driving.venue import Venue
from hotlap.engines.torcs.baseline import children_cpu_s
from hotlap.errors import EngineError, InputError
from hotlap.online.strategies import Strategy
from hotlap.storage import replacing
from hotlap.torcs_files.params import Section
from hotlap.torcs_files.writer import write_params
from hotlap.training.champion import Trial
from hotlap.training.fastest.run import FastestRun
from hotlap.training.fitness import Fitness, find_fitness
from hotlap.training.folder import Checkpoint, RunFolder
from hotlap.training.generations import GenerationalRun
from hotlap.training.online import OnlineRun
from hotlap.training.plan import LinePlan, Plan
from hotlap.training.run import Progress, Run
from hotlap.training.settings import EvolveSettings

CHECKPOINT_S = 1.0
_CHECKPOINT_SHARE = 0.02  # Of the run's time; large populations are saved less often.
_PROGRESS_S = 0.1
_ORIGIN_SETTINGS = (
    *("engine", "car", "method", "seed", "algorithm", "strategy"),
    *("generations", "minutes", "standing_start", "target_lap"),
)
_KINDS: dict[str, type[Run]] = {"online": OnlineRun, "fastest": FastestRun}


@dataclass(frozen=True)
class EvolveResult:
    champion: Path
    # The champion's second lap from the grid, or a standing start's first, if it got that far.
    # For the method `fastest` the whole race must also be clean.
    lap_time_s: float | None
    simulated_s: float  # Driven while learning; the champion's test is left out.
    cpu_s: float  # Up to the champion's choice, over every resumption.
    folder: Path
    picture: Path
    setup: Path | None  # TORCS's XML, if the setup was tuned.
    method: str
    engine: str
    track: str
    car: str
    seed: int
    laps: int  # Of an online run.
    generations: int
    rescues: int  # Times that a stuck car was lifted back onto the road.
    missed_ticks: int  # Those for which an SCR server did not wait, since the last resumption.


OnProgress = Callable[[Progress], None]


def cpu_clock_s() -> float:
    """The CPU time of this process, and of the TORCS processes that it has ended."""
    return time.process_time() + children_cpu_s()


def start_run(
    plan: Plan | LinePlan,
    venues: Sequence[Venue],
    strategy: str | Strategy | None,
    fitness: str | Fitness | None,
    checkpoint: Checkpoint | None,
) -> Run:
    settings = plan.settings
    kind = _KINDS.get(settings.method, GenerationalRun)
    saved = getattr(checkpoint, kind.STATE, None)
    if checkpoint and not saved:
        raise InputError(f"the checkpoint is not one of method {settings.method}")
    if isinstance(plan, LinePlan):
        return FastestRun(plan, venues[0], saved)
    own_fitness = settings.fitness if isinstance(fitness, str | None) else fitness
    score = find_fitness(own_fitness, settings.method, settings.engine)
    if settings.method == "online":
        own_strategy = None if isinstance(strategy, str) else strategy
        return OnlineRun(plan, venues[0], score, own_strategy, saved)
    return GenerationalRun(plan, venues, score, saved)


def with_origin(trial: Trial, settings: EvolveSettings, laps: int) -> Driver | LineDriver:
    """`laps` are those that an online run drove."""
    origin = Origin(
        hotlap=version("hotlap"),
        track=next(iter(settings.track), None),
        other_tracks=settings.track[1:],
        laps=laps if settings.uses("laps") else None,
        lap_time_s=trial.lap_time_s,
        **settings.model_dump(include=set(filter(settings.uses, _ORIGIN_SETTINGS))),
    )
    return trial.driver.model_copy(update={"origin": origin})


@dataclass
class Job:
    plan: Plan | LinePlan
    venue: Venue
    run: Run
    folder: RunFolder
    started_cpu_s: float
    csv_rows: int = 0

    def finish(self, progress: OnProgress | None) -> EvolveResult:
        self.folder.table(self.run.TABLE, self.run.COLUMNS).rewind(self.csv_rows)
        self._learn(progress)
        return self.conclude()

    def conclude(self) -> EvolveResult:
        """Choose the champion of the run as it stands."""
        run, folder, settings = self.run, self.folder, self.plan.settings
        table, trial = folder.table(run.TABLE, run.COLUMNS), run.champion()
        with_origin(trial, settings, run.totals().laps).save(folder.champion)
        if settings.tune_setup:
            with replacing(folder.setup) as draft:
                write_params(Section.from_flat(trial.driver.setup), draft, self.venue.car.name)
        run.close()
        cpu_s, end = cpu_clock_s() - self.started_cpu_s, run.progress(folder.path)
        run.draw(folder.picture, table, trial, self.venue)
        return EvolveResult(
            champion=folder.champion,
            lap_time_s=trial.lap_time_s,
            simulated_s=round(end.simulated_s, 3),
            cpu_s=round(cpu_s, 3),
            folder=folder.path,
            picture=folder.picture,
            setup=folder.setup if settings.tune_setup else None,
            method=settings.method,
            engine=settings.engine,
            track=self.venue.track_name,
            car=self.venue.car.name,
            seed=settings.seed or 0,
            generations=end.generation,
            **run.totals()._asdict(),
        )

    def save(self, rows: Sequence[Sequence[Any]]) -> None:
        run = self.run
        self.folder.table(run.TABLE, run.COLUMNS).append(rows)
        self.csv_rows += len(rows)
        cpu_s, state = cpu_clock_s() - self.started_cpu_s, {run.STATE: run.state()}
        Checkpoint(csv_rows=self.csv_rows, cpu_s=cpu_s, **state).save(self.folder.checkpoint)

    def _learn(self, progress: OnProgress | None) -> None:
        run, path = self.run, self.folder.path
        unsaved: list[Sequence[Any]] = []
        save_at_s, report_at_s = time.monotonic() + CHECKPOINT_S, 0.0
        while not run.finished:
            unsaved += run.advance()
            now_s = time.monotonic()
            if now_s >= save_at_s or run.finished or run.interruption:
                self.save(unsaved)
                unsaved.clear()
                saving_s = time.monotonic() - now_s
                save_at_s = now_s + max(CHECKPOINT_S, saving_s / _CHECKPOINT_SHARE)
            if run.interruption:
                raise EngineError(f"{run.interruption}, then run `hotlap resume {path}`")
            if progress and (now_s >= report_at_s or run.finished):
                report_at_s = now_s + _PROGRESS_S
                progress(run.progress(path))
