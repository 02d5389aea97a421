"""A run of the method `general`: its time budget, its checkpoint and its held-out tracks."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hotlap.compiled.records import Array
from hotlap.engines.engine import Engine
from hotlap.errors import InputError
from hotlap.optimise.gradients.mirrored import random_network
from hotlap.optimise.gradients.ppo import Ppo
from hotlap.optimise.neat.genome import Genome
from hotlap.policies.catalogue import load_kind
from hotlap.policies.dense.control import DECISION_TICKS
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.dense.inputs import INPUTS
from hotlap.policies.dense.network import OUTPUTS, DenseNetwork
from hotlap.policies.dense.notes import Offset
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import available_cores
from hotlap.rollout.scenario import Scenario
from hotlap.training.config import DenseRunConfig
from hotlap.training.general.circuits import Syllabus, held_out_tracks
from hotlap.training.general.heats import CARS, Mileage
from hotlap.training.general.rewards import CRITIC_INPUTS
from hotlap.training.general.school import HEATS, STEPS, School, summed
from hotlap.training.method import (
    Method,
    PolishLaps,
    Progress,
    SearchCounters,
    Table,
    Totals,
    Trials,
)
from hotlap.training.scoring import Variation
from hotlap.training.trial import Trajectory, try_from_grid
from hotlap.validation import Model

ACTOR, CRITIC = (INPUTS, 64, 64, 64, OUTPUTS), (CRITIC_INPUTS, 64, 64, 1)
_FIRST_PEDAL = 0.5  # So that the first cars move.
_ROUNDS_PER_ROW = 10
# A run that starts from a driver skips the wildest exploring, and first trains a critic for it.
_SKIPPED_SHARE, _CRITIC_ROUNDS = 0.3, 20
_DECISION_S = DECISION_TICKS * Engine.tick_ms / 1000
clock_s = time.monotonic


class Lesson(NamedTuple):
    """A row of a run's CSV. Its cars explore, and so err more than the driver would."""

    searched_s: float
    round: int
    speed_kmh: float  # This and the faults are of the cars that are alone.
    faults_per_100_km: float
    contact_damage_per_km: float
    simulated_s: float


class GeneralState(Model):
    counters: SearchCounters
    actor: list[Offset]
    critic: list[Offset]


def _load(network: Sequence[Array], weights: Sequence[float]) -> None:
    ends = np.cumsum([each.size for each in network])
    if len(weights) != ends[-1]:
        raise InputError("the checkpoint's networks do not match its run")
    for array, own in zip(network, np.split(np.array(weights), ends[:-1]), strict=True):
        array[:] = own.reshape(array.shape)


def _flat(network: Sequence[Array]) -> list[float]:
    return np.concatenate(network, axis=None).astype(float).round(7).tolist()


class GeneralMethod(Method):
    TABLE, COLUMNS, STATE = "learning.csv", Lesson._fields, "general"

    def __init__(
        self, config: DenseRunConfig, scenarios: Sequence[Scenario], saved: GeneralState | None
    ) -> None:
        super().__init__()
        self.config, self._scenario, settings = config, scenarios[0], config.settings
        given, named = len(settings.track), len(settings.named_tracks)
        self._tracks = [each.track for each in scenarios[:given] if each.track]
        generated = (replace(scenarios[0], track=track) for track in held_out_tracks())
        self.tested = scenarios[given:named] or list(generated)
        rng = np.random.default_rng(settings.seed)
        actor, critic = random_network(ACTOR, rng), random_network(CRITIC, rng)
        actor[-1][0] = _FIRST_PEDAL
        actor = config.parent.network.arrays() if config.parent else actor
        if saved:
            _load(actor, saved.actor)
            _load(critic, saved.critic)
        self._learner = Ppo(actor, critic)
        self.counters = saved.counters if saved else SearchCounters()
        self._budget_s = 60 * settings.minutes
        self._school: School | None = None
        self._recent: list[tuple[Mileage, Mileage]] = []
        self._lesson: Lesson | None = None

    @property
    def finished(self) -> bool:
        return self.counters.searched_s >= self._budget_s

    def _driver(self) -> DenseDriver:
        car, network = self._scenario.car, DenseNetwork.from_arrays(self._learner.actor)
        return DenseDriver(gearbox=plan_gearbox(car), setup=car.setup, network=network)

    def _open_school(self) -> School:
        settings, seed = self.config.settings, self.config.settings.seed or 0
        # Idle threads of NumPy's linear algebra would spin on the cores that the cars need.
        self.enter_context(threadpool_limits(1))
        school = School(
            self._learner,
            self._driver().fit(self._scenario.car),
            Syllabus(self._tracks, settings.get("generated"), seed),
            Variation(settings.vary_grip, settings.vary_delay),
            np.random.default_rng([seed, self.counters.generations]),
            settings.workers or available_cores(),
        )
        return self.enter_context(school)

    def advance(self) -> list[Lesson]:
        """The first round compiles, and is not charged."""
        counters, has_parent = self.counters, self.config.parent is not None
        is_first, started_s = self._school is None, clock_s()
        self._school = self._school or self._open_school()
        skipped = _SKIPPED_SHARE * has_parent
        share = skipped + (1 - skipped) * counters.searched_s / self._budget_s
        only_critic = has_parent and counters.generations < _CRITIC_ROUNDS
        self._recent.append(self._school.round(share, only_critic=only_critic))
        counters.searched_s += 0.0 if is_first else clock_s() - started_s
        counters.generations += 1
        counters.simulated_s += HEATS * STEPS * CARS * _DECISION_S
        if len(self._recent) < _ROUNDS_PER_ROW and not self.finished:
            return []
        alone, in_traffic = map(summed, zip(*self._recent, strict=True))
        self._recent.clear()
        self._lesson = Lesson(
            round(counters.searched_s, 2),
            counters.generations,
            round(3.6 * alone.driven_m / max(alone.decisions * _DECISION_S, 1), 1),
            round(1e5 * alone.faults / max(alone.driven_m, 1), 2),
            round(1e3 * in_traffic.contact_damage / max(in_traffic.driven_m, 1), 1),
            round(counters.simulated_s),
        )
        return [self._lesson]

    def progress(self, folder: Path) -> Progress:
        now = self.counters.progress(folder, self._budget_s, self.finished)
        if not (lesson := self._lesson):
            return replace(now, stage="general")
        figures = {"speed_kmh": lesson.speed_kmh, "faults_per_100_km": lesson.faults_per_100_km}
        return replace(now, stage="general", **figures)  # type: ignore[arg-type]

    def totals(self) -> Totals:
        return Totals()

    def state(self) -> GeneralState:
        actor, critic = _flat(self._learner.actor), _flat(self._learner.critic)
        return GeneralState(counters=self.counters, actor=actor, critic=critic)

    def champion(self, _polished: Sequence[Genome] = ()) -> list[Trajectory]:
        """The last network, since choosing by the held-out tracks would spoil them as a test."""
        return self.test(self._driver())

    def test(self, driver: Policy) -> list[Trajectory]:
        driver = load_kind(driver, DenseDriver, "the run's champion is not one of method general")
        return [try_from_grid(driver, scenario) for scenario in self.tested]

    def draw(self, path: Path, table: Table, trials: Trials, polish_s: PolishLaps) -> None:
        from hotlap.training.picture import draw_run

        draw_run(path, table, polish_s, trials, self.tested, None)
