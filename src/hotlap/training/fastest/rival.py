"""The driver that a champion is compared with."""

from typing import NamedTuple

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import SIMULATOR
from hotlap.policies.catalogue import load_driver
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.tracks.track import Track

USUAL_RIVAL = "brisk"


class Rival(NamedTuple):
    name: str
    engine: str
    readings: Array


def load_rival(given: str | Policy, track: Track) -> Policy:
    rival = load_driver(given)
    rival.check_track(track)
    return rival


def drive_rival(rival: Policy, name: str, scenario: Scenario, laps: int) -> Rival:
    """In the car that the search started from, or with the setup that the rival carries for it."""
    own = choose_scenario(
        rival,
        engine=SIMULATOR if scenario.traits.is_remote else scenario.engine,
        track=scenario.track,
        car=scenario.car.reference,
        setup=None if rival.KNOWS_ITS_CAR else CarriedSetup(scenario.car.setup) or None,
        torcs_dir=scenario.torcs_dir,
    )
    with own.open() as engine:
        _, readings = Batch(engine, [rival], [own.car]).record(Limits(laps=laps))
    return Rival(name, own.engine, readings)
