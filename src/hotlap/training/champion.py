"""Choosing a champion on whole laps. The best score in a population may rest on one lucky slot."""

import math
from collections.abc import Sequence

import numpy as np

from hotlap.cars.car import Car
from hotlap.driving.crew import Crew
from hotlap.driving.driver import Driver
from hotlap.driving.stints import Stint, lap_limit_ticks, run_stints
from hotlap.engines.sim.simulator import Simulator
from hotlap.tracks.track import Track
from hotlap.training.fitness import Fitness, paper_fitness

TEST_LAPS = 2
MAX_CANDIDATES = 256


def _timed_lap_s(stint: Stint) -> float | None:
    """The paper's measure of a champion: its second lap."""
    return round(stint.lap_times_s[-1], 3) if len(stint.lap_times_s) == TEST_LAPS else None


def _mean_fitness(crew: Crew, fitness: Fitness, slot_ticks: int, ticks: int) -> list[float]:
    slots = range(math.ceil(ticks / slot_ticks))
    scores = [[fitness(stint) for stint in run_stints(crew, slot_ticks)] for _ in slots]
    return np.mean(scores, axis=0).tolist()


def pick_champion(
    candidates: Sequence[Driver], track: Track, car: Car, fitness: Fitness, slot_ticks: int
) -> tuple[Driver, float | None]:
    """The best candidate that finishes two laps, or the one that gets furthest, and its second lap.

    Best means fastest, unless the fitness is a user's own, which may ask for something else.
    """
    cars = [car] * len(candidates)
    crew = Crew(Simulator(track, cars), candidates)
    stints = run_stints(crew, TEST_LAPS * lap_limit_ticks(track), laps=TEST_LAPS)
    laps_s = [_timed_lap_s(stint) for stint in stints]
    merits = [-(lap_s or 0.0) for lap_s in laps_s]
    finishers = [index for index, lap_s in enumerate(laps_s) if lap_s is not None]
    if not finishers:
        return candidates[int(np.argmax([stint.distance_m for stint in stints]))], None
    if fitness is not paper_fitness:
        ticks = max(stints[index].ticks for index in finishers)
        crew = Crew(Simulator(track, cars, wear=False), candidates)
        merits = _mean_fitness(crew, fitness, slot_ticks, ticks)
    best = max(finishers, key=merits.__getitem__)
    return candidates[best], laps_s[best]
