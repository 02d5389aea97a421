"""Plans that a genotype cannot give: ovals, turns whose radius changes, and chicanes.

Each keeps the total of its turning, and then the straights are stretched until the lap closes.
"""

import math

import numpy as np
from numpy.random import Generator

from hotlap.world.breeding.layout import MIN_START_STRAIGHT_M, Layout

Part = tuple[float, float]  # A length in m, and a curvature to the left.

_LEAST_STRAIGHT_M, _CLOSED_M = 2.0, 1e-6
_SPIRAL_CHANCE, _SPIRAL_STEP_RAD, _MOST_STEPS = 0.5, 0.12, 16
_HOOK_CHANCE, _FAST_BEND_M = 0.2, (30.0, 200.0)
_FAST_RADII_M, _SLOW_RADII_M = (60.0, 400.0), (9.0, 60.0)
# A spiral's radius at its entry, middle and exit, as shares of the turn's own.
_LEAST_SHARES, _MOST_SHARES = (0.6, 0.55, 0.6), (4.0, 1.5, 3.0)
_CHICANE_CHANCE, _CHICANE_ROOM = 0.55, 0.8
_CHICANE_RADII_M, _SWERVE_M = (14.0, 500.0), (6.0, 45.0)
_OVAL_RADII_M, _OVAL_STRAIGHTS_M = (80.0, 500.0), (200.0, 1100.0)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def closed(parts: list[Part]) -> Layout | None:
    """The lap that these parts make if each straight is stretched as little as may be."""
    lengths_m, curvatures = np.array(parts).T
    turns_rad = lengths_m * curvatures
    middles_rad = turns_rad.cumsum() - turns_rad / 2
    ways = np.array([np.cos(middles_rad), np.sin(middles_rad)])
    gap_m = ways @ (lengths_m * np.sinc(turns_rad / math.tau))
    give = np.where(curvatures == 0, np.sqrt(lengths_m), 0.0)
    stretch_m = give * np.linalg.lstsq(ways * give, -gap_m)[0]
    lengths_m = lengths_m + stretch_m
    is_closed = np.abs(gap_m + ways @ stretch_m).max() < _CLOSED_M
    has_grid = lengths_m[0] + lengths_m[-1] >= MIN_START_STRAIGHT_M
    if not (is_closed and has_grid and lengths_m[curvatures == 0].min() >= _LEAST_STRAIGHT_M):
        return None
    return Layout((0.0, 0.0, 0.0), list(zip(lengths_m.tolist(), curvatures.tolist(), strict=True)))


def opened_out(parts: list[Part], tightest_m: float) -> list[Part]:
    """The same turns, with no radius under this."""
    stretches = (max(abs(curvature) * tightest_m, 1.0) for _, curvature in parts)
    return [(length_m * x, bend / x) for (length_m, bend), x in zip(parts, stretches, strict=True)]


def oval(rng: Generator) -> list[Part]:
    """An anticlockwise lap of three or four turns, which `closed` will close."""
    radius_m, long_m = log_uniform(rng, *_OVAL_RADII_M), rng.uniform(*_OVAL_STRAIGHTS_M)
    if rng.random() < 0.3:
        shares, straights_m = [0.36, 0.28, 0.36], [0.8 * long_m] * 2
    else:
        short_m = log_uniform(rng, 5.0, 0.5 * long_m)
        shares, straights_m = [0.25] * 4, [short_m, long_m, short_m]
    parts = [(0.4 * long_m, 0.0)]
    for share, straight_m in zip(shares, [*straights_m, 0.6 * long_m], strict=True):
        parts += [(share * math.tau * radius_m, 1 / radius_m), (straight_m, 0.0)]
    return parts


def _spiral(length_m: float, curvature: float, rng: Generator) -> list[Part]:
    turn_rad = abs(length_m * curvature)
    steps = min(math.ceil(turn_rad / _SPIRAL_STEP_RAD), _MOST_STEPS)
    logs = rng.uniform(np.log(_LEAST_SHARES), np.log(_MOST_SHARES))
    shares = np.exp(
        np.interp((np.arange(steps) + 0.5) / steps, (0, rng.uniform(0.3, 0.7), 1), logs)
    )
    radii_m = (shares / abs(curvature)).tolist()
    return [(each * turn_rad / steps, math.copysign(1 / each, curvature)) for each in radii_m]


def _hook(length_m: float, curvature: float, rng: Generator) -> list[Part]:
    """A fast bend that hides a slow turn. Now and then the two go opposite ways."""
    turn_rad, way = abs(length_m * curvature), math.copysign(1, curvature)
    fast_m, slow_m = log_uniform(rng, *_FAST_RADII_M), log_uniform(rng, *_SLOW_RADII_M)
    fast_rad = min(rng.uniform(*_FAST_BEND_M) / fast_m, turn_rad / 2)
    fast_rad *= -1 if rng.random() < 0.3 else 1
    fast = abs(fast_rad) * fast_m, math.copysign(1 / fast_m, way * fast_rad)
    return [fast, ((turn_rad - fast_rad) * slow_m, way / slow_m)]


def with_spirals(parts: list[Part], rng: Generator) -> list[Part]:
    """Make most turns tighten, open out, or both."""
    shaped: list[Part] = []
    for length_m, curvature in parts:
        chance = rng.random() if curvature else 1.0
        reshape = _hook if chance < _HOOK_CHANCE else _spiral
        is_plain = chance > _HOOK_CHANCE + _SPIRAL_CHANCE
        shaped += [(length_m, curvature)] if is_plain else reshape(length_m, curvature, rng)
    return shaped


def _chicane(rng: Generator) -> list[Part]:
    """A swerve to one side, and half of the time back again."""
    radius_m, swerve_m = log_uniform(rng, *_CHICANE_RADII_M), rng.uniform(*_SWERVE_M)
    turn_rad = min(math.sqrt(swerve_m / radius_m), math.pi / 2)
    arc_m, bend = turn_rad * radius_m, float(rng.choice((-1, 1))) / radius_m
    out = [(arc_m, bend), (rng.uniform(4, 30), 0.0), (arc_m, -bend)]
    return out if rng.random() < 0.5 else [*out, *out[::-1]]


def with_chicanes(parts: list[Part], rng: Generator) -> list[Part]:
    """Put a chicane or a gentle S on some straights, but not on the grid's."""
    shaped = parts[:1]
    for length_m, curvature in parts[1:-1]:
        chicane = _chicane(rng)
        spare_m = length_m - sum(each_m for each_m, _ in chicane)
        if curvature or spare_m < (1 - _CHICANE_ROOM) * length_m or rng.random() > _CHICANE_CHANCE:
            shaped.append((length_m, curvature))
        else:
            before = rng.uniform(0.1, 0.9)
            shaped += [(before * spare_m, 0.0), *chicane, ((1 - before) * spare_m, 0.0)]
    return [*shaped, parts[-1]]
