"""Reads VDrift's .tire files, and its .car files, whose x points right and y forwards."""

import math
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from hotlap.errors import InputError
from hotlap.text import readable
from hotlap.validation import validated
from hotlap.world.algebra import weighted_sum
from hotlap.world.cars.car import MAX_GEARS
from hotlap.world.cars.vdrift_car import Floats, Pacejka, VDriftCar
from hotlap.world.vdrift_files import Config, read_config

_LATERAL = (*(f"a{k}" for k in range(11)), "a111", "a112")
_LONGITUDINAL = tuple(f"b{k}" for k in range(11))
_COMBINING = ("gx1", "gx2", "gy1", "gy2")
_REFERENCE = ("w0", "ar0", "r0", "pt0", "fz0")

SUFFIX = ".car"

_WHEELS = ("fr", "fl", "rr", "rl")
_RAD_S_PER_RPM = math.pi / 30
_RUBBER, _ALUMINIUM = (0.02, 1000.0), (0.01, 2700.0)  # Thickness in m, and kg per cubic m.
_ENGINE_DRAG_PA = (97_000.0, 15_000.0, 5000.0)  # By powers of thousands of rpm.

Values = dict[str, Any]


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
    """The grip over that of the file's reference tyre. More contact gives a little more."""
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


def _find_part(car_file: Path, name: str) -> Path:
    """Find an included file in the car's folder, or else in the `carparts` beside `cars`."""
    part = PurePosixPath(name.replace("\\", "/"))
    if part.is_absolute() or ".." in part.parts or len(name) > 200:
        raise InputError(f"{car_file}: {name!r:.80} must be in the car's folder or in carparts")
    folder = car_file.resolve().parent
    for root in (folder, folder.parent.parent / "carparts"):
        if (root / part).is_file():
            return root / part
    raise InputError(f"{car_file}: {name!r:.80} is neither in its folder nor in ../../carparts")


def _point(right_m: float, ahead_m: float, up_m: float) -> Floats:
    return np.array([ahead_m, -right_m, up_m])


def _position(section: Config) -> Floats:
    """As in VDrift, a part with none is at the origin."""
    return _point(*section.numbers("position", 3)) if "position" in section else np.zeros(3)


def _product(section: Config, *keys: str) -> float:
    return math.prod(map(section.number, keys))


def _tyre_size(tyre: Config) -> TyreSize:
    width_mm, aspect_percent, rim_in = tyre.numbers("size", 3)
    if not (20 <= width_mm <= 2000 and 5 <= aspect_percent <= 200 and 2 <= rim_in <= 80):
        raise tyre.refusal("size", "must be the width in mm, aspect in percent and rim in inches")
    width_m, aspect = width_mm / 1000, aspect_percent / 100
    return TyreSize(width_m, aspect, rim_in * 0.0127 + width_m * aspect)


def _wheel_mass_and_inertia(wheel: Config) -> tuple[float, float]:
    """A wheel's mass and inertia: as given, or those of hoops of rubber and aluminium."""
    width_m, aspect, radius_m = _tyre_size(wheel["tire"])
    mass_kg = inertia_kg_m2 = 0.0
    layers = (radius_m, _RUBBER), (radius_m - width_m * aspect, _ALUMINIUM)
    for outer_m, (thick_m, density) in layers:
        hoop_kg = density * width_m * math.pi * thick_m * (2 * outer_m - thick_m)
        mass_kg, inertia_kg_m2 = mass_kg + hoop_kg, inertia_kg_m2 + hoop_kg * outer_m**2
    return wheel.number("mass", mass_kg), wheel.number("inertia", inertia_kg_m2)


def _masses(file: Config) -> tuple[float, Floats, Floats]:
    """The mass, its centre and the moments of inertia, from point masses."""
    parts = [s for s in file.all_sections() if "mass" in s and "." not in s.name]
    wheels = [file["wheel"][name] for name in _WHEELS]
    masses_kg = [part.number("mass") for part in parts]
    masses_kg += [_wheel_mass_and_inertia(wheel)[0] for wheel in wheels]
    if min(masses_kg) < 0 or sum(masses_kg) <= 0:
        raise InputError(f"{file.path}: a mass is negative, or all are 0")
    points_m = np.array([_position(part) for part in (*parts, *wheels)])
    centre_m = np.average(points_m, axis=0, weights=masses_kg)
    spreads = weighted_sum(masses_kg, (points_m - centre_m) ** 2)
    return sum(masses_kg), centre_m, spreads.sum() - spreads


def _drive_ratios(file: Config) -> tuple[float, float]:
    """The drive ratio of a front wheel, and of a rear one."""
    front, rear, centre = (file[f"differential-{end}"] for end in ("front", "rear", "center"))
    ratios = [axle.number("final-drive") if axle.values else 0.0 for axle in (front, rear)]
    if min(ratios) < 0 or max(ratios) <= 0:
        raise InputError(f"{file.path}: it needs a differential-front or -rear with a final-drive")
    if not all(ratios):
        return ratios[0] / 2, ratios[1] / 2
    rear_share, final = centre.number("torque-split", 0.5), centre.number("final-drive", 1.0)
    if not 0 <= rear_share <= 1 or final <= 0:
        raise centre.refusal("torque-split", "must be 0 to 1, and final-drive above 0")
    return final * (1 - rear_share) * ratios[0] / 2, final * rear_share * ratios[1] / 2


def _corner(wheel: Config, centre_m: Floats, drive_ratio: float) -> Values:
    size, coilover = _tyre_size(wheel["tire"]), wheel["coilover"]
    angles = {"camber": "camber", "toe": "toe", "ackermann": "ackermann", "lock": "steering"}
    brake_keys = ("bias", "friction", "max-pressure", "area", "radius")
    return {f"{name}_rad": math.radians(wheel.number(key, 0.0)) for name, key in angles.items()} | {
        "hub_m": (_point(*wheel.numbers("position", 3)) - centre_m).tolist(),
        "radius_m": size.radius_m,
        "inertia_kg_m2": _wheel_mass_and_inertia(wheel)[1],
        "brake_torque_nm": _product(wheel["brake"], *brake_keys),
        "spring_n_m": coilover.number("spring-constant"),
        "anti_roll_n_m": coilover.number("anti-roll", 0.0),
        "damper_n_s_m": coilover.number("bounce"),
        "travel_m": coilover.number("travel"),
        "drive_ratio": drive_ratio,
        "tyre": read_tyre(_find_part(wheel.path, wheel["tire"].text("type")), size),
    }


def _motor(engine: Config) -> Values:
    keys = [key for key in engine.values if key.startswith("torque-curve-")]
    curve = sorted(engine.numbers(key, 2) for key in keys)
    if "torque-friction" in engine:
        drag_nm = list(engine.numbers("torque-friction", 3))
    else:
        swept_m3 = engine.number("displacement") / (4 * math.pi)
        drag_nm = [
            swept_m3 * pressure_pa / (1000 * _RAD_S_PER_RPM) ** power
            for power, pressure_pa in enumerate(_ENGINE_DRAG_PA)
        ]
    return {
        "idle_rad_s": engine.number("start-rpm") * _RAD_S_PER_RPM,
        "limiter_rad_s": engine.number("rpm-limit") * _RAD_S_PER_RPM,
        "inertia_kg_m2": engine.number("inertia"),
        "drag_nm": drag_nm,
        "torque_curve": [(rpm * _RAD_S_PER_RPM, torque_nm) for rpm, torque_nm in curve],
    }


def _wing(wing: Config, centre_m: Floats) -> Values:
    lift = wing.number("lift-coefficient", 0.0)
    lift_area_m2 = lift * wing.number("surface-area", 0.0)
    induced_m2 = lift_area_m2 * lift * (1 - wing.number("lift-efficiency", 1.0))
    return {
        "position_m": (_position(wing) - centre_m).tolist(),
        "drag_area_m2": _product(wing, "drag-coefficient", "frontal-area") + induced_m2,
        "lift_area_m2": lift_area_m2,
    }


def _hull(file: Config, centre_m: Floats, wheels: list[Values]) -> list[tuple[Any, float]]:
    """Spheres, whose convex wrap collides. With none given, it is one above each wheel."""
    hull = file["body"]["hull"]
    rows = [hull.numbers(key, 4) for key in hull.values]
    spheres = [((_point(*row[:3]) - centre_m).tolist(), row[3]) for row in rows]
    hubs = ((wheel["hub_m"], wheel["radius_m"]) for wheel in wheels)
    return spheres or [(np.add(hub_m, (0, 0, r_m / 2)).tolist(), r_m) for hub_m, r_m in hubs]


def _gears(gearbox: Config) -> list[float]:
    count = gearbox.number("gears")
    if count not in range(1, MAX_GEARS + 1):
        raise gearbox.refusal("gears", f"must be a whole number from 1 to {MAX_GEARS}")
    return [gearbox.number(f"gear-ratio-{gear}") for gear in range(1, int(count) + 1)]


def read_vdrift_car(path: Path, reference: str) -> VDriftCar:
    file = read_config(path, partial(_find_part, path))
    if not file["engine"].values:
        raise InputError(f"{path}: not one of VDrift's cars: it has no [engine] section")
    (mass_kg, centre_m, inertia_kg_m2), ratios = _masses(file), _drive_ratios(file)
    wheels = [_corner(file["wheel"][n], centre_m, ratios[k // 2]) for k, n in enumerate(_WHEELS)]
    gearbox, ends = file["transmission"], ("front", "rear", "center")
    values = {
        "name": readable(path.stem),
        "reference": reference,
        "mass_kg": mass_kg,
        "inertia_kg_m2": inertia_kg_m2.tolist(),
        "hull_m": _hull(file, centre_m, wheels),
        "wings": [_wing(s, centre_m) for s in file.all_sections() if "drag-coefficient" in s],
        "engine": _motor(file["engine"]),
        "clutch_torque_nm": _product(file["clutch"], "sliding", "radius", "area", "max-pressure"),
        "shift_time_s": gearbox.number("shift-time", 0.0),
        "reverse": gearbox.number("gear-ratio-r"),
        "gears": _gears(gearbox),
        "anti_slip": [file[f"differential-{end}"].number("anti-slip", 0.0) for end in ends],
        "fuel_l": file["fuel-tank"].number("volume", 0.0),
        "wheels": wheels,
    }
    return validated(VDriftCar, values, path)
