"""One car tries to pass a slower one: in training, and in the paper's test."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import SIMULATOR
from hotlap.engines.engine import NO_WEAR
from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import DriverSource, load_driver
from hotlap.policies.policy import Fit, Policy
from hotlap.policies.programs.sample import FIRM_STEERING
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch
from hotlap.rollout.evaluator import Evaluator, ticks_on
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.storage import StrPath
from hotlap.validation import Model, validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

USUAL_PACE_KMH = 50.0
OFFSET_M, GAPS_M = 3.0, (10.0, 20.0)
TEST_TICKS, CLEAR_LEAD_M = 500, 10.0
_ROLLING_TICKS = 100
_MAX_LANE = 0.7

Pace = Annotated[float, Field(ge=10, le=400)]


@dataclass(frozen=True)
class Overtake:
    """How one trial ended. An overtaker's fitness function takes one of these."""

    stint: Stint
    lead_m: float  # Over the opponent; negative if it is still behind.


def draw_starts(track: Track, count: int, rng: np.random.Generator, *, in_lanes: bool) -> Array:
    """The `start` of some trials, with the overtaker first.

    Training puts each car in one of three lanes, and the test anywhere between them.
    """
    draws = rng.random((count, 4))
    ahead_m = -draws[:, 0] * track.length_m
    gaps_m = GAPS_M[0] + draws[:, 1] * (GAPS_M[1] - GAPS_M[0])
    across = np.floor(3 * draws[:, 2:]) - 1 if in_lanes else 2 * draws[:, 2:] - 1
    reach_m = min(OFFSET_M, _MAX_LANE * track.width_m / 2)
    return np.array([np.column_stack([ahead_m - gaps_m, ahead_m]), across * reach_m, 0 * across])


def with_slower_car(scenario: Scenario, pace_kmh: float) -> Scenario:
    """The scenario of a trial, or an `InputError` if its engine cannot hold one."""
    if scenario.traits.is_remote:
        raise InputError(
            "overtaking needs two cars placed at will: use engine sim, torcs or bullet"
        )
    opponent = scripted("sample", top_kmh=pace_kmh, **FIRM_STEERING)
    return replace(scenario, wear=NO_WEAR, opponents=[opponent], rolling_ticks=_ROLLING_TICKS)


def _drive(ticks: int, workers: int, batch: Batch, cars: Array) -> list[Overtake]:
    results = batch.run(Limits(ticks_on(batch.engine, ticks)), workers)
    leads_m = results.reached_m[cars[:, 0]] - results.reached_m[cars[:, 1]]
    return list(map(Overtake, results[cars[:, 0]].stints(), leads_m.tolist()))


def attempt(
    evaluator: Evaluator, variants: Sequence[Fit], ticks: int, **conditions: Any
) -> list[Overtake]:
    """A trial for each variant, which lasts as long as `ticks` of TORCS's."""
    batches = evaluator.map(partial(_drive, ticks, evaluator.workers), variants, **conditions)
    return [end for ends in batches for end in ends]


def try_overtakes(
    scenario: Scenario, driver: Policy, pace_kmh: float, trials: int, seed: int
) -> list[Overtake]:
    """The trials of the paper's test."""
    with Evaluator(with_slower_car(scenario, pace_kmh), driver, trials) as evaluator:
        assert scenario.track
        start = draw_starts(scenario.track, trials, np.random.default_rng(seed), in_lanes=False)
        return attempt(evaluator, [evaluator.fit] * trials, TEST_TICKS, start=start)


class _TestSettings(Model):
    trials: Annotated[int, Field(ge=1, le=100_000)]
    pace: Pace
    seed: Seed


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float


@dataclass(frozen=True)
class OvertakeResult:
    """How a driver did in the overtaking test. Each `Spread` has a `mean` and a `deviation`."""

    success_rate: float  # The share of trials that ended at least 10 m ahead.
    ticks_behind: Spread  # Of 500. The paper calls it the overtaking time.
    ticks_in_contact: Spread
    ticks_off_track: Spread
    trials: int
    pace: float  # In km/h.
    engine: str
    track: str
    car: str


def _spread(values: Sequence[int]) -> Spread:
    return Spread(round(statistics.fmean(values), 2), round(statistics.pstdev(values), 2))


def overtake(
    driver: DriverSource,
    *,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str = SIMULATOR,
    trials: int = 1000,
    pace: float = USUAL_PACE_KMH,
    seed: int = 0,
    torcs_dir: StrPath | None = None,
) -> OvertakeResult:
    """Test how a driver passes a slower car, in 500 ticks from each of many random starts.

    Arguments that are not listed here are as for `drive`.

    Args:
        trials, seed: How many starts, and which.
        pace: The other car's speed in km/h.

    Returns:
        The share of trials that ended well ahead, and the ticks behind, in contact and off track.

    Raises:
        InputError: An argument is not valid.
        EngineError: The game failed.
    """
    chosen = validated(_TestSettings, {"trials": trials, "pace": pace, "seed": seed})
    driver = load_driver(driver)
    scenario = choose_scenario(
        driver, engine=engine, track=track, car=car, setup=setup, fuel=fuel, torcs_dir=torcs_dir
    )
    ends = try_overtakes(scenario, driver, chosen.pace, chosen.trials, chosen.seed)
    return OvertakeResult(
        success_rate=sum(end.lead_m >= CLEAR_LEAD_M for end in ends) / len(ends),
        ticks_behind=_spread([end.stint.ticks_behind for end in ends]),
        ticks_in_contact=_spread([end.stint.ticks_in_contact for end in ends]),
        ticks_off_track=_spread([end.stint.ticks_off_track for end in ends]),
        trials=len(ends),
        pace=chosen.pace,
        engine=scenario.engine,
        track=scenario.track_name,
        car=scenario.car.name,
    )
