"""Tyres with combined slip and load sensitivity."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import inverse_root, small_cos, small_sin
from hotlap.compiled.memory import rows
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Vector, copysign, join, maximum, minimum, quarters, sqrt, where
from hotlap.engines.sim.block import STEPS_PER_STRIDE, TYRE_TERMS, Block, Spec
from hotlap.engines.sim.ground import surface
from hotlap.world.cars.car import Tyre

MAX_SLIP = 1.5
SKID_GAIN = 0.3  # At TORCS's semi-pro level, as under SCR, a sliding tyre gains this much grip.
_CREEP_M_S = 0.05
# The part of a stride by which its slip is taken ahead: to its middle, less TORCS's lag of a step.
_LEAD = 0.5 - 1 / STEPS_PER_STRIDE
# The square of this cubic is exp(-x) within 0.003 from 0.3 up, if x is held to `FULL_FADE`.
FADE_TERMS, FULL_FADE = np.array([0.99680418, -0.47925826, 0.09732928, -0.00776888]), 5.3


def magic_formula(tyre: Tyre, slip: Array) -> Array:
    """Force over peak force, by Pacejka's formula with TORCS's gain in a skid."""
    shape, slip = 2 - 2 * math.asin(tyre.sliding_grip) / math.pi, np.minimum(slip, MAX_SLIP)
    scaled = tyre.stiffness / shape * slip
    curve = np.sin(shape * np.arctan(scaled - tyre.elasticity * (scaled - np.arctan(scaled))))
    return curve * (1 + SKID_GAIN * slip)


@functools.lru_cache(maxsize=256)
def fit_tyre_curve(tyre: Tyre) -> tuple[float, Array]:
    """s0 and a polynomial P with force / slip = P(u) / MAX_SLIP, where u = 1 / hypot(slip, s0).

    Unlike a rational fit, this one is linear least squares and can have no poles.
    """
    soft, knee = min(1.6 / tyre.stiffness, 0.2), min(5 / tyre.stiffness, 1.0)
    slip = np.concatenate([np.linspace(1e-4, knee, 100), np.geomspace(knee, MAX_SLIP, 100)])
    wanted = magic_formula(tyre, slip) / slip * MAX_SLIP
    u, weights = 1 / np.hypot(slip, soft), 1 / abs(wanted).clip(min=0.1)
    return soft, polynomial.polyfit(u, wanted, TYRE_TERMS - 1, w=weights)


class Contact(NamedTuple):
    """Each tyre's patch during one stride, in its wheel's frame."""

    cos: Vector
    sin: Vector
    along_m_s: Vector
    across_m_s: Vector
    per_speed: Vector
    # The slip along the wheel is `locked_slip` less `slip_per_spin` times the spin. The first
    # grows in each step as the car speeds up: a jump in each stride would set the wheel ringing.
    locked_slip: Vector
    slip_per_step: Vector
    slip_per_spin: Vector
    other_slip_squared: Vector
    friction: Vector


@inline
def _wheel_headings(spec: Spec, steer_rad: Vector) -> tuple[Vector, Vector]:
    """Cosines and sines. By Ackermann's steering the outer wheel turns less than the inner one."""
    outer_rad = steer_rad / (1.0 + abs(steer_rad) * spec.ackermann)
    right_rad, left_rad, _, _ = quarters(spec.toe_rad)
    right_rad += where(steer_rad > 0.0, outer_rad, steer_rad)
    left_rad += where(steer_rad > 0.0, steer_rad, outer_rad)
    cos, sin = quarters(spec.toe_cos), quarters(spec.toe_sin)
    return (
        join(small_cos(right_rad), small_cos(left_rad), cos[2], cos[3]),
        join(small_sin(right_rad), small_sin(left_rad), sin[2], sin[3]),
    )


@inline
def touch_ground(car: Block, steer_rad: Vector) -> Contact:
    spec = car.spec
    cos, sin = _wheel_headings(spec, steer_rad)
    yaw_rate_rad_s = car.yaw_rate_rad_s + _LEAD * car.yaw_gain_rad_s
    forward_m_s = car.speed_x_m_s - yaw_rate_rad_s * spec.wheel_y_m
    left_m_s = (car.speed_y_m_s + _LEAD * car.gain_y_m_s) + yaw_rate_rad_s * spec.wheel_x_m
    along_m_s, across_m_s = forward_m_s * cos + left_m_s * sin, left_m_s * cos - forward_m_s * sin
    per_along = 1.0 / maximum(abs(along_m_s + 0.5 * car.gain_x_m_s), _CREEP_M_S)
    per_speed = 1.0 / sqrt(forward_m_s * forward_m_s + (left_m_s * left_m_s + _CREEP_M_S**2))
    side_slip = across_m_s * per_speed
    return Contact(
        cos,
        sin,
        along_m_s,
        across_m_s,
        per_speed,
        along_m_s * per_along,
        (car.gain_x_m_s * (1 / STEPS_PER_STRIDE)) * per_along,
        spec.radius_m * per_along,
        side_slip * side_slip + spec.soft_slip_squared,
        surface(car).friction * car.grip,
    )


@inline
def _friction(spec: Spec, load_n: Vector) -> Vector:
    """A tyre's peak force over its load, which falls as the load grows."""
    (a, b, c, d), load_n = rows(spec.light_friction_terms), minimum(load_n, spec.heaviest_load_n)
    root = a + load_n * (b + load_n * (c + load_n * d))
    return spec.heavy_friction + root * root


@inline
def grip(
    car: Block, contact: Contact, step: int, spin_rad_s: Vector, load_n: Vector
) -> tuple[Vector, Vector]:
    """Each tyre's force per unit of slip in a step of the stride, and its force backwards."""
    a, b, c, d, e, f, g = rows(car.spec.tyre_terms)
    slip = (contact.locked_slip + contact.slip_per_step * step) - spin_rad_s * contact.slip_per_spin
    per_slip = inverse_root(slip * slip + contact.other_slip_squared)
    peak_n = load_n * contact.friction * _friction(car.spec, load_n)
    # Past `MAX_SLIP` the force grows no more.
    u, scale_n = maximum(per_slip, 1 / MAX_SLIP), minimum(per_slip, 1 / MAX_SLIP) * peak_n
    square = u * u
    # In pairs, which halves the chain of dependent instructions.
    curve = ((a + b * u) + square * (c + d * u)) + (square * square) * ((e + f * u) + square * g)
    return scale_n * curve, (scale_n * slip) * curve


@inline
def tyre_forces_n(car: Block, contact: Contact) -> tuple[Vector, Vector]:
    """The forward and leftward forces on the body, from a stride's sums of what `grip` gave.

    Near a standstill the true forces would reverse the body's motion within the stride.
    """
    stable_n_s_m = car.spec.stable_tyre_n_s_m
    back_n = (car.drags_n - 0.5 * car.raw_drag_n) * (1 / STEPS_PER_STRIDE)
    held_n = minimum(abs(back_n), stable_n_s_m * abs(contact.along_m_s))
    back_n = where(car.spin_rad_s == 0.0, copysign(held_n, contact.along_m_s), back_n)
    across_n_s_m = minimum(car.rates_n * contact.per_speed * (1 / STEPS_PER_STRIDE), stable_n_s_m)
    right_n = across_n_s_m * contact.across_m_s
    return (
        right_n * contact.sin - back_n * contact.cos,
        -back_n * contact.sin - right_n * contact.cos,
    )
