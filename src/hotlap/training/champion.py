"""Choosing a champion on whole laps. The best score in a population may rest on one lucky slot."""

from collections.abc import Sequence

from hotlap.cars.car import Car
from hotlap.driving.crew import Crew
from hotlap.driving.driver import Driver
from hotlap.driving.stints import Stint, lap_limit_ticks, run_stints
from hotlap.engines.sim.simulator import Simulator
from hotlap.tracks.track import Track

TEST_LAPS = 2
MAX_CANDIDATES = 256


def timed_lap_s(stint: Stint) -> float | None:
    """The paper's measure of a champion: its second lap."""
    return round(stint.lap_times_s[-1], 3) if len(stint.lap_times_s) == TEST_LAPS else None


def _rank(stint: Stint) -> tuple[bool, float]:
    lap_s = timed_lap_s(stint)
    return (True, -stint.distance_m) if lap_s is None else (False, lap_s)


def pick_champion(
    candidates: Sequence[Driver], track: Track, car: Car
) -> tuple[Driver, float | None]:
    """The candidate with the best second lap, or the one that got furthest, and that lap."""
    crew = Crew(Simulator(track, [car] * len(candidates)), candidates)
    stints = run_stints(crew, TEST_LAPS * lap_limit_ticks(track), laps=TEST_LAPS)
    best = min(range(len(stints)), key=lambda index: _rank(stints[index]))
    return candidates[best], timed_lap_s(stints[best])
