"""The other cars of a race: the nearest in each of SCR's sectors, and who is ahead."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array

SECTORS = 36
OPPONENT_RANGE_M = 200.0


def sector_of(bearing_deg: float) -> int:
    """The sector that holds a bearing, which is clockwise from the nose."""
    return int((bearing_deg + 180) // (360 / SECTORS)) % SECTORS


@inline
def sense_opponents(race: Array, own: int, lane: int, nearest_m: Array) -> None:
    """Distances between centres. Sectors run clockwise from behind, so 17 and 18 are ahead."""
    car = race[own]
    for sector in range(SECTORS):
        nearest_m[sector] = OPPONENT_RANGE_M
    for other in range(len(race)):
        east_m = race[other].x_m[lane] - car.x_m[lane]
        north_m = race[other].y_m[lane] - car.y_m[lane]
        distance_m = math.sqrt(east_m * east_m + north_m * north_m)
        if other != own and distance_m < OPPONENT_RANGE_M:
            turns = (car.yaw_rad[lane] - math.atan2(north_m, east_m)) / math.tau + 0.5
            sector = int((turns - math.floor(turns)) * SECTORS) % SECTORS
            nearest_m[sector] = min(nearest_m[sector], distance_m)
