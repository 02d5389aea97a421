"""The field of a live race, from a page's choices."""

from typing import Annotated, Literal

from pydantic import Field

from hotlap.errors import InputError, naming
from hotlap.policies.policy import Policy
from hotlap.racing.race import distinct
from hotlap.rollout.scenario import Scenario
from hotlap.training.adapting.pacing import at_shares_of_speed
from hotlap.validation import Model
from hotlap.web.live.learner import LEARNER, PACER
from hotlap.web.live.library import RUN_PREFIX, Library
from hotlap.web.live.race import PLAYER

MAX_OPPONENTS, MAX_LAPS = 7, 50
ACE = "ace"
SKILLS = {"novice": 0.6, "club": 0.75, "pro": 0.88, "full": 1.0}  # Shares of its own speed.
_SPREAD = 0.02  # Each car is so much slower than the one behind it, so that they pass each other.


class RaceStart(Model):
    laps: Annotated[int, Field(ge=1, le=MAX_LAPS)] = 3
    opponent: tuple[str, ...] = ()
    skill: Literal[tuple(SKILLS)] = "full"  # type: ignore[valid-type]
    aces: Annotated[int, Field(ge=1, le=MAX_OPPONENTS)] = 1


def _aces(start: RaceStart, scenario: Scenario, library: Library) -> list[tuple[str, Policy]]:
    shares = [SKILLS[start.skill] * (1 - _SPREAD * k) for k in reversed(range(start.aces))]
    with naming(ACE):
        drivers = at_shares_of_speed(library.driver(ACE), scenario, shares)
    return [(ACE if start.skill == "full" else f"{start.skill} {ACE}", each) for each in drivers]


def field_of(start: RaceStart, scenario: Scenario, library: Library) -> dict[str, Policy | None]:
    """The opponents by name, in the grid's order. A learner or a pacer has no driver yet."""
    assert scenario.track
    # The learners come first, and so keep their names.
    chosen = sorted(dict.fromkeys(start.opponent), key=lambda name: name not in (LEARNER, PACER))
    if (count := len(chosen) + (ACE in chosen) * (start.aces - 1)) > MAX_OPPONENTS:
        raise InputError(f"A race may have {MAX_OPPONENTS} opponents, and this has {count}.")
    field: list[tuple[str, Policy | None]] = []
    for name in chosen:
        if name == ACE:
            field += _aces(start, scenario, library)
            continue
        driver = None if name in (LEARNER, PACER) else library.driver(name)
        field.append((name.removeprefix(RUN_PREFIX), driver))
        if driver:
            with naming(field[-1][0]):
                driver.check_track(scenario.track)
    names = distinct([PLAYER, *(name for name, _ in field)])[1:]
    return {name: driver for name, (_, driver) in zip(names, field, strict=True)}
