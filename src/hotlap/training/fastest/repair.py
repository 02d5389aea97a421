"""Mending a lap by rule: slow down before each fault, and keep away from the edge there.

It takes a few laps where a blind search would take hundreds.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.driving.line import SPEED
from hotlap.training.fastest.blueprint import Blueprint
from hotlap.training.fastest.profile import BRAKING, CORNERING, SHIFT, Grip

_AFTERMATH_S = 3.0  # What follows a fault this soon is put down to it.
_MAX_SLACK, _FULL_SLACK_SHARE = 0.25, 0.03


class Fault(NamedTuple):
    """Where a car left the road or took damage."""

    place_m: float
    speed_m_s: float
    move_m: float = 0.0  # To the left.
    too_fast: bool = True  # Slowing a car that cuts a corner would make it cut more.


def onsets(times_s: Array, faulty: Array) -> Iterator[int]:
    found = np.flatnonzero(faulty)
    return iter(found[np.diff(times_s[found], prepend=-math.inf) > _AFTERMATH_S].tolist())


def _bump(count: int, centre: float, width: float) -> Array:
    apart = (np.arange(count) - centre + count / 2) % count - count / 2
    return np.exp(-0.5 * (apart / width) ** 2)


def repair(
    blueprint: Blueprint, local: Array, grip: Grip, faults: Sequence[Fault], share: float
) -> None:
    """Lower the speeds by `share`. Faults in one place count once."""
    count, targets_m_s = blueprint.knots, blueprint.table(local, grip)[:, SPEED]
    slower, earlier, left_m, right_m = np.zeros((4, count))
    for fault in faults:
        cell = int(fault.place_m // blueprint.cell_m) % len(blueprint.cells)
        knot = blueprint.cells["knot"][cell]
        # A car at full throttle is slower than its target, which must first come down to it.
        slack = math.log(targets_m_s[cell] / max(fault.speed_m_s, 1.0))
        slack = min(max(slack, 0.0), _MAX_SLACK) * min(share / _FULL_SLACK_SHARE, 1.0)
        if fault.too_fast:
            slower = np.maximum(slower, (share + slack) * _bump(count, knot - 1, 1.5))
            earlier = np.maximum(earlier, share * _bump(count, knot - 3, 2))
        left_m = np.maximum(left_m, fault.move_m * _bump(count, knot - 0.3, 1.2))
        right_m = np.maximum(right_m, -fault.move_m * _bump(count, knot - 0.3, 1.2))
    local[:, SHIFT] += left_m - right_m
    local[:, CORNERING] -= slower
    local[:, BRAKING] -= earlier
