"""Tyres with combined slip and load sensitivity.

A tyre is stiff enough to need steps of a millisecond or two. So in each substep it stands as a
damper between tread and ground, whose rate gives the true force at the present slip, and the
wheel's spin is solved against that damper implicitly.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from hotlap.cars.car import Tyre
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import decay, small_cos, small_sin
from hotlap.compiled.memory import row
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Vector, join, maximum, minimum, quarters, sqrt, where
from hotlap.engines.sim.block import TYRE_TERMS, Block, Spec

MAX_SLIP = 1.5
SKID_GAIN = 0.3  # At TORCS's semi-pro level, as under SCR, a sliding tyre gains this much grip.
_CREEP_M_S = 0.5


def magic_formula(tyre: Tyre, slip: Array) -> Array:
    """Force over peak force, by Pacejka's formula."""
    shape = 2 - 2 * math.asin(tyre.sliding_grip) / math.pi
    scaled = tyre.stiffness / shape * slip
    return np.sin(shape * np.arctan(scaled - tyre.elasticity * (scaled - np.arctan(scaled))))


@functools.lru_cache(maxsize=256)
def fit_tyre_curve(tyre: Tyre) -> tuple[float, Array]:
    """k and a polynomial P with force / slip = w P(w - 1/2), where w = 1 / (1 + k slip).

    Unlike a rational fit, this one is linear least squares and can have no poles.
    """
    scale = tyre.stiffness / 3
    w = np.linspace(1 / (1 + scale * MAX_SLIP), 0.9999, 200)
    slip = (1 / w - 1) / scale
    wanted = magic_formula(tyre, slip) / slip / w
    return scale, np.polynomial.polynomial.polyfit(w - 0.5, wanted, TYRE_TERMS - 1, w=1 / wanted)


class Contact(NamedTuple):
    """Each tyre's patch during one substep, in its wheel's frame."""

    cos: Vector
    sin: Vector
    along_m_s: Vector
    across_m_s: Vector
    along_n_s_m: Vector
    across_n_s_m: Vector
    limit_n: Vector


@inline
def _force_per_slip(spec: Spec, w: Vector) -> Vector:
    u, terms = w - 0.5, spec.tyre_terms
    square = u * u
    # In pairs, which halves the chain of dependent instructions.
    low = (row(terms, 0) + row(terms, 1) * u) + (row(terms, 2) + row(terms, 3) * u) * square
    high = (row(terms, 4) + row(terms, 5) * u) + (row(terms, 6) + row(terms, 7) * u) * square
    return w * (low + high * (square * square))


@inline
def peak_force_n(spec: Spec, load_n: Vector) -> Vector:
    extra = spec.light_friction_gain * decay(spec.friction_fade_per_n * load_n)
    return load_n * (spec.heavy_friction + extra)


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
def touch_ground(car: Block, steer_rad: Vector, peak_n: Vector, step_s: Vector) -> Contact:
    spec = car.spec
    cos, sin = _wheel_headings(spec, steer_rad)
    forward_m_s = car.speed_x_m_s - car.yaw_rate_rad_s * spec.wheel_y_m
    left_m_s = car.speed_y_m_s + car.yaw_rate_rad_s * spec.wheel_x_m
    along_m_s, across_m_s = forward_m_s * cos + left_m_s * sin, left_m_s * cos - forward_m_s * sin
    rolling_m_s = maximum(abs(along_m_s), _CREEP_M_S)
    speed_m_s = maximum(sqrt(forward_m_s * forward_m_s + left_m_s * left_m_s), _CREEP_M_S)
    per_along, per_speed = 1.0 / rolling_m_s, 1.0 / speed_m_s
    spin_slip = (along_m_s - car.spin_rad_s * spec.radius_m) * per_along
    side_slip = across_m_s * per_speed
    slip = sqrt(spin_slip * spin_slip + side_slip * side_slip)
    capped = minimum(slip, MAX_SLIP)
    limit_n = peak_n * (1.0 + SKID_GAIN * capped)
    w = 1.0 / (1.0 + spec.tyre_slip_scale * capped)
    rate_n = limit_n * (MAX_SLIP / maximum(slip, MAX_SLIP)) * _force_per_slip(spec, w)
    # Near a standstill the true rate would reverse the body's motion within one substep.
    stable_n_s_m = spec.tyre_mass_kg * (1.0 / step_s)
    along_n_s_m = minimum(rate_n * per_along, stable_n_s_m)
    across_n_s_m = minimum(rate_n * per_speed, stable_n_s_m)
    return Contact(cos, sin, along_m_s, across_m_s, along_n_s_m, across_n_s_m, limit_n)


@inline
def tyre_forces_n(car: Block, contact: Contact, step_s: Vector) -> tuple[Vector, Vector]:
    """The forward and leftward forces on the body, at the wheels' new spin."""
    radius_m = car.spec.radius_m
    along_n = contact.along_n_s_m * (car.spin_rad_s * radius_m - contact.along_m_s)
    across_n = -contact.across_n_s_m * contact.across_m_s
    # A sudden torque can ask the damper for more than the tyre has; the rest goes into the wheel.
    held = minimum(contact.limit_n / sqrt(along_n * along_n + across_n * across_n), 1.0)
    car.spin_rad_s += along_n * (1.0 - held) * (radius_m * step_s / car.inertia_kg_m2)
    return (
        held * (along_n * contact.cos - across_n * contact.sin),
        held * (along_n * contact.sin + across_n * contact.cos),
    )
