"""Damage, and what becomes of a car that is wrecked, has retired or has finished."""

from hotlap.compiled.hints import seldom
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.vectors import Vector, copysign, floor, maximum, minimum, where
from hotlap.engines.sensors.state import NOT_FINITE, OUT_OF_FUEL, WRECKED
from hotlap.engines.sim.block import MAX_DAMAGE, TICK_S, Block
from hotlap.engines.sim.body import track_direction

_WRECK_BRAKE, _WRECK_STEER = 0.1, 0.1
_FINISHED_THROTTLE, _FINISHED_BRAKE, _FINISHED_M_S = 0.2, 0.05, 30.0
# A crane lifts a retired car that is this slow, and swings it to beyond the barrier.
_TOWED_M_S, _LIFTING_S, _SWING_M_S, _PARKED_M = 1.0, 6.0, 0.5, 2.5


@inline
def harm(car: Block, points: Vector) -> None:
    """Add one blow's damage, in whole points. A finisher takes none."""
    car.damage += where(car.finished > 0.0, 0.0, floor(maximum(points, 0.0)))


@inline
def overrule_driver(car: Block) -> None:
    """Slow a finisher down, and let a wreck roll to the nearer edge, by changing their controls."""
    if not seldom(car.retired + car.finished > 0.0):
        return
    easing = car.finished > 0.0
    car.throttle = where(easing, minimum(car.throttle, _FINISHED_THROTTLE), car.throttle)
    too_fast = easing & (car.speed_x_m_s > _FINISHED_M_S)
    car.brake = where(too_fast, maximum(car.brake, _FINISHED_BRAKE), car.brake)
    # One that has only run dry is still its driver's to steer.
    stopped, rolling = car.retired > 0.0, car.retired > OUT_OF_FUEL
    car.throttle = where(stopped, 0.0, car.throttle)
    car.wanted_gear = where(stopped, 0.0, car.wanted_gear)
    car.brake = where(car.towed_s > 0.0, 1.0, where(rolling, _WRECK_BRAKE, car.brake))
    car.steer = where(rolling, copysign(_WRECK_STEER, car.offset_m), car.steer)


@inline
def retire(car: Block) -> None:
    """Retire the cars that are wrecked, dry or no longer finite."""
    worn = where(
        car.damage * car.suffers > MAX_DAMAGE, WRECKED, where(car.fuel_l <= 0.0, OUT_OF_FUEL, 0.0)
    )
    finite = abs(car.x_m) + abs(car.y_m) + abs(car.z_m) < 1e9
    car.retired = where(car.retired > 0.0, car.retired, where(finite, worn, NOT_FINITE))


@inline
def tow(car: Block, barrier_m: Vector) -> None:
    """Take retired cars off the track once they have stopped. Nothing hits them from then on."""
    if not seldom(car.retired > 0.0):
        return
    towed = (car.towed_s > 0.0) | ((car.retired > 0.0) & (abs(car.speed_x_m_s) <= _TOWED_M_S))
    car.towed_s += where(towed, TICK_S, 0.0)
    car.speed_x_m_s = where(towed, 0.0, car.speed_x_m_s)
    car.speed_y_m_s = where(towed, 0.0, car.speed_y_m_s)
    car.yaw_rate_rad_s = where(towed, 0.0, car.yaw_rate_rad_s)
    to_go_m = car.half_width_m + barrier_m + _PARKED_M - abs(car.offset_m)
    left_m = copysign(clamp(to_go_m, 0.0, _SWING_M_S * TICK_S), car.offset_m)
    track_cos, track_sin = track_direction(car)
    swinging = car.towed_s > _LIFTING_S
    car.x_m = where(swinging, car.x_m - left_m * track_sin, car.x_m)
    car.y_m = where(swinging, car.y_m + left_m * track_cos, car.y_m)
