"""Tuning a driver's constants: the search, its folder, and the winner's test in the game."""

import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from hotlap.engines.catalogue import GAME, SIMULATOR
from hotlap.engines.torcs.program import can_run
from hotlap.errors import InputError
from hotlap.policies.catalogue import DriverSource, load_driver, name_of
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.drive import NoiseChoice
from hotlap.rollout.evaluate import WorkerCount
from hotlap.rollout.outputs import program_failure
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.storage import StrPath, held, user_path
from hotlap.training.folder import RunFolder
from hotlap.training.method import Progress
from hotlap.training.settings import MAX_MINUTES
from hotlap.training.trainer import OnProgress
from hotlap.training.tuning.search import FIRST_SPREAD, ConstantSearch
from hotlap.training.tuning.state import TUNING_FILE, Constants, Tuning, TuningState, ranges_of
from hotlap.validation import validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track


class _TuneSettings(NoiseChoice):
    minutes: Annotated[float, Field(gt=0, le=MAX_MINUTES)]
    standing_start: bool
    workers: WorkerCount | None


@dataclass(frozen=True)
class TuneResult:
    """The best constants that `tune` found, and how they and the driver's own did in its test."""

    constants: Constants  # The start's own, if nothing better was found.
    # These are of the tests on `engine`. A time is None if its lap was not finished.
    lap_time_s: float | None
    start_lap_time_s: float | None
    clean: bool
    start_clean: bool
    at_limit: tuple[str, ...]  # Those at an end of their range, which may be too narrow.
    paste: str  # The constants as keyword arguments, or the command with them in it.
    candidates: int
    searched_s: float
    folder: Path
    engine: str
    track: str
    car: str
    seed: int


class _Verdict(NamedTuple):
    constants: Constants
    lap_time_s: float | None
    clean: bool
    failure: str | None  # Of its program.

    @property
    def standing(self) -> tuple[bool, float]:
        return not self.clean, self.lap_time_s or math.inf


def _judged(driver: Policy, constants: Constants, scenario: Scenario, laps: int) -> _Verdict:
    """From a fresh start as in `drive`, and for one lap more than the timed one."""
    with scenario.open() as engine:
        batch = Batch(engine, [driver.with_constants(constants)], [scenario.car])
        results = batch.run(Limits(laps=laps + 1))
    (stint,) = results.stints()
    lap_s = round(stint.lap_times_s[laps - 1], 3) if len(stint.lap_times_s) >= laps else None
    failure = program_failure(stint, batch.log_of(0))
    return _Verdict(constants, lap_s, bool(results.clean[0]), failure)


def _first_state(task: Tuning, start: Constants, seed: int | None) -> TuningState:
    shares = [(start[name] - low) / (high - low) for name, (low, high) in task.vary.items()]
    return TuningState(
        task=task,
        seed=secrets.randbits(32) if seed is None else seed,
        mean=np.clip(shares, 0, 1).tolist(),
        spread=(FIRST_SPREAD * np.eye(len(shares))).tolist(),
    )


def _kept_state(folder: Path, task: Tuning) -> TuningState | None:
    RunFolder(folder).check_unused()
    if not (folder / TUNING_FILE).exists():
        return None
    state = TuningState.load(folder / TUNING_FILE)
    for name, value in task:
        # The order of `vary` is that of the search's own numbers.
        if repr(value) != repr(getattr(state.task, name)):
            raise InputError(
                f"out: {folder} holds a search with another `{name}`; choose a new one"
            )
    return state


def _search(
    search: ConstantSearch, folder: Path, budget_s: float, progress: OnProgress | None
) -> None:
    while True:
        state, total = search.state, max(round(budget_s), 1)
        state.save(folder / TUNING_FILE)
        if progress:
            done = total if state.searched_s >= budget_s else min(int(state.searched_s), total - 1)
            best_s = next((each.lap_s for each in state.finalists if each.clean), None)
            counts = Progress(folder, done, total, "second", state.generations, 0.0)
            progress(replace(counts, best_lap_s=best_s, stage="tuning"))
        if state.searched_s >= budget_s:
            return
        search.advance()


def tune(
    driver: DriverSource,
    *,
    vary: Mapping[str, tuple[float, float]] | Sequence[str] | str | None = None,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str | None = None,
    minutes: float = 1.0,
    standing_start: bool = False,
    noisy: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    out: StrPath | None = None,
    torcs_dir: StrPath | None = None,
    progress: OnProgress | None = None,
) -> TuneResult:
    """Search a driver's constants for its fastest clean lap.

    Arguments that are not listed here are as for `drive`.

    Args:
        driver: A function, a class, an SCR program or a scripted driver, as for `load_driver`.
        vary: Each constant's range, by name or as `NAME=LOW:HIGH`. By default, every constant
            that is not 0 runs from a third of its value to three times it.
        engine: Where the winner is tested: by default TORCS, if it is installed. The simulator
            stands in for TORCS during the search.
        minutes: The search's time in all, without the tests.
        standing_start: Whether the first lap is timed, and not the second.
        workers: How many cores to use. The default is all.
        out: A folder. If it holds this same search, that goes on.
        progress: It is given a `Progress` after each generation.

    Returns:
        The constants, and how they and the driver's own did in the test.

    Raises:
        InputError: An argument is not valid, or the driver fails as it stands.
        EngineError: The game failed.
    """
    given = {"minutes": minutes, "standing_start": standing_start, "workers": workers}
    chosen = validated(_TuneSettings, given | {"noisy": noisy, "seed": seed})
    name, laps = name_of(driver, policy := load_driver(driver)), 1 if chosen.standing_start else 2
    if policy.evolved:
        raise InputError(f"{name} was evolved, and has no constants; use `evolve --from`")
    ranges, own = ranges_of(policy, vary), policy.named_constants
    start = {k: sum(ranges[k]) / 2 if own.get(k) is None else own[k] for k in ranges}
    policy = policy.with_constants(start)
    start = {key: policy.named_constants[key] for key in ranges}
    engine = (GAME if can_run(torcs_dir) else SIMULATOR) if engine is None else engine
    place: dict[str, Any] = {"track": track, "car": car, "setup": setup, "fuel": fuel}
    judge = choose_scenario(policy, engine=engine, torcs_dir=torcs_dir, **place)
    if judge.track is None or judge.traits.is_remote:
        raise InputError(f"engine: {engine} cannot start again for each candidate")
    fixed = {"standing_start": chosen.standing_start, "noisy": chosen.noisy}
    circuit = judge.track.name, round(judge.track.length_m, 2)
    task = Tuning(driver=name, vary=ranges, track=circuit, car=judge.car.name, **fixed)
    folder = None if out is None else user_path(out)
    state = (folder and _kept_state(folder, task)) or _first_state(task, start, chosen.seed)
    judge = replace(judge, noise_seed=state.seed if chosen.noisy else None)
    if (before := _judged(policy, start, judge, laps)).failure and before.lap_time_s is None:
        raise InputError(f"{name}: {before.failure}")

    folder = folder or RunFolder.numbered(f"tune-{judge.track_name}").path
    practice = replace(judge, engine=SIMULATOR) if judge.traits.is_like_torcs else judge
    with held(folder), ConstantSearch(policy, practice, state, chosen.workers) as search:
        _search(search, folder, 60 * chosen.minutes, progress)
        shortlist = search.shortlist()
    verdicts = [before]
    for constants in shortlist:
        verdicts.append(_judged(policy, constants, judge, laps))
        if verdicts[-1].clean:
            break
    winner = min(verdicts, key=lambda verdict: verdict.standing)
    tuned = policy.with_constants(winner.constants)
    return TuneResult(
        constants={key: tuned.named_constants[key] for key in ranges},
        lap_time_s=winner.lap_time_s,
        start_lap_time_s=before.lap_time_s,
        clean=winner.clean,
        start_clean=before.clean,
        at_limit=tuple(key for key, ends in ranges.items() if winner.constants[key] in ends),
        paste=tuned.constants_to_paste(ranges),
        candidates=search.state.candidates,
        searched_s=round(search.state.searched_s, 1),
        folder=folder,
        engine=judge.engine,
        track=judge.track_name,
        car=judge.car.name,
        seed=state.seed,
    )
