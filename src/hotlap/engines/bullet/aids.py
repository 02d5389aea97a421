"""ABS, traction control and steering assist. They are always on, as for VDrift's own AI."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array
from hotlap.engines.bullet.parts import SUBSTEPS, Machine, WheelState

_ABS_M_S, _ASSIST_M_S = 4.0, 10.0
_LEAST_THROTTLE = 0.1
_SPIN_STARTS, _SPIN_ENDS = 1.2, 0.8  # Times the target slip.


@inline
def brake_wheel(wheel: WheelState, pedal: float, speed_m_s: float) -> None:
    """The brake comes on more slowly as the next tick's slip nears the peak, and eases past it."""
    coming = abs(2 * wheel.slip - wheel.last_slip)
    wheel.last_slip = wheel.slip
    eased = max(wheel.brake + 2 * (1 - coming / wheel.peak_slip), 0.0)
    wheel.brake = min(pedal, eased) if abs(speed_m_s) > _ABS_M_S else pedal
    wheel.brake_step = (wheel.brake - wheel.pressure) / SUBSTEPS


@inline
def controlled_throttle(machine: Machine, wheels: Array, pedal: float) -> float:
    """A wheel that also slides sideways is allowed less spin."""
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
    """At speed, the front wheels turn no further from their way than where they grip most."""
    motion = machine.motion
    if motion[0] <= 0.0:
        return steer
    way_rad = math.atan2(motion[1] + motion[5] * front.hub_m[0], motion[0])
    slow = max(1 - (motion[0] / _ASSIST_M_S) ** 2, 0.0)
    room_rad = front.peak_slip_rad + slow * front.lock_rad
    least, most = (way_rad - room_rad) / front.lock_rad, (way_rad + room_rad) / front.lock_rad
    return min(max(steer, min(least, 0.0)), max(most, 0.0))
