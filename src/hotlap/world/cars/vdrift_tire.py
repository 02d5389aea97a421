"""Reads VDrift's .tire files."""

import math
from pathlib import Path
from typing import NamedTuple

from hotlap.errors import InputError
from hotlap.validation import validated
from hotlap.world.cars.vdrift_car import Pacejka
from hotlap.world.vdrift_files import Config, read_config

_LATERAL = (*(f"a{k}" for k in range(11)), "a111", "a112")
_LONGITUDINAL = tuple(f"b{k}" for k in range(11))
_COMBINING = ("gx1", "gx2", "gy1", "gy2")
_REFERENCE = ("w0", "ar0", "r0", "pt0", "fz0")


class TyreSize(NamedTuple):
    width_m: float
    aspect: float  # The sidewall's height over the width.
    radius_m: float


def _contact_area_m2(size: TyreSize, pressure_bar: float, load_n: float) -> float:
    tread_m = size.width_m * (1.03 - 0.4 * size.aspect)
    stiffness_kg_m = 28_000 * pressure_bar * math.sqrt(2 * size.radius_m * tread_m) + 3450
    sag_m = load_n / (9.81 * stiffness_kg_m)
    return 0.6 * tread_m * (sag_m + 2.25 * math.sqrt(size.radius_m * sag_m))


def _size_factor(file: Config, size: TyreSize) -> float:
    """A file may describe a reference tyre. One that touches more road grips a little more."""
    if not all(key in file for key in _REFERENCE):
        return 1.0
    for key in _REFERENCE:
        if not 0.001 <= file.number(key) <= (2 if key == "ar0" else 1e6):
            raise file.refusal(key, "is out of range for a reference tyre")
    *usual, pressure_bar, load_n = map(file.number, _REFERENCE)
    own, theirs = (_contact_area_m2(s, pressure_bar, load_n) for s in (size, TyreSize(*usual)))
    return math.cbrt(own / theirs)


def read_tyre(path: Path, size: TyreSize) -> Pacejka:
    if path.suffix.lower() in (".tiren", ".tirep"):
        raise InputError(f"{path}: Hotlap has only the tyre model of .tire files")
    file = read_config(path)
    lateral, longitudinal = (list(map(file.number, keys)) for keys in (_LATERAL, _LONGITUDINAL))
    factor = _size_factor(file, size)
    lateral[2] *= factor
    longitudinal[2] *= factor
    values = {
        "lateral": lateral,
        "longitudinal": longitudinal,
        "combining": list(map(file.number, _COMBINING)),
        "rolling_resistance": file.numbers("rolling-resistance", 2),
        "tread": file.number("tread", 0.0),
    }
    return validated(Pacejka, values, path)
