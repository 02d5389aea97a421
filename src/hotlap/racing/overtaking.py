"""One car tries to pass a slower one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR, Engine, TrackEngine
from hotlap.errors import InputError
from hotlap.policies.catalogue import AnyDriver
from hotlap.policies.field import sample_at
from hotlap.racing.heats import Heats
from hotlap.rollout.batch import Batch, Fitting, fit_driver
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.stints import run_stints
from hotlap.rollout.tally import Stint
from hotlap.world.tracks.track import Track

USUAL_PACE_KMH = 50.0
OFFSET_M, GAPS_M = 3.0, (10.0, 20.0)
# The cars first get rolling in their lanes, under a driver that never slows for a turn.
_ALIGN_TICKS = 100
_ALIGNER = sample_at("aligner", "", top_kmh=50, clear_m=0)
_MAX_LANE = 0.7

Pace = Annotated[float, Field(ge=10, le=400)]


class Starts(NamedTuple):
    """A row per trial, with a column for the overtaker and one for the opponent."""

    stations_m: Array
    offsets_m: Array


@dataclass(frozen=True)
class Overtake:
    """How one trial ended. An overtaker's fitness function takes one of these."""

    stint: Stint
    lead_m: float  # Over the opponent; negative if it is still behind.


def draw_starts(track: Track, count: int, rng: np.random.Generator, *, in_lanes: bool) -> Starts:
    """Training puts each car in one of three lanes, and the test anywhere between them."""
    draws = rng.random((count, 4))
    ahead_m = -draws[:, 0] * track.length_m
    gaps_m = GAPS_M[0] + draws[:, 1] * (GAPS_M[1] - GAPS_M[0])
    across = np.floor(3 * draws[:, 2:]) - 1 if in_lanes else 2 * draws[:, 2:] - 1
    reach_m = min(OFFSET_M, _MAX_LANE * track.width_m / 2)
    return Starts(np.column_stack([ahead_m - gaps_m, ahead_m]), across * reach_m)


def _align(
    batch: Batch, cars: Array, starts: Starts, fittings: Sequence[Fitting], workers: int | None
) -> None:
    assert isinstance(batch.engine, TrackEngine)
    (aligner, driver, opponent), order = fittings, cars.argsort(axis=None)
    batch.place(*(rows.ravel()[order] for rows in starts))
    lanes = starts.offsets_m.ravel()[order] / batch.engine["half_width_m"]
    batch.set_driver(slice(None), aligner)
    batch.seats["sample_pace"]["lane"] = lanes
    run_stints(batch, _ticks_on(batch, _ALIGN_TICKS), workers=workers)
    batch.set_driver(cars[:, 0], driver)
    batch.set_driver(cars[:, 1], opponent)


def _ticks_on(batch: Batch, torcs_ticks: int) -> int:
    """A trial lasts as long on every engine."""
    return torcs_ticks * Engine.tick_ms // batch.engine.tick_ms


class OvertakingGround(Heats):
    def __init__(
        self,
        scenario: Scenario,
        driver: AnyDriver,
        pace_kmh: float,
        usual: int,
        workers: int | None = None,
    ) -> None:
        if scenario.engine == "scr":
            raise InputError(
                "overtaking needs two cars placed at will: use engine sim, torcs or bullet"
            )
        opponent = sample_at("opponent", "", top_kmh=pace_kmh, calm_base=1, calm_per_kmh=0.04)
        super().__init__(scenario, [driver, opponent], usual, NO_WEAR, workers)
        self._fittings = [fit_driver(each, scenario.car) for each in (_ALIGNER, driver, opponent)]

    def attempt(
        self,
        starts: Starts,
        ticks: int,
        prepare: Callable[[Batch, Array, Array], None] | None = None,
    ) -> list[Overtake]:
        """`prepare` may change the overtakers, given their cars and their trials' numbers."""
        fittings, workers = self._fittings, self._workers

        def drive(batch: Batch, cars: Array, numbers: Array) -> list[Overtake]:
            _align(batch, cars, Starts(*(rows[numbers] for rows in starts)), fittings, workers)
            if prepare:
                prepare(batch, cars[:, 0], numbers)
            stints, frames = (
                run_stints(batch, _ticks_on(batch, ticks), workers=workers),
                batch.engine.frames,
            )
            reached_m = frames["start_station_m"] + frames["distance_m"]
            return [Overtake(stints[a], float(reached_m[a] - reached_m[b])) for a, b in cars]

        return self.run(drive, len(starts.stations_m))
