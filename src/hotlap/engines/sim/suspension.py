"""Springs, dampers, anti-roll bars and bump stops. Wheels are massless and stay on the ground."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import small_sin
from hotlap.compiled.memory import row
from hotlap.compiled.vectors import Vector, any_lane, floor, maximum, minimum, where
from hotlap.engines.sim.block import DAMPER_KNOTS, Block, Spec
from hotlap.engines.sim.ground import downhill
from hotlap.engines.sim.wheels import largest, other_side, total

_BOTTOMING_DAMAGE_S_M = 8.0
_SKIMMING_M = 0.015


@inline
def ride_heights_m(car: Block) -> Vector:
    """The floor's height above the ground at each wheel."""
    spec = car.spec
    tilt_m = spec.wheel_y_m * small_sin(car.roll_rad) - spec.wheel_x_m * small_sin(car.pitch_rad)
    return (car.z_m - spec.centre_height_m - car.ground_m) + tilt_m


@inline
def _damper_n(spec: Spec, squeeze_m_s: Vector) -> Vector:
    knots_m_s, rates_n_s_m = spec.damper_knots_m_s, spec.damper_rates_n_s_m
    force_n, speed_m_s = spec.damper_offset_n, minimum(squeeze_m_s, -row(knots_m_s, 0))
    for knot in range(DAMPER_KNOTS):
        force_n += row(rates_n_s_m, knot) * maximum(speed_m_s, row(knots_m_s, knot))
    return force_n


@inline
def _third_spring_n(spec: Spec, length_m: Vector, squeeze_m_s: Vector) -> Vector:
    mean_m = 0.5 * (length_m + other_side(length_m))
    mean_m_s = 0.5 * (squeeze_m_s + other_side(squeeze_m_s))
    damping = where(mean_m_s > 0.0, spec.heave_bump_n_s_m, spec.heave_rebound_n_s_m)
    force_n = spec.heave_preload_n - spec.heave_spring_n_m * mean_m + damping * mean_m_s
    return where(mean_m < spec.heave_travel_m, maximum(force_n, 0.0), 0.0)


@inline
def wheel_loads_n(car: Block, ride_m: Vector, shake_m_s: Vector) -> Vector:
    spec = car.spec
    height_m = maximum(ride_m, spec.packers_m)
    grounded = height_m <= spec.travel_m
    height_m = minimum(height_m, spec.travel_m)
    squeeze_m_s = car.ground_rate_m_s - car.speed_z_m_s - spec.wheel_y_m * car.roll_rate_rad_s
    squeeze_m_s += spec.wheel_x_m * car.pitch_rate_rad_s
    spring_n = maximum(spec.preload_n - spec.spring_n_m * height_m, 0.0)
    load_n = maximum(spring_n + _damper_n(spec, squeeze_m_s + shake_m_s), 0.0)
    length_m = spec.bellcrank * height_m
    load_n += spec.anti_roll_n_m * (other_side(length_m) - length_m)
    if any_lane(spec.has_heave_spring > 0.0):
        load_n += _third_spring_n(spec, length_m, spec.bellcrank * squeeze_m_s)
    return where(grounded, maximum(load_n, 0.0), 0.0)


@inline
def note_skimming(car: Block, ride_m: Vector) -> None:
    """A ripple that is too short to follow may still reach the floor."""
    depth_m = maximum(car.spec.packers_m + car.ripple_m + _SKIMMING_M - ride_m, 0.0)
    car.skimmed_m2 = total(depth_m * depth_m)


@inline
def bottom_out(car: Block, ride_m: Vector) -> None:
    """Lift a body that has sunk through its bump stops, and stop its fall."""
    sunk_m = car.spec.packers_m - ride_m
    if any_lane(sunk_m > 0.0):
        lift_m = maximum(largest(sunk_m), 0.0)
        # The slowest wheel's ground, so that one kerb's edge does not launch the car.
        closing_m_s = maximum(-largest(-car.ground_rate_m_s) - car.speed_z_m_s, 0.0)
        closing_m_s = where(lift_m > 0.0, closing_m_s, 0.0)
        car.z_m += lift_m
        # The blow is square to the ground, so a ramp takes speed from the car.
        fall_x, fall_y = downhill(car, 1.0)
        blow_m_s = closing_m_s / (1.0 + fall_x * fall_x + fall_y * fall_y)
        car.speed_x_m_s += blow_m_s * fall_x
        car.speed_y_m_s += blow_m_s * fall_y
        car.speed_z_m_s += blow_m_s
        car.damage += floor(closing_m_s * _BOTTOMING_DAMAGE_S_M)
