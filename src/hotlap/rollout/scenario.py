"""Where and how cars are driven: which engine, track and car, when a user names only some."""

import functools
import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from hotlap.engines.catalogue import (
    SIMULATOR,
    EngineName,
    Traits,
    open_engine,
    require_engine,
    traits_of,
)
from hotlap.engines.engine import FULL_WEAR, Engine, Wear
from hotlap.engines.scr.messages import FIRST_PORT, LOOPBACK
from hotlap.engines.sensors.noise import noise_keys
from hotlap.engines.torcs.program import StockRobot
from hotlap.errors import InputError, warn_input
from hotlap.policies.catalogue import ONLY_IN_RUN
from hotlap.policies.policy import Policy
from hotlap.storage import StrPath
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import (
    BUILTIN_CAR,
    BULLET_CAR,
    TORCS_CAR,
    AnyCar,
    has_torcs_car,
    list_cars,
    load_car,
    load_torcs_car,
    scr_car,
    vdrift_file,
)
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.catalogue import BUILTIN_TRACKS, DEFAULT_TRACK, list_tracks, load_track
from hotlap.world.tracks.track import Track

SetupSource = StrPath | Mapping[str, float | str]
MAX_TRACKS = 100

Port = Annotated[int, Field(ge=1, le=65535)]


class _EngineChoice(Model):
    engine: EngineName
    host: str | None
    port: Port | None


@dataclass(frozen=True)
class Scenario:
    engine: str
    track: Track | None  # An SCR server does not say which track it has.
    car: AnyCar
    torcs_dir: StrPath | None = None
    address: tuple[str, int] = LOOPBACK, FIRST_PORT  # Of an SCR server.
    wear: Wear = FULL_WEAR
    noise_seed: int | None = None  # With none, the range finders are exact.
    # The rest is for an `Evaluator`.
    opponents: Sequence[Policy] = ()
    rolling_ticks: int = 0  # Of TORCS's, for which cars that were placed first get under way.
    margin_m: float = 0.0  # By how much simulated cars are wider on each side than they look.

    @property
    def traits(self) -> Traits:
        return traits_of(self.engine)

    @property
    def track_name(self) -> str:
        return self.track.name if self.track else "unknown"

    @property
    def torcs_car(self) -> Car:
        """The car, for work that needs one of TORCS's kind."""
        return load_torcs_car(self.car)

    def open(
        self, entrants: Sequence[AnyCar | StockRobot] = (), race_size: int = 1, **options: Any
    ) -> Engine:
        """Start the engine, with the entrants or else the scenario's car on the grid. `options`
        are those of `open_engine`."""
        options = {
            "address": self.address,
            "torcs_dir": self.torcs_dir,
            "wear": self.wear,
            **options,
        }
        engine = open_engine(
            self.engine, self.track, entrants or [self.car], race_size=race_size, **options
        )
        if self.noise_seed is not None:
            engine.set_noise(noise_keys(self.noise_seed))
        return engine


@functools.lru_cache(maxsize=128)
def track_digest(track: Track) -> str:
    return hashlib.sha256(repr((track.segments, track.grid)).encode()).hexdigest()


def choose_scenario(
    driver: Policy | None = None,
    *,
    engine: str = SIMULATOR,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    torcs_dir: StrPath | None = None,
    host: str | None = None,
    port: int | None = None,
    with_setup: bool = True,
) -> Scenario:
    """Load the track and car, and refuse an engine that cannot run. The driver may choose both,
    and `with_setup` the car's setup."""
    chosen = validated(_EngineChoice, {"engine": engine, "host": host, "port": port})
    traits, evolved = traits_of(chosen.engine), driver and driver.evolved
    own_car = evolved.origin.car if evolved and evolved.KNOWS_ITS_CAR and evolved.origin else None
    if car is None and not traits.is_like_vdrift:
        car = own_car or _preferred_car(evolved, torcs_dir)
    if traits.is_remote:
        if fuel is not None:
            message = f"fuel: with engine {chosen.engine}, the server decides it"
            warn_input(message)
        known = None if track is None else load_track(track, torcs_dir=torcs_dir)
        if evolved and with_setup and own_car and car == own_car and setup is None:
            setup = CarriedSetup(evolved.setup) or None
        address = host or LOOPBACK, chosen.port or FIRST_PORT
        return Scenario(chosen.engine, known, scr_car(car, setup, torcs_dir), torcs_dir, address)
    if host is not None or port is not None:
        raise InputError(f"host and port are for engine scr, not {chosen.engine}")
    require_engine(chosen.engine, torcs_dir)
    found, own_car = _own_track_and_car(driver, track, traits, torcs_dir)
    if car is None:
        car = own_car or _usual_car(found, traits, torcs_dir)
    fitted = car_for(driver if with_setup else None, car, setup, fuel, torcs_dir)
    if traits.is_like_vdrift and not isinstance(fitted, VDriftCar):
        raise InputError(
            f"car: {fitted.name} is in TORCS's format; "
            f"engine {chosen.engine} takes {BULLET_CAR} or a .car file"
        )
    if traits.takes_torcs_cars:
        load_torcs_car(fitted)
    return Scenario(chosen.engine, found, fitted, torcs_dir)


def choose_scenarios(
    driver: Policy | None,
    tracks: StrPath | Track | Sequence[StrPath | Track] | None,
    **choices: Any,
) -> list[Scenario]:
    """A scenario for each track. The first decides the car."""
    named = listed(tracks)
    if len(named) > MAX_TRACKS:
        raise InputError(f"track: at most {MAX_TRACKS} may be given")
    if any(each is None for each in named):
        raise InputError("track: a list of them may not hold None")
    first = choose_scenario(driver, track=named[0] if named else None, **choices)
    if first.traits.is_remote and len(named) > 1:
        raise InputError("track: an SCR server has only one")
    others = (load_track(each, torcs_dir=first.torcs_dir) for each in named[1:])
    return [first, *(replace(first, track=each) for each in others)]


def _own_track_and_car(
    driver: Policy | None, track: StrPath | Track | None, traits: Traits, torcs_dir: StrPath | None
) -> tuple[Track, str | None]:
    """With no track named, an evolved driver goes back to its own, and to its own car if this
    engine can take that."""
    origin, car = evolved.origin if (evolved := driver and driver.evolved) else None, None
    if track is None and origin is not None and origin.track is not None:
        if origin.track.startswith(ONLY_IN_RUN):
            raise InputError(
                f"track: the driver's own, {origin.track.removeprefix(ONLY_IN_RUN):.60}, is only "
                "in its run's folder; give that folder as the driver, or name a track"
            )
        if os.path.isabs(origin.track) or origin.track.lower() in list_tracks(torcs_dir=torcs_dir):  # noqa: PTH117
            fits = not (traits.is_like_torcs if vdrift_file(origin.car) else traits.is_like_vdrift)
            track, car = origin.track, origin.car if fits else None
        else:
            message = f"its own track, {origin.track:.60}, is not installed; using {DEFAULT_TRACK}"
            warn_input(message)
    return load_track(DEFAULT_TRACK if track is None else track, torcs_dir=torcs_dir), car


def _preferred_car(evolved: Any, torcs_dir: StrPath | None) -> str | None:
    """The car that a driver learnt in, if it drives best there, and that is one of TORCS's kind."""
    if not (evolved and evolved.PREFERS_ITS_CAR and evolved.origin):
        return None
    car = evolved.origin.car
    is_there = car in list_cars(torcs_dir=torcs_dir) or os.path.isfile(car)  # noqa: PTH113
    return car if is_there and not vdrift_file(car) else None


def _usual_car(track: Track, traits: Traits, torcs_dir: StrPath | None) -> str:
    if traits.is_like_vdrift:
        return BULLET_CAR
    is_torcs_track = track.reference not in BUILTIN_TRACKS and not track.is_surveyed
    return TORCS_CAR if is_torcs_track and has_torcs_car(torcs_dir) else BUILTIN_CAR


def car_for(
    driver: Policy | None,
    car: StrPath | AnyCar,
    setup: SetupSource | None,
    fuel: float | None,
    torcs_dir: StrPath | None,
) -> AnyCar:
    """The car, with the driver's own setup if it carries one for that car."""
    origin = evolved.origin if (evolved := driver and driver.evolved) else None
    chosen = load_car(car, setup=setup, fuel=fuel, torcs_dir=torcs_dir)
    own_car = origin is not None and chosen.reference == origin.car and not chosen.setup
    if own_car and setup is None and evolved and evolved.setup:
        fuel = car.fuel_l if fuel is None and isinstance(car, Car) else fuel
        chosen = load_car(chosen, setup=CarriedSetup(evolved.setup), fuel=fuel, torcs_dir=torcs_dir)
    return chosen
