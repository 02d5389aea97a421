"""Engine, clutch, gearbox, differentials and brakes: everything that turns the wheels."""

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
from hotlap.engines.sim.block import GEAR_SLOTS, KNOTS, Block, Spec
from hotlap.engines.sim.tyres import Contact
from hotlap.engines.sim.wheels import other_axle, other_side, total

# With the clutch pedal up, the gearbox works the clutch and eases the throttle during a shift.
_PEDAL_UP = 0.01
_SHIFTING_THROTTLE = 0.1
FREE_SLIP = 1e6  # What an open differential allows.

Pair = tuple[Vector, ...]


@inline
def engage_gear(car: Block, changing: Mask, gear: Vector) -> None:
    car.gear = where(changing, gear, car.gear)
    for slot in range(GEAR_SLOTS):
        chosen = car.gear == slot - 1
        car.ratio = where(chosen, row(car.spec.gear_ratios, slot), car.ratio)
        inertia = row(car.spec.gear_inertias_kg_m2, slot)
        car.inertia_kg_m2 = where(chosen, inertia, car.inertia_kg_m2)


@inline
def work_gearbox(car: Block) -> Vector:
    """Start the shifts that are asked for and possible. Returns the throttle for this tick."""
    wanted = floor(car.wanted_gear)
    exists = (wanted >= -1.0) & (wanted <= car.spec.top_gear)
    changing = exists & (wanted != car.gear) & (car.shift_left_s <= 0.0)
    if any_lane(changing):
        engage_gear(car, changing, wanted)
        car.shift_left_s = where(
            changing & (wanted != 0.0), car.spec.shift_time_s, car.shift_left_s
        )
    eased = (car.shift_left_s > 0.0) & (car.clutch < _PEDAL_UP)
    throttle = clamp(car.throttle, 0.0, where(eased, _SHIFTING_THROTTLE, 1.0))
    return where(car.retired > 0.0, 0.0, throttle)


@inline
def _find_torque_line(car: Block) -> None:
    revs_rad_s, torques_nm = car.spec.knot_revs_rad_s, car.spec.knot_torques_nm
    for knot in range(KNOTS - 1):
        low_rad_s, high_rad_s = row(revs_rad_s, knot), row(revs_rad_s, knot + 1)
        reached = car.revs_rad_s >= low_rad_s
        if not any_lane(reached):
            break
        rise_nm = row(torques_nm, knot + 1) - row(torques_nm, knot)
        car.torque_from_rad_s = where(reached, low_rad_s, car.torque_from_rad_s)
        car.torque_to_rad_s = where(reached, high_rad_s, car.torque_to_rad_s)
        car.torque_from_nm = where(reached, row(torques_nm, knot), car.torque_from_nm)
        slope_nm_s = rise_nm / (high_rad_s - low_rad_s)
        car.torque_slope_nm_s = where(reached, slope_nm_s, car.torque_slope_nm_s)


@inline
def _engine_torque_nm(car: Block, throttle: Vector) -> Vector:
    spec = car.spec
    if any_lane((car.revs_rad_s < car.torque_from_rad_s) | (car.revs_rad_s >= car.torque_to_rad_s)):
        _find_torque_line(car)
    full_nm = car.torque_from_nm + car.torque_slope_nm_s * (car.revs_rad_s - car.torque_from_rad_s)
    drag = spec.engine_braking_s * (car.revs_rad_s - spec.idle_rad_s)
    return full_nm * (throttle - drag * (1.0 - throttle))


@inline
def _work_clutch(car: Block, step_s: Vector) -> tuple[Vector, Vector, Vector]:
    """The share of torque that reaches the wheels, of its own speed that the engine keeps, and of
    the substep in which it speeds up freely."""
    shifting = (car.shift_left_s > 0.5 * step_s) & (car.clutch < _PEDAL_UP)
    car.shift_left_s = where(car.shift_left_s > 1.5 * step_s, car.shift_left_s - step_s, 0.0)
    engaged = where(shifting | (car.gear == 0.0), 0.0, 1.0 - clamp(car.clutch, 0.0, 1.0))
    # TORCS draws the engine towards the wheels by engaged^4 in each fifth of a substep.
    kept = 1.0 - (engaged * engaged) * (engaged * engaged)
    kept_twice = kept * kept
    kept_throughout = kept_twice * kept_twice * kept
    free = 0.2 * ((kept + kept_twice) * (1.0 + kept_twice) + kept_throughout)
    return minimum(3.0 * engaged, 1.0), kept_throughout, free


@inline
def _run_engine(
    car: Block, throttle: Vector, spin: Vector, response: Vector, step_s: Vector
) -> Vector:
    """Advance the revs and burn fuel. Returns the torque out of the gearbox.

    `spin` is what the wheels would do undriven, and `response` what they gain per Nm. The revs are
    linear in the torque, so the limiter can give just the torque that reaches it.
    """
    spec = car.spec
    bite, kept, free = _work_clutch(car, step_s)
    wheel_revs = car.ratio * total(spec.revs_share * spin)
    wheel_gain = car.ratio * car.ratio * bite * total(spec.revs_share * spec.drive_share * response)
    coasting_rad_s = wheel_revs + kept * (car.revs_rad_s - wheel_revs)
    gain = (1.0 - kept) * wheel_gain + free * step_s * spec.per_engine_inertia
    per_gain = 1.0 / gain
    to_limiter_nm = maximum((spec.limiter_rad_s - coasting_rad_s) * per_gain, 0.0)
    torque_nm = minimum(_engine_torque_nm(car, throttle), to_limiter_nm)
    burnt_l = abs(torque_nm) * car.revs_rad_s * (spec.fuel_l_per_j * step_s * car.burns)
    car.fuel_l = maximum(car.fuel_l - burnt_l, 0.0)
    # Too low a gear drags the wheels down to the engine's highest revs.
    torque_nm = minimum(torque_nm, (spec.max_rad_s - coasting_rad_s) * per_gain)
    car.revs_rad_s = clamp(coasting_rad_s + gain * torque_nm, spec.idle_rad_s, spec.max_rad_s)
    return torque_nm * car.ratio * bite


@inline
def _allowed_slip(
    torque_nm: Vector, slip: Vector, per_drive_nm: Vector, per_brake_nm: Vector
) -> Vector:
    return slip * maximum(1.0 - maximum(torque_nm * per_drive_nm, -torque_nm * per_brake_nm), 0.0)


@inline
def _couple(spin: Vector, other: Vector, slip: Vector, own_part: Vector) -> Vector:
    """The change to `spin` that holds it within a limited-slip differential's bounds of `other`."""
    allowed = slip * (abs(spin) + abs(other))
    gap = spin - other
    return (clamp(gap, -allowed, allowed) - gap) * own_part


@inline
def _share_between_axles(car: Block, torque_nm: Vector, spin: Vector, response: Vector) -> Vector:
    """What a centre differential adds to each wheel's spin, beyond an even split."""
    spec = car.spec
    side = 2.0 * spec.is_front - 1.0
    rear_lead_rad_s = maximum(-0.5 * total(side * car.spin_rad_s), 0.0)
    grabbing = 1.0 - decay(spec.centre_viscosity_s * rear_lead_rad_s)
    front_bias = spec.centre_min_bias + spec.centre_bias_range * grabbing
    change = response * spec.drive_share * torque_nm * side * (2.0 * front_bias - 1.0)
    spin += change
    axle, axle_response = spin + other_side(spin), response + other_side(response)
    slip = _allowed_slip(
        torque_nm, spec.centre_slip, spec.centre_lock_per_nm, spec.centre_brake_lock_per_nm
    )
    own_part = response / (axle_response + other_axle(axle_response))
    return change + _couple(axle, other_axle(axle), slip, own_part)


@inline
def _lock_axle(
    spec: Spec, axle: int, torque_nm: Vector, spins: Pair, responses: Pair
) -> tuple[Vector, Vector]:
    """The spins of an axle's right and left wheel, held within its differential's bounds."""
    (right, left), free_slip = spins, row(spec.axle_slip, axle)
    if not any_lane(free_slip < FREE_SLIP):
        return right, left
    locks = row(spec.axle_lock_per_nm, axle), row(spec.axle_brake_lock_per_nm, axle)
    slip = _allowed_slip(torque_nm, free_slip, locks[0], locks[1])
    blow = _couple(right, left, slip, 1.0 / (responses[0] + responses[1]))
    return right + blow * responses[0], left - blow * responses[1]


@inline
def turn_wheels(car: Block, contact: Contact, throttle: Vector, step_s: Vector) -> None:
    """Advance the wheels' spin by one substep, implicitly against their tyres."""
    spec = car.spec
    tyre_n_s = contact.along_n_s_m * spec.radius_m
    response = step_s / (car.inertia_kg_m2 + step_s * tyre_n_s * spec.radius_m)
    spin = car.spin_rad_s + response * tyre_n_s * (
        contact.along_m_s - car.spin_rad_s * spec.radius_m
    )
    torque_nm = _run_engine(car, throttle, spin, response, step_s)
    spin += response * spec.drive_share * torque_nm
    if any_lane(spec.four_wheel_drive > 0.0):
        shared = spin + _share_between_axles(car, torque_nm, spin, response)
        spin = where(spec.four_wheel_drive > 0.0, shared, spin)
    braking = response * spec.brake_torque_nm * clamp(car.brake, 0.0, 1.0)
    spins, responses = quarters(spin - clamp(spin, -braking, braking)), quarters(response)
    front_right, front_left = _lock_axle(spec, 0, torque_nm, spins[:2], responses[:2])
    rear_right, rear_left = _lock_axle(spec, 1, torque_nm, spins[2:], responses[2:])
    car.spin_rad_s = join(front_right, front_left, rear_right, rear_left)
