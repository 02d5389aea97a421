"""A car's own physics: the driver's aids, engine, clutch, gearbox and differentials, and then where
each wheel meets the ground, the load that its spring puts there, and its tyre's forces.

ABS, traction control and steering assist are always on, as for VDrift's own AI.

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
    SUBSTEPS,
    TICK_S,
    TORQUE_CELLS,
    Machine,
    Triple,
    WheelState,
    bounded,
    cross,
    dot,
    per_kg_along,
    push,
    resist,
    set_line,
    speed_along,
)

_ABS_M_S, _ASSIST_M_S = 4.0, 10.0
_LEAST_THROTTLE = 0.1
_SPIN_STARTS, _SPIN_ENDS = 1.2, 0.8  # Times the target slip.

_CLOSING_S = 0.1
_FUEL_BACK_RAD_S = 100 * math.pi / 30
_LOCKED_RAD_S = 12.0  # The difference at which a differential's locking torque is greatest.

STOP_N_M = 500_000.0
DROOP_M = 0.25  # A wheel hangs no lower than this.
_STEEPEST_COS = 0.3

MAX_LOAD_KN = 30.0
_CREEP_M_S = 0.1
_LEAST_SLIP = 1e-4
# The aids aim for a slip within these, in percent or degrees, since some curves never stop rising.
_LEAST_PEAK, _MOST_PEAK = 0.25, 25.0
_AIDS_LEAST_KN, _AIDS_MOST_KN = 0.5, 10.0


@inline
def brake_wheel(wheel: WheelState, pedal: float, speed_m_s: float) -> None:
    """Brake with ABS, which eases off as the next tick's slip nears and passes the peak."""
    coming = abs(2 * wheel.slip - wheel.last_slip)
    wheel.last_slip = wheel.slip
    eased = max(wheel.brake + 2 * (1 - coming / wheel.peak_slip), 0.0)
    wheel.brake = min(pedal, eased) if abs(speed_m_s) > _ABS_M_S else pedal
    wheel.brake_step = (wheel.brake - wheel.pressure) / SUBSTEPS


@inline
def controlled_throttle(machine: Machine, wheels: Array, pedal: float) -> float:
    """The throttle after traction control, which allows less spin to a wheel that slides."""
    over_start = over_end = -1.0
    for wheel in wheels:
        if wheel.drive_ratio > 0.0:
            target = wheel.peak_slip_rad * math.cos(wheel.slip_rad)
            slip = -wheel.slip if machine.gear < 0 else wheel.slip
            over_start = max(over_start, slip - _SPIN_STARTS * target)
            over_end = max(over_end, slip - _SPIN_ENDS * target)
    excess = over_end if machine.is_spinning else over_start
    machine.is_spinning = pedal > _LEAST_THROTTLE and excess > 0.0
    return max(pedal - 2 * over_end, 0.0) if machine.is_spinning else pedal


@inline
def assisted_steer(machine: Machine, front: WheelState, steer: float) -> float:
    """As the car gains speed, limit the wheels' angle to the body to that at which a front tyre
    grips most. VDrift asks the left one, so its cars have more lock in a right turn."""
    haste = min(dot(machine.motion, machine.motion) / _ASSIST_M_S**2, 1.0)
    return bounded(steer, abs(steer) + haste * (front.peak_slip_rad / front.lock_rad - abs(steer)))


@inline
def _shaft_rad_s(machine: Machine, wheels: Array) -> float:
    """The speed of the clutch's far side."""
    total = 0.0
    for wheel in wheels:
        total += wheel.drive_ratio * wheel.spin_rad_s
    return total * machine.ratios[machine.gear + 1]


@inline
def work_gearbox(machine: Machine, wheels: Array, wanted_gear: float, clutch_pedal: float) -> None:
    """Shift, once a tick. For a shift the clutch opens, and the throttle matches the revs."""
    machine.since_shift_s += TICK_S
    is_free = machine.since_shift_s >= machine.shift_time_s
    if is_free and -1 <= wanted_gear <= machine.top_gear and int(wanted_gear) != machine.gear:
        # Out of neutral there is no gear to leave first.
        machine.since_shift_s = 0.0 if machine.gear else machine.shift_time_s
        machine.gear = int(wanted_gear)
    closed = (machine.since_shift_s - machine.shift_time_s + TICK_S) / _CLOSING_S
    if machine.since_shift_s < machine.shift_time_s:
        machine.throttle = 1.0 if machine.revs_rad_s < _shaft_rad_s(machine, wheels) else 0.0
    closed = min(max(closed, 0.0), 1.0 - clutch_pedal) * (machine.gear != 0)
    machine.clutch.limit = machine.clutch_torque_nm * closed * SUBSTEP_S


@inline
def turn_engine(machine: Machine) -> None:
    revs = machine.revs_rad_s
    if revs >= machine.limiter_rad_s or revs < machine.limiter_rad_s - _FUEL_BACK_RAD_S:
        machine.fuel_is_cut = revs >= machine.limiter_rad_s
    throttle = 0.0 if machine.fuel_is_cut else machine.throttle
    place = revs / machine.limiter_rad_s * TORQUE_CELLS
    cell = min(max(int(place), 0), TORQUE_CELLS - 1)
    low_nm, high_nm, drag = machine.torques_nm[cell], machine.torques_nm[cell + 1], machine.drag_nm
    torque_nm = throttle * (low_nm + (place - cell) * (high_nm - low_nm))
    torque_nm -= (1 - throttle) * (drag[0] + (drag[1] + drag[2] * revs) * revs)
    gain_rad_s = torque_nm * SUBSTEP_S / machine.engine_kg_m2
    machine.revs_rad_s = max(revs + gain_rad_s, machine.idle_rad_s)
    machine.clutch.impulse = 0.0


@inline
def solve_clutch(machine: Machine, wheels: Array) -> None:
    """One pass over the clutch, which slips rather than drag the engine below its tickover."""
    ratio, per_kg_m2 = machine.ratios[machine.gear + 1], 1 / machine.engine_kg_m2
    for wheel in wheels:
        per_kg_m2 += (ratio * wheel.drive_ratio) ** 2 / wheel.inertia_kg_m2
    wanted = resist(machine.clutch, _shaft_rad_s(machine, wheels) - machine.revs_rad_s, per_kg_m2)
    impulse = min(wanted, (machine.revs_rad_s - machine.idle_rad_s) * machine.engine_kg_m2)
    machine.clutch.impulse -= wanted - impulse
    machine.revs_rad_s -= impulse / machine.engine_kg_m2
    for wheel in wheels:
        wheel.spin_rad_s += impulse * ratio * wheel.drive_ratio / wheel.inertia_kg_m2


@inline
def _limit_slip(one: WheelState, other: WheelState, most_nm: float) -> None:
    ahead_rad_s = one.spin_rad_s - other.spin_rad_s
    evening = abs(ahead_rad_s) / (1 / one.inertia_kg_m2 + 1 / other.inertia_kg_m2)
    impulse = bounded(most_nm * bounded(ahead_rad_s / _LOCKED_RAD_S, 1.0) * SUBSTEP_S, evening)
    one.spin_rad_s -= impulse / one.inertia_kg_m2
    other.spin_rad_s += impulse / other.inertia_kg_m2


@inline
def lock_differentials(machine: Machine, wheels: Array) -> None:
    for axle in range(2):
        if machine.anti_slip_nm[axle] > 0.0:
            _limit_slip(wheels[2 * axle], wheels[2 * axle + 1], machine.anti_slip_nm[axle])
    for side in range(2 if machine.anti_slip_nm[2] > 0.0 else 0):
        _limit_slip(wheels[side], wheels[2 + side], machine.anti_slip_nm[2] / 2)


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
def _peak_slip(curve: Curve) -> float:
    """The slip at which the sine's argument is a right angle, by Newton's method."""
    if curve.shape <= 1.0:
        return _MOST_PEAK
    x = target = math.tan(math.pi / 2 / curve.shape)
    bend = min(curve.bend, 0.99)
    for _ in range(3):
        x -= (x - bend * (x - math.atan(x)) - target) / (1 - bend + bend / (1 + x * x))
    slip = x * curve.shape * curve.peak_n / curve.slope_n - curve.shift
    return min(max(slip, _LEAST_PEAK), _MOST_PEAK)


@inline
def find_peaks(wheel: WheelState) -> None:
    """Set the slips that the aids aim for: those at which it grips best under its present load."""
    load_kn = min(max(wheel.load_n / 1000, _AIDS_LEAST_KN), _AIDS_MOST_KN)
    wheel.peak_slip = _peak_slip(longitudinal_curve(wheel.longitudinal, load_kn)) / 100
    wheel.peak_slip_rad = math.radians(_peak_slip(lateral_curve(wheel.lateral, load_kn, 0.0)))


@inline
def _share_left(other: float, own: float, first: float, second: float) -> float:
    """Of one force, when the tyre also slips the other way. cos(atan(x)) is 1 / sqrt(1 + x^2)."""
    return 1 / math.sqrt(1 + (other * first) ** 2 / (1 + (own * second) ** 2))


@inline
def _hold_along(wheel: WheelState, load_kn: float, speed_m_s: float) -> None:
    curve = longitudinal_curve(wheel.longitudinal, load_kn)
    joint, weights = wheel.along, wheel.combining
    share = _share_left(wheel.slip_rad, wheel.slip, weights[0], weights[1])
    grip_s = SUBSTEP_S * wheel.friction * share
    slip = max(abs(wheel.slip + curve.shift / 100), _LEAST_SLIP)
    joint.give = slip * speed_m_s / max(force_n(curve, 100 * slip) * grip_s, 1e-9)
    joint.aim_m_s, joint.limit = curve.shift / 100 * speed_m_s, curve.peak_n * grip_s


@inline
def _hold_across(wheel: WheelState, load_kn: float, speed_m_s: float, sideways_m_s: float) -> None:
    curve = lateral_curve(wheel.lateral, load_kn, wheel.lean_deg)
    joint, weights = wheel.across, wheel.combining
    share = _share_left(wheel.slip, wheel.slip_rad, weights[2], weights[3])
    grip_s = SUBSTEP_S * wheel.friction * share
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
