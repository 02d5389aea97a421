"""A car close behind another has less drag, and the one in front a little less."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import growth
from hotlap.compiled.vectors import Mask, Vector, any_lane, minimum, sqrt, where
from hotlap.engines.sim.block import Block
from hotlap.engines.sim.boxes import Pair
from hotlap.engines.sim.contacts import to_world

_MIN_SPEED_M_S = 10.0
_ALIGNED_COS, _WAKE_COS = math.cos(math.radians(8)), math.cos(math.radians(10))


@inline
def _shelter(car: Block, other: Block, to_other: Pair, gap_m: Vector, together: Mask) -> None:
    speed = to_world(car, Pair(car.speed_x_m_s, car.speed_y_m_s))
    size = gap_m * sqrt(speed.x * speed.x + speed.y * speed.y)
    ahead = (speed.x * to_other.x + speed.y * to_other.y) / size
    behind_other, before_other = together & (ahead > _WAKE_COS), together & (ahead < -_ALIGNED_COS)
    if any_lane(behind_other | before_other):
        wake_m = where(
            behind_other,
            other.spec.wake_s * other.speed_x_m_s,
            0.25 * car.spec.wake_s * car.speed_x_m_s,
        )
        air = 1.0 - where(behind_other, 1.0, 0.15) / growth(gap_m / wake_m)
        sheltered = minimum(air * air, car.drag_share)
        car.drag_share = where(behind_other | before_other, sheltered, car.drag_share)


@inline
def share_slipstream(a: Block, b: Block) -> None:
    aligned = a.yaw_cos * b.yaw_cos + a.yaw_sin * b.yaw_sin > _ALIGNED_COS
    together = aligned & (minimum(a.speed_x_m_s, b.speed_x_m_s) > _MIN_SPEED_M_S)
    if any_lane(together):
        east_m, north_m = b.x_m - a.x_m, b.y_m - a.y_m
        gap_m = sqrt(east_m * east_m + north_m * north_m)
        _shelter(a, b, Pair(east_m, north_m), gap_m, together)
        _shelter(b, a, Pair(-east_m, -north_m), gap_m, together)
