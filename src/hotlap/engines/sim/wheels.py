"""Between per-wheel and per-car vectors."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.vectors import Vector, join, maximum, quarters


@inline
def total(wheels: Vector) -> Vector:
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return (front_right + rear_right) + (front_left + rear_left)


@inline
def largest(wheels: Vector) -> Vector:
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return maximum(maximum(front_right, rear_right), maximum(front_left, rear_left))


@inline
def other_side(wheels: Vector) -> Vector:
    """For each wheel, the value of the other wheel on its axle."""
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return join(front_left, front_right, rear_left, rear_right)


@inline
def other_axle(wheels: Vector) -> Vector:
    """For each wheel, the value of the other wheel on its side."""
    front_right, front_left, rear_right, rear_left = quarters(wheels)
    return join(rear_right, rear_left, front_right, front_left)
