"""Slowing a dense driver down on one track, to a target lap or to a share of its speed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.policies.catalogue import load_kind
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.dense.notes import KNOT_M, MOST_KNOTS, NO_LIMIT_M_S, TOP_SPEED, Notes
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.trial import TIMED_LAPS

_PACE_TRIES, _PACE_TOLERANCE, _SLOWEST_M_S = 8, 0.001, 2.0
_CAUTIONS = 0.0, 0.05, 0.1, 0.17, 0.25, 0.4  # Added to the trim of its sensed speed.


class _FlyingLap(NamedTuple):
    driver: DenseDriver
    time_s: float | None
    ticks_off_track: int  # In this lap and the one before.
    seen: Array


def with_notes(parent: DenseDriver, scenario: Scenario) -> DenseDriver:
    """The parent in the run's car, with its notes if they are for this track, or blank ones."""
    assert scenario.track
    car, length_m = scenario.car, scenario.track.length_m
    blank = (0.0,) * min(max(round(length_m / KNOT_M), 2), MOST_KNOTS)
    notes = Notes(length_m=length_m, pedal=blank, steering=blank, speed=blank)
    if parent.notes and parent.knows(scenario.track):
        notes = parent.notes.model_copy(update={"top_speeds_m_s": None})
    changes = {"notes": notes, "gearbox": plan_gearbox(car, parent.gearbox), "setup": car.setup}
    return parent.model_copy(update=changes | {"origin": None})


def _flying_lap(driver: DenseDriver, scenario: Scenario) -> _FlyingLap:
    with scenario.open() as engine:
        results, readings = Batch(engine, [driver], [scenario.car]).record(Limits(laps=TIMED_LAPS))
    (stint,), seen = results.stints(), readings["observation"]
    time_s = stint.lap_times_s[-1] if len(stint.lap_times_s) == TIMED_LAPS else None
    return _FlyingLap(driver, time_s, stint.ticks_off_track, seen[seen["laps"] == TIMED_LAPS - 1])


def _held_back(lap: _FlyingLap, share: float) -> DenseDriver:
    """The driver held to one share of its own speed all round, so that it keeps its line and its
    rhythm."""
    assert lap.driver.notes
    table, length_m, seen = lap.driver.notes.table, lap.driver.notes.length_m, lap.seen
    knots_m = np.linspace(0, length_m, len(table), endpoint=False)
    speeds_m_s = np.interp(knots_m, seen["station_m"], seen["speed_x_m_s"], period=length_m)
    table[:, TOP_SPEED] = (share * speeds_m_s).clip(_SLOWEST_M_S, NO_LIMIT_M_S)
    return lap.driver.model_copy(update={"notes": Notes.from_table(table, length_m)})


def paced(driver: DenseDriver, scenario: Scenario, target_s: float) -> DenseDriver:
    """The driver slowed to a target lap. One that is not faster than that is left as it is."""
    own = _flying_lap(driver, scenario)
    if own.time_s is None or own.time_s >= target_s:
        return driver
    share, tries = own.time_s / target_s, [(target_s - own.time_s, driver)]
    for _ in range(_PACE_TRIES):
        slower = _held_back(own, share)
        if (lap_s := _flying_lap(slower, scenario).time_s) is None:
            break
        tries.append((abs(lap_s - target_s), slower))
        if tries[-1][0] <= _PACE_TOLERANCE * target_s:
            break
        share *= lap_s / target_s
    return min(tries, key=lambda pair: pair[0])[1]


def at_shares_of_speed(driver: Policy, scenario: Scenario, shares: Sequence[float]) -> list[Policy]:
    """A dense driver at each share of its speed, with no search. In a car that it does not know,
    it is first made as cautious as it must be to stay on the road."""
    noted = with_notes(load_kind(driver, DenseDriver, "it is no dense driver"), scenario)
    laps: list[_FlyingLap] = []
    for caution in _CAUTIONS:
        trim = noted.trim.model_copy(update={"speed": noted.trim.speed + caution})
        if (lap := _flying_lap(noted.model_copy(update={"trim": trim}), scenario)).time_s:
            laps.append(lap)
            if not lap.ticks_off_track:
                break
    if not laps:
        raise InputError("it cannot get round this track in this car")
    best = min(laps, key=lambda each: each.ticks_off_track)
    return [best.driver if share >= 1 else _held_back(best, share) for share in shares]
