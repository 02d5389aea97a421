"""The driver that a champion is compared with."""

from typing import NamedTuple

from hotlap.cars.setups import CarriedSetup
from hotlap.compiled.records import Array
from hotlap.driving.catalogue import AnyDriver, load_driver
from hotlap.driving.crew import Crew
from hotlap.driving.line_driver import LineDriver
from hotlap.driving.stints import record_stint
from hotlap.driving.venue import Venue, choose_venue
from hotlap.tracks.track import Track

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


def drive_rival(rival: AnyDriver, name: str, venue: Venue, laps: int) -> Rival:
    """In the car that the search started from, or with the setup that the rival carries for it."""
    own = choose_venue(
        rival,
        engine="sim" if venue.engine == "scr" else venue.engine,
        track=venue.track,
        car=venue.car.reference,
        setup=None if isinstance(rival, LineDriver) else CarriedSetup(venue.car.setup) or None,
        torcs_dir=venue.torcs_dir,
    )
    with own.open() as engine:
        _, readings = record_stint(Crew(engine, [rival], [own.car]), laps)
    return Rival(name, own.engine, readings)
