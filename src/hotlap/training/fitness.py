"""How good a stint was."""

from collections.abc import Callable

from hotlap.driving.stints import Stint
from hotlap.errors import InputError
from hotlap.online.plugins import UNNAMED, import_object

Fitness = Callable[[Stint], float]

_OFFSET = 1000.0
_SPEED_WEIGHT = 1000.0


def paper_fitness(stint: Stint) -> float:
    """1000, minus ticks off the track, plus 1000 times metres per tick, plus metres."""
    metres_per_tick = stint.distance_m / max(stint.ticks, 1)
    return _OFFSET - stint.ticks_off_track + _SPEED_WEIGHT * metres_per_tick + stint.distance_m


def find_fitness(fitness: str | Fitness) -> Fitness:
    if fitness == "paper":
        return paper_fitness
    if isinstance(fitness, str) and ":" not in fitness and fitness != UNNAMED:
        raise InputError(f"unknown fitness {fitness!r:.80}; use paper or module:object")
    found = import_object(fitness, "fitness") if isinstance(fitness, str) else fitness
    if not callable(found):
        raise InputError("fitness: it must be a function that takes a Stint and returns a number")
    return found
