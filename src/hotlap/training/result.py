"""What a finished run reports: its champion's test, and what to try next."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hotlap.engines.catalogue import GAME
from hotlap.engines.torcs.program import can_run
from hotlap.policies.catalogue import list_drivers
from hotlap.policies.copies import ONLY_IN_RUN, Copies
from hotlap.rollout.scenario import Scenario
from hotlap.training.config import USUAL_POLISH
from hotlap.training.settings import MAX_POLISH, RunSettings
from hotlap.training.trial import Trajectory

_MORE_POLISH = 4  # Times as much.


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
    champion: Path
    # The champion's second lap from the grid, or a standing start's first, if it got that far.
    # For the method `fastest` the whole race must also be clean. It is on the first track.
    lap_time_s: float | None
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
    clean: bool
    ticks_off_track: int
    damage: float
    tracks: tuple[TrackResult, ...]
    polish: int  # Its generations.
    target_lap: float | None
    on_target: bool | None  # Whether every lap after the first was within 3% of the target.
    next_command: str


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
    if settings.method == "fastest":
        return ["resume", run, "--minutes", f"{settings.get('minutes'):g}"]
    words = ["evolve", "--from", run]
    words += [] if settings.method == "online" else ["--method", settings.method]
    words += _flags(settings, "engine", "target_lap", "fuel", "torcs_dir", "host", "port")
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
    if not good:
        words = _another_try(settings, folder, run)
    elif settings.method == "overtaking":
        words = ["overtake", run, *_flags(settings, "engine", "torcs_dir")]
    elif settings.traits.is_compiled and can_run(settings.torcs_dir):
        words = ["drive", run, "--engine", GAME, "--laps", laps, *_flags(settings, "torcs_dir")]
    elif settings.traits.holds_races:
        words = ["race", run, "brisk", *_flags(settings, "engine", "torcs_dir")]
    else:
        words = ["drive", run, *_flags(settings, "engine", "host", "port")]
    return shlex.join(["hotlap", *words])
