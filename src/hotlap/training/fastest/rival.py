"""The driver that a champion is compared with."""

from typing import NamedTuple

from hotlap.compiled.records import Array
from hotlap.policies.catalogue import AnyDriver, load_driver
from hotlap.policies.line_driver import LineDriver
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.stints import record_stint
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.tracks.track import Track

USUAL_RIVAL = "brisk"


class Rival(NamedTuple):
    name: str
    engine: str
    readings: Array


def load_rival(given: str | AnyDriver, track: Track) -> AnyDriver:
    rival = load_driver(given)
    if isinstance(rival, LineDriver):
        rival.check_track(track)
    return rival


def drive_rival(rival: AnyDriver, name: str, scenario: Scenario, laps: int) -> Rival:
    """In the car that the search started from, or with the setup that the rival carries for it."""
    own = choose_scenario(
        rival,
        engine="sim" if scenario.engine == "scr" else scenario.engine,
        track=scenario.track,
        car=scenario.car.reference,
        setup=None if isinstance(rival, LineDriver) else CarriedSetup(scenario.car.setup) or None,
        torcs_dir=scenario.torcs_dir,
    )
    with own.open() as engine:
        _, readings = record_stint(Batch(engine, [rival], [own.car]), laps)
    return Rival(name, own.engine, readings)
