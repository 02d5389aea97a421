"""A track's genes, which are polar control points with slopes, and their variation."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hotlap.world.tracks.track import Floats

MIN_POINTS, MAX_POINTS = 6, 22
_FIRST_POINTS = 9, 17
_SPACING_M = 60.0
_MOVE_M, _SLOPE_STEP = 70.0, 0.3
_MOVED_POINTS = 1.5  # In an average mutation.
_INSERT_CHANCE = _DELETE_CHANCE = 0.15
_REVERSE_CHANCE = 0.02


class Genotype(NamedTuple):
    """A track's control points, anticlockwise along the road from the one of least angle."""

    points: tuple[tuple[float, float, float], ...]  # Radius in m, angle in rad, slope in -1 to 1.
    clockwise: bool  # The way that it is driven.

    @property
    def places_m(self) -> Floats:
        radii_m, angles_rad, _ = np.transpose(self.points)
        return np.column_stack([radii_m * np.cos(angles_rad), radii_m * np.sin(angles_rad)])

    @property
    def slopes(self) -> Floats:
        return np.array(self.points)[:, 2]

    @classmethod
    def through(cls, places_m: Floats, slopes: Floats, clockwise: bool) -> Self:
        angles_rad = np.arctan2(*places_m.T[::-1]) % math.tau
        rows = np.column_stack([np.hypot(*places_m.T), angles_rad, slopes.clip(-1, 1)])
        rows = np.roll(rows, -int(angles_rad.argmin()), axis=0).round(4)
        return cls(tuple(map(tuple, rows.tolist())), clockwise)


def _untangled(places_m: Floats) -> Floats:
    """A short anticlockwise tour, by 2-opt. Unlike an order by angle, it can fold into bays."""
    apart_m = np.linalg.norm(places_m[:, None] - places_m, axis=2)
    order = np.arange(len(places_m))
    while True:
        after = np.roll(order, -1)
        legs_m = apart_m[order, after]
        swapped_m = apart_m[np.ix_(order, order)] + apart_m[np.ix_(after, after)]
        gains_m = np.triu(legs_m[:, None] + legs_m - swapped_m, 2)
        first, last = np.unravel_index(gains_m.argmax(), gains_m.shape)
        if gains_m[first, last] < 1e-6:
            break
        order[first + 1 : last + 1] = order[first + 1 : last + 1][::-1]
    (x_m, y_m), (next_x_m, next_y_m) = places_m[order].T, places_m[after].T
    return places_m[order if x_m @ next_y_m > y_m @ next_x_m else order[::-1]]


def random_genotype(rng: Generator) -> Genotype:
    count = int(rng.integers(*_FIRST_POINTS, endpoint=True))
    long_m = rng.uniform(380, 720)
    half_axes_m = long_m * np.array([1.0, rng.uniform(0.45, 0.9)])
    radii, angles_rad = np.sqrt(rng.random(3 * count)), rng.uniform(0, math.tau, 3 * count)
    places_m = half_axes_m * np.column_stack(
        [radii * np.cos(angles_rad), radii * np.sin(angles_rad)]
    )
    crowded = np.tril(np.linalg.norm(places_m[:, None] - places_m, axis=2) < _SPACING_M, -1)
    places_m = _untangled(places_m[~crowded.any(axis=1)][:count])
    count = len(places_m)
    if rng.random() < 0.6:
        # Without the points between two others, a long straight joins them.
        gap = (rng.integers(count) + np.arange(min(3, count - MIN_POINTS))) % count
        places_m = np.delete(places_m, gap, axis=0)
    return Genotype.through(places_m, rng.uniform(-1, 1, len(places_m)), rng.random() < 0.5)


def crossover(first: Genotype, second: Genotype, rng: Generator) -> Genotype:
    """Cross two parents at one angle, since they differ in their number of points."""
    cut_rad = rng.uniform(0, math.tau)

    def cut(parent: Genotype) -> int:
        beyond = (k for k, point in enumerate(parent.points) if point[1] >= cut_rad)
        return next(beyond, len(parent.points))

    return Genotype(first.points[: cut(first)] + second.points[cut(second) :], first.clockwise)


def mutate(genotype: Genotype, rng: Generator) -> Genotype:
    places_m, slopes = genotype.places_m, genotype.slopes
    count = len(slopes)
    moved = rng.random(count) < _MOVED_POINTS / count
    places_m += moved[:, None] * rng.normal(0, _MOVE_M, (count, 2))
    slopes += moved * rng.normal(0, _SLOPE_STEP, count)
    at, chance = int(rng.integers(count)), rng.random()
    if chance < _INSERT_CHANCE:
        middle_m = (places_m[at - 1] + places_m[at]) / 2 + rng.normal(0, _MOVE_M, 2)
        places_m = np.insert(places_m, at, middle_m, axis=0)
        slopes = np.insert(slopes, at, rng.uniform(-1, 1))
    elif chance < _INSERT_CHANCE + _DELETE_CHANCE and count > MIN_POINTS:
        places_m, slopes = np.delete(places_m, at, axis=0), np.delete(slopes, at)
    clockwise = genotype.clockwise != (rng.random() < _REVERSE_CHANCE)
    return Genotype.through(places_m, slopes, clockwise)
