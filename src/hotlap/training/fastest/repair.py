"""Mending a lap by rule: slow down before each fault, and keep away from the edge there.

It takes a few laps where a blind search would take hundreds.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.policies.line import SPEED
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.profile import BRAKING, CORNERING, SHIFT, Grip

_AFTERMATH_S = 3.0  # What follows a fault this soon is put down to it.
_FIRST_SHARE, _GROWTH, _LARGEST_SHARE, _FORGETTING = 0.006, 1.7, 0.08, 0.9
_FADE_PER_SHARE, _STUBBORN_REPEATS = 5.0, 3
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


def knot_of(encoding: LineEncoding, fault: Fault) -> float:
    return encoding.cells["knot"][int(fault.place_m // encoding.cell_m) % len(encoding.cells)]


def repair(
    encoding: LineEncoding,
    local: Array,
    grip: Grip,
    faults: Sequence[Fault],
    shares: Sequence[float],
) -> None:
    """Lower the speeds by each fault's share. Faults in one place count once."""
    count, targets_m_s = encoding.knots, encoding.table(local, grip)[:, SPEED]
    slower, earlier, left_m, right_m = np.zeros((4, count))
    for fault, share in zip(faults, shares, strict=True):
        knot = knot_of(encoding, fault)
        # A car at full throttle is slower than its target, which must first come down to it.
        target_m_s = np.interp(knot, encoding.cells["knot"], targets_m_s)
        slack = math.log(target_m_s / max(fault.speed_m_s, 1.0))
        slack = min(max(slack, 0.0), _MAX_SLACK) * min(share / _FULL_SLACK_SHARE, 1.0)
        if fault.too_fast:
            slower = np.maximum(slower, (share + slack) * _bump(count, knot - 1, 1.5))
            earlier = np.maximum(earlier, share * _bump(count, knot - 3, 2))
        left_m = np.maximum(left_m, fault.move_m * _bump(count, knot - 0.3, 1.2))
        right_m = np.maximum(right_m, -fault.move_m * _bump(count, knot - 0.3, 1.2))
    local[:, SHIFT] += left_m - right_m
    local[:, CORNERING] -= slower
    local[:, BRAKING] -= earlier


class Mender:
    """Repairs that grow where faults come back, and fall back on the smooth first line there.

    A searched line aims off the road where the car slides wide, so a slowed car would follow it.
    """

    def __init__(self, encoding: LineEncoding, grip: Grip) -> None:
        self._encoding, self._grip = encoding, grip
        self._repeats = np.zeros(encoding.knots)

    def mend(self, local: Array, faults: Sequence[Fault]) -> None:
        count, knots = len(local), [knot_of(self._encoding, fault) for fault in faults]
        repeats = self._repeats[np.array(knots, int)]
        shares = np.minimum(_FIRST_SHARE * _GROWTH**repeats, _LARGEST_SHARE)
        fading = np.zeros(count)
        for knot, share in zip(knots, shares, strict=True):
            fading = np.maximum(fading, _FADE_PER_SHARE * share * _bump(count, knot - 1, 2.5))
        local[:, SHIFT] *= 1 - fading
        # What looks like a cut corner may be a slide, or a flight, from the bend before.
        faults = [
            fault._replace(too_fast=fault.too_fast or repeat > _STUBBORN_REPEATS)
            for fault, repeat in zip(faults, repeats.tolist(), strict=True)
        ]
        repair(self._encoding, local, self._grip, faults, shares.tolist())
        near = np.max([_bump(count, knot, 2) for knot in knots], axis=0)
        self._repeats = self._repeats * _FORGETTING + near
