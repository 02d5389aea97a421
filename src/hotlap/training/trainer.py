"""Seeing a run through to its champion, with checkpoints and progress on the way."""

import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

from hotlap.engines.torcs.baseline import children_cpu_s
from hotlap.errors import EngineError, InputError, warn_input
from hotlap.optimise.online.strategies import Strategy
from hotlap.policies.catalogue import load_driver
from hotlap.policies.line_driver import LineDriver
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Origin
from hotlap.rollout.scenario import Scenario
from hotlap.storage import replacing
from hotlap.training.config import LineRunConfig, RunConfig
from hotlap.training.fastest.method import FastestMethod
from hotlap.training.fitness import Fitness, find_fitness
from hotlap.training.folder import Checkpoint, RunFolder
from hotlap.training.generations import GenerationalMethod
from hotlap.training.method import Method, NetworkMethod, Progress
from hotlap.training.online import OnlineMethod
from hotlap.training.polish import Polish, first_state
from hotlap.training.result import EvolveResult, next_command, track_result
from hotlap.training.settings import RunSettings
from hotlap.training.trial import Trajectory, holds_target
from hotlap.world.torcs_files.params import Section
from hotlap.world.torcs_files.writer import write_params

CHECKPOINT_S = 1.0
_CHECKPOINT_SHARE = 0.02  # Of the run's time; large populations are saved less often.
_LOCKED_PAUSE_S = 15.0
_PROGRESS_S = 0.1
_ORIGIN_SETTINGS = (
    *("engine", "car", "method", "seed", "algorithm", "strategy"),
    *("generations", "minutes", "standing_start", "target_lap"),
)
_KINDS: dict[str, type[Method]] = {"online": OnlineMethod, "fastest": FastestMethod}


OnProgress = Callable[[Progress], None]


def cpu_clock_s() -> float:
    """The CPU time of this process, and of the TORCS processes that it has ended."""
    return time.process_time() + children_cpu_s()


def start_run(
    config: RunConfig | LineRunConfig,
    scenarios: Sequence[Scenario],
    strategy: str | Strategy | None,
    fitness: str | Fitness | None,
    checkpoint: Checkpoint | None,
) -> Method:
    method = config.settings.method
    kind = _KINDS.get(method, GenerationalMethod)
    saved = getattr(checkpoint, kind.STATE, None)
    if checkpoint and not saved:
        raise InputError(f"the checkpoint is not one of method {method}")
    if isinstance(config, LineRunConfig):
        return FastestMethod(config, scenarios[0], saved)
    settings = config.settings
    own_fitness = settings.fitness if isinstance(fitness, str | None) else fitness
    score = find_fitness(own_fitness, settings.method, settings.engine)
    if settings.method == "online":
        own_strategy = None if isinstance(strategy, str) else strategy
        return OnlineMethod(config, scenarios[0], score, own_strategy, saved)
    return GenerationalMethod(config, scenarios, score, saved)


def with_origin(
    trials: Sequence[Trajectory], settings: RunSettings, laps: int, polish: int = 0
) -> Driver | LineDriver:
    """The driver of a champion's tests, with its origin.

    `laps` are those that an online run drove, and `polish` the generations of that.
    """
    origin = Origin(
        hotlap=version("hotlap"),
        track=next(iter(settings.track), None),
        other_tracks=settings.track[1:],
        laps=laps if settings.uses("laps") else None,
        polish=polish if settings.uses("polish") else None,
        lap_time_s=trials[0].lap_time_s,
        clean=all(trial.clean for trial in trials),
        **settings.model_dump(include=set(_ORIGIN_SETTINGS)),
    )
    return trials[0].driver.model_copy(update={"origin": origin})


class Trainer:
    """A run in its folder. `checkpoint` is the one that it was resumed from, if it was."""

    def __init__(
        self,
        config: RunConfig | LineRunConfig,
        scenarios: Sequence[Scenario],
        run: Method,
        folder: RunFolder,
        started_cpu_s: float,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._settings, self._scenarios, self._run, self._folder = (
            config.settings,
            scenarios,
            run,
            folder,
        )
        self._table = folder.table(run.TABLE, run.COLUMNS)
        saved = checkpoint or Checkpoint(csv_rows=0, cpu_s=0.0, is_ahead=True)
        self._started_cpu_s, self._is_ahead = started_cpu_s - saved.cpu_s, saved.is_ahead
        self._csv_rows, self._polish = saved.csv_rows, saved.polish
        self._unsaved: list[Sequence[Any]] = []

    def finish(self, progress: OnProgress | None) -> EvolveResult:
        """Learn, polish and choose the champion. A run that has done so is only tested again."""
        run, champion = self._run, self._folder.champion
        if run.finished and champion.exists() and not self._is_ahead:
            driver = load_driver(champion)
            self._table.check(self._csv_rows)
            return self._report(run.test(driver), draw=not self._folder.picture.exists())
        self._table.rewind(self._csv_rows)
        self._work(run, progress)
        if self._settings.get("polish") and isinstance(run, NetworkMethod):
            place = run.config, run.scenarios, run.fitness
            self._polish = self._polish or first_state(*place, run.best_networks())
            with Polish(*place, self._polish) as polish:
                self._work(polish, progress)
        return self.conclude()

    def conclude(self, rows: Sequence[Sequence[Any]] = ()) -> EvolveResult:
        """Choose and write the champion of the run as it stands, after more `rows` of its table."""
        run, folder, polish = self._run, self._folder, self._polish
        self._unsaved += rows
        trials = run.champion(polish.best_networks if polish else [])
        if self._settings.get("tune_setup"):
            with replacing(folder.setup) as draft:
                setup = Section.from_flat(trials[0].driver.setup)
                write_params(setup, draft, self._scenarios[0].car.name)
        generations = len(polish.laps_s) if polish else 0
        with_origin(trials, self._settings, run.totals().laps, generations).save(folder.champion)
        # A run that is kept while it is being watched has its polish still to come.
        self._is_ahead = bool(self._settings.get("polish")) and not polish
        self._save()
        return self._report(trials, draw=True)

    def _report(self, trials: Sequence[Trajectory], *, draw: bool) -> EvolveResult:
        run, folder, settings = self._run, self._folder, self._settings
        run.close()
        cpu_s, end = cpu_clock_s() - self._started_cpu_s, run.progress(folder.path)
        polish_s = self._polish.laps_s if self._polish else []
        if draw:
            run.draw(folder.picture, self._table, trials, polish_s)
        tracks = tuple(map(track_result, trials, self._scenarios))
        clean, target_s = all(each.clean for each in tracks), settings.get("target_lap")
        on_target = holds_target(trials[0], target_s) if target_s else None
        return EvolveResult(
            champion=folder.champion,
            lap_time_s=tracks[0].lap_time_s,
            simulated_s=round(end.simulated_s, 3),
            cpu_s=round(cpu_s, 3),
            folder=folder.path,
            picture=folder.picture,
            setup=folder.setup if settings.get("tune_setup") else None,
            method=settings.method,
            engine=settings.engine,
            track=tracks[0].track,
            car=self._scenarios[0].car.name,
            seed=settings.seed or 0,
            generations=end.generation,
            **run.totals()._asdict(),
            clean=clean,
            ticks_off_track=sum(each.ticks_off_track for each in tracks),
            damage=sum(each.damage for each in tracks),
            tracks=tracks,
            polish=len(polish_s),
            target_lap=target_s,
            on_target=on_target,
            next_command=next_command(
                settings, folder.path, tracks, good=clean and on_target is not False
            ),
        )

    def _save(self) -> bool:
        """Write the new rows and a checkpoint. Returns False if either file is locked.

        On Windows a viewer or a spreadsheet locks a file for as long as it has it open, which is
        no reason to end a run.
        """
        run = self._run
        try:
            self._table.append(self._unsaved)
            self._csv_rows += len(self._unsaved)
            self._unsaved.clear()
            Checkpoint(
                csv_rows=self._csv_rows,
                cpu_s=cpu_clock_s() - self._started_cpu_s,
                polish=self._polish,
                is_ahead=self._is_ahead,
                **{run.STATE: run.state()},
            ).save(self._folder.checkpoint)
        except PermissionError as error:
            message = f"{error.filename} is locked or read-only; the run goes on without saving it"
            warn_input(message)
            return False
        return True

    def _work(self, stage: Method | Polish, progress: OnProgress | None) -> None:
        path = self._folder.path
        save_at_s, report_at_s = time.monotonic() + CHECKPOINT_S, 0.0
        while not stage.finished:
            self._is_ahead = True
            self._unsaved += stage.advance()
            now_s = time.monotonic()
            if now_s >= save_at_s or stage.finished or stage.interruption:
                is_saved, saving_s = self._save(), time.monotonic() - now_s
                pause_s = saving_s / _CHECKPOINT_SHARE if is_saved else _LOCKED_PAUSE_S
                save_at_s = now_s + max(CHECKPOINT_S, pause_s)
            if stage.interruption:
                raise EngineError(f"{stage.interruption}, then run `hotlap resume {path}`")
            if progress and (now_s >= report_at_s or stage.finished):
                report_at_s = now_s + _PROGRESS_S
                progress(stage.progress(path))
