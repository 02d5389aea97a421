"""Improving a lap place by place: a search for each sector, and repairs by rule.

A corner's genes change little but that corner's time. Scored on it alone, they are found in far
fewer laps than by one search over the whole lap. A repair slows down before a fault, and keeps away
from the edge there. It takes a few laps where a blind search would take hundreds.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.optimise.cmaes import CmaEs
from hotlap.policies.line import SPEED
from hotlap.training.fastest.encoding import KNOT_S, LineEncoding
from hotlap.training.fastest.profile import BRAKING, CHANNELS, CORNERING, SHIFT, Grip

RUN_ON_S = 4.0  # A sector's time counts until the next braking is over.
OUT_LAP_WEIGHT = 0.05
_FEWEST_KNOTS, _MOST_KNOTS = 8, 14
_TURN_IN_S = 1.5
_LAUNCH_S = 10.0
_STEPS = 0.15, 0.02, 0.05  # Of each channel.
_NEIGHBOURLY_KNOTS = 1.5

_AFTERMATH_S = 3.0  # What follows a fault this soon is put down to it.
_FIRST_SHARE, _GROWTH, _LARGEST_SHARE, _FORGETTING = 0.006, 1.7, 0.08, 0.9
_FADE_PER_SHARE, _STUBBORN_REPEATS = 5.0, 3
_MAX_SLACK, _FULL_SLACK_SHARE = 0.25, 0.03


class Window(NamedTuple):
    """One pass through a sector, in metres from the start line of the first lap."""

    from_m: float
    to_m: float
    weight: float  # Of its time. Mistakes always count.


def _cuts(encoding: LineEncoding) -> list[int]:
    """Once round the lap, shortly before braking, where what came before matters least."""
    count = encoding.knots
    later = np.arange(count) + _TURN_IN_S / KNOT_S
    speeds_m_s = np.interp(later, encoding.cells["knot"], encoding.speeds_m_s, period=count)
    cuts = [int(speeds_m_s.argmax())]
    end = cuts[0] + count
    while end - cuts[-1] >= 2 * _FEWEST_KNOTS:
        last = min(cuts[-1] + _MOST_KNOTS, end - _FEWEST_KNOTS)
        choices = np.arange(cuts[-1] + _FEWEST_KNOTS, last + 1)
        cuts.append(int(choices[speeds_m_s[choices % count].argmax()]))
    return [*cuts, end]


def _windows(encoding: LineEncoding, first: int, end: int, laps: int) -> Iterator[Window]:
    """The timed pass through some knots, and any pass in which the car is still getting away."""
    length_m, launched_m = encoding.track.length_m, encoding.distance_m(_LAUNCH_S / KNOT_S)
    for lap in range(-2, laps + 1):
        # A gene reaches two knots to either side.
        from_m, to_m = encoding.distance_m(np.array([first - 2.5, end])) + lap * length_m
        if laps == 1 and to_m > 0 and from_m < length_m:
            yield Window(from_m, min(to_m, length_m), 1.0)
        elif laps > 1 and 0 < to_m - (laps - 1) * length_m <= length_m:
            yield Window(from_m, to_m, 1.0)
        elif to_m > 0 and from_m < launched_m:
            yield Window(from_m, to_m, OUT_LAP_WEIGHT)


def _first_spread(knots: int) -> Array:
    """Neighbouring knots tend to move together, since a wavy line is a slow one."""
    apart = np.subtract.outer(np.arange(knots), np.arange(knots))
    blur = np.exp(-0.5 * (apart / _NEIGHBOURLY_KNOTS) ** 2) + 0.3 * np.eye(knots)
    return np.kron(blur / np.linalg.norm(blur[knots // 2]), np.diag(_STEPS))


class Sector(NamedTuple):
    knots: Array
    windows: list[Window]
    strategy: CmaEs

    def ask(self) -> Array:
        """Candidates' genes, with a row for each of its knots."""
        return self.strategy.ask().reshape(-1, len(self.knots), CHANNELS)

    def read(self, local: Array) -> None:
        self.strategy.mean = local[self.knots].ravel()

    def write(self, local: Array) -> None:
        local[self.knots] = self.strategy.mean.reshape(-1, CHANNELS)


def cut_sectors(
    encoding: LineEncoding,
    local: Array,
    spreads: Sequence[Array],
    laps: int,
    population: int,
    random: np.random.Generator,
) -> list[Sector]:
    """Their searches start from the genes `local`, and from `spreads` unless that is empty."""
    cuts, sectors = _cuts(encoding), []
    for index, own_random in enumerate(random.spawn(len(cuts) - 1)):
        first, end = cuts[index : index + 2]
        knots = np.arange(first, end) % encoding.knots
        spread = spreads[index] if index < len(spreads) else _first_spread(len(knots))
        steps = np.tile(_STEPS, len(knots))
        strategy = CmaEs(local[knots].ravel(), spread, steps, population, own_random)
        sectors.append(Sector(knots, list(_windows(encoding, first, end, laps)), strategy))
    return sectors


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
        stubborn = zip(faults, (repeats > _STUBBORN_REPEATS).tolist(), strict=True)
        faults = [fault._replace(too_fast=True) if again else fault for fault, again in stubborn]
        repair(self._encoding, local, self._grip, faults, shares.tolist())
        near = np.max([_bump(count, knot, 2) for knot in knots], axis=0)
        self._repeats = self._repeats * _FORGETTING + near
