"""SCR's noise on the range finders.

A draw follows from the car's key, its clock and its place. So sensing twice changes nothing, and a
car's noise depends on neither its lane nor the other cars.
"""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.random import nth_bits
from hotlap.compiled.records import Array
from hotlap.engines.sensors.beams import OFF_TRACK, Fans
from hotlap.engines.sensors.observation import OPPONENT_RANGE_M, SECTORS, Observation

# Standard deviations, as shares of the true reading.
BEAM_NOISE, OPPONENT_NOISE, FOCUS_NOISE = 0.1, 0.02, 0.01
SCR_RANGE_M = 200.0

_QUANTILES = 4096
_NORMAL = np.array([NormalDist().inv_cdf((k + 0.5) / _QUANTILES) for k in range(_QUANTILES)])
_SPARE_BITS = np.uint64(52)  # Of 64, beside those that choose a quantile.


def noise_keys(seeds: ArrayLike, numbers: ArrayLike = 0) -> Array:
    """A `Fans.noise_key` for each numbered use of a seed. A float holds it whole."""
    bits = nth_bits(np.array(seeds, np.uint64, ndmin=1), np.array(numbers, np.uint64, ndmin=1))
    return 1.0 + (bits >> np.uint64(12))


@inline
def _normal(stream: np.uint64, number: int) -> float:
    return _NORMAL[nth_bits(stream, np.uint64(number)) >> _SPARE_BITS]


@inline
def _blur(fan: Fans, seen: Observation, lane: int, is_alone: bool) -> None:
    place = int(1e3 * seen.station_m[lane]) + (int(1e4 * seen.track_position[lane]) << 32)
    stream = nth_bits(np.uint64(fan.noise_key[lane]), np.uint64(round(1e3 * seen.time_s[lane])))
    stream = nth_bits(stream, np.uint64(place))
    # A driver with a shorter range cuts off what a server has already made noisy.
    most_m = fan.sight_m[lane] if fan.sight_m[lane] < SCR_RANGE_M else np.inf
    for beam in range(fan.count):
        if seen.beams_m[beam, lane] != OFF_TRACK:
            factor = 1.0 + BEAM_NOISE * _normal(stream, SECTORS + beam)
            seen.beams_m[beam, lane] = min(seen.beams_m[beam, lane] * factor, most_m)
    for sector in range(SECTORS if fan.sees_cars[lane] else 0):
        exact_m = OPPONENT_RANGE_M if is_alone else seen.opponents_m[sector, lane]
        seen.opponents_m[sector, lane] = exact_m * (1.0 + OPPONENT_NOISE * _normal(stream, sector))


@kernel
def add_noise(fans: Array, observations: Array, is_alone: bool) -> None:
    """Make fresh observations noisy. Nothing refreshes the opponent sensors of a car that
    `is_alone`, so those start from their range."""
    for index in range(len(fans)):
        for lane in range(len(fans[index].noise_key)):
            if fans[index].noise_key[lane] and not fans[index].is_exact[lane]:
                _blur(fans[index], observations[index], lane, is_alone)
