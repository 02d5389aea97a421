"""Where each wheel meets the ground, and the load that its spring puts there."""

import math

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
    set_line,
    speed_along,
)

STOP_N_M = 500_000.0
DROOP_M = 0.25  # A wheel hangs no lower than this.
_STEEPEST_COS = 0.3


@inline
def _steered_rad(wheel: WheelState, steer: float) -> float:
    """The inner wheel of a turn steers more."""
    slope = math.tan(steer * wheel.lock_rad)
    return math.atan2(slope, 1 - slope * math.tan(wheel.ackermann_rad)) + wheel.toe_rad


@inline
def lift_off(wheel: WheelState) -> None:
    wheel.touches, wheel.compression_m = False, -DROOP_M


@inline
def touch_down(
    machine: Machine, wheel: WheelState, ground_z_m: float, up: Triple, steer: float
) -> None:
    """The ground is at this height under the hub, and `up` is its normal."""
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
