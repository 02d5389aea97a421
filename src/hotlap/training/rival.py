"""The lap that the picture of the method `fastest` compares its own with."""

from dataclasses import replace

import numpy as np

from hotlap.engines.catalogue import SIMULATOR
from hotlap.policies.policy import Policy
from hotlap.racing.laps import LapTrace, lap_stations_m, lap_trace
from hotlap.rollout.batch import Batch
from hotlap.rollout.outputs import warn_if_failed
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.validation import Model
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.tracks.track import Track


class RivalLap(Model):
    name: str
    engine: str
    points: list[tuple[float, float, float]]  # A `LapTrace`'s values, for as far as the car got.

    def trace(self, track: Track) -> LapTrace:
        whole = np.full((len(lap_stations_m(track)), 3), np.nan)
        whole[: len(self.points)] = np.reshape(self.points[: len(whole)], (-1, 3))
        return LapTrace(*whole.T)


def drive_rival(rival: Policy, name: str, scenario: Scenario, laps: int) -> RivalLap:
    """In the car that the search started from, or with the setup that the rival carries for it."""
    assert scenario.track
    own = choose_scenario(
        rival,
        engine=SIMULATOR if scenario.traits.is_remote else scenario.engine,
        track=scenario.track,
        car=scenario.car.reference,
        setup=None if rival.KNOWS_ITS_CAR else CarriedSetup(scenario.car.setup) or None,
        torcs_dir=scenario.torcs_dir,
    )
    with replace(own, noise_seed=scenario.noise_seed).open() as engine:
        batch = Batch(engine, [rival], [own.car])
        results, readings = batch.record(Limits(laps=laps))
    warn_if_failed(name, results.stints()[0], batch.log_of(0))
    points = np.transpose(lap_trace(readings, scenario.track, laps)).round(3)
    return RivalLap(
        name=name, engine=own.engine, points=points[np.isfinite(points).all(1)].tolist()
    )
