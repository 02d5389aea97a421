"""Branch-free maths on vectors. Library calls would run one lane at a time."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.vectors import (
    Operand,
    Vector,
    copysign,
    floor,
    maximum,
    minimum,
    rough_inverse_root,
    where,
)

TURN_RAD = 2 * math.pi


@inline
def clamp(x: Vector, low: Operand, high: Operand) -> Vector:
    """`x` within its bounds; NaN becomes `low`."""
    return minimum(maximum(x, low), high)


@inline
def inverse_root(x: Vector) -> Vector:
    """1 / sqrt(x) within 0.07%, in half the time, by one Newton step with Kadlec's constants."""
    guess = rough_inverse_root(x)
    return (0.703952253 * guess) * (2.38924456 - (x * guess) * guess)


@inline
def wrap_angle(angle_rad: Vector) -> Vector:
    """The same direction within -pi..pi."""
    return angle_rad - TURN_RAD * floor(angle_rad * (1 / TURN_RAD) + 0.5)


@inline
def small_sin(x: Vector) -> Vector:
    """Sine by its series: within 2e-4 up to one radian, and exact to float32 up to a third."""
    square = x * x
    return x + x * square * (square * (1 / 120) - 1 / 6)


@inline
def small_cos(x: Vector) -> Vector:
    """Cosine by its series: within 3e-5 up to one radian."""
    square = x * x
    return 1.0 + square * (square * (1 / 24 - square * (1 / 720)) - 0.5)


@inline
def sin(angle_rad: Vector) -> Vector:
    """Sine of any angle, to float32 precision."""
    x = wrap_angle(angle_rad)
    x = where(abs(x) > math.pi / 2, copysign(math.pi, x) - x, x)
    square = x * x
    tail = square * (1 / 362880 - square * (1 / 39916800)) - 1 / 5040
    return x + x * square * (square * (1 / 120 + square * tail) - 1 / 6)


@inline
def cos(angle_rad: Vector) -> Vector:
    return sin(angle_rad + math.pi / 2)


@inline
def wave(turns: Vector) -> Vector:
    """sin(2 pi turns) within 3e-4, at half the cost of `sin`."""
    x = turns - floor(turns + 0.5)
    square = x * x
    return x * (6.278627 + square * (square * (77.930 - square * 56.086) - 41.0937))


@inline
def atan2(y: Vector, x: Vector) -> Vector:
    """The angle of (x, y), within 1e-6 rad, and with a relative error as small near zero."""
    small, large = minimum(abs(y), abs(x)), maximum(abs(y), abs(x))
    # Turning by an eighth of a circle keeps the ratio below 0.42, where the series is short.
    turned = small > large * math.tan(math.pi / 8)
    ratio = where(turned, small - large, small) / maximum(
        where(turned, small + large, large), 1e-30
    )
    square = ratio * ratio
    tail = square * (1 / 9 + square * (square * (1 / 13) - 1 / 11)) - 1 / 7
    angle = ratio + ratio * square * (square * (1 / 5 + square * tail) - 1 / 3)
    angle = where(turned, angle + math.pi / 4, angle)
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    return copysign(where(x < 0.0, math.pi - angle, angle), y)


@inline
def decay(x: Vector) -> Vector:
    """exp(-x) for x >= 0, within 6e-4."""
    x = minimum(x, 12.0)
    result = 1.0 + x * (x * (1 / 128 - x * (1 / 3072)) - 1 / 8)
    result *= result
    result *= result
    return result * result


@inline
def growth(x: Vector) -> Vector:
    """exp(x) for x >= 0, as the series of exp(x / 8) squared thrice. Its inverse is within 2e-6."""
    eighth = minimum(x, 80.0) * 0.125
    square = eighth * eighth
    high = (1 / 24 + eighth * (1 / 120)) * square + (0.5 + eighth * (1 / 6))
    result = high * square + (1.0 + eighth)
    result *= result
    result *= result
    return result * result
