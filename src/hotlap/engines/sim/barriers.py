"""Barriers. As in TORCS they stop a car across the track, and neither slow nor turn it along it."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.vectors import any_lane, copysign, floor, maximum, minimum, where
from hotlap.engines.sim.block import Block
from hotlap.engines.sim.ground import to_track
from hotlap.engines.sim.wheels import largest

# Where a barrier steps inwards, a car is eased along it and not thrown across the road.
_MAX_PUSH_M = 1.0


@inline
def hit_barriers(car: Block) -> None:
    """Put cars back inside the barriers, by their deepest corner."""
    spec = car.spec
    _, offsets_m = to_track(car, spec.corner_x_m, spec.corner_y_m)
    depths_m = abs(offsets_m) - car.barrier_m
    car.scraped_m = 0.0 * car.grip
    if not any_lane(depths_m > 0.0):
        return
    depth_m = largest(depths_m)
    deepest, hit = depths_m == depth_m, depth_m > 0.0
    outwards = copysign(1.0, car.offset_m)
    # The barrier's outward normal, in the car's frame.
    normal_x, normal_y = -outwards * car.angle_sin, outwards * car.angle_cos
    push_m = where(hit, minimum(depth_m, _MAX_PUSH_M), 0.0)
    car.x_m -= push_m * (normal_x * car.yaw_cos - normal_y * car.yaw_sin)
    car.y_m -= push_m * (normal_x * car.yaw_sin + normal_y * car.yaw_cos)
    car.offset_m -= push_m * outwards
    car.scraped_m = push_m

    centre_m_s = car.speed_x_m_s * normal_x + car.speed_y_m_s * normal_y
    swing_m_s = car.yaw_rate_rad_s * (spec.corner_x_m * normal_y - spec.corner_y_m * normal_x)
    closing_m_s = where(
        hit, largest(where(deepest, maximum(centre_m_s + swing_m_s, 0.0), 0.0)), 0.0
    )
    squared = maximum(car.speed_x_m_s * car.speed_x_m_s + car.speed_y_m_s * car.speed_y_m_s, 1.0)
    harm = (
        largest(where(deepest, car.barrier_damage, 0.0))
        * (centre_m_s * centre_m_s)
        * (centre_m_s * centre_m_s)
    )
    car.damage += where(closing_m_s > 0.0, floor(harm / squared), 0.0)
    kick_m_s = closing_m_s * (1.0 + largest(where(deepest, car.barrier_bounce, 0.0)))
    car.speed_x_m_s -= kick_m_s * normal_x
    car.speed_y_m_s -= kick_m_s * normal_y
