"""The simulator's speed as a ratio to real TORCS's, measured in the same run."""

import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.torcs.game import Speed, time_robot
from hotlap.engines.torcs.program import find_program
from hotlap.policies.neat import Driver
from hotlap.rollout.batch import Batch, available_cores
from hotlap.rollout.scenario import choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.storage import StrPath
from hotlap.training.evolve import evolve
from hotlap.training.folder import Checkpoint, RunFolder
from hotlap.world.cars.car import Car
from hotlap.world.tracks.catalogue import DEFAULT_TRACK, list_tracks
from hotlap.world.tracks.track import Track

TORCS_TRACK = "g-track-1"
TORCS_LAPS = 40
_ROUNDS = 3
_ONLINE_LAPS = 2000
_BATCH_CARS, _BATCH_TICKS = 1024, 5000


@dataclass(frozen=True)
class BenchResult:
    """Rates are simulated seconds per CPU-second. Ratios are None where TORCS cannot race."""

    batch_vs_torcs: float | None
    single_vs_torcs: float | None
    torcs_rate: float | None
    batch_rate: float
    single_rate: float
    cores: int
    cores_speedup: float  # Of the batch on all cores over one, by the clock.
    track: str
    car: str


def _time_online_run(
    track: Track, car: Car, torcs_dir: StrPath | None
) -> tuple[Speed, list[Driver]]:
    """A whole run, and its last population."""
    run = partial(evolve, track, car=car, torcs_dir=torcs_dir, polish=0, seed=0)
    with tempfile.TemporaryDirectory(prefix="hotlap-") as scratch:
        # This loads or compiles the kernels, which is no part of their speed.
        run(laps=1, population=2, out=Path(scratch, "warm"))
        result = run(laps=_ONLINE_LAPS, out=Path(scratch, "run"))
        champion = Driver.load(result.champion)
        state = Checkpoint.load(RunFolder(result.folder).checkpoint).online
    assert state
    genomes = state.learner.population.genomes
    drivers = [champion.model_copy(update={"network": genome}) for genome in genomes]
    return Speed(result.simulated_s, result.cpu_s), drivers


def _time_batch(track: Track, car: Car, drivers: list[Driver], workers: int) -> tuple[Speed, float]:
    """Evolved networks, spread round the track. Returns their speed and the time by the clock."""
    engine = Simulator(track, [car] * _BATCH_CARS, wear=NO_WEAR)
    batch = Batch(engine, [drivers[k % len(drivers)] for k in range(_BATCH_CARS)], engine.cars)
    batch.reset([np.random.default_rng(0).uniform(0, track.length_m, _BATCH_CARS)])
    clock_s, cpu_s = time.perf_counter(), time.process_time()
    results = batch.run(Limits(_BATCH_TICKS), workers)
    clock_s, cpu_s = time.perf_counter() - clock_s, time.process_time() - cpu_s
    return Speed(float(results.time_s.sum()), cpu_s), clock_s


def bench(
    track: StrPath | Track | None = None,
    *,
    torcs_dir: StrPath | None = None,
    progress: Callable[[str], None] | None = None,
) -> BenchResult:
    """Time TORCS, one online run and a batch, in turn."""
    say = progress or (lambda _: None)
    program = find_program(torcs_dir)
    usual = TORCS_TRACK if TORCS_TRACK in list_tracks(torcs_dir=torcs_dir) else DEFAULT_TRACK
    scenario = choose_scenario(track=usual if track is None else track, torcs_dir=torcs_dir)
    assert scenario.track
    track, car = scenario.track, scenario.torcs_car

    torcs_rate = single_rate = batch_rate = 0.0
    one_core_s = all_cores_s = math.inf
    # Other work on a machine only ever slows a round, so each side is given its best one.
    for number in range(1, _ROUNDS + 1):
        say(f"Round {number} of {_ROUNDS}")
        if program:
            torcs_rate = max(torcs_rate, time_robot(program, track, TORCS_LAPS).rate)
        single, drivers = _time_online_run(track, car, torcs_dir)
        batch, clock_s = _time_batch(track, car, drivers, workers=1)
        single_rate, batch_rate = max(single_rate, single.rate), max(batch_rate, batch.rate)
        one_core_s = min(one_core_s, clock_s)
        all_cores_s = min(all_cores_s, _time_batch(track, car, drivers, available_cores())[1])
    return BenchResult(
        batch_vs_torcs=round(batch_rate / torcs_rate, 1) if torcs_rate else None,
        single_vs_torcs=round(single_rate / torcs_rate, 1) if torcs_rate else None,
        torcs_rate=round(torcs_rate) if torcs_rate else None,
        batch_rate=round(batch_rate),
        single_rate=round(single_rate),
        cores=available_cores(),
        cores_speedup=round(one_core_s / all_cores_s, 2),
        track=track.name,
        car=car.name,
    )
