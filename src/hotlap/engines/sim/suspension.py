"""Springs, dampers, anti-roll bars and bump stops. Wheels are massless and stay on the ground."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import small_sin
from hotlap.compiled.vectors import Vector, any_lane, copysign, floor, maximum, minimum, where
from hotlap.engines.sim.block import Block, Spec
from hotlap.engines.sim.ground import downhill
from hotlap.engines.sim.wheels import largest, other_side

_MAX_DAMPER_M_S = 10.0
_BOTTOMING_DAMAGE_S_M = 8.0


@inline
def ride_heights_m(car: Block) -> Vector:
    """The floor's height above the ground at each wheel."""
    spec = car.spec
    tilt_m = spec.wheel_y_m * small_sin(car.roll_rad) - spec.wheel_x_m * small_sin(car.pitch_rad)
    return (car.z_m - spec.centre_height_m - car.ground_m) + tilt_m


@inline
def _damper_n(spec: Spec, squeeze_m_s: Vector) -> Vector:
    bumping = squeeze_m_s > 0.0
    speed_m_s = minimum(abs(squeeze_m_s), _MAX_DAMPER_M_S)
    slow_m_s = minimum(speed_m_s, where(bumping, spec.bump_knee_m_s, spec.rebound_knee_m_s))
    slow_n = slow_m_s * where(bumping, spec.bump_slow_n_s_m, spec.rebound_slow_n_s_m)
    fast_n_s_m = where(bumping, spec.bump_fast_n_s_m, spec.rebound_fast_n_s_m)
    return copysign(slow_n + (speed_m_s - slow_m_s) * fast_n_s_m, squeeze_m_s)


@inline
def _axle_n(spec: Spec, length_m: Vector, squeeze_m_s: Vector) -> Vector:
    """What the anti-roll bar and the third spring add at each wheel."""
    opposite_m = other_side(length_m)
    force_n = spec.anti_roll_n_m * (opposite_m - length_m)
    mean_m = 0.5 * (length_m + opposite_m)
    touching = mean_m < spec.heave_travel_m
    if any_lane(touching):
        mean_m_s = 0.5 * (squeeze_m_s + other_side(squeeze_m_s))
        damping = where(mean_m_s > 0.0, spec.heave_bump_n_s_m, spec.heave_rebound_n_s_m)
        heave_n = spec.heave_preload_n - spec.heave_spring_n_m * mean_m + damping * mean_m_s
        force_n = where(touching, force_n + maximum(heave_n, 0.0), force_n)
    return force_n


@inline
def wheel_loads_n(car: Block, ride_m: Vector) -> tuple[Vector, Vector]:
    """Each wheel's load going up a ripple and coming down it. On smooth ground they are equal."""
    spec = car.spec
    length_m = spec.bellcrank * maximum(ride_m, spec.packers_m)
    grounded = length_m <= spec.travel_m
    length_m = minimum(length_m, spec.travel_m)
    tilting_m_s = spec.wheel_y_m * car.roll_rate_rad_s - spec.wheel_x_m * car.pitch_rate_rad_s
    squeeze_m_s = spec.bellcrank * (car.ground_rate_m_s - car.speed_z_m_s - tilting_m_s)
    spring_n = maximum(spec.preload_n - spec.spring_n_m * length_m, 0.0)
    axle_n = _axle_n(spec, length_m, squeeze_m_s)
    shake_m_s = spec.bellcrank * car.ripple_m_s
    high_n = maximum(spring_n + _damper_n(spec, squeeze_m_s + shake_m_s), 0.0)
    low_n = maximum(spring_n + _damper_n(spec, squeeze_m_s - shake_m_s), 0.0)
    return (
        where(grounded, maximum(high_n * spec.bellcrank + axle_n, 0.0), 0.0),
        where(grounded, maximum(low_n * spec.bellcrank + axle_n, 0.0), 0.0),
    )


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
