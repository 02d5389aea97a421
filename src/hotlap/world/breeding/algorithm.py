"""The genetic algorithm, whose functions each make a whole generation, and trials of it with
scripted stand-ins for the people who rate tracks."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from hotlap.world.breeding import algorithm
from hotlap.world.breeding.genotype import Genotype, crossover, mutate, random_genotype
from hotlap.world.breeding.layout import Layout
from hotlap.world.breeding.mapping import lay_out
from hotlap.world.tracks.track import Floats

Selection = Literal["tournament", "truncation"]
Scoring = Literal["like", "rank"]
WORST, MIDDLE, LIKED, BEST = 1, 3.0, 4, 5
SCORES: dict[str, tuple[int, ...]] = {"like": (WORST, BEST), "rank": (1, 2, 3, 4, 5)}

SMALL_POPULATION, _FRESH_SHARE = 50, 0.1
_TOURNAMENT, _TRUNCATED_SHARE, _CROSSOVER_CHANCE = 3, 0.3, 0.5
TWIN_M, _TWIN_HILLS_M, _NICHE_M, _NICHE_SHARE = 50.0, 10.0, 120.0, 0.15
_TRIES = 200  # For one child, after which a fresh track takes its place.

_HAIRPIN_M, _SWEEPER_M = 30.0, 100.0
_SLIP_CHANCE = 0.1
# The shares of random tracks below each score. A third get a 4 or a 5, and those are liked.
_SHARES = 2 / 9, 4 / 9, 2 / 3, 5 / 6
_CALIBRATION_TRACKS = 300


class Individual(NamedTuple):
    genotype: Genotype
    layout: Layout


def are_twins(first: Layout, second: Layout) -> bool:
    is_as_hilly = abs(first.height_range_m - second.height_range_m) < _TWIN_HILLS_M
    return is_as_hilly and first.distance_m(second) < TWIN_M and first.clockwise == second.clockwise


def representatives(layouts: Sequence[Layout]) -> list[int]:
    """For each track, the one that is shown for it: its first near-duplicate, or itself."""
    shown: list[int] = []
    chosen = []
    for number, layout in enumerate(layouts):
        chosen.append(next((k for k in shown if are_twins(layouts[k], layout)), number))
        if chosen[-1] == number:
            shown.append(number)
    return chosen


def random_individual(
    rng: Generator, draw: Callable[[Generator], Genotype] = random_genotype
) -> Individual:
    while True:
        if layout := lay_out(genotype := draw(rng)):
            return Individual(genotype, layout)


def _feasible(
    make: Callable[[], Genotype], rng: Generator, unlike: Sequence[Individual] = ()
) -> Individual:
    for _ in range(_TRIES):
        layout = lay_out(genotype := make())
        if layout and not any(are_twins(layout, other.layout) for other in unlike):
            return Individual(genotype, layout)
    return random_individual(rng)


def first_generation(size: int, rng: Generator) -> list[Individual]:
    return [random_individual(rng) for _ in range(size)]


def cleared(parents: Sequence[Individual], fitness: Floats) -> Floats:
    """Niching by clearing: only the best few of a look keep their fitness."""
    places, result = max(round(_NICHE_SHARE * len(parents)), 2), fitness.copy()
    members: dict[int, int] = {}  # By each niche's best.
    for k in np.argsort(-fitness, kind="stable").tolist():
        near = (n for n in members if parents[n].layout.distance_m(parents[k].layout) < _NICHE_M)
        niche = next(near, k)
        members[niche] = members.get(niche, 0) + 1
        if members[niche] > places:
            result[k] = fitness.min()
    return result


def _selector(fitness: Floats, selection: Selection, rng: Generator) -> Callable[[], int]:
    """A function that draws a parent's index. Scores are few, so ties are common."""
    count = len(fitness)

    def by_tournament() -> int:
        rivals = rng.integers(count, size=_TOURNAMENT)
        return int(rivals[fitness[rivals].argmax()])

    if selection == "tournament":
        return by_tournament
    wanted = max(round(_TRUNCATED_SHARE * count), 1)
    least = np.sort(fitness)[-wanted]
    kept = np.flatnonzero(fitness > least)
    # Those that tie at the cut join only too few better ones, and never with the worst score.
    if not len(kept) or (len(kept) < wanted / 2 and least > fitness.min()):
        kept = np.flatnonzero(fitness >= least)
    return lambda: int(rng.choice(kept))


def next_generation(
    parents: Sequence[Individual],
    scores: Sequence[float | None],
    size: int,
    selection: Selection,
    rng: Generator,
    *,
    niching: bool = False,
) -> list[Individual]:
    """Breed from scored parents. One that nobody scored counts as middling."""
    fitness = np.array([MIDDLE if score is None else score for score in scores], float)
    choose = _selector(cleared(parents, fitness) if niching else fitness, selection, rng)

    def child() -> Genotype:
        genotype = parents[choose()].genotype
        if rng.random() < _CROSSOVER_CHANCE:
            genotype = crossover(genotype, parents[choose()].genotype, rng)
        return mutate(genotype, rng) if genotype.points else genotype

    fresh = max(round(_FRESH_SHARE * size), 1) if size <= SMALL_POPULATION else 0
    return [_feasible(child, rng) for _ in range(size - fresh)] + first_generation(fresh, rng)


def more_like(model: Individual, size: int, rng: Generator) -> list[Individual]:
    """A step of local search: the track itself, and mutants of it that all look different."""
    found = [model]
    while len(found) < size:
        found.append(_feasible(lambda: mutate(model.genotype, rng), rng, found))
    return found


def _tight_turning_rad(layout: Layout) -> float:
    return np.abs(layout.turns_rad[np.abs(layout.curvatures_per_m) > 1 / _HAIRPIN_M]).sum()


def _snaking_rad(layout: Layout) -> float:
    """How far the road turns one way just before it turns the other."""
    turns_rad = layout.whole_turns_rad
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
    layouts = [each.layout for each in tracks]
    return {name: np.quantile(list(map(taste, layouts)), _SHARES) for name, taste in TASTES.items()}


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
