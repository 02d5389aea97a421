"""A driver as one C++ header for VDrift's source: the C driver, its sensors, and an AI class."""

from pathlib import Path

from hotlap.engines.sensors.observation import OPPONENT_RANGE_M
from hotlap.errors import InputError
from hotlap.exports.c_file import c_numbers, constants, driver_code, filled, identifier
from hotlap.policies.policy import Fit
from hotlap.text import file_word
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks import survey, vdrift


def vdrift_header(fit: Fit, path: Path) -> str:
    """The header of any driver that has a C file."""
    car, policy = fit.car, fit.policy
    if not isinstance(car, VDriftCar):
        raise InputError(
            f"car: {car.name:.60} is TORCS's; name the one that it will drive in VDrift, as in "
            "--car vdrift/cars/360"
        )
    shaping = constants(survey) | constants(vdrift)
    pilot = filled(
        "pilot.h.in",
        OPPONENT_RANGE_M=OPPONENT_RANGE_M,
        range_m=policy.observation.beam_range_m,
        radii_m=c_numbers(car.wheel_radii_m),
        ratios=c_numbers(car.gears),
        steer_lock_rad=car.steer_lock_rad,
    )
    return filled(
        "vdrift.h.in",
        shaping,
        file=file_word(path.stem) + "." + file_word(path.suffix),
        name=identifier(path.stem, "driver"),
        own_length_m=policy.own_length_m or 0,
        driver=driver_code(fit, "bot", has_all_senses=True),
        road=filled("road.h.in", shaping, window_m=round(survey.STEP_M)),
        pilot=pilot,
    )
