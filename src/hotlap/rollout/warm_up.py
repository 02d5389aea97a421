"""A warm-up: time alone on a track, in which a driver may learn it."""

from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hotlap.engines.engine import Wear
from hotlap.engines.scr.messages import WARM_UP
from hotlap.policies.hosted.sensors import sensor_reader
from hotlap.policies.policy import Pilot, Policy, Student
from hotlap.rollout.batch import Batch
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.world.tracks.catalogue import reloaded

WarmUpTicks = Annotated[int, Field(ge=0, le=10_000_000)]
_LOOK_TICKS = 4


class WarmUp(NamedTuple):
    driver: Policy  # With what it has learnt.
    stint: Stint
    pilot: Pilot | None


def _study(student: Student, driver: Policy, batch: Batch, lock_rad: float, ticks: int) -> Stint:
    """The student gets what an SCR client would, and nothing of the track itself."""
    engine, ended = batch.engine, dict[int, Stint]()
    sensors = sensor_reader(engine, 0, len(driver.observation.beam_angles_deg), WARM_UP)
    steer = engine.cell("steer", 0)
    batch.start(0, Limits(ticks=ticks))
    engine.sense()
    while not ended:
        if student.watch(sensors(), steer[0] * lock_rad):
            batch.set_params(0, student.params)
            batch.set_table(0, np.array(student.table, np.float32))
        ended = batch.advance(_LOOK_TICKS, is_sensed=True)[1]
    return ended[0]


def hold_warm_up(driver: Policy, scenario: Scenario, ticks: int) -> WarmUp:
    """Damage counts, but no fuel burns: a tank would not last on a fast track, and the car would
    be lighter than in the stages that follow."""
    student, track, car = driver.student(), scenario.track, scenario.car
    with replace(scenario, wear=Wear(fuel=False)).open() as engine:
        batch = Batch(engine, [driver], [car])
        if student:
            stint = _study(student, driver, batch, car.steer_lock_rad, ticks)
        else:
            (stint,) = batch.run(Limits(ticks=ticks)).stints()
    if student and (learnt := student.learnt()):
        is_named = track and reloaded(track, track.reference, scenario.torcs_dir)
        driver = driver.taught(learnt, track.reference if track and is_named else None, car)
    return WarmUp(driver, stint, batch.pilots.get(0))
