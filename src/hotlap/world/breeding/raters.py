"""Scripted stand-ins for the people who rate tracks, and whole trials with them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hotlap.world.breeding import algorithm
from hotlap.world.breeding.algorithm import LIKED, SCORES, Scoring, Selection
from hotlap.world.breeding.layout import Layout
from hotlap.world.tracks.track import Floats

_HAIRPIN_M, _SWEEPER_M = 30.0, 100.0
_SLIP_CHANCE = 0.1
# The shares of random tracks below each score. A third get a 4 or a 5, and those are liked.
_SHARES = 2 / 9, 4 / 9, 2 / 3, 5 / 6
_CALIBRATION_TRACKS = 300


def _tight_turning_rad(layout: Layout) -> float:
    return np.abs(layout.turns_rad[np.abs(layout.curvatures_per_m) > 1 / _HAIRPIN_M]).sum()


def _snaking_rad(layout: Layout) -> float:
    """How far the road turns one way just before it turns the other."""
    turns_rad = layout.turns_rad[layout.turns_rad != 0]
    after_rad = np.roll(turns_rad, -1)
    return np.minimum(np.abs(turns_rad), np.abs(after_rad))[turns_rad * after_rad < 0].sum()


def _sweepers_m(layout: Layout) -> float:
    bends = np.abs(layout.curvatures_per_m)
    return layout.lengths_m[(bends > 0) & (bends < 1 / _SWEEPER_M)].sum()


TASTES: dict[str, Callable[[Layout], float]] = {
    "a long straight": lambda layout: layout.longest_straight_m,
    "hairpins": _tight_turning_rad,
    "S-bends": _snaking_rad,
    "fast bends": _sweepers_m,
    "a long lap": lambda layout: layout.length_m,
}


@functools.cache
def _marks() -> dict[str, Floats]:
    tracks = algorithm.first_generation(_CALIBRATION_TRACKS, np.random.default_rng(0))
    return {
        name: np.quantile([measure(each.layout) for each in tracks], _SHARES)
        for name, measure in TASTES.items()
    }


@dataclass(frozen=True)
class Rater:
    taste: str
    scoring: Scoring

    def rate(self, layout: Layout, rng: Generator) -> int:
        """Score a track by this taste, and change one answer in ten for another."""
        score = 1 + int(np.searchsorted(_marks()[self.taste], TASTES[self.taste](layout)))
        if self.scoring == "like":
            score = SCORES["like"][score >= LIKED]
        if rng.random() < _SLIP_CHANCE:
            return int(rng.choice([other for other in SCORES[self.scoring] if other != score]))
        return score


def trial(
    raters: Sequence[Rater], selection: Selection, size: int, generations: int, rng: Generator
) -> list[float]:
    """Each generation's mean score. Several raters share a population, and each rates it all."""
    tracks, means = algorithm.first_generation(size, rng), []
    while True:
        shown = algorithm.representatives([each.layout for each in tracks])
        given = {
            k: float(np.mean([rater.rate(tracks[k].layout, rng) for rater in raters]))
            for k in sorted(set(shown))
        }
        scores = [given[k] for k in shown]
        means.append(float(np.mean(scores)))
        if len(means) == generations:
            return means
        niching = len(raters) > 1
        tracks = algorithm.next_generation(tracks, scores, size, selection, rng, niching=niching)
