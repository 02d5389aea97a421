"""A car and its wheels as compiled code sees them, and how impulses move the body.

Within a tick, everything is in the frame that the body had at its start: x forwards, z up.
"""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Flag, Float64, Int64, Record
from hotlap.world.cars.car import MAX_GEARS

TICK_MS, SUBSTEPS = 10, 5
TICK_S = TICK_MS / 1000
SUBSTEP_S = TICK_S / SUBSTEPS
GRAVITY_M_S2 = 9.81
TORQUE_CELLS = 255

Triple = tuple[float, float, float]
Point = Annotated[Array, (np.float64, (3,))]
# Three linear parts and three angular ones. As a line of action: a direction, and its moment
# about the centre of mass.
Six = Annotated[Array, (np.float64, (6,))]


class Joint(Record):
    """Something that resists slip, by at most `limit` of impulse in a substep."""

    give: Float64  # The slip that it allows per unit of impulse.
    aim_m_s: Float64
    limit: Float64
    impulse: Float64


class WheelState(Record):
    """A wheel with its tyre, brake and spring."""

    # These are named as in `VDriftWheel` and `Pacejka`.
    hub_m: Point
    radius_m: Float64
    inertia_kg_m2: Float64
    camber_rad: Float64
    toe_rad: Float64
    ackermann_rad: Float64
    lock_rad: Float64
    brake_torque_nm: Float64
    spring_n_m: Float64
    anti_roll_n_m: Float64
    damper_n_s_m: Float64
    travel_m: Float64
    drive_ratio: Float64
    lateral: Annotated[Array, (np.float64, (13,))]
    longitudinal: Annotated[Array, (np.float64, (11,))]
    combining: Annotated[Array, (np.float64, (4,))]
    rolling_resistance: Annotated[Array, (np.float64, (2,))]
    tread: Float64
    static_load_n: Float64

    # Set once a tick.
    peak_slip: Float64
    peak_slip_rad: Float64
    touches: Flag
    forward: Six
    sideways: Six
    upward: Six
    forward_per_kg: Float64  # The slip that a unit of impulse takes away.
    sideways_per_kg: Float64
    lean_deg: Float64  # Rightwards, from the ground's normal.
    friction: Float64
    rolling_factor: Float64
    drag_n_s_m: Float64
    brake: Float64
    brake_step: Float64  # The pressure takes the whole tick to reach `brake`.

    spin_rad_s: Float64
    compression_m: Float64  # From rest.
    pressure: Float64
    load_n: Float64
    slip: Float64
    last_slip: Float64  # A tick ago.
    slip_rad: Float64
    along: Joint
    across: Joint
    disc: Joint


class Machine(Record):
    """All of a car but its wheels."""

    per_kg: Six  # The inverses of the mass, three times, and of the moments of inertia.
    # Sums over the wings: drag and lift areas, and those times their positions.
    drag_area_m2: Float64
    drag_moment_m3: Point
    lift_area_m2: Float64
    lift_moment_m3: Point
    idle_rad_s: Float64
    limiter_rad_s: Float64
    engine_kg_m2: Float64
    drag_nm: Point
    torques_nm: Annotated[Array, (np.float64, (TORQUE_CELLS + 1,))]  # From rest to the limiter.
    clutch_torque_nm: Float64
    shift_time_s: Float64
    ratios: Annotated[Array, (np.float64, (MAX_GEARS + 2,))]  # Reverse, neutral, first...
    top_gear: Int64
    anti_slip_nm: Point  # Front, rear, centre.

    motion: Six
    revs_rad_s: Float64
    gear: Int64
    since_shift_s: Float64
    throttle: Float64
    fuel_is_cut: Flag
    is_spinning: Flag
    clutch: Joint
    airborne_ticks: Int64


@inline
def dot(a: Triple | Array, b: Triple | Array) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Triple | Array, b: Triple | Array) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def bounded(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inline
def set_line(line: Array, point_m: Triple, direction: Triple) -> None:
    moment_m = cross(point_m, direction)
    for axis in range(3):
        line[axis], line[3 + axis] = direction[axis], moment_m[axis]


@inline
def speed_along(machine: Machine, line: Array) -> float:
    motion = machine.motion
    return dot(line, motion) + (line[3] * motion[3] + line[4] * motion[4] + line[5] * motion[5])


@inline
def push(machine: Machine, line: Array, impulse_n_s: float) -> None:
    for axis in range(6):
        machine.motion[axis] += line[axis] * machine.per_kg[axis] * impulse_n_s


@inline
def per_kg_along(machine: Machine, line: Array) -> float:
    total = 0.0
    for axis in range(6):
        total += line[axis] ** 2 * machine.per_kg[axis]
    return total


@inline
def resist(joint: Joint, slip: float, per_kg: float) -> float:
    """One pass of the solver: the further impulse that this joint gives against its slip."""
    before = joint.impulse
    change = (joint.aim_m_s - slip - joint.give * before) / (per_kg + joint.give)
    joint.impulse = bounded(before + change, joint.limit)
    return joint.impulse - before
