"""Where each wheel meets the ground, the load that its spring puts there, and its tyre's forces.

Tyres follow Pacejka's 1989 Magic Formula, applied as impulses. A tyre is far too stiff for an
explicit force, above all in a slow car. So each substep treats it as a damper that would give the
formula's force at the present slip, and solves for its last slip.
"""

import math
from typing import NamedTuple

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array
from hotlap.engines.bullet.parts import (
    SUBSTEP_S,
    Machine,
    Triple,
    WheelState,
    cross,
    dot,
    per_kg_along,
    push,
    resist,
    set_line,
    speed_along,
)

STOP_N_M = 500_000.0
DROOP_M = 0.25  # A wheel hangs no lower than this.
_STEEPEST_COS = 0.3

MAX_LOAD_KN = 30.0
_CREEP_M_S = 0.1
_LEAST_SLIP = 1e-4


@inline
def _steered_rad(wheel: WheelState, steer: float) -> float:
    """A wheel's steering angle, which is greater on the inside of a turn."""
    slope = math.tan(steer * wheel.lock_rad)
    return math.atan2(slope, 1 - slope * math.tan(wheel.ackermann_rad)) + wheel.toe_rad


@inline
def lift_off(wheel: WheelState) -> None:
    wheel.touches, wheel.compression_m = False, -DROOP_M


@inline
def touch_down(
    machine: Machine, wheel: WheelState, ground_z_m: float, up: Triple, steer: float
) -> None:
    """Stand a wheel on ground that is at this height under its hub, with the normal `up`."""
    if up[2] < _STEEPEST_COS:
        lift_off(wheel)
        return
    wheel.touches, wheel.compression_m = True, ground_z_m + wheel.radius_m - wheel.hub_m[2]
    angle_rad = _steered_rad(wheel, steer) if wheel.lock_rad else wheel.toe_rad
    axle = -math.sin(angle_rad), math.cos(angle_rad), -wheel.camber_rad
    x, y, z = cross(axle, up)
    size = math.sqrt(x * x + y * y + z * z)
    ahead, point_m = (x / size, y / size, z / size), (wheel.hub_m[0], wheel.hub_m[1], ground_z_m)
    set_line(wheel.forward, point_m, ahead)
    # As in VDrift, side forces reach the body at the hub, which moves less load across the car.
    hub_m = wheel.hub_m[0], wheel.hub_m[1], ground_z_m + wheel.radius_m
    set_line(wheel.sideways, hub_m, cross(up, ahead))
    set_line(wheel.upward, point_m, up)
    wheel.lean_deg = math.degrees(dot(axle, up))
    wheel.forward_per_kg = per_kg_along(machine, wheel.forward)
    wheel.forward_per_kg += wheel.radius_m**2 / wheel.inertia_kg_m2
    wheel.sideways_per_kg = per_kg_along(machine, wheel.sideways)


@inline
def _hanging_m(wheel: WheelState) -> float:
    """Its compression, which ends where its spring is slack."""
    return max(wheel.compression_m, -wheel.static_load_n / wheel.spring_n_m)


@inline
def _load_n(wheel: WheelState, across: WheelState, closing_m_s: float) -> float:
    spring_n = wheel.static_load_n + wheel.spring_n_m * wheel.compression_m
    if not wheel.touches or spring_n <= 0.0:
        return 0.0
    bar_n = wheel.anti_roll_n_m * (wheel.compression_m - _hanging_m(across))
    past_stop_m = wheel.compression_m - wheel.travel_m
    # Rubber gives back little of a hard landing.
    stop_n = STOP_N_M * past_stop_m * (1.0 if closing_m_s > 0.0 else 0.5) * (past_stop_m > 0.0)
    return max(spring_n + bar_n + stop_n + wheel.damper_n_s_m * closing_m_s, 0.0)


@inline
def carry_body(machine: Machine, wheels: Array) -> None:
    """One substep of the springs, dampers, anti-roll bars and bump stops."""
    for index in range(4):
        wheel = wheels[index]
        closing_m_s = 0.0
        if wheel.touches:
            closing_m_s = -speed_along(machine, wheel.upward) / wheel.upward[2]
        wheel.load_n = _load_n(wheel, wheels[index ^ 1], closing_m_s)
    for wheel in wheels:
        push(machine, wheel.upward, wheel.load_n * SUBSTEP_S)
    for wheel in wheels:
        if wheel.touches:
            wheel.compression_m -= speed_along(machine, wheel.upward) / wheel.upward[2] * SUBSTEP_S


class Curve(NamedTuple):
    shape: float  # C
    peak_n: float  # D
    slope_n: float  # K
    bend: float  # E
    shift: float  # Sh


@inline
def longitudinal_curve(b: Array, load_kn: float) -> Curve:
    """The curve of forward force against slip in percent."""
    z = load_kn
    slope_n = z * (b[3] * z + b[4]) * math.exp(-b[5] * z)
    bend = (b[6] * z + b[7]) * z + b[8]
    return Curve(b[0], z * max(b[1] * z + b[2], 1.0), max(slope_n, z), bend, b[9] * z + b[10])


@inline
def lateral_curve(a: Array, load_kn: float, lean_deg: float) -> Curve:
    """The curve of side force against slip in degrees. Camber's thrust counts as slip."""
    z, share = load_kn, load_kn / a[4]
    slope_n = a[3] * 2 * share / (1 + share * share) * max(1 - a[5] * abs(lean_deg), 0.1)
    shift = a[8] * lean_deg + a[9] * z + a[10] + z * lean_deg * (a[11] * z + a[12]) / slope_n
    return Curve(a[0], z * max(a[1] * z + a[2], 1.0), slope_n, a[6] * z + a[7], shift)


@inline
def force_n(curve: Curve, slip: float) -> float:
    x = curve.slope_n / (curve.shape * curve.peak_n) * slip
    return curve.peak_n * math.sin(curve.shape * math.atan(x - curve.bend * (x - math.atan(x))))


@inline
def _share_left(other: float, own: float, first: float, second: float) -> float:
    """Of one force, when the tyre also slips the other way. cos(atan(x)) is 1 / sqrt(1 + x^2)."""
    return 1 / math.sqrt(1 + (other * first) ** 2 / (1 + (own * second) ** 2))


@inline
def _hold_along(wheel: WheelState, load_kn: float, speed_m_s: float) -> None:
    curve = longitudinal_curve(wheel.longitudinal, load_kn)
    joint, weights = wheel.along, wheel.combining
    grip_s = (
        SUBSTEP_S * wheel.friction * _share_left(wheel.slip_rad, wheel.slip, weights[0], weights[1])
    )
    slip = max(abs(wheel.slip + curve.shift / 100), _LEAST_SLIP)
    joint.give = slip * speed_m_s / max(force_n(curve, 100 * slip) * grip_s, 1e-9)
    joint.aim_m_s, joint.limit = curve.shift / 100 * speed_m_s, curve.peak_n * grip_s


@inline
def _hold_across(wheel: WheelState, load_kn: float, speed_m_s: float, sideways_m_s: float) -> None:
    curve = lateral_curve(wheel.lateral, load_kn, wheel.lean_deg)
    joint, weights = wheel.across, wheel.combining
    grip_s = (
        SUBSTEP_S * wheel.friction * _share_left(wheel.slip, wheel.slip_rad, weights[2], weights[3])
    )
    joint.aim_m_s, joint.limit = math.radians(curve.shift) * speed_m_s, curve.peak_n * grip_s
    slip_deg = math.degrees(max(abs(wheel.slip_rad + math.radians(curve.shift)), _LEAST_SLIP))
    slip_m_s = max(abs(sideways_m_s - joint.aim_m_s), _LEAST_SLIP * speed_m_s)
    joint.give = slip_m_s / max(force_n(curve, slip_deg) * grip_s, 1e-9)


@inline
def prepare_tyre(machine: Machine, wheel: WheelState) -> None:
    """Set how firmly it holds in this substep, and drag it through soft ground."""
    wheel.along.impulse = wheel.across.impulse = wheel.disc.impulse = 0.0
    wheel.pressure += wheel.brake_step
    wheel.disc.limit = max(wheel.pressure, 0.0) * wheel.brake_torque_nm * SUBSTEP_S
    if wheel.load_n <= 0.0:
        wheel.slip = wheel.slip_rad = 0.0
        return
    ahead_m_s, left_m_s = speed_along(machine, wheel.forward), speed_along(machine, wheel.sideways)
    speed_m_s, load_kn = max(abs(ahead_m_s), _CREEP_M_S), min(wheel.load_n / 1000, MAX_LOAD_KN)
    wheel.slip = (wheel.spin_rad_s * wheel.radius_m - ahead_m_s) / speed_m_s
    wheel.slip_rad = -math.atan(left_m_s / speed_m_s)
    _hold_along(wheel, load_kn, speed_m_s)
    _hold_across(wheel, load_kn, speed_m_s, left_m_s)
    rolling = wheel.rolling_resistance[0] * wheel.rolling_factor
    rolling += wheel.rolling_resistance[1] * ahead_m_s**2
    wheel.disc.limit += rolling * wheel.load_n * wheel.radius_m * SUBSTEP_S
    if wheel.drag_n_s_m > 0.0:
        push(machine, wheel.forward, -wheel.drag_n_s_m * ahead_m_s * SUBSTEP_S)
        push(machine, wheel.sideways, -wheel.drag_n_s_m * left_m_s * SUBSTEP_S)


@inline
def solve_wheel(machine: Machine, wheel: WheelState) -> None:
    """One pass over its brake and its tyre."""
    per_kg_m2 = 1 / wheel.inertia_kg_m2
    wheel.spin_rad_s += resist(wheel.disc, wheel.spin_rad_s, per_kg_m2) * per_kg_m2
    if wheel.load_n > 0.0:
        slip_m_s = speed_along(machine, wheel.forward) - wheel.spin_rad_s * wheel.radius_m
        impulse_n_s = resist(wheel.along, slip_m_s, wheel.forward_per_kg)
        wheel.spin_rad_s -= impulse_n_s * wheel.radius_m * per_kg_m2
        push(machine, wheel.forward, impulse_n_s)
        slip_m_s = speed_along(machine, wheel.sideways)
        push(machine, wheel.sideways, resist(wheel.across, slip_m_s, wheel.sideways_per_kg))
