"""One stride of a block of cars: TORCS's own steps for the wheels, then one move of the body."""

from typing import NamedTuple

from hotlap.compiled.hints import afresh, seldom, unknown
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row
from hotlap.compiled.vectors import Vector, maximum, where
from hotlap.engines.sim.block import STEPS_PER_STRIDE, STRIDE_S, Block
from hotlap.engines.sim.body import Drift, move_body
from hotlap.engines.sim.drivetrain import (
    Drive,
    burn_fuel,
    hold_revs,
    share_between_axles,
    take_up_drive,
    turn_wheels,
    work_gearbox,
)
from hotlap.engines.sim.suspension import (
    NO_LOAD_N,
    bottom_out,
    floor_responses,
    move_floor,
    work_axle_springs,
    work_springs,
)
from hotlap.engines.sim.tyres import Contact, grip, touch_ground, tyre_forces_n


class Held(NamedTuple):
    """What stays the same through a stride."""

    contact: Contact
    drive: Drive
    floor_responses: tuple[Vector, ...]
    drift: Drift
    first_step: int
    has_rare_parts: bool


@inline
def _steer(car: Block) -> Vector:
    """Turn the steering as fast as it goes. Returns its angle in the middle of the stride."""
    start_rad = car.steer_rad
    wanted_rad = (
        where(abs(car.steer) >= 0.0, clamp(car.steer, -1.0, 1.0), 0.0) * car.spec.steer_lock_rad
    )
    reach_rad = car.spec.steer_speed_rad_s * STRIDE_S
    car.steer_rad = clamp(wanted_rad, start_rad - reach_rad, start_rad + reach_rad)
    return clamp(wanted_rad, start_rad - 0.5 * reach_rad, start_rad + 0.5 * reach_rad)


@inline
def _take_step(car: Block, index: int, spin_rad_s: Vector, held: Held) -> tuple[Vector, ...]:
    """Advance the wheels and the floor. Returns the spin, the loads, and 1 if the engine fired.

    What is rare comes before or after the rest, which then keeps the registers to itself.
    """
    contact, drive, responses, drift, first_step, has_rare_parts = held
    if has_rare_parts:
        work_axle_springs(car, car.floor_m - row(car.path_m, index))
        share_between_axles(car, drive)
    car = afresh(car, index)
    ride_m = car.floor_m - row(car.path_m, index)
    sunk = ride_m < car.spec.packers_m
    push_n = work_springs(car, ride_m)
    move_floor(car, push_n, responses, drift.sag_m)
    load_n = maximum(push_n, NO_LOAD_N)
    rate_n, drag_n = grip(car, contact, index - first_step, spin_rad_s, load_n)
    car.rates_n, car.drags_n = car.rates_n + rate_n, car.drags_n + drag_n
    firing = turn_wheels(car, drive, spin_rad_s, drag_n)
    if seldom(sunk) or seldom(car.revs_rad_s > car.spec.max_rad_s):
        car = afresh(car, index)
        bottom_out(car, car.floor_m - car.floor_rise_m - row(car.path_m, index), sunk)
        hold_revs(car, drive)
    return car.spin_rad_s, load_n, firing


@inline
def take_stride(car: Block, drift: Drift, throttle: Vector, first_step: int) -> Vector:
    """Advance by one stride. Returns the throttle, which a shift eases for the rest of its tick."""
    throttle, engaged = work_gearbox(car, throttle)
    contact, drive = touch_ground(car, _steer(car)), take_up_drive(car, throttle, engaged)
    is_rare = seldom(car.spec.has_axle_springs + car.spec.four_wheel_drive > 0.0)
    held = Held(contact, drive, floor_responses(car, drift.per_kg), drift, first_step, is_rare)
    # The force that TORCS applies is half a step old.
    car.rates_n, car.drags_n = 0.0 * car.zone, 0.5 * car.raw_drag_n
    spin_rad_s, fired, index = car.spin_rad_s, 0.0 * car.grip, first_step
    last_step = unknown(first_step + STEPS_PER_STRIDE - 1)
    while True:  # LLVM would copy the first turn of a `for`.
        spin_rad_s, load_n, firing = _take_step(afresh(car, index), index, spin_rad_s, held)
        fired += firing
        if index == last_step:
            break
        index += 1
    car = afresh(car, last_step)
    burn_fuel(car, drive, fired)
    forward_n, left_n = tyre_forces_n(car, contact)
    move_body(car, drift, (forward_n, left_n, load_n), car.floor_m - row(car.path_m, last_step))
    return throttle
