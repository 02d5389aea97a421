"""From the controls to the wheels: the driver's aids, engine, clutch, gearbox and differentials.

ABS, traction control and steering assist are always on, as for VDrift's own AI.
"""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array
from hotlap.engines.bullet.parts import (
    SUBSTEP_S,
    SUBSTEPS,
    TICK_S,
    TORQUE_CELLS,
    Machine,
    WheelState,
    bounded,
    resist,
)

_ABS_M_S, _ASSIST_M_S = 4.0, 10.0
_LEAST_THROTTLE = 0.1
_SPIN_STARTS, _SPIN_ENDS = 1.2, 0.8  # Times the target slip.

_CLOSING_S = 0.1
_FUEL_BACK_RAD_S = 100 * math.pi / 30
_LOCKED_RAD_S = 12.0  # The difference at which a differential's locking torque is greatest.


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
    """Limit the steering at speed to the slip angle at which the front wheels grip most."""
    motion = machine.motion
    if motion[0] <= 0.0:
        return steer
    way_rad = math.atan2(motion[1] + motion[5] * front.hub_m[0], motion[0])
    slow = max(1 - (motion[0] / _ASSIST_M_S) ** 2, 0.0)
    room_rad = front.peak_slip_rad + slow * front.lock_rad
    least, most = (way_rad - room_rad) / front.lock_rad, (way_rad + room_rad) / front.lock_rad
    return min(max(steer, min(least, 0.0)), max(most, 0.0))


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
    machine.revs_rad_s = max(
        revs + torque_nm * SUBSTEP_S / machine.engine_kg_m2, machine.idle_rad_s
    )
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
