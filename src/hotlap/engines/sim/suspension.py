"""Springs, dampers, anti-roll bars and bump stops, and the body's heave, roll and pitch on them.

During a tick the body is the floor's height at each wheel, so that a step needs no sums.
"""

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, small_cos, small_sin
from hotlap.compiled.memory import row
from hotlap.compiled.vectors import Mask, Vector, maximum, minimum, quarters, sqrt, where
from hotlap.engines.sim.block import (
    DAMPER_KNOTS,
    STEP_S,
    Block,
    Spec,
    other_axle,
    other_side,
    total,
)
from hotlap.engines.sim.damage import harm
from hotlap.engines.sim.ground import slopes, surface

NO_LOAD_N = 1e-6  # LLVM takes two instructions for a maximum with zero itself.
_MAX_TILT_RAD = 1.04
_SKIMMING_M = 0.015


@inline
def ride_heights_m(car: Block) -> Vector:
    """The floor's height above the ground at each wheel, ripples aside, between two ticks."""
    spec = car.spec
    tilt_m = spec.wheel_y_m * small_sin(car.roll_rad) - spec.wheel_x_m * small_sin(car.pitch_rad)
    return (car.z_m - spec.centre_height_m - car.ground_m) + tilt_m


@inline
def split_body(car: Block, ride_m: Vector) -> None:
    """Start a tick: turn the body's heave, roll and pitch into the floor's motion."""
    spec = car.spec
    tilting_m_s = spec.wheel_y_m * car.roll_rate_rad_s - spec.wheel_x_m * car.pitch_rate_rad_s
    car.floor_m, car.floor_rise_m = ride_m, (car.speed_z_m_s + tilting_m_s) * STEP_S
    depth_m = maximum(spec.packers_m + abs(surface(car).ripple_m) + _SKIMMING_M - ride_m, 0.0)
    car.skimmed_m2 = total(depth_m * depth_m)


@inline
def _tilted(angle_rad: Vector, sine_gain: Vector) -> Vector:
    return clamp(angle_rad + sine_gain / small_cos(angle_rad), -_MAX_TILT_RAD, _MAX_TILT_RAD)


@inline
def join_body(car: Block, start_m: Vector) -> None:
    """End a tick that began with the floor at `start_m`: the inverse of `split_body`."""
    spec, risen_m = car.spec, car.floor_m - start_m
    car.z_m += total(spec.heave_share * risen_m)
    car.roll_rad = _tilted(car.roll_rad, total(spec.roll_per_m * risen_m))
    car.pitch_rad = _tilted(car.pitch_rad, total(spec.pitch_per_m * risen_m))
    car.speed_z_m_s = total(spec.heave_share * car.floor_rise_m) * (1 / STEP_S)
    car.roll_rate_rad_s = total(spec.roll_per_m * car.floor_rise_m) * (1 / STEP_S)
    car.pitch_rate_rad_s = total(spec.pitch_per_m * car.floor_rise_m) * (1 / STEP_S)


@inline
def _strut_n(spec: Spec, length_m: Vector, squeeze_m: Vector) -> Vector:
    """The push of spring and damper. Neither the spring nor their sum can pull."""
    knots_m, rates_n_m = spec.damper_knots_m, spec.damper_rates_n_m
    squeeze_m = minimum(squeeze_m, spec.damper_limit_m)
    force_n = maximum(spec.preload_n - spec.spring_n_m * length_m, spec.damper_offset_n)
    force_n += row(rates_n_m, 0) * squeeze_m
    for knot in range(DAMPER_KNOTS):
        force_n += row(rates_n_m, knot + 1) * maximum(squeeze_m, row(knots_m, knot))
    return maximum(force_n, NO_LOAD_N)


@inline
def _reach_m(car: Block, ride_m: Vector) -> Vector:
    """How far below the floor each wheel gets in this step, if its travel allows."""
    return minimum(ride_m, car.spring_m + car.droop_m)


@inline
def work_axle_springs(car: Block, ride_m: Vector) -> None:
    """Set the push of the anti-roll bars and the third springs, ahead of `work_springs`."""
    spec = car.spec
    length_m = clamp(_reach_m(car, ride_m), spec.packers_m, spec.travel_m)
    length_m, squeeze_m = spec.bellcrank * length_m, spec.bellcrank * (car.spring_m - length_m)
    mean_m = 0.5 * (length_m + other_side(length_m))
    squeeze_m = 0.5 * (squeeze_m + other_side(squeeze_m))
    damping = where(squeeze_m > 0.0, spec.heave_bump_n_m, spec.heave_rebound_n_m)
    third_n = spec.heave_preload_n - spec.heave_spring_n_m * mean_m + damping * squeeze_m
    third_n = where(mean_m < spec.heave_travel_m, maximum(third_n, 0.0), 0.0)
    car.axle_push_n = third_n + spec.anti_roll_n_m * (other_side(length_m) - length_m)


@inline
def work_springs(car: Block, ride_m: Vector) -> Vector:
    """Move the wheels up or down by one step. Returns their push on the body, in N.

    A wheel drops only as fast as its spring can throw it, so it lags behind ground that falls
    away. As in TORCS it grips meanwhile, and tugs at the body when it reaches the end of travel.
    """
    spec, reach_m = car.spec, _reach_m(car, ride_m)
    droop_m = where(reach_m == ride_m, 0.0, car.droop_m)
    length_m = clamp(reach_m, spec.packers_m, spec.travel_m)
    push_n = _strut_n(spec, length_m, car.spring_m - length_m) + car.axle_push_n
    push_n = where(reach_m > spec.travel_m, spec.rebound_stop_n_m * droop_m, push_n)
    car.spring_m, car.droop_m = length_m, droop_m + push_n * spec.droop_m_n
    return push_n


@inline
def floor_responses(car: Block, per_kg: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """`Spec.tilting_m_n`, with the heave of the present mass."""
    tilting, heaving = car.spec.tilting_m_n, per_kg * STEP_S**2
    return (
        row(tilting, 0) + heaving,
        row(tilting, 1) + heaving,
        row(tilting, 2) + heaving,
        row(tilting, 3) + heaving,
    )


@inline
def move_floor(car: Block, push_n: Vector, responses: tuple[Vector, ...], sag_m: Vector) -> None:
    """Advance the floor by one step, under the wheels' push and the `sag_m` of gravity and air."""
    beside_n = other_side(push_n)
    own_m = (car.floor_rise_m + sag_m) + responses[0] * push_n + responses[1] * beside_n
    car.floor_rise_m = (
        own_m + responses[2] * other_axle(push_n) + responses[3] * other_axle(beside_n)
    )
    car.floor_m += car.floor_rise_m


@inline
def bottom_out(car: Block, ride_m: Vector, sunk: Mask) -> None:
    """Lift a body that has sunk through its bump stops, and slow its way into the ground.

    As in TORCS the wheels' lifts add up, and each blow is square to its own wheel's ground.
    """
    car.floor_m += total(where(sunk, car.spec.packers_m - ride_m, 0.0))
    ahead, left = slopes(car)
    aheads, lefts = quarters(ahead), quarters(left)
    uprights = quarters(1.0 / sqrt(1.0 + ahead * ahead + left * left))
    rebounds = quarters(where(sunk, surface(car).rebound, 0.0))
    damages = quarters(surface(car).damage_s_m)
    rising_m_s = total(car.spec.heave_share * car.floor_rise_m) * (1 / STEP_S)
    for wheel in range(4):
        into_m_s = car.speed_x_m_s * aheads[wheel] + car.speed_y_m_s * lefts[wheel] - rising_m_s
        blow_m_s = maximum(into_m_s * uprights[wheel] * rebounds[wheel], 0.0)
        harm(car, blow_m_s * damages[wheel])
        upwards_m_s = blow_m_s * uprights[wheel]
        car.speed_x_m_s -= upwards_m_s * aheads[wheel]
        car.speed_y_m_s -= upwards_m_s * lefts[wheel]
        car.floor_rise_m += upwards_m_s * STEP_S
        rising_m_s += upwards_m_s
