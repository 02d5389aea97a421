"""Scoring many networks from fresh starts.

A `Task` applies the run's fitness to a timed lap, to slots or to an overtake. A `Comparison`
drives whole laps, where leaving the road and damage cost dearly. Small changes of grip and delay
keep evolution from leaning on the simulator's errors, as does a price for near misses, which in
TORCS may be crashes.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import Traits
from hotlap.engines.engine import NO_WEAR
from hotlap.errors import warn_input
from hotlap.optimise.neat.network import Wiring
from hotlap.optimise.online.learner import checked_score
from hotlap.racing.overtaking import attempt, draw_starts, with_slower_car
from hotlap.rollout.batch import Batch
from hotlap.rollout.evaluator import Evaluator
from hotlap.rollout.results import Results, Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.settings import RunSettings
from hotlap.training.trial import TIMED_LAPS, cost_s, has_finished, judged_lap, timed_lap_s
from hotlap.world.tracks.track import Track

# A car's line in TORCS is a little different, so cars train wider than they are.
WALL_MARGIN_M = 0.25
# In seconds.
PER_OVERRUN_M2_S, _PER_METRE_SCRAPED, _PER_SKIMMED_M2_S = 2.0, 3.0, 4000.0
# Roberts's sequence: any run of its points covers a square evenly, and it needs no random state.
_STRIDES = 0.7548776662466927, 0.5698402909980532

HOPELESS_MS = 8000  # Of recovery, in one evaluation.
OVERTAKING_STARTS, OVERTAKING_TICKS = 20, 2000

TRUE_CONDITIONS = -1  # In place of a variation's number.
# Roberts's sequence in three dimensions. A start leaves enough of the lap to get up to speed in.
_START_STRIDES = 0.8191725133961645, 0.6710436067037893, 0.5497004779019703
_START_SHARE, _START_CLEARANCE_M, _START_RAD = 0.7, 2.0, 0.25
_HOPELESS_S = 30.0  # Of recovery, for each lap.
# The game parts a little from the simulator, so a driver that is to be clean in it needs room.
EDGE_MARGIN_M = 1.0


@dataclass(frozen=True)
class Variation:
    grip: float  # Grip is scaled by 1 - grip to 1 + grip.
    delay: float  # Controls come late by 0 to this share of a tick.

    def __bool__(self) -> bool:
        return bool(self.grip or self.delay)

    def conditions(self, number: Any) -> dict[str, Any]:
        """The `grip` and `delay` of a numbered trial, or of an array of them."""
        first, second = ((0.5 + number * stride) % 1.0 for stride in _STRIDES)
        return {"grip": 1.0 + self.grip * (2 * first - 1), "delay": self.delay * second}


def variation_of(settings: RunSettings, traits: Traits) -> Variation:
    """The variation of a run's work on one engine. Only the simulator has any."""
    is_varied = traits.is_compiled
    return Variation(settings.vary_grip * is_varied, settings.vary_delay * is_varied)


def warn_unless_varied(settings: RunSettings, given: Mapping[str, Any]) -> None:
    """Only the simulator can be varied. The methods that go by minutes search on it first."""
    asked = [name for name in ("vary_grip", "vary_delay") if given.get(name)]
    if asked and not settings.traits.is_compiled and not settings.uses("minutes"):
        warn_input(f"{' and '.join(asked)}: no effect on engine {settings.engine}, only on sim")


def near_misses_s(results: Results, half_width_m: float, tick_s: float) -> Array:
    """What coming near an edge, a wall or the ground costs each stint."""
    cost_s = PER_OVERRUN_M2_S * tick_s * half_width_m**2 * results.overrun
    cost_s += _PER_METRE_SCRAPED * results.scraped_m
    return cost_s + _PER_SKIMMED_M2_S * tick_s * results.skimmed_m2


class Fitnesses(NamedTuple):
    scores: list[float]  # Each network's mean fitness.
    laps_s: list[float]  # The timed laps that were finished on the first track.
    simulated_s: float


def open_evaluators(
    owner: ExitStack, config: RunConfig, scenarios: Sequence[Scenario], usual: int
) -> list[Evaluator]:
    """One for the run's networks in each scenario. They close with `owner`."""
    with ExitStack() as on_failure:
        workers = config.settings.workers
        opened = (Evaluator(each, config.driver, usual, workers) for each in scenarios)
        evaluators = list(map(on_failure.enter_context, opened))
        # This finds out now if no server answers.
        evaluators[0].batches[0].engine.sense()
        owner.enter_context(on_failure.pop_all())
    return evaluators


class Task(ExitStack, ABC):
    """It keeps engines running for `usual` networks at a time, on each track."""

    final_rounds = 1  # How many choose the champion.

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
    ) -> None:
        super().__init__()
        self.settings, self.fitness, self.traits = config.settings, fitness, scenarios[0].traits
        self.variation = variation_of(config.settings, self.traits)
        unworn = [replace(scenario, wear=NO_WEAR) for scenario in scenarios]
        self.evaluators = open_evaluators(self, config, unworn, usual)

    @abstractmethod
    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        """Score the networks, all under the conditions that the round's number decides."""


class TimedLap(Task):
    @property
    def final_rounds(self) -> int:  # type: ignore[override]
        return 8 if self.variation else 1

    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        both_laps, tracks, simulated_s = self.settings.get("both_laps"), [], 0.0
        # The transfer paper judges one lap from the grid.
        laps = 1 if self.traits.is_like_vdrift and not both_laps else TIMED_LAPS
        conditions = self.variation.conditions(round_number)
        for evaluator in self.evaluators:
            variants = evaluator.variants([wiring.weights for wiring in wirings])
            hopeless = math.inf if both_laps else HOPELESS_MS // evaluator.tick_ms
            limits = Limits(laps=laps, recovery_ticks=hopeless)
            results = evaluator.evaluate(variants, limits, **conditions)
            stints = results.stints()
            simulated_s = sum((stint.time_s for stint in stints), simulated_s)
            judged = map(judged_lap, stints, results.first_laps())
            tracks.append(stints if both_laps or laps == 1 else list(judged))
        scores = [[checked_score(self.fitness(lap)) for lap in track] for track in tracks]
        timed = slice(TIMED_LAPS - 1 if both_laps else 0, None)
        laps_s = [time_s for lap in tracks[0] for time_s in lap.lap_times_s[timed]]
        return Fitnesses(np.mean(scores, axis=0).tolist(), laps_s, simulated_s)


def _drive_slots(slot_ticks: int, batch: Batch, cars: Array) -> list[list[Stint]]:
    tick_ms, slots = batch.engine.tick_ms, [list[Stint]() for _ in cars]
    most = int(TIMED_LAPS * lap_limit_s(batch.engine.length_m) * 1000 / tick_ms)
    laps, recovering_ms = np.zeros((2, len(cars)))
    for _ in range(-(-most // slot_ticks)):
        going = np.flatnonzero((laps < TIMED_LAPS) & (recovering_ms < HOPELESS_MS))
        if not len(going):
            break
        results = batch.run(Limits(min(slot_ticks, most)), workers=1)
        for car, stint in zip(going, results[cars[going, 0]].stints(), strict=True):
            slots[car].append(stint)
            laps[car] += np.inf if stint.retired else len(stint.lap_times_s)
            recovering_ms[car] += stint.ticks_recovering * tick_ms
    return slots


class Slots(Task):
    """Two laps from the grid, cut into an online run's slots, which is what its fitness expects."""

    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        (evaluator,), drive = self.evaluators, partial(_drive_slots, self.settings.get("slot"))
        variants = evaluator.variants([wiring.weights for wiring in wirings])
        batches = evaluator.map(drive, variants, **self.variation.conditions(round_number))
        driven = [slots for cars in batches for slots in cars]
        scores = [np.mean([checked_score(self.fitness(s)) for s in slots]) for slots in driven]
        simulated_s = sum(stint.time_s for slots in driven for stint in slots)
        return Fitnesses(list(map(float, scores)), [], simulated_s)


class Overtaking(Task):
    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
    ) -> None:
        trials = [with_slower_car(each, config.settings.get("pace")) for each in scenarios]
        super().__init__(config, trials, fitness, usual * OVERTAKING_STARTS)
        self.final_rounds = 10 if self.traits.is_compiled else 1

    def score(self, wirings: Sequence[Wiring], round_number: int) -> Fitnesses:
        rng, ends = np.random.default_rng([self.settings.seed or 0, round_number]), []
        tables = [wiring.weights for wiring in wirings for _ in range(OVERTAKING_STARTS)]
        for evaluator in self.evaluators:
            assert evaluator.scenario.track
            start = draw_starts(evaluator.scenario.track, OVERTAKING_STARTS, rng, in_lanes=True)
            conditions = self.variation.conditions(round_number)
            conditions["start"] = np.tile(start, (1, len(wirings), 1))
            ends += attempt(evaluator, evaluator.variants(tables), OVERTAKING_TICKS, **conditions)
        scores = [checked_score(self.fitness(end)) for end in ends]
        means = np.reshape(scores, (-1, len(wirings), OVERTAKING_STARTS)).mean(axis=(0, 2))
        return Fitnesses(means.tolist(), [], sum(end.stint.time_s for end in ends))


def open_task(
    config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, usual: int
) -> Task:
    """The task of the run's method, for `usual` networks at a time. Use it in a `with`."""
    kind = {"online": Slots, "offline": TimedLap}.get(config.settings.method, Overtaking)
    return kind(config, scenarios, fitness, usual)


class Laps(NamedTuple):
    """An entry for each network. Over several tracks, it finished or was clean only if on all."""

    cost_s: Array  # A lap's time, or its miss of the target, plus the mistakes. Lower is better.
    finished: Array
    clean: Array
    damage: Array  # For each lap, on the worst track.
    lap_s: Array  # The second lap on the first track, or NaN.
    ticks: Array  # With a column for each track.
    simulated_s: float

    def best_first(self, costs: Array | None = None) -> Array:
        """The clean networks, then the other finishers, then the rest, each by `costs`."""
        own_s = self.cost_s if costs is None else np.where(self.finished, costs, self.cost_s)
        return np.lexsort((own_s, ~self.finished, ~self.clean))


def _starts(track: Track, numbers: Array) -> Array:
    """The station, offset and angle of each numbered start. Even numbers are on the grid."""
    along, across, turned = ((0.5 + numbers * stride) % 1.0 for stride in _START_STRIDES)
    room_m = max(track.width_m / 2 - _START_CLEARANCE_M, 0.0)
    station_m = _START_SHARE * track.length_m * along
    scattered = station_m, room_m * (2 * across - 1), _START_RAD * (2 * turned - 1)
    on_grid = (numbers % 2 == 0) | (numbers == TRUE_CONDITIONS)
    return np.where(on_grid, np.c_[[*track.grid_slot(), 0.0]], scattered)[..., None]


class Comparison(ExitStack):
    """It keeps engines running for `usual` networks at a time, on each track.

    With `margins`, coming near an edge or a wall costs too.
    """

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], usual: int, *, margins: bool = False
    ) -> None:
        super().__init__()
        self._target_s, self._margins = config.settings.get("target_lap"), margins
        self._variation = variation_of(config.settings, scenarios[0].traits)
        self._tracks = [scenario.track for scenario in scenarios if scenario.track]
        widened = [replace(each, margin_m=margins * WALL_MARGIN_M) for each in scenarios]
        self._evaluators = open_evaluators(self, config, widened, usual)

    def drive(
        self,
        wirings: Sequence[Wiring],
        conditions: int | Array = TRUE_CONDITIONS,
        laps: int | None = None,
        *,
        ticks: Sequence[int] = (),
        gives_up: bool = False,
        scatter: bool = False,
    ) -> Laps:
        """Drive each network on each track, under the variation of one number or of one each.

        `laps` defaults to the fewest that show a pace. `ticks` is the most for each track. With
        `gives_up`, a car's drive ends as soon as it needs recovery. With `scatter`, odd numbers
        start from rest somewhere along the first lap, as a car must after a spin or on a full grid.
        """
        target_s, laps = self._target_s, laps or TIMED_LAPS + bool(self._target_s)
        numbers = np.broadcast_to(conditions, len(wirings))
        varied, is_true = self._variation.conditions(numbers), numbers == TRUE_CONDITIONS
        grip = np.where(is_true, 1.0, varied["grip"])
        delay = np.where(is_true, 0.0, varied["delay"])
        tracks, stints, costs_s = [], [], []
        for evaluator, track, most in zip_longest(self._evaluators, self._tracks, ticks):
            tick_s, half_m = evaluator.tick_ms / 1000, track.width_m / 2
            hopeless = 1 if gives_up else int(laps * _HOPELESS_S / tick_s)
            safe_position = 1 - EDGE_MARGIN_M / half_m
            limits = Limits(most or math.inf, laps, hopeless, safe_position=safe_position)
            variants = evaluator.variants([wiring.weights for wiring in wirings])
            start = _starts(track, numbers) if scatter else None
            results = evaluator.evaluate(variants, limits, grip=grip, delay=delay, start=start)
            tracks.append(results[None])
            stints.append(results.stints())
            own_s = np.array([cost_s(each, laps, track.length_m, target_s) for each in stints[-1]])
            own_s += self._margins * near_misses_s(results, half_m, tick_s) / laps
            # A long track would otherwise outweigh the others.
            costs_s.append(own_s * (self._tracks[0].length_m / track.length_m))
        finished = np.array([[has_finished(stint, laps) for stint in row] for row in stints])
        whole = Results.join(tracks)  # With a row for each track.
        clean = replace(whole, completed=finished).clean
        return Laps(
            cost_s=np.mean(costs_s, axis=0),
            finished=np.asarray(finished.all(axis=0)),
            clean=np.asarray(clean.all(axis=0)),
            damage=whole.damage.max(axis=0) / laps,
            lap_s=np.array(list(map(timed_lap_s, stints[0])), float),
            ticks=whole.ticks.T,
            simulated_s=sum(stint.time_s for row in stints for stint in row),
        )
