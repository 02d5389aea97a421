"""Choosing a champion: the best of the networks that stay clean, over enough laps to know."""

from collections.abc import Callable, Sequence

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import Traits
from hotlap.engines.sensors.state import RACE_OVER, RETIREMENTS
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import Wiring, wire_genome
from hotlap.policies.neat import Driver
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.training.comparing import Comparison, Laps, cost_s
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness, asks_for_speed
from hotlap.training.tasks import open_task
from hotlap.training.trial import (
    TIMED_LAPS,
    Trajectory,
    holds_target,
    long_test_laps,
    try_from_grid,
    try_in_flight,
)

_SIMULATED_CANDIDATES, _USUAL_CANDIDATES, _REMOTE_CANDIDATES = 256, 16, 3
_SCOUTS = 8  # The candidates that first show how fast a lap can be.
_FINALISTS, _CONDITIONS, _VARIED_LAPS = 16, 8, 3
_PER_UNCLEAN_CONDITION = 0.05  # Of a lap's time.
_PATIENCE, _PATIENCE_WITH_FAULTS = 1.3, 2.0
_LONG_TESTS = 4  # At the most, on an engine that drives one car at a time.
_FRESH_CONDITIONS = 1_000_000  # The first number of a variation that no generation has met.


def candidates_of(
    config: RunConfig, traits: Traits, leaders: Sequence[Genome], polished: Sequence[Genome] = ()
) -> list[Genome]:
    """As many as the engine has time for, with the run's seed last.

    Some leaders are always among them, since the polish may have run on another engine.
    """
    seeds = [each.network for each in config.seeds]
    most = _REMOTE_CANDIDATES if traits.is_remote else _USUAL_CANDIDATES
    most = (_SIMULATED_CANDIDATES if traits.is_compiled else most) - len(seeds)
    most = min(most, 2 * _FINALISTS) if polished else most
    found = dict.fromkeys([*polished[: most * 3 // 4], *leaders])
    return [*[each for each in found if each not in seeds][:most], *seeds]


def _own_costs(
    config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, wirings: Sequence[Wiring]
) -> Array | None:
    """Minus each network's fitness, unless lap times say all that matters."""
    if asks_for_speed(fitness):
        return None
    with open_task(config, scenarios, fitness, len(wirings)) as task:
        rounds = range(_FRESH_CONDITIONS, _FRESH_CONDITIONS + task.final_rounds)
        return -np.mean([task.score(wirings, number).scores for number in rounds], axis=0)


def _first_laps(
    config: RunConfig, scenarios: Sequence[Scenario], wirings: list[Wiring], *, hurry: bool
) -> Laps:
    """In a `hurry`, a batch stops once it is far slower than the best of its scouts."""
    ticks: list[int] = []
    if hurry and len(wirings) > 4 * _SCOUTS:
        with Comparison(config, scenarios, _SCOUTS) as comparison:
            first = comparison.drive(wirings[:_SCOUTS])
        if first.finished[best := first.best_first()[0]]:
            patience = _PATIENCE if first.clean[best] else _PATIENCE_WITH_FAULTS
            ticks = (patience * first.ticks[best]).astype(int).tolist()
    with Comparison(config, scenarios, len(wirings)) as comparison:
        return comparison.drive(wirings, ticks=ticks)


def _doubts_s(config: RunConfig, scenarios: Sequence[Scenario], wirings: list[Wiring]) -> Array:
    """Each network's mean cost under varied conditions and starts, with more for each failure."""
    numbers = _FRESH_CONDITIONS + np.tile(np.arange(_CONDITIONS), len(wirings))
    with Comparison(config, scenarios, len(numbers)) as comparison:
        each = [wiring for wiring in wirings for _ in range(_CONDITIONS)]
        varied = comparison.drive(each, numbers, _VARIED_LAPS, scatter=True)
    failures = (~varied.clean).reshape(-1, _CONDITIONS).sum(axis=1)
    usual_s = np.nanmin(varied.lap_s, initial=1000.0)
    means_s = varied.cost_s.reshape(-1, _CONDITIONS).mean(axis=1)
    return means_s + _PER_UNCLEAN_CONDITION * usual_s * failures


def _must_match_seed(config: RunConfig, fitness: Fitness) -> bool:
    """Whether the champion may be no slower than the run's seed, if that is clean."""
    settings = config.settings
    is_one_race = len(settings.track) == 1 and not settings.get("target_lap")
    return bool(config.seeds) and is_one_race and asks_for_speed(fitness)


def ranked(
    config: RunConfig,
    scenarios: Sequence[Scenario],
    fitness: Fitness,
    candidates: Sequence[Genome],
    *,
    quick: bool = False,
) -> list[Genome]:
    """The best candidates in order, the clean ones first.

    On the simulator, unless `quick`, the finalists also drive the long test, and under varied
    conditions. None then goes before a clean seed that is faster.
    """
    wirings, settings = list(map(wire_genome, candidates)), config.settings
    own = _own_costs(config, scenarios, fitness, wirings)
    wants_speed = own is None and not settings.get("target_lap")
    order = _first_laps(config, scenarios, wirings, hurry=wants_speed).best_first(own)
    if quick or not scenarios[0].traits.is_compiled:
        return [candidates[index] for index in order]
    finalists = order[:_FINALISTS].tolist()
    seed = len(candidates) - 1 if _must_match_seed(config, fitness) else None
    finalists += [] if seed is None or seed in finalists else [seed]
    wirings = [wirings[index] for index in finalists]
    laps = long_test_laps(min(scenario.track.length_m for scenario in scenarios if scenario.track))
    with Comparison(config, scenarios, len(wirings)) as comparison:
        long = comparison.drive(wirings, laps=laps)
    costs = long.cost_s if own is None else own[finalists]
    if own is None and long.clean.any():
        costs = np.where(long.clean, costs + _doubts_s(config, scenarios, wirings), costs)
    if seed is not None and long.clean[place := finalists.index(seed)]:
        costs = np.where(long.lap_s > long.lap_s[place], np.inf, costs)
    return [candidates[finalists[index]] for index in long.best_first(costs)]


def _standing(
    trials: Sequence[Trajectory], config: RunConfig, length_m: float
) -> tuple[bool, bool, float]:
    """Lower is better."""
    laps, target_s = long_test_laps(length_m), config.settings.get("target_lap")
    return (
        not all(trial.clean for trial in trials),
        not all(trial.finished for trial in trials),
        sum(cost_s(trial.stint, laps, length_m, target_s) for trial in trials),
    )


def _first_to_last(
    config: RunConfig,
    networks: Sequence[Genome],
    test: Callable[[Driver], list[Trajectory]],
    length_m: float,
) -> list[Trajectory]:
    """The long test of the first network that passes it, or else of the one that does best."""
    target_s, tests = config.settings.get("target_lap"), []
    for network in networks:
        tests.append(trials := test(config.driver_with(network)))
        if all(each.clean and (not target_s or holds_target(each, target_s)) for each in trials):
            return trials
    return min(tests, key=lambda trials: _standing(trials, config, length_m))


def champion_from_grid(
    config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, candidates: Sequence[Genome]
) -> list[Trajectory]:
    """The champion's long test on each track."""
    assert scenarios[0].track

    def test(driver: Driver) -> list[Trajectory]:
        return [try_from_grid(driver, scenario) for scenario in scenarios]

    is_tested = scenarios[0].traits.is_compiled  # In a batch, by `ranked`.
    best = ranked(config, scenarios, fitness, candidates)[: 1 if is_tested else _LONG_TESTS]
    trials = _first_to_last(config, best, test, scenarios[0].track.length_m)
    if not is_tested and _must_match_seed(config, fitness) and trials[0].driver != config.driver:
        (seed,), (own,) = test(config.driver), trials
        if seed.clean and not (own.clean and own.stint.lap_times_s[1] <= seed.stint.lap_times_s[1]):
            return [seed]
    return trials


def champion_in_flight(
    config: RunConfig, batch: Batch, fitness: Fitness, candidates: Sequence[Genome]
) -> list[Trajectory]:
    """The same on an SCR server, in the race that is running, since a restart crashes some."""
    length_m, target_s = batch.engine.length_m, config.settings.get("target_lap")
    short = [try_in_flight(config.driver_with(each), batch, TIMED_LAPS) for each in candidates]

    def standing(index: int) -> tuple[bool, bool, float]:
        trial = short[index]
        if trial.finished and not asks_for_speed(fitness):
            return not trial.clean, False, -fitness(trial.stint)
        # Its first lap began under another driver.
        if trial.lap_time_s:
            return not trial.clean, False, abs(trial.lap_time_s - (target_s or 0))
        return True, True, -trial.stint.distance_m

    def test(driver: Driver) -> list[Trajectory]:
        trial = try_in_flight(driver, batch, long_test_laps(length_m))
        has_ended = trial.stint.retired == RETIREMENTS[RACE_OVER] and not trial.finished
        return [short[candidates.index(driver.network)] if has_ended else trial]

    order = sorted(range(len(short)), key=standing)
    worthy = [index for index in order if short[index].clean] or order[:1]
    return _first_to_last(config, [candidates[index] for index in worthy], test, length_m)
