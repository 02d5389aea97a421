"""Replays that are driven on demand: of a champion, or of a lap of its learning."""

import math

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch, new_readings
from hotlap.rollout.drive import DEFAULT_LAPS
from hotlap.rollout.replay import MAX_SAMPLES, Recorder, Replay
from hotlap.rollout.scenario import choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.training.config import RunConfig, load_config
from hotlap.training.fitness import paper_fitness
from hotlap.training.folder import RunFolder, scenarios_as_they_were
from hotlap.training.online import OnlineMethod
from hotlap.training.settings import RunSettings

MAX_LAP = 5000
_TICKS_PER_CHUNK = 250


def repeatable_laps_s(settings: RunSettings, folder: RunFolder) -> Array:
    """The times of the laps that can be driven again: none, if that would run a user's code."""
    table = folder.table(OnlineMethod.TABLE, OnlineMethod.COLUMNS)
    is_own = settings.get("strategy") in STRATEGIES and settings.get("fitness") == "paper"
    if settings.method == "online" and settings.traits.is_compiled and is_own and table.has_rows:
        return table.column("lap_time_s")[:MAX_LAP]
    return np.zeros(0)


def record_drive(
    driver: Policy, name: str, at: Policy, engine: str, torcs_dir: str | None
) -> Replay:
    """Two laps from the grid, on the track and in the car of the driver `at`."""
    scenario = choose_scenario(at, engine=engine, torcs_dir=torcs_dir)
    assert scenario.track
    recorder = Recorder(MAX_SAMPLES)
    with scenario.open(laps=DEFAULT_LAPS) as running:
        batch = Batch(running, [driver], [scenario.car])
        (stint,) = batch.run(Limits(laps=DEFAULT_LAPS), on_readings=recorder).stints()
    return recorder.replay(engine, scenario.track, [name], [stint.lap_times_s])


def record_lap(folder: RunFolder, lap: int) -> Replay:
    """A lap of an online run, by driving the run again from its seed."""
    config = load_config(folder.settings)
    times_s = repeatable_laps_s(config.settings, folder)
    if not isinstance(config, RunConfig) or lap > len(times_s):
        raise InputError(f"lap: {len(times_s):,} of this run's laps can be driven again")
    (scenario,), recorder = scenarios_as_they_were(folder.path, config), Recorder(MAX_SAMPLES)
    readings, start_m = new_readings(_TICKS_PER_CHUNK), None
    with OnlineMethod(config, scenario, paper_fitness, None, None) as run:
        seen = run.batch.engine.observed
        while seen["laps"][0] < lap and not run.finished:
            is_near = seen["laps"][0] >= lap - 2
            ticks, _ = run.advance_by(_TICKS_PER_CHUNK, readings if is_near else None)
            rows = readings[: ticks * is_near]
            rows = rows[rows["observation"]["laps"][:, 0] == lap - 1]
            if len(rows):
                start_m = rows["observation"]["distance_m"][0, 0] if start_m is None else start_m
                rows["observation"]["time_s"] -= rows["observation"]["lap_start_s"]
                rows["observation"]["distance_m"] -= start_m
                recorder(rows)
    lap_s = float(seen["last_lap_s"][0])
    if not (scenario.track and math.isclose(lap_s, times_s[lap - 1], abs_tol=0.002)):
        raise InputError(
            "This run comes out differently here: it is from another machine or release."
        )
    name = f"lap {lap} of {folder.path.name}"
    return recorder.replay(scenario.engine, scenario.track, [name], [[lap_s]])
