"""Programmed gear changes. They go by road speed, which wheelspin does not fool as it does revs."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Record
from hotlap.errors import InputError
from hotlap.validation import Model
from hotlap.world.cars.car import MAX_GEARS
from hotlap.world.cars.catalogue import AnyCar

# Driven wheels slip a little, so the engine meets its limiter before the road speed says so.
_LIMITER_SHARE = 0.94
_DOWNSHIFT_SHARE = 0.88
_MAX_SPEED_M_S = 1e6

Speed = Annotated[float, Field(ge=0, le=_MAX_SPEED_M_S)]
Speeds = Annotated[tuple[Speed, ...], Field(max_length=MAX_GEARS)]


class Gearbox(Model):
    """Entry n of each list is for the change between gears n + 1 and n + 2."""

    top_speeds_m_s: Speeds  # In each gear, at the limiter: this identifies the gearing.
    up_m_s: Speeds
    down_m_s: Speeds

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not len(self.up_m_s) == len(self.down_m_s) == len(self.top_speeds_m_s) - 1:
            raise ValueError("it needs one speed up and one down between each two gears")
        return self


def plan_gearbox(car: AnyCar, known: Gearbox | None = None) -> Gearbox:
    """Shift up where the next gear pulls harder. A plan made for the same gearing is kept."""
    engine, revs_per_m = car.engine, car.revs_per_m
    tops_m_s = car.limiter_rad_s / revs_per_m
    if not tops_m_s.max() <= _MAX_SPEED_M_S:
        raise InputError(f"{car.name}: one of its gear ratios is too near to 0")
    same_gears = known is not None and len(known.top_speeds_m_s) == len(tops_m_s)
    if known is not None and same_gears and np.allclose(known.top_speeds_m_s, tops_m_s, atol=0.01):
        return known
    speeds_m_s = np.linspace(0.5, _LIMITER_SHARE, 100) * tops_m_s[:-1, None]
    this, following = revs_per_m[:-1, None], revs_per_m[1:, None]
    better = following * engine.torque_nm(speeds_m_s * following) > this * engine.torque_nm(
        speeds_m_s * this
    )
    better[:, -1] = True
    up_m_s = speeds_m_s[np.arange(len(speeds_m_s)), better.argmax(axis=1)]
    return Gearbox(
        top_speeds_m_s=tops_m_s.round(3).tolist(),
        up_m_s=up_m_s.round(2).tolist(),
        down_m_s=(up_m_s * _DOWNSHIFT_SHARE).round(2).tolist(),
    )


class ShiftPoints(Record):
    """By present gear."""

    up_m_s: Annotated[Array, (np.float32, (MAX_GEARS + 1,))]
    down_m_s: Annotated[Array, (np.float32, (MAX_GEARS + 1,))]


def shift_points(gearbox: Gearbox) -> tuple[Array, Array]:
    spare = MAX_GEARS - len(gearbox.up_m_s)
    return (
        np.pad(gearbox.up_m_s, (1, spare), constant_values=np.inf),
        np.pad(gearbox.down_m_s, (2, spare - 1), constant_values=-np.inf),
    )


@inline
def choose_gear(points: ShiftPoints, gear: int, speed_m_s: float) -> int:
    if not 1 <= gear <= MAX_GEARS:
        return 1
    if speed_m_s > points.up_m_s[gear]:
        return gear + 1
    return gear - 1 if speed_m_s < points.down_m_s[gear] else gear
