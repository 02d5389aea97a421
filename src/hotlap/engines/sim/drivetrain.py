"""Engine, clutch, gearbox, differentials and brakes: everything that turns the wheels.

A wheel's spin is stepped as in TORCS: explicitly, with its last two values averaged, and likewise
its tyre's force. That overshoots where a tyre is stiff for its speed, so a slow wheel's spin
chatters. Traction controls see that, and it costs some grip.
"""

from typing import NamedTuple

from hotlap.compiled.hints import seldom, unknown
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, decay
from hotlap.compiled.memory import row
from hotlap.compiled.vectors import (
    Mask,
    Vector,
    any_lane,
    floor,
    join,
    maximum,
    minimum,
    quarters,
    where,
)
from hotlap.engines.sim.block import (
    GEAR_SLOTS,
    KNOTS,
    STEP_S,
    STRIDE_S,
    Block,
    Spec,
    other_axle,
    other_side,
    total,
)

# With the clutch pedal up, the gearbox works the clutch and eases the throttle during a shift.
_PEDAL_UP = 0.01
_SHIFTING_THROTTLE = 0.1
_SHIFT_LAG_S = 1.5 * STEP_S  # From the end of one shift to the next, on average.
FREE_SLIP = 1e9  # What an open differential allows.


class Drive(NamedTuple):
    """The drivetrain during one stride. Spins and revs are what a step adds to them."""

    engine_nm: Vector
    gearbox_nm: Vector
    free_revs_rad_s: Vector
    kept: Vector  # The share of its own revs that the engine keeps, against the wheels'.
    gearing: Vector  # Each wheel's part in the rest.
    spin_rad_s: Vector
    own_rad_s_n: Vector  # For the sum of a tyre's last two forces.
    beside_rad_s_n: Vector  # For the other side's.
    brake_rad_s: Vector
    # The most that each axle's differential allows between its wheels.
    front_gap_rad_s: Vector
    rear_gap_rad_s: Vector


@inline
def engage_gear(car: Block, changing: Mask, gear: Vector) -> None:
    car.gear = where(changing, gear, car.gear)
    for slot in range(GEAR_SLOTS):
        chosen = car.gear == slot - 1
        car.ratio = where(chosen, row(car.spec.gear_ratios, slot), car.ratio)
        response = row(car.spec.gear_responses_rad_s_nm, slot)
        car.response_rad_s_nm = where(chosen, response, car.response_rad_s_nm)


@inline
def _drawn(engaged: Vector) -> Vector:
    """The share of the gap to the wheels' revs that a clutch closes in one step."""
    return (engaged * engaged) * (engaged * engaged)


@inline
def _shift(car: Block, changing: Mask, gear: Vector) -> None:
    """TORCS opens the clutch a step after the gear goes in, so the revs jump to the new gear's."""
    spec = car.spec
    engage_gear(car, changing, gear)
    in_gear = changing & (gear != 0.0)
    gap_rad_s = car.ratio * total(spec.drive_share * car.spin_rad_s) - car.revs_rad_s
    revs_rad_s = car.revs_rad_s + gap_rad_s * _drawn(1.0 - clamp(car.clutch, 0.0, 1.0))
    car.revs_rad_s = where(
        in_gear, clamp(revs_rad_s, spec.idle_rad_s, spec.max_rad_s), car.revs_rad_s
    )
    car.shift_left_s += where(in_gear, spec.shift_time_s + _SHIFT_LAG_S, 0.0)


@inline
def work_gearbox(car: Block, throttle: Vector) -> tuple[Vector, Vector]:
    """Work through one stride. Returns the throttle that is left, and the clutch's engagement."""
    wanted = floor(car.wanted_gear)
    exists = (wanted >= -1.0) & (wanted <= car.spec.top_gear)
    changing = exists & (wanted != car.gear) & (car.shift_left_s <= 0.5 * STRIDE_S)
    if seldom(changing):
        _shift(car, changing, wanted)
    shifting = car.shift_left_s > 0.5 * STRIDE_S
    car.shift_left_s = where(shifting, car.shift_left_s - STRIDE_S, 0.0)
    assisted = shifting & (car.clutch < _PEDAL_UP)
    return (
        clamp(throttle, 0.0, where(assisted, _SHIFTING_THROTTLE, 1.0)),
        where(assisted | (car.gear == 0.0), 0.0, 1.0 - clamp(car.clutch, 0.0, 1.0)),
    )


@inline
def _find_torque_line(car: Block) -> None:
    revs_rad_s, torques_nm = car.spec.knot_revs_rad_s, car.spec.knot_torques_nm
    from_rad_s, to_rad_s = row(revs_rad_s, 0), row(revs_rad_s, 1)
    from_nm, to_nm = row(torques_nm, 0), row(torques_nm, 1)
    for knot in range(2, unknown(KNOTS)):
        past = car.revs_rad_s >= to_rad_s
        if not any_lane(past):
            break
        from_rad_s, from_nm = where(past, to_rad_s, from_rad_s), where(past, to_nm, from_nm)
        to_rad_s = where(past, row(revs_rad_s, knot), to_rad_s)
        to_nm = where(past, row(torques_nm, knot), to_nm)
    car.torque_from_rad_s, car.torque_to_rad_s, car.torque_from_nm = from_rad_s, to_rad_s, from_nm
    car.torque_slope_nm_s = (to_nm - from_nm) / (to_rad_s - from_rad_s)


@inline
def _engine_torque_nm(car: Block, throttle: Vector) -> Vector:
    spec = car.spec
    if seldom((car.revs_rad_s < car.torque_from_rad_s) | (car.revs_rad_s >= car.torque_to_rad_s)):
        _find_torque_line(car)
    full_nm = car.torque_from_nm + car.torque_slope_nm_s * (car.revs_rad_s - car.torque_from_rad_s)
    drag = spec.engine_braking_s * (car.revs_rad_s - spec.idle_rad_s)
    return full_nm * (throttle - drag * (1.0 - throttle))


@inline
def _unlocked(torque_nm: Vector, per_drive_nm: Vector, per_brake_nm: Vector) -> Vector:
    """The share of a differential's slip that this torque leaves. At 0 it is locked."""
    return maximum(1.0 - maximum(torque_nm * per_drive_nm, -torque_nm * per_brake_nm), 0.0)


@inline
def _allowed_gap_rad_s(slip: Vector, spin_rad_s: Vector, other_rad_s: Vector) -> Vector:
    return slip * maximum(abs(spin_rad_s + other_rad_s), 1e-3)


@inline
def _axle_slip(spec: Spec, axle: int, gearbox_nm: Vector) -> Vector:
    locks = row(spec.axle_lock_per_nm, axle), row(spec.axle_brake_lock_per_nm, axle)
    return row(spec.axle_slip, axle) * _unlocked(gearbox_nm, locks[0], locks[1])


@inline
def take_up_drive(car: Block, throttle: Vector, engaged: Vector) -> Drive:
    """Set the engine's torque, the clutch, the differentials and the brakes for one stride."""
    spec, response = car.spec, car.response_rad_s_nm
    engine_nm, drawn = _engine_torque_nm(car, throttle), _drawn(engaged)
    gearbox_nm = engine_nm * car.ratio * minimum(3.0 * engaged, 1.0)
    front_slip, rear_slip = _axle_slip(spec, 0, gearbox_nm), _axle_slip(spec, 1, gearbox_nm)
    # A locked axle shares its tyres' torques. TORCS's open one doubles their difference.
    is_open = join(front_slip, front_slip, rear_slip, rear_slip) > 0.0
    spider_m = where(is_open, spec.spider_lever_m, -0.5 * spec.tyre_lever_m)
    front_right, front_left, rear_right, rear_left = quarters(car.spin_rad_s)
    return Drive(
        engine_nm,
        gearbox_nm,
        engine_nm * spec.per_engine_inertia * STEP_S,
        1.0 - drawn,
        spec.drive_share * (drawn * car.ratio),
        response * spec.drive_share * gearbox_nm,
        response * (spec.tyre_lever_m + spider_m),
        response * spider_m,
        response * spec.brake_torque_nm * clamp(car.brake, 0.0, 1.0),
        _allowed_gap_rad_s(front_slip, front_right, front_left),
        _allowed_gap_rad_s(rear_slip, rear_right, rear_left),
    )


@inline
def _held_near(spin_rad_s: Vector, other_rad_s: Vector, most_rad_s: Vector) -> Vector:
    """What a differential takes from one of two spins, to keep their gap within bounds."""
    gap_rad_s = spin_rad_s - other_rad_s
    return gap_rad_s - clamp(gap_rad_s, -most_rad_s, most_rad_s)


@inline
def _firing(car: Block) -> Vector:
    """1, or 0 where the limiter cuts in."""
    return where(car.revs_rad_s > car.spec.limiter_rad_s, 0.0, 1.0)


@inline
def share_between_axles(car: Block, drive: Drive) -> None:
    """Set what a centre differential adds to each wheel's spin, beyond an even split."""
    spec = car.spec
    side, axle_rad_s = 2.0 * spec.is_front - 1.0, car.spin_rad_s + other_side(car.spin_rad_s)
    rear_lead_rad_s = maximum(-0.5 * total(side * car.spin_rad_s), 0.0)
    grabbing = 1.0 - decay(spec.centre_viscosity_s * rear_lead_rad_s)
    front_bias = spec.centre_min_bias + spec.centre_bias_range * grabbing
    slip = spec.centre_slip * _unlocked(
        drive.gearbox_nm, spec.centre_lock_per_nm, spec.centre_brake_lock_per_nm
    )
    most_rad_s = _allowed_gap_rad_s(slip, axle_rad_s, other_axle(axle_rad_s))
    held_rad_s = _held_near(axle_rad_s, other_axle(axle_rad_s), most_rad_s)
    biased_rad_s = _firing(car) * drive.spin_rad_s * side * (2.0 * front_bias - 1.0)
    car.centre_spin_rad_s = where(
        spec.four_wheel_drive > 0.0, biased_rad_s - 0.25 * held_rad_s, 0.0
    )


@inline
def _differentials(spin_rad_s: Vector, drive: Drive) -> Vector:
    front_right, front_left, rear_right, rear_left = quarters(spin_rad_s)
    front = 0.5 * _held_near(front_right, front_left, drive.front_gap_rad_s)
    rear = 0.5 * _held_near(rear_right, rear_left, drive.rear_gap_rad_s)
    return join(front_right - front, front_left + front, rear_right - rear, rear_left + rear)


@inline
def turn_wheels(car: Block, drive: Drive, spin_rad_s: Vector, drag_n: Vector) -> Vector:
    """Advance the spin and the revs by one step. Returns 1, or 0 where the limiter cut in."""
    spec, firing = car.spec, _firing(car)
    spin_rad_s = _differentials(spin_rad_s, drive) + car.centre_spin_rad_s
    spin_rad_s += firing * drive.spin_rad_s
    both_n, car.raw_drag_n = drag_n + car.raw_drag_n, drag_n
    spin_rad_s += drive.own_rad_s_n * both_n
    spin_rad_s -= drive.beside_rad_s_n * other_side(both_n)
    spin_rad_s -= clamp(spin_rad_s, -drive.brake_rad_s, drive.brake_rad_s)
    car.spin_rad_s, car.raw_spin_rad_s = 0.5 * (spin_rad_s + car.raw_spin_rad_s), spin_rad_s
    free_rad_s = minimum(car.revs_rad_s, spec.limiter_rad_s) + firing * drive.free_revs_rad_s
    revs_rad_s = total(drive.gearing * spin_rad_s) + drive.kept * free_rad_s
    car.revs_rad_s = maximum(revs_rad_s, spec.idle_rad_s)
    return firing


@inline
def hold_revs(car: Block, drive: Drive) -> None:
    """Let too low a gear drag the wheels down to the engine's highest revs."""
    spec, spin_rad_s = car.spec, car.raw_spin_rad_s
    too_fast = (car.revs_rad_s > spec.max_rad_s) & (drive.kept < 1.0)
    excess = 1.0 - spec.max_rad_s / abs(car.ratio * total(spec.drive_share * spin_rad_s))
    lost_rad_s = spin_rad_s * where(too_fast & (spec.drive_share > 0.0), maximum(excess, 0.0), 0.0)
    car.raw_spin_rad_s -= lost_rad_s
    car.spin_rad_s -= 0.5 * lost_rad_s
    car.revs_rad_s = minimum(car.revs_rad_s, spec.max_rad_s)


@inline
def burn_fuel(car: Block, drive: Drive, steps_fired: Vector) -> None:
    work_j = abs(drive.engine_nm) * car.revs_rad_s * (steps_fired * STEP_S)
    car.fuel_l = maximum(car.fuel_l - work_j * (car.spec.fuel_l_per_j * car.burns), 0.0)
