"""Seeing a run through to its champion, with checkpoints on the way and a report at the end."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hotlap.engines.catalogue import GAME
from hotlap.engines.torcs.game import children_cpu_s
from hotlap.engines.torcs.program import can_run
from hotlap.errors import EngineError, InputError, warn_input
from hotlap.optimise.online.strategies import Strategy
from hotlap.policies.catalogue import ONLY_IN_RUN, Copies, list_drivers, load_driver
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.line import LineDriver
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Origin
from hotlap.rollout.scenario import Scenario
from hotlap.storage import replacing
from hotlap.text import shell_line
from hotlap.training.adapting.method import AdaptMethod
from hotlap.training.config import USUAL_POLISH, AnyConfig, DenseRunConfig, LineRunConfig
from hotlap.training.fastest.method import FastestMethod
from hotlap.training.fitness import Fitness, find_fitness
from hotlap.training.folder import Checkpoint, RunFolder
from hotlap.training.general.method import GeneralMethod
from hotlap.training.generations import GenerationalMethod
from hotlap.training.method import Method, NetworkMethod, Progress
from hotlap.training.online import OnlineMethod
from hotlap.training.polish import Polish, first_state
from hotlap.training.settings import MAX_POLISH, RunSettings
from hotlap.training.trial import Trajectory
from hotlap.world.torcs_files.param_xml import write_params
from hotlap.world.torcs_files.params import Section

_MORE_POLISH = 4  # Times as much.

CHECKPOINT_S = 1.0
_CHECKPOINT_SHARE = 0.02  # Of the run's time; large populations are saved less often.
_LOCKED_PAUSE_S = 15.0
_PROGRESS_S = 0.1
_ORIGIN_SETTINGS = {"engine", "car", "method", "seed", "algorithm", "strategy"}
_ORIGIN_SETTINGS |= {"generations", "minutes", "standing_start", "target_lap"}
_KINDS: dict[str, type[Method]] = {"online": OnlineMethod, "fastest": FastestMethod}
_KINDS |= {"general": GeneralMethod, "adapt": AdaptMethod}


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class TrackResult:
    """The champion's test on one track."""

    track: str
    lap_time_s: float | None
    lap_times_s: tuple[float, ...]
    completed: bool
    clean: bool  # It completed the test, with its centre always on the track and no damage.
    ticks_off_track: int
    damage: float


@dataclass(frozen=True)
class EvolveResult:
    """Where a run's files are, and how its champion's test went."""

    champion: Path  # The driver's file.
    # The champion's second lap from the grid, or a standing start's first, if it got that far.
    # For the method `fastest` the whole race must also be clean.
    lap_time_s: float | None  # The champion's timed lap on the first track.
    simulated_s: float  # Driven while learning; the polish and the champion's test are left out.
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
    # These three are of the champion's tests on all the tracks.
    clean: bool  # On all the tracks.
    ticks_off_track: int
    damage: float
    tracks: tuple[TrackResult, ...]
    polish: int  # Its generations.
    target_lap: float | None
    on_target: bool | None  # Whether every lap after the first was within 3% of the target.
    next_command: str  # It shows the champion at work, or tries for a better one.


def track_result(trial: Trajectory, scenario: Scenario) -> TrackResult:
    stint = trial.stint
    return TrackResult(
        track=scenario.track_name,
        lap_time_s=trial.lap_time_s,
        lap_times_s=tuple(round(lap_s, 3) for lap_s in stint.lap_times_s),
        completed=trial.finished,
        clean=trial.clean,
        ticks_off_track=stint.ticks_off_track,
        damage=stint.damage,
    )


def _flags(settings: RunSettings, *names: str) -> list[str]:
    """The flags that give these settings again, where they are not the defaults."""
    values = settings.model_dump(include={*names}, exclude_defaults=True)
    return [word for name in values for word in (f"--{name.replace('_', '-')}", str(values[name]))]


def _another_try(settings: RunSettings, folder: Path, run: str) -> list[str]:
    if settings.uses("minutes"):
        return ["resume", run, "--minutes", f"{settings.get('minutes'):g}"]
    words = ["evolve", "--from", run]
    words += [] if settings.method == "online" else ["--method", settings.method]
    words += _flags(settings, "engine", "target_lap", "fuel", "torcs_dir", "host", "port")
    words += ["--noisy"] * settings.noisy
    words += _flags(settings, "fitness") if ":" in settings.get("fitness") else []
    if len(settings.track) > 1 or settings.traits.is_remote:
        for index, track in enumerate(settings.track):
            is_copy = track.startswith(ONLY_IN_RUN)
            words += ["--track", str(Copies(folder).track(index)) if is_copy else track]
    if settings.uses("polish") and not settings.traits.is_remote:
        more = min(_MORE_POLISH * (settings.get("polish") or 0), MAX_POLISH)
        words += ["--polish", str(more or USUAL_POLISH)]
    return words


def next_command(
    settings: RunSettings, folder: Path, tracks: Sequence[TrackResult], *, good: bool
) -> str:
    """A command that shows a `good` champion at work, or that tries for a better one."""
    is_ambiguous = str(folder).lower() in list_drivers() or str(folder).startswith("-")
    run, laps = f"./{folder}" if is_ambiguous else str(folder), str(len(tracks[0].lap_times_s))
    if settings.method == "general":
        words = ["race", run, "brisk", *_flags(settings, "engine", "torcs_dir")]
    elif not good:
        words = _another_try(settings, folder, run)
    elif settings.method == "overtaking":
        words = ["overtake", run, *_flags(settings, "engine", "torcs_dir")]
    elif settings.traits.is_compiled and can_run(settings.torcs_dir):
        words = ["drive", run, "--engine", GAME, "--laps", laps, *_flags(settings, "torcs_dir")]
    elif settings.traits.holds_races:
        words = ["race", run, "brisk", *_flags(settings, "engine", "torcs_dir")]
    else:
        words = ["drive", run, *_flags(settings, "engine", "host", "port")]
    words += ["--noisy"] * (settings.noisy and good and words[0] != "overtake")
    return shell_line(["hotlap", *words])


def cpu_clock_s() -> float:
    """The CPU time of this process, and of the TORCS processes that it has ended."""
    return time.process_time() + children_cpu_s()


def start_run(
    config: AnyConfig,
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
    if isinstance(config, DenseRunConfig):
        if method == "general":
            return GeneralMethod(config, scenarios, saved)
        return AdaptMethod(config, scenarios[0], saved)
    settings = config.settings
    own_fitness = settings.fitness if isinstance(fitness, str | None) else fitness
    score = find_fitness(own_fitness, settings.method, settings.engine)
    if settings.method == "online":
        own_strategy = None if isinstance(strategy, str) else strategy
        return OnlineMethod(config, scenarios[0], score, own_strategy, saved)
    return GenerationalMethod(config, scenarios, score, saved)


def with_origin(
    trials: Sequence[Trajectory], settings: RunSettings, laps: int, polish: int = 0
) -> Driver | LineDriver | DenseDriver:
    """The driver of a champion's tests, with its origin.

    `laps` are those that an online run drove, and `polish` the generations of that.
    """
    # A general driver has no track of its own, and so no lap time.
    is_general = settings.method == "general"
    track, *others = (None, *settings.track) if is_general else settings.track or (None,)
    origin = Origin(
        hotlap=version("hotlap"),
        track=track,
        other_tracks=others,
        laps=laps if settings.uses("laps") else None,
        polish=polish if settings.uses("polish") else None,
        lap_time_s=None if is_general else trials[0].lap_time_s,
        clean=all(trial.clean for trial in trials),
        **settings.model_dump(include=_ORIGIN_SETTINGS),
    )
    return trials[0].driver.model_copy(update={"origin": origin})


class Trainer:
    """A run in its folder. `checkpoint` is the one that it was resumed from, if it was."""

    def __init__(
        self,
        config: AnyConfig,
        scenarios: Sequence[Scenario],
        run: Method,
        folder: RunFolder,
        started_cpu_s: float,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._settings, self._scenarios = config.settings, scenarios
        self._run, self._folder = run, folder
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
        tracks = tuple(map(track_result, trials, run.tested or self._scenarios))
        clean, target_s = all(each.clean for each in tracks), settings.get("target_lap")
        on_target = trials[0].holds(target_s) if target_s else None
        is_good = clean and on_target is not False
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
            next_command=next_command(settings, folder.path, tracks, good=is_good),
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
