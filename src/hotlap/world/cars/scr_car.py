"""The car that an SCR server is taken to have. A client needs its gearing, wheels and steering."""

import math
from collections.abc import Mapping

from hotlap.storage import StrPath
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import (
    BUILTIN_CAR,
    TORCS_CAR,
    AnyCar,
    list_cars,
    load_car,
    load_torcs_car,
)

_RATIOS, _FINAL_RATIO = (3.0, 1.9, 1.4, 1.1, 0.9, 0.77), 4.5
_RADII_M = {"front": 0.3306, "rear": 0.3276}
_LIMITER_RAD_S, _LOCK_RAD = 958.395, math.radians(21)


def _stand_in() -> Car:
    """The built-in car with those figures of car1-trb1's. It is never simulated."""
    values = load_torcs_car(BUILTIN_CAR).model_dump()
    values |= {"name": TORCS_CAR, "reference": TORCS_CAR, "steer_lock_rad": _LOCK_RAD}
    values["gears"] = [values["gears"][0] | {"ratio": ratio} for ratio in _RATIOS]
    values["rear"]["differential"]["ratio"] = _FINAL_RATIO
    # With level torque every shift comes at the limiter, as in the real car.
    values["engine"] |= {"limiter_rad_s": _LIMITER_RAD_S, "max_rad_s": _LIMITER_RAD_S}
    values["engine"]["torque_curve"] = (0.0, 400.0), (_LIMITER_RAD_S, 400.0)
    for end, radius_m in _RADII_M.items():
        for side in ("left", "right"):
            values[end][side]["tyre"]["radius_m"] = radius_m
    return Car.model_validate(values)


def is_stand_in(car: AnyCar, torcs_dir: StrPath | None) -> bool:
    """Whether this is the car that `scr_car` makes up on a machine that has no TORCS."""
    return car.reference == TORCS_CAR and TORCS_CAR not in list_cars(torcs_dir=torcs_dir)


def scr_car(
    car: StrPath | AnyCar | None,
    setup: StrPath | Mapping[str, float | str] | None,
    torcs_dir: StrPath | None,
) -> AnyCar:
    """The named car, or else car1-trb1, even on a machine that has no TORCS."""
    usual = car is None or car == TORCS_CAR
    if usual and setup is None and TORCS_CAR not in list_cars(torcs_dir=torcs_dir):
        return _stand_in()
    return load_car(TORCS_CAR if car is None else car, setup=setup, torcs_dir=torcs_dir)
