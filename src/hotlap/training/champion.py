"""Choosing a champion on whole laps. The best score in a population may rest on one lucky slot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlap.cars.car import Car
from hotlap.compiled.records import Array
from hotlap.driving.crew import Crew
from hotlap.driving.driver import Driver
from hotlap.driving.line_driver import LineDriver
from hotlap.driving.stints import record_stint, run_stints
from hotlap.driving.tally import Stint
from hotlap.driving.venue import Venue
from hotlap.engines.engine import FULL_WEAR, NO_WEAR, Wear
from hotlap.engines.seating import BATCH_LANES
from hotlap.engines.sim.simulator import Simulator
from hotlap.neat.network import wire_genome
from hotlap.tracks.track import Track
from hotlap.training.fitness import Fitness, paper_fitness, transfer_fitness
from hotlap.training.variation import Variation

TEST_LAPS = 2
MAX_CANDIDATES, USUAL_CANDIDATES = {"sim": 256, "scr": 3}, 16
_FINALISTS, _CONDITIONS = 16, 8
_PATIENCE = 1.25


class Trial(NamedTuple):
    driver: Driver | LineDriver
    stint: Stint
    readings: Array
    lap_time_s: float | None


def timed_lap_s(stint: Stint) -> float | None:
    """The paper's measure of a champion: its second lap."""
    return round(stint.lap_times_s[-1], 3) if len(stint.lap_times_s) == TEST_LAPS else None


def _standing(stint: Stint) -> tuple[float, float]:
    """Lower is better: the fastest finisher, or else the one that got furthest."""
    return timed_lap_s(stint) or math.inf, -stint.distance_m


def _try(driver: Driver, crew: Crew) -> Trial:
    stint, readings = record_stint(crew, TEST_LAPS)
    return Trial(driver, stint, readings, timed_lap_s(stint))


def try_from_grid(driver: Driver, venue: Venue) -> Trial:
    with venue.open() as engine:
        return _try(driver, Crew(engine, [driver], [venue.car]))


def try_in_flight(driver: Driver, crew: Crew) -> Trial:
    """In the car that learnt, which first ends the lap that it is on."""
    crew.set_network(0, wire_genome(driver.network))
    return _try(driver, crew)


def best_trial(trials: Sequence[Trial], fitness: Fitness) -> Trial:
    finishers = [trial for trial in trials if trial.lap_time_s]
    if finishers and fitness not in (paper_fitness, transfer_fitness):
        return max(finishers, key=lambda trial: fitness(trial.stint))
    return min(trials, key=lambda trial: _standing(trial.stint))


def nearest_trial(trials: Sequence[Trial], target_s: float) -> Trial:
    """The finisher that is nearest to a lap time, with its time off the road counted against it."""

    def error_s(trial: Trial) -> tuple[float, float]:
        stint = trial.stint
        off_road_s = stint.time_s * stint.ticks_off_track / max(stint.ticks, 1)
        return abs((trial.lap_time_s or math.inf) - target_s) + off_road_s, -stint.distance_m

    return min(trials, key=error_s)


def _batch(drivers: Sequence[Driver], track: Track, car: Car, *, wear: Wear = FULL_WEAR) -> Crew:
    cars = [car] * len(drivers)
    return Crew(Simulator(track, cars, wear=wear), drivers, cars)


def _two_laps(drivers: Sequence[Driver], track: Track, car: Car, *, hurry: bool) -> list[Stint]:
    """In a `hurry`, the rest are stopped once they are far slower than the best of the first."""
    first = run_stints(_batch(drivers[:BATCH_LANES], track, car), laps=TEST_LAPS)
    ticks = [int(_PATIENCE * stint.ticks) for stint in first if hurry and timed_lap_s(stint)]
    if rest := drivers[BATCH_LANES:]:
        first += run_stints(_batch(rest, track, car), min(ticks, default=None), laps=TEST_LAPS)
    return first


def _steadiest(finalists: Sequence[Driver], track: Track, car: Car, variation: Variation) -> Driver:
    """The one that finishes under the most conditions, and then takes least time over them."""
    crew = _batch([driver for driver in finalists for _ in range(_CONDITIONS)], track, car)
    numbers = np.tile(np.arange(_CONDITIONS), len(finalists))
    crew.engine["grip"], crew.seats["delay"] = variation.conditions(numbers)
    stints = run_stints(crew, laps=TEST_LAPS)
    laps_s = np.array([timed_lap_s(stint) for stint in stints], float).reshape(-1, _CONDITIONS)
    return finalists[np.lexsort((np.nansum(laps_s, axis=1), np.isnan(laps_s).sum(axis=1)))[0]]


def pick_on_simulator(
    candidates: Sequence[Driver],
    track: Track,
    car: Car,
    fitness: Fitness,
    slot_ticks: int,
    variation: Variation,
    seed: Driver | None,
) -> Driver:
    """The best candidate that finishes two laps, or the one that gets furthest.

    Best means fast under varied conditions, and no slower than the run's `seed`. A user's own
    fitness may ask for something else, so then it decides.
    """
    stints = _two_laps(candidates, track, car, hurry=fitness is paper_fitness)
    order = sorted(range(len(stints)), key=lambda index: _standing(stints[index]))
    finishers = [candidates[index] for index in order if timed_lap_s(stints[index])]
    if finishers and fitness is not paper_fitness:
        ticks = max(stint.ticks for stint in stints if timed_lap_s(stint))
        crew, slots = _batch(finishers, track, car, wear=NO_WEAR), range(-(-ticks // slot_ticks))
        scores = [[fitness(stint) for stint in run_stints(crew, slot_ticks)] for _ in slots]
        return finishers[int(np.mean(scores, axis=0).argmax())]
    if seed in finishers:
        finishers = finishers[: finishers.index(seed) + 1]
    if finishers and variation:
        return _steadiest(finishers[:_FINALISTS], track, car, variation)
    return candidates[order[0]]
