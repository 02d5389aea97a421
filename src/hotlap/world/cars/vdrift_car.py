"""A car for the Bullet engine, in SI units. x points forwards, y to the left and z up."""

import itertools
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from hotlap.validation import Model
from hotlap.world.algebra import least_solution, solve
from hotlap.world.cars import car

MAX_WINGS = 16

Floats = NDArray[np.float64]
Coordinate = Annotated[float, Field(ge=-20, le=20)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Lean = Annotated[float, Field(ge=-0.5, le=0.5)]
Ratio = Annotated[float, Field(ge=0.01, le=100)]


class Pacejka(Model):
    """The 1989 Magic Formula's coefficients, for loads in kN and slip in percent or degrees."""

    lateral: Annotated[tuple[float, ...], Field(min_length=13, max_length=13)]  # a0-a10, a111, a112
    longitudinal: Annotated[tuple[float, ...], Field(min_length=11, max_length=11)]  # b0-b10
    combining: tuple[float, float, float, float]  # gx1, gx2, gy1, gy2
    rolling_resistance: tuple[car.Share, car.Share]  # At rest, and per squared speed.
    tread: car.Share

    @model_validator(mode="after")
    def _grips(self) -> Self:
        a, b = self.lateral, self.longitudinal
        if min(a[0], a[2], a[3], a[4], b[0], b[2], b[3] + b[4]) <= 0:
            raise ValueError("a0, a2, a3, a4, b0, b2 and b3 + b4 must be above 0")
        if abs(b[5]) > 1:
            raise ValueError("b5 must be from -1 to 1")
        return self


class VDriftWheel(Model):
    """A wheel, with its tyre, brake, spring and damper."""

    hub_m: Point  # With the car at rest.
    radius_m: Annotated[float, Field(ge=0.05, le=2)]
    inertia_kg_m2: Annotated[float, Field(ge=0.001)]
    camber_rad: Lean  # The top leans left.
    toe_rad: Lean  # It points left.
    ackermann_rad: Lean
    lock_rad: Annotated[float, Field(ge=-1.2, le=1.2)]
    brake_torque_nm: car.NotNegative
    spring_n_m: Annotated[float, Field(gt=0, le=2e6)]
    anti_roll_n_m: Annotated[float, Field(ge=0, le=2e6)]
    damper_n_s_m: car.NotNegative
    travel_m: Annotated[float, Field(ge=0, le=1)]
    drive_ratio: car.NotNegative  # Its share of the gearbox's torque, times the final drive.
    tyre: Pacejka


class VDriftWing(Model):
    position_m: Point
    drag_area_m2: Annotated[float, Field(ge=0, le=100)]
    lift_area_m2: Annotated[float, Field(ge=-100, le=100)]


class VDriftMotor(Model):
    idle_rad_s: car.Positive
    limiter_rad_s: Annotated[float, Field(gt=0, le=10_000)]
    inertia_kg_m2: Annotated[float, Field(ge=0.001)]
    drag_nm: tuple[float, float, float]  # Coefficients of 1, rad/s and its square.
    # Pairs of rad/s and Nm.
    torque_curve: Annotated[
        tuple[tuple[car.NotNegative, car.NotNegative], ...],
        Field(min_length=2, max_length=car.MAX_TORQUE_POINTS),
    ]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(a[0] >= b[0] for a, b in itertools.pairwise(self.torque_curve)):
            raise ValueError("the torque curve's revs must rise from point to point")
        if self.idle_rad_s >= self.limiter_rad_s:
            raise ValueError("start-rpm must be below rpm-limit")
        return self

    def torque_nm(self, revs_rad_s: ArrayLike) -> Floats:
        """The torque at full throttle: a natural cubic spline, level past its ends."""
        knots, torques = np.array(self.torque_curve).T
        gaps = np.diff(knots)
        system = np.diag(2 * (gaps[1:] + gaps[:-1]))
        system += np.diag(gaps[1:-1], 1) + np.diag(gaps[1:-1], -1) if len(gaps) > 2 else 0
        bends = np.pad(solve(system, 6 * np.diff(np.diff(torques) / gaps)), 1)
        revs = np.clip(np.asarray(revs_rad_s, float), knots[0], knots[-1])
        at = np.clip(np.searchsorted(knots, revs) - 1, 0, len(gaps) - 1)
        t = (revs - knots[at]) / gaps[at]
        sag = t * (1 - t) * ((2 - t) * bends[at] + (1 + t) * bends[at + 1]) * gaps[at] ** 2 / 6
        return np.maximum(np.interp(revs, knots, torques) - sag, 0.0)


class AntiSlip(NamedTuple):
    """The differentials' greatest locking torques."""

    front_nm: car.NotNegative
    rear_nm: car.NotNegative
    centre_nm: car.NotNegative


class VDriftCar(Model):
    """One of VDrift's cars, from `load_car`. Positions are from the centre of mass."""

    name: str
    reference: str  # What `load_car` takes to load it again, from any folder.
    mass_kg: Annotated[float, Field(ge=50, le=100_000)]
    inertia_kg_m2: tuple[car.Positive, car.Positive, car.Positive]
    hull_m: Annotated[tuple[tuple[Point, car.Positive], ...], Field(min_length=1, max_length=64)]
    wings: Annotated[tuple[VDriftWing, ...], Field(max_length=MAX_WINGS)]
    engine: VDriftMotor
    clutch_torque_nm: car.Positive
    shift_time_s: Annotated[float, Field(ge=0, le=10)]
    reverse: Annotated[float, Field(ge=-100, le=-0.01)]
    gears: Annotated[tuple[Ratio, ...], Field(min_length=1, max_length=car.MAX_GEARS)]
    anti_slip: AntiSlip
    fuel_l: car.NotNegative
    # Front right, front left, rear right, rear left.
    wheels: tuple[VDriftWheel, VDriftWheel, VDriftWheel, VDriftWheel]

    @model_validator(mode="after")
    def _drivable(self) -> Self:
        ahead_m, left_m, _ = np.array([wheel.hub_m for wheel in self.wheels]).T
        if min(*(ahead_m * [1, 1, -1, -1]), *(left_m * [-1, 1, -1, 1])) < 0.05:
            raise ValueError("its centre of mass must lie between its wheels, with y forwards")
        if self.steer_lock_rad <= 0:
            raise ValueError("its front wheels need a `steering` lock above 0")
        return self

    @property
    def setup(self) -> car.Setup:
        """An empty setup, since VDrift has no setup files."""
        return {}

    @property
    def steer_lock_rad(self) -> float:
        return max(wheel.lock_rad for wheel in self.wheels[:2])

    @property
    def width_m(self) -> float:
        return 2 * max(abs(centre_m[1]) + radius_m for centre_m, radius_m in self.hull_m)

    @property
    def wheel_radii_m(self) -> list[float]:
        return [wheel.radius_m for wheel in self.wheels]

    @property
    def limiter_rad_s(self) -> float:
        return self.engine.limiter_rad_s

    @property
    def revs_per_m(self) -> Floats:
        """The engine's radians for a metre of road, in each gear."""
        return np.array(self.gears) * sum(w.drive_ratio / w.radius_m for w in self.wheels)

    @property
    def peak_braking_m_s2(self) -> float:
        """The deceleration if each tyre gave its most on asphalt, under a quarter of the weight."""
        load_kn = self.mass_kg * car.GRAVITY_M_S2 / 4000
        formulas = (wheel.tyre.longitudinal for wheel in self.wheels)
        return sum(load_kn * max(b[1] * load_kn + b[2], 1.0) for b in formulas) / self.mass_kg

    @property
    def load_shares(self) -> Floats:
        """Each wheel's share of the weight, at rest."""
        levers_m = np.array([(1.0, *wheel.hub_m[:2]) for wheel in self.wheels]).T
        return least_solution(levers_m, (1.0, 0.0, 0.0))
