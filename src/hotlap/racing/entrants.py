"""Who takes part in a race, under which name and in which car."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from hotlap.engines.engine import Engine
from hotlap.engines.torcs.program import require_program
from hotlap.engines.torcs.stock import PREFIX, StockRobot, find_robot
from hotlap.errors import InputError
from hotlap.policies.catalogue import load_driver, name_of
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.drive import fuelled
from hotlap.rollout.scenario import Scenario, car_for
from hotlap.rollout.tally import Limits
from hotlap.storage import StrPath
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track


class Racer(NamedTuple):
    name: str
    driver: Policy | None  # None for a robot or a client, which drives itself.
    entrant: AnyCar | StockRobot


def is_robot(given: StrPath | Policy) -> bool:
    return isinstance(given, str) and given.strip().lower().startswith(PREFIX)


def distinct(names: Sequence[str]) -> list[str]:
    """The same names, with a number after each repeat."""
    found: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, len(names) + 2))
        found[next(each for each in chain([name], numbered) if each not in found)] = None
    return list(found)


def enter(given: Sequence[StrPath | Policy], scenario: Scenario) -> list[Racer]:
    """Each driver gets the venue's car, with its own setup if it carries one for that car."""
    racers = []
    for each in given:
        if not is_robot(each):
            driver = load_driver(each)
            car = car_for(driver, scenario.car, None, None, scenario.torcs_dir)
            racers.append(Racer(name_of(each), driver, car))
        elif scenario.traits.is_game:
            robot = find_robot(str(each), require_program(scenario.torcs_dir))
            racers.append(Racer(robot.name, None, robot))
        else:
            raise InputError(f"{each!r:.60} is one of TORCS's robots, and needs --engine torcs")
    names = distinct([racer.name for racer in racers])
    return [racer._replace(name=name) for racer, name in zip(racers, names, strict=True)]


def with_own_fuel(racers: Sequence[Racer], track: Track | None, laps: int | None) -> list[Racer]:
    """The racers, with enough fuel for `laps` in the car of each that brings its own load."""
    return [
        racer._replace(
            entrant=fuelled(racer.driver, racer.entrant, track, Limits(laps=laps or math.inf))
        )
        if isinstance(racer.entrant, AnyCar)
        else racer
        for racer in racers
    ]


def batch_of(engine: Engine, racers: Sequence[Racer], usual_car: AnyCar) -> Batch:
    cars = [usual_car if isinstance(r.entrant, StockRobot) else r.entrant for r in racers]
    return Batch(engine, [racer.driver for racer in racers], cars)
