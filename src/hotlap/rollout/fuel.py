"""Fuel for a driver whose setup has its own load, which was meant for a race of a lap or two."""

import math
from contextlib import suppress

from hotlap.engines.sim.simulator import Simulator
from hotlap.errors import InputError
from hotlap.policies.catalogue import AnyDriver, main_driver
from hotlap.rollout.batch import Batch
from hotlap.rollout.stints import run_stints
from hotlap.storage import StrPath
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import FUEL, AnyCar, load_car
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.tracks.track import Track

_MEASURED_LAPS = 2
_SPARE = 1.1  # For traffic, and for a mistake.


def is_fuel_given(fuel: float | None, car: object, torcs_dir: StrPath | None) -> bool:
    """Whether a user chose the fuel, as a setting or by loading a car object with it."""
    if fuel is None and isinstance(car, Car):
        with suppress(InputError):
            setup = CarriedSetup(car.setup)
            return car.fuel_l != load_car(car, setup=setup, torcs_dir=torcs_dir).fuel_l
    return fuel is not None


def fuelled(
    driver: AnyDriver | None,
    car: AnyCar,
    track: Track | None,
    laps: int | None,
    ticks: int | None = None,
) -> AnyCar:
    """The car with the driver's own load of fuel, or with more if `laps` or `ticks` need that.

    A tuned line cannot carry much more weight than it was tuned with. With neither limit the tank
    is filled. A driver that brings no load for this car gets the car as it is.
    """
    evolved = main_driver(driver)
    own_l = evolved.setup.get(FUEL) if evolved else None
    if not (track and isinstance(car, Car) and isinstance(own_l, float)):
        return car
    if car.setup.get(FUEL) != own_l:
        return car
    needed_l = math.inf
    if laps or ticks:
        simulator = Simulator(track, [car.model_copy(update={"fuel_l": own_l})])
        (stint,) = run_stints(Batch(simulator, [driver], simulator.cars), laps=_MEASURED_LAPS)
        burnt_l = own_l - float(simulator["fuel_l"][0])
        by_laps = laps * track.length_m / max(stint.distance_m, 1.0) if laps else math.inf
        by_ticks = ticks / max(stint.ticks, 1) if ticks else math.inf
        needed_l = _SPARE * burnt_l * min(by_laps, by_ticks)
    return car.model_copy(update={"fuel_l": min(max(own_l, round(needed_l, 1)), car.tank_l)})
