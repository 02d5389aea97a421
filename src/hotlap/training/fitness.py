"""How good a stint or an overtake was."""

from collections.abc import Callable
from typing import Any

from hotlap.engines.catalogue import traits_of
from hotlap.errors import InputError
from hotlap.plugins import UNNAMED, import_object
from hotlap.racing.overtaking import Overtake
from hotlap.rollout.results import Stint

Fitness = Callable[[Any], float]  # Of a `Stint`, or for overtaking of an `Overtake`.

_OFFSET = 1000.0
_SPEED_WEIGHT, _TRANSFER_SPEED_WEIGHT = 1000.0, 6000.0


def _lap_fitness(stint: Stint, speed_weight: float) -> float:
    metres_per_tick = stint.distance_m / max(stint.ticks, 1)
    return _OFFSET - stint.ticks_off_track + speed_weight * metres_per_tick + stint.distance_m


def paper_fitness(stint: Stint) -> float:
    """The online paper's fitness of a stint.

    It is 1000, minus ticks off the track, plus 1000 times metres per tick, plus metres.
    """
    return _lap_fitness(stint, _SPEED_WEIGHT)


def transfer_fitness(stint: Stint) -> float:
    """`paper_fitness` with 6000 times metres per tick: the transfer paper's, for 10 ms ticks."""
    return _lap_fitness(stint, _TRANSFER_SPEED_WEIGHT)


def overtaking_fitness(overtake: Overtake) -> float:
    """The overtaking paper's fitness of a trial.

    It is 8000, minus 5 a tick off the track and 10 a tick in contact, plus 3 a metre of lead.
    """
    stint = overtake.stint
    return 8000.0 - 5 * stint.ticks_off_track - 10 * stint.ticks_in_contact + 3 * overtake.lead_m


def _papers(method: str, engine: str) -> Fitness:
    for_laps = transfer_fitness if traits_of(engine).is_like_vdrift else paper_fitness
    return overtaking_fitness if method == "overtaking" else for_laps


def asks_for_speed(fitness: Fitness) -> bool:
    """Whether it is one of the papers' two for laps, which the fastest clean lap satisfies best."""
    return fitness in (paper_fitness, transfer_fitness)


def fitness_name(fitness: Any, method: str, engine: str) -> Any:
    """How a run's settings name a fitness. The paper's is `paper`, however it was given."""
    if isinstance(fitness, str) and ":" not in fitness:
        return fitness
    found = find_fitness(fitness, method, engine)
    if found is _papers(method, engine):
        return "paper"
    is_misplaced = asks_for_speed(found) if method == "overtaking" else found is overtaking_fitness
    if is_misplaced:
        raise InputError(f"fitness: {found.__name__} is not for method {method}")
    if asks_for_speed(found):
        return f"hotlap:{found.__name__}"
    return fitness if isinstance(fitness, str) else UNNAMED


def find_fitness(fitness: str | Fitness, method: str, engine: str) -> Fitness:
    if fitness == "paper":
        return _papers(method, engine)
    if isinstance(fitness, str) and ":" not in fitness and fitness != UNNAMED:
        raise InputError(f"unknown fitness {fitness!r:.80}; use paper or module:object")
    found = import_object(fitness, "fitness") if isinstance(fitness, str) else fitness
    if not callable(found):
        raise InputError("fitness: it must be a function that takes a Stint and returns a number")
    return found
