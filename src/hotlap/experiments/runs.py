"""What an experiment's workers do. They need no files: a task carries all that it uses."""

import copy
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from hotlap.engines.engine import BATCH_LANES, NO_WEAR
from hotlap.engines.sensors.noise import noise_keys
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.online.strategies import Strategy
from hotlap.policies.neat import Driver
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.champion import candidates_of, ranked
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.generations import GenerationalMethod
from hotlap.training.learning import Learning
from hotlap.training.online import start_learning
from hotlap.training.polish import Polish, first_state
from hotlap.training.trainer import cpu_clock_s
from hotlap.training.trial import TIMED_LAPS, timed_lap_s

Values = dict[str, Any]
# More would keep the lanes busier, but are all lost if the experiment is stopped.
RUNS_PER_BATCH = 4 * BATCH_LANES


class RunTask(NamedTuple):
    config: RunConfig
    scenarios: Sequence[Scenario]
    fitness: Fitness
    strategy: Strategy | None


class TestTask(NamedTuple):
    driver: Driver
    scenario: Scenario


def _polished(task: RunTask, leaders: list[Genome]) -> Genome:
    place = task.config, task.scenarios, copy.deepcopy(task.fitness)
    with Polish(*place, first_state(*place, leaders)) as polish:
        while not polish.finished:
            polish.advance()
    polished, traits = polish.state.best_networks, task.scenarios[0].traits
    return ranked(*place, candidates_of(task.config, traits, leaders, polished))[0]


def _outcome(
    task: RunTask, leaders: list[Genome], curve: list[float], simulated_s: float
) -> Values:
    """The champion is the paper's, the first of the leaders, unless there is a polish."""
    champion = _polished(task, leaders) if task.config.settings.get("polish") else leaders[0]
    driver = task.config.driver_with(champion).model_dump(mode="json")
    return {"champion": driver, "curve": curve, "simulated_s": round(simulated_s, 3)}


def _with_cpu(outcomes: list[Values], cpu_s: float) -> list[Values]:
    total_s = sum(outcome["simulated_s"] for outcome in outcomes) or 1.0
    return [each | {"cpu_s": round(cpu_s * each["simulated_s"] / total_s, 4)} for each in outcomes]


def run_online(tasks: Sequence[RunTask]) -> list[Values]:
    """Runs in one scenario. On the simulator they share a block, in which a car gets its next slot
    as soon as the last one ends, and its next run likewise."""
    start_s, scenario, waiting = cpu_clock_s(), tasks[0].scenarios[0], iter(enumerate(tasks))
    cars, curves = [scenario.car] * min(len(tasks), BATCH_LANES), [list[float]() for _ in tasks]
    going: dict[int, tuple[int, Learning]] = {}
    outcomes: dict[int, Values] = {}

    def begin(car: int) -> None:
        for number, task in itertools.islice(waiting, 1):
            batch.load_state(car, on_the_grid)
            if (seed := task.scenarios[0].noise_seed) is not None:
                batch.engine.set_noise(noise_keys(seed), [car])
            batch.assign([car], task.config.driver.fit(scenario.car))
            batch.vary(1.0, 0.0, car)
            # Users' objects may keep state, which runs must not share.
            fitness, strategy = copy.deepcopy((task.fitness, task.strategy))
            learner = task.config.learner(None, strategy)
            going[car] = number, start_learning(task.config, learner, fitness, batch, car)
            batch.start(car, going[car][1].begin_slot())

    with scenario.open(cars, wear=NO_WEAR) as engine:
        batch = Batch(engine, [None] * len(cars), cars)
        on_the_grid = batch.state(0)
        for car in range(len(cars)):
            begin(car)
        while going:
            for car, stint in batch.advance()[1].items():
                number, learning = going[car]
                curves[number] += [lap.lap_time_s for lap in learning.end_slot(stint)]
                if learning.finished:
                    ended = learning.leaders, curves[number], learning.counters.simulated_s
                    outcomes[going.pop(car)[0]] = _outcome(tasks[number], *ended)
                    begin(car)
                else:
                    batch.start(car, learning.begin_slot())
    return _with_cpu([outcomes[number] for number in range(len(tasks))], cpu_clock_s() - start_s)


def run_generations(tasks: Sequence[RunTask]) -> list[Values]:
    (task,), start_s, curve = tasks, cpu_clock_s(), []
    with GenerationalMethod(task.config, task.scenarios, task.fitness, None) as run:
        while not run.finished:
            curve += [row.best_fitness for row in run.advance()]
    outcome = _outcome(task, run.best_networks(), curve, run.counters.simulated_s)
    return _with_cpu([outcome], cpu_clock_s() - start_s)


def test_champions(tasks: Sequence[TestTask]) -> list[Values]:
    """The paper's test, on one track: the second of two laps from the grid."""
    start_s, cars = cpu_clock_s(), [task.scenario.car for task in tasks]
    with tasks[0].scenario.open(cars) as engine:
        batch = Batch(engine, [task.driver for task in tasks], cars)
        stints = batch.run(Limits(laps=TIMED_LAPS)).stints()
    outcomes = [{"lap_s": timed_lap_s(each), "simulated_s": each.time_s} for each in stints]
    return _with_cpu(outcomes, cpu_clock_s() - start_s)
