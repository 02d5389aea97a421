"""Cars by name or path, the car that an SCR server is taken to have, and a car as a run keeps it:
one file that needs no other, and that `load_car` reads."""

import itertools
import math
import os
from collections.abc import Mapping
from pathlib import Path

from hotlap.errors import InputError
from hotlap.storage import Document, StrPath, replacing, user_path
from hotlap.text import readable
from hotlap.world.cars.car import MAX_GEARS, Car, Setup
from hotlap.world.cars.setups import LOOKS, with_setup
from hotlap.world.cars.torcs_xml import car_from_params, usable_gears
from hotlap.world.cars.vdrift import SUFFIX, read_vdrift_car
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.torcs_files.install import INSTALL_HINT, builtin_files, find_file, find_torcs
from hotlap.world.torcs_files.param_xml import read_params, write_params
from hotlap.world.torcs_files.params import Section, overlaid

BUILTIN_CAR = "hotlap-gt"
TORCS_CAR = "car1-trb1"
FUEL = "car/initial fuel"
BULLET_CAR = "hotlap-coupe"
_BUILTIN = Path(__file__).parent / "builtin"
BUILTIN_CARS = builtin_files(_BUILTIN) | builtin_files(_BUILTIN, SUFFIX)
_CATEGORY_FILES = "categories/*.xml", "categories/*/*.xml", "cars/categories/**/*.xml"

AnyCar = Car | VDriftCar

# What an SCR client needs of car1-trb1: its gearing, wheels and steering.
_RATIOS, _FINAL_RATIO = (3.0, 1.9, 1.4, 1.1, 0.9, 0.77), 4.5
_RADII_M = {"front": 0.3306, "rear": 0.3276}
_LIMITER_RAD_S, _LOCK_RAD = 958.395, math.radians(21)

KEPT_SUFFIX = ".car.json"


def list_cars(*, torcs_dir: StrPath | None = None) -> dict[str, Path]:
    """The names that `load_car` knows, and their files: the built-in ones, then TORCS's.

    Args:
        torcs_dir: Where TORCS is. By default `HOTLAP_TORCS_DIR`, then the usual places.

    Raises:
        InputError: The folder that was named holds no TORCS.
    """
    torcs = find_torcs(torcs_dir)
    return BUILTIN_CARS | (torcs.car_files() if torcs else {})


def _find_xml(car: StrPath, torcs_dir: StrPath | None) -> tuple[Path, Path | None]:
    """A TORCS car's file, and TORCS's data folder."""
    torcs, known = find_torcs(torcs_dir), list_cars(torcs_dir=torcs_dir)
    other = f"{Path(car).name}{SUFFIX}"
    path = find_file(car, known, "car", has_torcs=torcs is not None, other=other)
    return path, torcs.data if torcs else None


def _with_category(path: Path, torcs_data: Path | None) -> Section:
    own = read_params(path, torcs_data)
    category = own["Car"].text("category")
    if not category:
        return own
    # A car in a copy of TORCS's tree brings its category along.
    roots = [root for root in (path.absolute().parent.parent.parent, torcs_data) if root]
    found = (sorted(root.glob(pattern)) for root in roots for pattern in _CATEGORY_FILES)
    for file in itertools.chain.from_iterable(found):
        if file.stem.lower() == category.lower():
            return overlaid(read_params(file, torcs_data), own)
    hint = "" if torcs_data else f"; {INSTALL_HINT}"
    raise InputError(f"{path}: the file of its category {category!r:.60} was not found{hint}")


def vdrift_file(car: StrPath) -> Path | None:
    """The .car file that a name, a path or a folder stands for, if it stands for one."""
    if isinstance(car, str) and car.strip().lower() == BULLET_CAR:
        return BUILTIN_CARS[BULLET_CAR]
    path = user_path(car)
    if path.name.lower().endswith((SUFFIX, KEPT_SUFFIX)) and not os.path.isdir(path):  # noqa: PTH112
        return path
    is_name = isinstance(car, str) and car.strip().lower() in (BUILTIN_CAR, TORCS_CAR, "")
    files = [] if is_name or not os.path.isdir(path) else sorted(path.glob(f"*{SUFFIX}"))  # noqa: PTH112
    own = [file for file in files if file.stem == path.resolve().name]
    return next(iter(own or files), None) if own or len(files) == 1 else None


def load_car(
    car: StrPath | AnyCar,
    *,
    setup: StrPath | Mapping[str, float | str] | None = None,
    fuel: float | None = None,
    torcs_dir: StrPath | None = None,
) -> AnyCar:
    """Load a car, with any setup applied. TORCS's give a `Car`, and VDrift's a `VDriftCar`.

    Args:
        car: A name from `list_cars`, a car's file or folder, or a car that is loaded already.
        setup: A TORCS setup file, or SI values by path: `{"Rear Wing/angle": 0.2}`.
        fuel: Litres at the start, up to a full tank. By default the car's own.
        torcs_dir: Where TORCS is. By default `HOTLAP_TORCS_DIR`, then the usual places.

    Raises:
        InputError: The car, setup or fuel cannot be used. VDrift's cars take no setup or fuel.
    """
    if not isinstance(car, AnyCar) and (file := vdrift_file(car)):
        reference = BULLET_CAR if file == BUILTIN_CARS[BULLET_CAR] else str(file.absolute())
        is_kept = file.name.lower().endswith(KEPT_SUFFIX)
        car = read_kept_car(file) if is_kept else read_vdrift_car(file, reference)
    if not isinstance(car, VDriftCar):
        return load_torcs_car(car, setup=setup, fuel=fuel, torcs_dir=torcs_dir)
    if setup:
        raise InputError(f"setup: it is for TORCS's cars; for {car.name}, edit its .car file")
    if fuel is not None:
        raise InputError(f"fuel: it is for TORCS's cars; {car.name} burns none")
    return car


def load_torcs_car(
    car: StrPath | AnyCar,
    *,
    setup: StrPath | Mapping[str, float | str] | None = None,
    fuel: float | None = None,
    torcs_dir: StrPath | None = None,
) -> Car:
    if isinstance(car, VDriftCar) or (not isinstance(car, Car) and vdrift_file(car)):
        name = car.name if isinstance(car, VDriftCar) else Path(car).stem
        raise InputError(f"car: {name:.60} is in VDrift's format, and drives on --engine bullet")
    if isinstance(car, Car) and setup is None:
        return _fuelled(car, fuel)
    path, data = _find_xml(car.reference if isinstance(car, Car) else car, torcs_dir)
    params = _with_category(path, data)
    changes: Setup = {}
    if isinstance(setup, Mapping):
        params, changes = with_setup(params, setup, "setup")
    elif setup is not None:
        sections = read_params(user_path(setup), data)
        if "Main Track" in sections:
            raise InputError(f"{setup}: this is a track, not a setup")
        params, changes = with_setup(params, sections, setup)
    is_named = path in list_cars(torcs_dir=torcs_dir).values()
    reference = path.stem if is_named else str(path.absolute())
    return _fuelled(car_from_params(params, readable(path.stem), reference, changes), fuel)


def stock_params(car: Car, torcs_dir: StrPath | None) -> Section:
    """The parameters in a car's own files, with the limits that they set for a setup."""
    return _with_category(*_find_xml(car.reference, torcs_dir))


def car_params(car: Car, torcs_dir: StrPath | None) -> tuple[Section, bool]:
    """The parameters that make this car, and whether they are just those of its own files."""
    params = stock_params(car, torcs_dir)
    is_stock = car_from_params(params, car.name, car.reference, {}) == car
    params.update(car.setup | {FUEL: car.fuel_l})
    if car_from_params(params, car.name, car.reference, car.setup) != car:
        raise InputError("car: it is kept as its name and setup, so change it only through `setup`")
    usable = usable_gears(params)
    if list(usable) == list(range(1, len(usable) + 1)):
        return params, is_stock
    # The game would stop pulling in a dead gear, so the gears above it move down.
    for number in range(1, MAX_GEARS + 1):
        own = list(usable.values())[number - 1 : number]
        params.ensure(f"Gearbox/gears/{number}").values = dict(own[0].values) if own else {}
    return params, False


def _fuelled(car: Car, fuel: float | None) -> Car:
    if fuel is None:
        return car
    if not 0 < fuel <= car.tank_l:
        allowed = f"more than 0 and up to {car.tank_l:g} l"
        raise InputError(f"fuel: {car.name} takes {allowed}, not {fuel:g}")
    return car.model_copy(update={"fuel_l": float(fuel)})


def _stand_in() -> Car:
    """The built-in car with car1-trb1's figures. It is never simulated."""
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


def has_torcs_car(torcs_dir: StrPath | None) -> bool:
    """Whether car1-trb1 is installed."""
    return TORCS_CAR in list_cars(torcs_dir=torcs_dir)


def is_stand_in(car: AnyCar, torcs_dir: StrPath | None) -> bool:
    """Whether this is the car that `scr_car` makes up on a machine that has no TORCS."""
    return car.reference == TORCS_CAR and not has_torcs_car(torcs_dir)


def scr_car(
    car: StrPath | AnyCar | None,
    setup: StrPath | Mapping[str, float | str] | None,
    torcs_dir: StrPath | None,
) -> AnyCar:
    """The named car, or else car1-trb1, even on a machine that has no TORCS."""
    usual = car is None or car == TORCS_CAR
    if usual and setup is None and not has_torcs_car(torcs_dir):
        return _stand_in()
    return load_car(TORCS_CAR if car is None else car, setup=setup, torcs_dir=torcs_dir)


class KeptCar(Document):
    """The file of a `VDriftCar`."""

    NOUN = "kept car"

    car: VDriftCar


def read_kept_car(path: Path) -> VDriftCar:
    return KeptCar.load(path).car.model_copy(update={"reference": str(path.absolute())})


def write_kept_params(stock: Section, path: Path) -> None:
    """Write a TORCS car with its category's values and limits, and without its looks."""
    whole = Section(stock.name)
    for part in stock.changed({"Car/category": ""}).children:
        if part.name.lower() not in map(str.lower, LOOKS):
            whole.add(part)
    with replacing(path) as draft:
        write_params(whole, draft, path.stem, exact=True)
