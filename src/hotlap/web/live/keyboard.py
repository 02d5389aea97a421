"""Driving by keys that are only down or up, with the aids that this takes."""

from typing import Any, Literal

import numpy as np

from hotlap.engines.sim.block import TICK_S
from hotlap.policies.chassis import worst_slips_m_s
from hotlap.policies.command import Command, within
from hotlap.policies.field import SCRIPTED
from hotlap.policies.gearbox import choose_gear
from hotlap.rollout.batch import fit_driver
from hotlap.world.cars.catalogue import AnyCar

Key = Literal["up", "down", "left", "right"]

_TURN_S, _CENTRE_S = 0.25, 0.1
# A held key asks for a turn at the limit of grip: this over the speed squared, and some slip.
_TURN_RAD_M2_S2, _SLIP_RAD = 50.0, 0.04
_COUNTER_STEER = 0.4
_STANDING_M_S, _REVERSE_M_S = 1.0, 10.0


class Keyboard:
    def __init__(self, car: AnyCar) -> None:
        self.keys: frozenset[Key] = frozenset()
        self._wheel = 0.0
        # Any driver's seat knows the car's gears and wheels.
        self._seat: Any = np.array([fit_driver(SCRIPTED["brisk"], car).seat]).view(np.recarray)[0]

    def _steer(self, frame: Any) -> float:
        wanted = ("left" in self.keys) - ("right" in self.keys)
        most = TICK_S / (_TURN_S if wanted * self._wheel >= 0 and wanted else _CENTRE_S)
        self._wheel += within(wanted - self._wheel, -most, most)
        speed_m_s, lock_rad = max(frame.speed_x_m_s, 5.0), self._seat.chassis.steer_lock_rad
        wheels_rad = self._wheel * min(_TURN_RAD_M2_S2 / speed_m_s**2 + _SLIP_RAD, lock_rad)
        wheels_rad += _COUNTER_STEER * frame.speed_y_m_s / speed_m_s
        return within(wheels_rad / lock_rad, -1.0, 1.0)

    def command(self, frame: Any) -> Command:
        """Down brakes, and from a standstill reverses."""
        push, speed_m_s = ("up" in self.keys) - ("down" in self.keys), frame.speed_x_m_s
        is_standing = abs(speed_m_s) < _STANDING_M_S
        way = (push or 1) if is_standing else np.sign(speed_m_s)
        spinning_m_s, locking_m_s = worst_slips_m_s(self._seat.chassis, frame, way)
        pedal = 0.0
        if push == way and speed_m_s > -_REVERSE_M_S:
            pedal = within(1.5 - spinning_m_s / (2.0 + 0.04 * abs(speed_m_s)), 0.1, 1.0)
        elif push == -way or is_standing:
            pedal = -within(1.5 - locking_m_s / (0.12 * abs(speed_m_s) + 0.5), 0.1, 1.0)
        gear = choose_gear(self._seat.shifts, frame.gear, speed_m_s) if way > 0 else -1
        return Command(pedal, self._steer(frame), 0.0, gear)
