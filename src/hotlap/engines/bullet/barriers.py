"""Each car's barrier: a slab that lies along the nearer one, abreast of the car.

A barrier made of many pieces would catch a sliding body on their seams, and a thin one would let a
fast body through.
"""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array
from hotlap.engines.sensors.state import ControlledCars

HALF_SLAB_M = 6.0, 3.0, 5.0  # Along, across and up.
_NEAR_M = 4.0  # More than a car reaches from its centre, and moves in a tick.
_PARKED_Z_M = -1e5


@inline
def lay_barrier(
    car: ControlledCars, feet_m: Array, length_m: float, centre_m: Array, turn_deg: Array
) -> bool:
    """Set the slab's centre, and its heading, pitch and roll. Returns whether the car is near."""
    count, side = len(feet_m), 1 if car.offset_m[0] > 0.0 else 0
    centre_m[2] = _PARKED_Z_M
    if count == 0:
        return False
    place = car.station_m[0] / length_m * count
    row = min(max(int(place), 0), count - 1)
    here_m, next_m = feet_m[row, side], feet_m[(row + 1) % count, side]
    behind_m, ahead_m = feet_m[row - 1, side], feet_m[(row + 2) % count, side]
    east, north = ahead_m[0] - behind_m[0], ahead_m[1] - behind_m[1]
    size_m = math.sqrt(east * east + north * north)
    # Inside a hairpin the feet crowd together, and may even run backwards.
    track_cos = car.yaw_cos[0] * car.angle_cos[0] - car.yaw_sin[0] * car.angle_sin[0]
    track_sin = car.yaw_sin[0] * car.angle_cos[0] + car.yaw_cos[0] * car.angle_sin[0]
    if east * track_cos + north * track_sin <= 0.9 * size_m:
        east, north, size_m = track_cos, track_sin, 1.0
    out_x, out_y = (1 - 2 * side) * north / size_m, (2 * side - 1) * east / size_m
    x_m = here_m[0] + (place - row) * (next_m[0] - here_m[0])
    y_m = here_m[1] + (place - row) * (next_m[1] - here_m[1])
    if (x_m - car.x_m[0]) * out_x + (y_m - car.y_m[0]) * out_y > _NEAR_M:
        return False
    centre_m[0], centre_m[1] = x_m + out_x * HALF_SLAB_M[1], y_m + out_y * HALF_SLAB_M[1]
    centre_m[2], turn_deg[0] = here_m[2], math.degrees(math.atan2(north, east))
    return True
