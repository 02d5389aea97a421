"""Which car goes on which track, when a user names only some of them."""

from collections.abc import Mapping

from hotlap.cars.car import Car
from hotlap.cars.catalogue import BUILTIN_CAR, TORCS_CAR, list_cars, load_car
from hotlap.driving.driver import AnyDriver, Driver
from hotlap.errors import InputError
from hotlap.storage import StrPath
from hotlap.tracks.catalogue import BUILTIN_TRACKS, DEFAULT_TRACK, load_track
from hotlap.tracks.track import Track

ENGINES = ("sim",)
SetupSource = StrPath | Mapping[str, float | str]


def check_engine(engine: str) -> None:
    if engine.lower() not in ENGINES:
        raise InputError(f"unknown engine {engine!r:.40}; use {', '.join(ENGINES)}")


def choose_venue(
    driver: AnyDriver | None,
    track: StrPath | Track | None,
    car: StrPath | Car | None,
    setup: SetupSource | None,
    fuel: float | None,
    torcs_dir: StrPath | None,
) -> tuple[Track, Car]:
    """With no track named, an evolved driver goes back to its own track and car."""
    origin = driver.origin if isinstance(driver, Driver) else None
    if track is None and origin is not None:
        track, car = origin.track, origin.car if car is None else car
    track = load_track(DEFAULT_TRACK if track is None else track, torcs_dir=torcs_dir)
    if car is None:
        from_torcs = track.reference not in BUILTIN_TRACKS and TORCS_CAR in list_cars(
            torcs_dir=torcs_dir
        )
        car = TORCS_CAR if from_torcs else BUILTIN_CAR
    chosen = load_car(car, setup=setup, fuel=fuel, torcs_dir=torcs_dir)
    own_car = origin is not None and chosen.reference == origin.car and not chosen.setup
    if own_car and setup is None and isinstance(driver, Driver) and driver.setup:
        fuel = car.fuel_l if fuel is None and isinstance(car, Car) else fuel
        chosen = load_car(chosen, setup=driver.setup, fuel=fuel, torcs_dir=torcs_dir)
    return track, chosen
