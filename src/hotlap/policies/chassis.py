"""The little that a programmed driver knows of its car."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Float32, Int32, Record
from hotlap.engines.sensors.frame import Frame


class Chassis(Record):
    steer_lock_rad: Float32
    top_gear: Int32
    radii_m: Annotated[Array, (np.float32, (4,))]


@inline
def worst_slips_m_s(chassis: Chassis, frame: Frame, direction: float) -> tuple[float, float]:
    """By how much the fastest tread outruns the car, and the slowest lags it."""
    spinning_m_s = locking_m_s = 0.0
    for wheel in range(4):
        tread_m_s = frame.spin_rad_s[wheel] * chassis.radii_m[wheel]
        slip_m_s = direction * (tread_m_s - frame.speed_x_m_s)
        spinning_m_s, locking_m_s = max(spinning_m_s, slip_m_s), max(locking_m_s, -slip_m_s)
    return spinning_m_s, locking_m_s
