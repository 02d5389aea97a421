"""Where a drive happens: which engine, track and car, when a user names only some of them."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from hotlap.engines.engine import FULL_WEAR, Engine, Wear
from hotlap.engines.own import OwnGame, find_game
from hotlap.engines.scr.messages import FIRST_PORT
from hotlap.engines.scr.remote import Remote
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.torcs.game import Torcs
from hotlap.engines.torcs.program import require_program
from hotlap.engines.torcs.stock import StockRobot
from hotlap.errors import InputError, InputWarning
from hotlap.policies.catalogue import AnyDriver, main_driver
from hotlap.policies.copies import ONLY_IN_RUN
from hotlap.policies.line_driver import LineDriver
from hotlap.storage import StrPath
from hotlap.text import any_case
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import (
    BUILTIN_CAR,
    BULLET_CAR,
    TORCS_CAR,
    AnyCar,
    list_cars,
    load_car,
    load_torcs_car,
    vdrift_file,
)
from hotlap.world.cars.scr_car import scr_car
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.catalogue import BUILTIN_TRACKS, DEFAULT_TRACK, list_tracks, load_track
from hotlap.world.tracks.track import Track

if TYPE_CHECKING:
    from hotlap.engines.bullet.game import Bullet

SetupSource = StrPath | Mapping[str, float | str]
ENGINES = ("sim", "torcs", "bullet", "scr")
LOOPBACK = "127.0.0.1"
MAX_TRACKS = 100
_COUNTDOWN_MS = 980


def _known_engine(name: str) -> str:
    if name not in ENGINES and ":" not in name:
        raise ValueError(f"it must be {', '.join(ENGINES)} or your own module:Class")
    return name


EngineName = Annotated[str, BeforeValidator(any_case), AfterValidator(_known_engine)]
Port = Annotated[int, Field(ge=1, le=65535)]


class _EngineChoice(Model):
    engine: EngineName
    host: str | None
    port: Port | None


def bullet_engine() -> type["Bullet"]:
    """It needs an extra, so it is imported on first use."""
    from hotlap.engines.bullet.game import Bullet

    return Bullet


@dataclass(frozen=True)
class Scenario:
    engine: str
    track: Track | None  # An SCR server does not say which track it has.
    car: AnyCar
    torcs_dir: StrPath | None = None
    host: str = LOOPBACK
    port: int = FIRST_PORT

    @property
    def track_name(self) -> str:
        return self.track.name if self.track else "unknown"

    @property
    def torcs_car(self) -> Car:
        """The car, for work that needs one of TORCS's kind."""
        return load_torcs_car(self.car)

    def open(
        self,
        entrants: Sequence[AnyCar | StockRobot] = (),
        race_size: int = 1,
        *,
        wear: Wear = FULL_WEAR,
        window: bool = False,
        laps: int | None = None,
        countdown: bool = False,
    ) -> Engine:
        """Start the engine, with the entrants, or else the venue's car, on the grid."""
        entrants = entrants or [self.car]
        if self.engine == "scr" or self.track is None:
            return Remote(self.host, self.port)
        if self.engine not in ENGINES:
            if len(entrants) > 1:
                raise InputError(f"engine: {self.engine!r:.80} has one car, and this needs several")
            return OwnGame(find_game(self.engine), self.track, self.car.wheel_radii_m)
        if self.engine == "bullet":
            return bullet_engine()(
                self.track, [car for car in entrants if isinstance(car, VDriftCar)]
            )
        if self.engine == "torcs":
            program = require_program(self.torcs_dir)
            return Torcs(
                program,
                self.track,
                [each for each in entrants if not isinstance(each, VDriftCar)],
                laps=laps,
                wear=wear,
                window=window,
                countdown=countdown,
            )
        cars = [entrant for entrant in entrants if isinstance(entrant, Car)]
        sim = Simulator(self.track, cars, wear=wear, race_size=race_size)
        if countdown:
            # A step also loads its kernel now, and not while a client waits.
            sim.step()
            sim["time_ms"] = -_COUNTDOWN_MS
        return sim


def choose_scenario(
    driver: AnyDriver | None = None,
    *,
    engine: str = "sim",
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    torcs_dir: StrPath | None = None,
    host: str | None = None,
    port: int | None = None,
) -> Scenario:
    """Load the track and car, and refuse an engine that cannot run."""
    chosen = validated(_EngineChoice, {"engine": engine, "host": host, "port": port})
    if (
        isinstance(driver, LineDriver)
        and driver.origin
        and car is None
        and chosen.engine != "bullet"
    ):
        # Its speeds are those of one car.
        car = driver.origin.car
    if chosen.engine == "scr":
        if fuel is not None:
            warnings.warn(
                "fuel: with engine scr, the server decides it", InputWarning, stacklevel=1
            )
        known = None if track is None else load_track(track, torcs_dir=torcs_dir)
        if isinstance(driver, LineDriver) and driver.origin and car == driver.origin.car:
            setup = CarriedSetup(driver.setup) or None if setup is None else setup
        served = scr_car(car, setup, torcs_dir)
        return Scenario(
            "scr", known, served, torcs_dir, host or LOOPBACK, chosen.port or FIRST_PORT
        )
    if host is not None or port is not None:
        raise InputError(f"host and port are for engine scr, not {chosen.engine}")
    if chosen.engine == "torcs":
        require_program(torcs_dir)
    if chosen.engine == "bullet":
        bullet_engine()
    found, own_car = _own_track_and_car(driver, track, chosen.engine, torcs_dir)
    if car is None:
        car = own_car or _usual_car(found, chosen.engine, torcs_dir)
    fitted = car_for(driver, car, setup, fuel, torcs_dir)
    if chosen.engine == "bullet" and not isinstance(fitted, VDriftCar):
        raise InputError(
            f"car: {fitted.name} is in TORCS's format; "
            f"engine bullet takes {BULLET_CAR} or a .car file"
        )
    if chosen.engine in ("sim", "torcs"):
        load_torcs_car(fitted)
    return Scenario(chosen.engine, found, fitted, torcs_dir)


def choose_scenarios(
    driver: AnyDriver | None,
    tracks: StrPath | Track | Sequence[StrPath | Track] | None,
    **choices: Any,
) -> list[Scenario]:
    """A venue for each track. The first decides the car."""
    named = listed(tracks)
    if len(named) > MAX_TRACKS:
        raise InputError(f"track: at most {MAX_TRACKS} may be given")
    first = choose_scenario(driver, track=named[0] if named else None, **choices)
    if first.engine == "scr" and len(named) > 1:
        raise InputError("track: an SCR server has only one")
    others = (load_track(each, torcs_dir=first.torcs_dir) for each in named[1:])
    return [first, *(replace(first, track=each) for each in others)]


def _own_track_and_car(
    driver: AnyDriver | None, track: StrPath | Track | None, engine: str, torcs_dir: StrPath | None
) -> tuple[Track, str | None]:
    """With no track named, an evolved driver goes back to its own, and to its own car if this
    engine can take that."""
    origin, car = evolved.origin if (evolved := main_driver(driver)) else None, None
    if track is None and origin is not None and origin.track is not None:
        if origin.track.startswith(ONLY_IN_RUN):
            raise InputError(
                f"track: the driver's own, {origin.track.removeprefix(ONLY_IN_RUN):.60}, is only "
                "in its run's folder; give that folder as the driver, or name a track"
            )
        if os.path.isabs(origin.track) or origin.track.lower() in list_tracks(torcs_dir=torcs_dir):  # noqa: PTH117
            fits = engine not in ENGINES or (engine == "bullet") == bool(vdrift_file(origin.car))
            track, car = origin.track, origin.car if fits else None
        else:
            message = f"its own track, {origin.track:.60}, is not installed; using {DEFAULT_TRACK}"
            warnings.warn(message, InputWarning, stacklevel=1)
    return load_track(DEFAULT_TRACK if track is None else track, torcs_dir=torcs_dir), car


def _usual_car(track: Track, engine: str, torcs_dir: StrPath | None) -> str:
    if engine == "bullet":
        return BULLET_CAR
    is_torcs_track = track.reference not in BUILTIN_TRACKS and not track.is_surveyed
    return (
        TORCS_CAR if is_torcs_track and TORCS_CAR in list_cars(torcs_dir=torcs_dir) else BUILTIN_CAR
    )


def car_for(
    driver: AnyDriver | None,
    car: StrPath | AnyCar,
    setup: SetupSource | None,
    fuel: float | None,
    torcs_dir: StrPath | None,
) -> AnyCar:
    """The car, with the driver's own setup if it carries one for that car."""
    origin = evolved.origin if (evolved := main_driver(driver)) else None
    chosen = load_car(car, setup=setup, fuel=fuel, torcs_dir=torcs_dir)
    own_car = origin is not None and chosen.reference == origin.car and not chosen.setup
    if own_car and setup is None and evolved and evolved.setup:
        fuel = car.fuel_l if fuel is None and isinstance(car, Car) else fuel
        chosen = load_car(chosen, setup=CarriedSetup(evolved.setup), fuel=fuel, torcs_dir=torcs_dir)
    return chosen
