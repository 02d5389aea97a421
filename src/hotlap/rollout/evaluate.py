"""Scoring many drivers, or many variants of one, for any optimiser."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.policies.catalogue import DriverSource, listed_drivers, load_driver
from hotlap.policies.policy import Fit, Policy, checked_parameters
from hotlap.rollout.drive import DriveLimits, fuelled, is_fuel_given
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.results import Results
from hotlap.rollout.scenario import Scenario, SetupSource, car_for, choose_scenarios
from hotlap.storage import StrPath
from hotlap.validation import validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

MAX_LAPS_IN_ALL = 10_000_000  # Over all candidates and tracks.
_VARIANTS_AT_A_TIME = 256  # For an engine that has no batches.

WorkerCount = Annotated[int, Field(ge=1, le=1024)]


class _EvaluateSettings(DriveLimits):
    workers: WorkerCount | None


def _of_variants(
    scenario: Scenario, driver: Policy, parameters: Array, settings: _EvaluateSettings
) -> Results:
    with Evaluator(scenario, driver, len(parameters), settings.workers) as evaluator:
        # Variants are made a batch at a time, since a line's table is large.
        size = evaluator.races if evaluator.races > 1 else _VARIANTS_AT_A_TIME
        parts = (parameters[first : first + size] for first in range(0, len(parameters), size))
        variants = (driver.variants(evaluator.fit, part) for part in parts)
        return Results.join([evaluator.evaluate(each, settings.limits) for each in variants])


def _of_drivers(
    scenario: Scenario, drivers: Sequence[Policy], settings: _EvaluateSettings
) -> Results:
    fits: list[Fit] = []
    for driver in drivers:
        fits.append(driver.fit(scenario.car, fits[-1] if fits else None))
    # A batch has as many cars as there is room for with this one's table.
    largest = drivers[int(np.argmax([fit.table.size for fit in fits]))]
    with Evaluator(scenario, largest, len(fits), settings.workers) as evaluator:
        return evaluator.evaluate(fits, settings.limits)


def evaluate(
    driver: DriverSource | Sequence[DriverSource],
    parameters: ArrayLike | None = None,
    *,
    track: StrPath | Track | Sequence[StrPath | Track] | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str = "sim",
    laps: int | None = None,
    ticks: int | None = None,
    workers: int | None = None,
    torcs_dir: StrPath | None = None,
) -> Results:
    """Drive each candidate alone from the grid of each track, as `drive` would.

    Arguments that are not listed here are as for `drive`.

    Args:
        driver: One as for `load_driver`, or a list of them, which are then the candidates.
        parameters: A row for each candidate, in place of the one driver's own `parameters`.
        track: One or several. The first, and the first driver, choose the usual car.
        workers: How many cores or games to use. The default is one for each core.

    Returns:
        Arrays with a row for each candidate and a column for each track. On the simulator they
        depend on neither the other candidates nor `workers`.

    Raises:
        InputError: An argument is not valid.
        EngineError: The game failed.
    """
    settings = validated(_EvaluateSettings, {"laps": laps, "ticks": ticks, "workers": workers})
    drivers = list(map(load_driver, listed_drivers(driver)))
    if parameters is not None:
        if len(drivers) != 1:
            raise InputError("parameters: they are for one driver")
        parameters = checked_parameters(parameters, len(drivers[0].parameters), 2)
    count = len(drivers if parameters is None else parameters)
    if not count:
        raise InputError("there are no candidates to evaluate")
    place = {"engine": engine, "car": car, "setup": setup, "fuel": fuel, "torcs_dir": torcs_dir}
    scenarios = choose_scenarios(drivers[0], track, with_setup=False, **place)
    if scenarios[0].traits.is_remote:
        raise InputError(f"engine: {engine} cannot start again for each candidate; use `drive`")
    most_laps = 0 if settings.limits.laps == math.inf else int(settings.limits.laps)
    if count * len(scenarios) * max(most_laps, 1) > MAX_LAPS_IN_ALL:
        raise InputError(f"one call may drive {MAX_LAPS_IN_ALL:,} laps in all")
    has_fuel = is_fuel_given(fuel, car, torcs_dir)

    def on_track(scenario: Scenario, some: Sequence[Policy]) -> Results:
        own = car_for(some[0], scenario.car, setup, fuel, torcs_dir)
        if scenario.traits.takes_torcs_cars and not has_fuel:
            own = fuelled(some[0], own, scenario.track, settings.limits)
        if parameters is None:
            return _of_drivers(replace(scenario, car=own), some, settings)
        return _of_variants(replace(scenario, car=own), some[0], np.asarray(parameters), settings)

    # Drivers that carry different setups need different cars, and hosted ones drive apart.
    alike: dict[str, list[int]] = {}
    for index, each in enumerate(drivers):
        own = each.evolved
        key = id(each) if each.IS_HOSTED else own and own.setup and (own.setup, own.origin)
        alike.setdefault(repr(key), []).append(index)
    order = np.argsort(np.concatenate(list(alike.values()))) if parameters is None else slice(None)
    columns = [
        Results.join([on_track(scenario, [drivers[k] for k in some]) for some in alike.values()])
        for scenario in scenarios
    ]
    return Results.join([each[order][:, None] for each in columns], axis=1, laps=most_laps)
