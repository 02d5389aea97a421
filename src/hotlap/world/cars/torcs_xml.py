"""A car from TORCS's parameters. What a file leaves out takes TORCS's default."""

import math
from typing import Any

from hotlap.errors import InputError
from hotlap.validation import validated
from hotlap.world.cars.car import GRAVITY_M_S2, MAX_GEARS, Car, Setup
from hotlap.world.torcs_files.params import Section

Values = dict[str, Any]

ENDS, CORNERS = ("front", "rear"), ("front right", "front left", "rear right", "rear left")
GEARS = ("r", *range(1, MAX_GEARS + 1))


def _spring(section: Section, travel_m: float) -> Values:
    def damper(motion: str) -> Values:
        slow = section.number(f"slow {motion}", 0.0)
        return {
            "slow_n_s_m": slow,
            "fast_n_s_m": section.number(f"fast {motion}", slow),
            "knee_m_s": section.number(f"fast {motion} threshold", 0.5),
        }

    return {
        "rate_n_m": section.number("spring", 175_000.0),
        "bellcrank": section.number("bellcrank", 1.0),
        "travel_m": section.number("suspension course", travel_m),
        "packers_m": section.number("packers", 0.0),
        "bump": damper("bump"),
        "rebound": damper("rebound"),
    }


def _tyre(wheel: Section, load_n: float) -> Values:
    sidewall_m = wheel.number("tire width", 0.145) * wheel.number("tire height-width ratio", 0.75)
    return {
        "radius_m": wheel.number("rim diameter", 0.33) / 2 + sidewall_m,
        "friction": wheel.number("mu", 1.0),
        "stiffness": wheel.number("stiffness", 30.0),
        "sliding_grip": min(max(wheel.number("dynamic friction", 0.8), 0.1), 1.0),
        "elasticity": min(wheel.number("elasticity factor", 0.7), 1.0),
        "light_load_grip": max(wheel.number("load factor max", 1.6), 1.6),
        "heavy_load_grip": min(wheel.number("load factor min", 0.8), 0.8),
        "operating_load_n": wheel.number("operating load", 1.2 * load_n),
    }


def _wheel(root: Section, corner: str, load_n: float, pressure_pa: float) -> Values:
    wheel, brake = root[f"{corner} Wheel"], root[f"{corner} Brake"]
    pad_force_n = pressure_pa * brake.number("piston area", 0.002) * brake.number("mu", 0.3)
    return {
        "y_m": wheel.number("ypos", 0.0),
        "static_load_n": load_n,
        "ride_height_m": wheel.number("ride height", 0.2),
        "toe_rad": wheel.number("toe", 0.0),
        "camber_rad": wheel.number("camber", 0.0),
        "mass_kg": wheel.number("mass", 20.0),
        "inertia_kg_m2": wheel.number("inertia", 1.5),
        "brake_torque_nm": pad_force_n * brake.number("disk diameter", 0.2) / 2,
        "tyre": _tyre(wheel, load_n),
        "spring": _spring(root[f"{corner} Suspension"], 0.5),
    }


def _differential(section: Section) -> Values:
    locking_nm = section.number("locking input torque", 3000.0)
    kind = section.text("type", "none").lower()
    # Only this kind uses the biases, and Speed Dreams' cars leave any number in the others.
    most = math.inf if kind == "viscous coupler" else 1.0
    return {
        "kind": kind,
        "ratio": section.number("ratio", 1.0) or float(kind == "none"),
        "max_slip": section.number("max slip bias", 0.03),
        "locking_torque_nm": locking_nm,
        "locking_brake_torque_nm": section.number("locking brake input torque", 0.33 * locking_nm),
        "min_bias": min(section.number("min torque bias", 0.05), most),
        "max_bias": min(section.number("max torque bias", 0.8), most),
        "viscosity_s": section.number("viscosity factor", 1.0),
    }


def _axle(root: Section, end: str, load_n: float, right_share: float, pressure_pa: float) -> Values:
    axle, wing = root[f"{end} Axle"], root[f"{end} Wing"]
    return {
        "x_m": axle.number("xpos", 0.0),
        "inertia_kg_m2": axle.number("inertia", 0.15),
        "roll_centre_m": axle.number("roll center height", 0.15),
        "anti_roll_n_m": root[f"{end} Anti-Roll Bar"].number("spring", 0.0),
        "ground_effect_kg_m": root["Aerodynamics"].number(f"{end} Clift", 0.0),
        "heave_spring": _spring(axle, 0.0),
        "wing": {
            "area_m2": wing.number("area", 0.0),
            "angle_rad": wing.number("angle", 0.0),
            "x_m": wing.number("xpos", 0.0),
            "z_m": wing.number("zpos", 0.0),
        },
        "differential": _differential(root[f"{end} Differential"]),
        "right": _wheel(root, f"{end} Right", load_n * right_share, pressure_pa),
        "left": _wheel(root, f"{end} Left", load_n * (1 - right_share), pressure_pa),
    }


def _engine(section: Section) -> Values:
    max_rad_s = section.number("revs maxi", 1000.0)
    listed = section["data points"]
    points = [listed[str(number + 1)] for number in range(len(listed.children))]
    # A point that repeats an earlier one's revs is never reached.
    curve: dict[float, float] = {}
    for point in points:
        curve.setdefault(point.number("rpm", max_rad_s), point.number("Tq", 0.0))
    return {
        "idle_rad_s": section.number("tickover", 150.0),
        "limiter_rad_s": section.number("revs limiter", 800.0),
        "max_rad_s": max_rad_s,
        "inertia_kg_m2": section.number("inertia", 0.2423),
        "braking": section.number("brake coefficient", 0.33),
        "fuel_factor": section.number("fuel cons factor", 0.0622),
        "torque_curve": list(curve.items()),
    }


def _gear(section: Section) -> Values:
    return {
        "ratio": section.number("ratio", 0.0),
        "inertia_kg_m2": section.number("inertia", 0.0),
        "efficiency": min(section.number("efficiency", 1.0), 1.0),
    }


def usable_gears(root: Section) -> dict[int, Section]:
    """The forward gears by their numbers, without any that has no ratio or passes on no torque."""
    listed = {number: root["Gearbox"]["gears"][str(number)] for number in range(1, MAX_GEARS + 1)}
    return {
        number: section
        for number, section in listed.items()
        if (gear := _gear(section))["ratio"] and gear["efficiency"] > 0
    }


def car_from_params(root: Section, name: str, reference: str, setup: Setup) -> Car:
    if "Car" not in root or "Engine" not in root:
        raise InputError(f"{reference}: not a car: it needs Car and Engine sections")
    body, aero, brakes = root["Car"], root["Aerodynamics"], root["Brake System"]
    mass_kg, width_m = body.number("mass", 1500.0), body.number("body width", 1.9)
    front_share = body.number("front-rear weight repartition", 0.5)
    front_right = body.number("front right-left weight repartition", 0.5)
    rear_right = body.number("rear right-left weight repartition", 0.5)
    weight_n = mass_kg * GRAVITY_M_S2
    pressure_pa = brakes.number("max pressure", 1e6)
    front_pa = pressure_pa * brakes.number("front-rear brake repartition", 0.5)
    front = _axle(root, "Front", weight_n * front_share, front_right, front_pa)
    rear = _axle(root, "Rear", weight_n * (1 - front_share), rear_right, pressure_pa - front_pa)
    right_share = front_share * front_right + (1 - front_share) * rear_right

    tank_l = body.number("fuel tank", 80.0)
    values = {
        "name": name,
        "reference": reference,
        "setup": setup,
        "mass_kg": mass_kg,
        "length_m": body.number("body length", 4.7),
        "width_m": width_m,
        "height_m": body.number("body height", 1.2),
        "overall_width_m": body.number("overall width", width_m),
        "mass_spread": body.number("mass repartition coefficient", 1.0),
        "centre_x_m": front_share * front["x_m"] + (1 - front_share) * rear["x_m"],
        "centre_y_m": (0.5 - right_share) * width_m,
        "centre_height_m": body.number("GC height", 0.5),
        "tank_l": tank_l,
        "fuel_l": min(body.number("initial fuel", 80.0), tank_l),
        "drag_area_m2": aero.number("Cx", 0.4) * aero.number("front area", 2.5),
        "steer_lock_rad": root["Steer"].number("steer lock", 0.43),
        "steer_speed_rad_s": root["Steer"].number("max steer speed", 1.0),
        "layout": root["Drivetrain"].text("type", "RWD").lower(),
        "engine": _engine(root["Engine"]),
        "shift_time_s": root["Gearbox"].number("shift time", 0.2),
        "reverse": _gear(root["Gearbox"]["gears"]["r"]),
        "gears": [*map(_gear, usable_gears(root).values())],
        "centre_differential": _differential(root["Central Differential"]),
        "front": front,
        "rear": rear,
    }
    return validated(Car, values, f"{reference}: not a drivable car")
