"""The paper's test of how a driver overtakes."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import AnyDriver, load_driver
from hotlap.racing.overtaking import USUAL_PACE_KMH, Overtake, OvertakingGround, Pace, draw_starts
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.storage import StrPath
from hotlap.validation import Model, validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

TEST_TICKS, CLEAR_LEAD_M = 500, 10.0


def try_overtakes(
    scenario: Scenario, driver: AnyDriver, pace_kmh: float, trials: int, seed: int
) -> list[Overtake]:
    with OvertakingGround(scenario, driver, pace_kmh, trials) as ground:
        assert scenario.track
        starts = draw_starts(scenario.track, trials, np.random.default_rng(seed), in_lanes=False)
        return ground.attempt(starts, TEST_TICKS)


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
    driver: StrPath | AnyDriver,
    *,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str = "sim",
    trials: int = 1000,
    pace: float = USUAL_PACE_KMH,
    seed: int = 0,
    torcs_dir: StrPath | None = None,
) -> OvertakeResult:
    """The paper's test: 500 ticks from each of some random starts behind a car of `pace` km/h."""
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
