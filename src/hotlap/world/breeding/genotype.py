"""A track's genes, which are polar control points, and their variation."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hotlap.world.tracks.track import Floats

MIN_POINTS, MAX_POINTS = 6, 22
_FIRST_POINTS = 9, 17
_SPACING_M, _MOVE_M = 60.0, 70.0
_CHANGED_POINTS = 1.5  # In an average mutation, of those that move and of each other gene.
_INSERT_CHANCE = _DELETE_CHANCE = 0.15
_REVERSE_CHANCE = 0.02


class TurnGenes(NamedTuple):
    """A control point's genes besides its place."""

    slope: float = 0.0
    spiral: float = 0.0  # Anticlockwise, its radius goes from 1 - this to 1 + this of its mean.
    height_m: float = 0.0
    banking_deg: float = 0.0


SLOPE, SPIRAL, HEIGHT, BANKING = range(len(TurnGenes._fields))
_LEAST, _MOST = TurnGenes(-1, -0.7, -40, 0), TurnGenes(1, 0.7, 40, 15)
_STEPS = TurnGenes(0.3, 0.3, 8, 4)
_FIRST_HILLS_M, _FIRST_BANKING_DEG = 25.0, 12.0


class Genotype(NamedTuple):
    """A track's control points, anticlockwise along the road from the one of least angle."""

    points: tuple[tuple[float, ...], ...]  # A radius in m, an angle in rad, and `TurnGenes`.
    clockwise: bool  # The way that it is driven.

    @property
    def places_m(self) -> Floats:
        radii_m, angles_rad, *_ = np.transpose(self.points)
        return np.column_stack([radii_m * np.cos(angles_rad), radii_m * np.sin(angles_rad)])

    @property
    def turns(self) -> Floats:
        """A row of `TurnGenes` for each point."""
        return np.array(self.points)[:, 2:]

    @classmethod
    def through(cls, places_m: Floats, turns: Floats, clockwise: bool) -> Self:
        angles_rad = np.arctan2(*places_m.T[::-1]) % math.tau
        rows = np.column_stack([np.hypot(*places_m.T), angles_rad, turns.clip(_LEAST, _MOST)])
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


def plain_genotype(rng: Generator) -> Genotype:
    """Random genes of a flat track, whose turns each have one radius."""
    count = int(rng.integers(*_FIRST_POINTS, endpoint=True))
    long_m = rng.uniform(380, 720)
    half_axes_m = long_m * np.array([1.0, rng.uniform(0.45, 0.9)])
    radii, angles_rad = np.sqrt(rng.random(3 * count)), rng.uniform(0, math.tau, 3 * count)
    directions = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    places_m = half_axes_m * (radii[:, None] * directions)
    crowded = np.tril(np.linalg.norm(places_m[:, None] - places_m, axis=2) < _SPACING_M, -1)
    places_m = _untangled(places_m[~crowded.any(axis=1)][:count])
    count = len(places_m)
    if rng.random() < 0.6:
        # Without the points between two others, a long straight joins them.
        gap = (rng.integers(count) + np.arange(min(3, count - MIN_POINTS))) % count
        places_m = np.delete(places_m, gap, axis=0)
    turns = np.zeros((len(places_m), len(TurnGenes._fields)))
    turns[:, SLOPE] = rng.uniform(-1, 1, len(places_m))
    return Genotype.through(places_m, turns, rng.random() < 0.5)


def random_genotype(rng: Generator) -> Genotype:
    """Random genes. Some tracks are nearly flat, and others hilly or banked all round."""
    plain = plain_genotype(rng)
    turns, count = plain.turns, len(plain.points)
    turns[:, SPIRAL] = rng.uniform(_LEAST.spiral, _MOST.spiral, count)
    turns[:, HEIGHT] = rng.uniform(0, _FIRST_HILLS_M) * rng.uniform(-1, 1, count)
    turns[:, BANKING] = rng.uniform(0, _FIRST_BANKING_DEG) * rng.uniform(0, 1, count)
    return Genotype.through(plain.places_m, turns, plain.clockwise)


def crossover(first: Genotype, second: Genotype, rng: Generator) -> Genotype:
    """Cross two parents at one angle, since they differ in their number of points."""
    cut_rad = rng.uniform(0, math.tau)

    def cut(parent: Genotype) -> int:
        beyond = (k for k, point in enumerate(parent.points) if point[1] >= cut_rad)
        return next(beyond, len(parent.points))

    return Genotype(first.points[: cut(first)] + second.points[cut(second) :], first.clockwise)


def mutate(genotype: Genotype, rng: Generator) -> Genotype:
    places_m, turns = genotype.places_m, genotype.turns
    count = len(turns)
    changed = rng.random(turns.shape) < _CHANGED_POINTS / count
    places_m += changed[:, [SLOPE]] * rng.normal(0, _MOVE_M, (count, 2))
    turns += changed * rng.normal(0, _STEPS, turns.shape)
    at, chance = int(rng.integers(count)), rng.random()
    if chance < _INSERT_CHANCE:
        middle_m = (places_m[at - 1] + places_m[at]) / 2 + rng.normal(0, _MOVE_M, 2)
        between = (turns[at - 1] + turns[at]) / 2
        between[SLOPE] = rng.uniform(-1, 1)
        places_m, turns = np.insert(places_m, at, middle_m, 0), np.insert(turns, at, between, 0)
    elif chance < _INSERT_CHANCE + _DELETE_CHANCE and count > MIN_POINTS:
        places_m, turns = np.delete(places_m, at, axis=0), np.delete(turns, at, axis=0)
    clockwise = genotype.clockwise != (rng.random() < _REVERSE_CHANCE)
    return Genotype.through(places_m, turns, clockwise)
