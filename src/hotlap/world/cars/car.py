"""A car's numbers in SI units. x points forwards and y to the left, from the body's centre."""

import itertools
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from hotlap.validation import Model

GRAVITY_M_S2 = 9.80665
MAX_GEARS = 8
MAX_TORQUE_POINTS = 64

Positive = Annotated[float, Field(ge=1e-6)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Efficiency = Annotated[float, Field(ge=0.01)]
Setup = dict[str, float | str]


class Tyre(Model):
    radius_m: Annotated[float, Field(ge=0.05, le=2)]
    friction: Positive
    stiffness: Annotated[float, Field(ge=1, le=100)]  # Force over peak force, per unit of slip.
    sliding_grip: Share  # Of the peak, at very large slip.
    elasticity: Annotated[float, Field(ge=-5, le=1)]  # The magic formula's E.
    light_load_grip: float
    heavy_load_grip: float
    operating_load_n: Positive


class Damper(Model):
    slow_n_s_m: NotNegative
    fast_n_s_m: NotNegative
    knee_m_s: NotNegative


class Spring(Model):
    """A spring and damper, which move `bellcrank` times as far as their wheel."""

    rate_n_m: NotNegative
    bellcrank: Positive
    travel_m: NotNegative
    packers_m: NotNegative
    bump: Damper
    rebound: Damper


class Wheel(Model):
    y_m: float
    static_load_n: Positive
    ride_height_m: NotNegative
    toe_rad: Annotated[float, Field(ge=-0.5, le=0.5)]
    camber_rad: float
    mass_kg: Positive
    inertia_kg_m2: Positive
    brake_torque_nm: NotNegative  # At full pedal.
    tyre: Tyre
    spring: Spring


class Differential(Model):
    kind: Literal["none", "free", "limited slip", "viscous coupler", "spool"]
    ratio: Positive
    max_slip: NotNegative
    locking_torque_nm: Positive
    locking_brake_torque_nm: Positive
    min_bias: Share
    max_bias: Share
    viscosity_s: NotNegative


class Wing(Model):
    area_m2: NotNegative
    angle_rad: Annotated[float, Field(ge=-1, le=1)]
    x_m: float
    z_m: float


class Axle(Model):
    x_m: float
    inertia_kg_m2: NotNegative
    roll_centre_m: float
    anti_roll_n_m: NotNegative
    ground_effect_kg_m: float  # Downforce per squared speed.
    heave_spring: Spring
    wing: Wing
    differential: Differential
    right: Wheel
    left: Wheel


class Motor(Model):
    idle_rad_s: Positive
    limiter_rad_s: Positive
    max_rad_s: Positive
    inertia_kg_m2: Positive
    braking: NotNegative  # Drag at the highest revs, as a share of the torque there.
    fuel_factor: NotNegative
    # Pairs of rad/s and Nm.
    torque_curve: Annotated[
        tuple[tuple[float, float], ...], Field(min_length=2, max_length=MAX_TORQUE_POINTS)
    ]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(a[0] >= b[0] for a, b in itertools.pairwise(self.torque_curve)):
            raise ValueError("the torque curve's revs must rise from point to point")
        if self.idle_rad_s >= min(self.limiter_rad_s, self.max_rad_s):
            raise ValueError("the tickover must be below the limiter and the highest revs")
        return self

    def torque_nm(self, revs_rad_s: ArrayLike) -> NDArray[np.float64]:
        """The torque at full throttle."""
        revs, torques = zip(*self.torque_curve, strict=True)
        return np.interp(np.asarray(revs_rad_s, float), revs, torques)


class Gear(Model):
    ratio: float
    inertia_kg_m2: NotNegative
    efficiency: Efficiency


class Car(Model):
    """A car with its setup applied. Get one from `load_car`."""

    name: str
    reference: str  # What `load_car` takes to load it again, from any folder.
    setup: Setup  # The values that a setup changed, by path.
    mass_kg: Annotated[float, Field(ge=10, le=100_000)]
    length_m: Positive
    width_m: Positive
    height_m: Positive
    overall_width_m: Positive
    mass_spread: Positive  # Below 1, the mass gathers towards the middle.
    centre_x_m: float  # The centre of gravity.
    centre_y_m: float
    centre_height_m: float  # Above the floor.
    tank_l: Positive
    fuel_l: Positive
    drag_area_m2: NotNegative
    steer_lock_rad: Annotated[float, Field(gt=0, le=1)]
    steer_speed_rad_s: Positive
    layout: Literal["rwd", "fwd", "4wd"]
    engine: Motor
    shift_time_s: NotNegative
    reverse: Gear
    gears: Annotated[tuple[Gear, ...], Field(min_length=1, max_length=MAX_GEARS)]
    centre_differential: Differential
    front: Axle
    rear: Axle

    @model_validator(mode="after")
    def _drivable(self) -> Self:
        if self.front.x_m - self.rear.x_m < 0.1:
            raise ValueError("the front axle must be ahead of the rear axle")
        if any(axle.left.y_m - axle.right.y_m < 0.1 for axle in (self.front, self.rear)):
            raise ValueError("the left wheels must be to the left of the right wheels")
        if self.reverse.ratio >= 0 or any(gear.ratio <= 0 for gear in self.gears):
            raise ValueError("it needs a negative ratio for reverse and positive ones for the rest")
        if self.final_drive.kind == "none":
            raise ValueError(f"its {self.layout.upper()} drivetrain has no differential")
        return self

    @property
    def wheels(self) -> tuple[Wheel, Wheel, Wheel, Wheel]:
        return self.front.right, self.front.left, self.rear.right, self.rear.left

    @property
    def wheel_radii_m(self) -> list[float]:
        return [wheel.tyre.radius_m for wheel in self.wheels]

    @property
    def limiter_rad_s(self) -> float:
        return min(self.engine.limiter_rad_s, self.engine.max_rad_s)

    @property
    def revs_per_m(self) -> NDArray[np.float64]:
        """The engine's radians for a metre of road, in each gear."""
        radius_m = (self.front if self.layout == "fwd" else self.rear).left.tyre.radius_m
        return np.array([gear.ratio for gear in self.gears]) * self.final_drive.ratio / radius_m

    @property
    def final_drive(self) -> Differential:
        """The differential that the gearbox turns."""
        if self.layout == "4wd":
            return self.centre_differential
        return (self.front if self.layout == "fwd" else self.rear).differential
