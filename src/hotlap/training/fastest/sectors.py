"""A lap cut into sectors, each with its own search.

A corner's genes change little but that corner's time. Scored on it alone, they are found in far
fewer laps than by one search over the whole lap.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.optimise.cmaes import CmaEs
from hotlap.training.fastest.encoding import KNOT_S, LineEncoding
from hotlap.training.fastest.profile import CHANNELS

RUN_ON_S = 4.0  # A sector's time counts until the next braking is over.
OUT_LAP_WEIGHT = 0.05
_FEWEST_KNOTS, _MOST_KNOTS = 8, 14
_TURN_IN_S = 1.5
_LAUNCH_S = 10.0
_STEPS = 0.15, 0.02, 0.05  # Of each channel.
_NEIGHBOURLY_KNOTS = 1.5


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
