"""The polish: CMA-ES on the weights of a run's best network, over whole laps.

Learning rewards a slot's distance, and forgives a trip through the grass. Here any mistake costs
more than it can gain, and each generation meets another grip and delay.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.optimise.cmaes import CmaEs
from hotlap.optimise.neat.genome import Genome, minimal_genome, to_genes, to_genome
from hotlap.optimise.neat.network import Wiring, wire
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits
from hotlap.training.champion import candidates_of, ranked
from hotlap.training.comparing import Comparison, Laps
from hotlap.training.config import POLISH_POPULATION, RunConfig, polishing_scenarios
from hotlap.training.fitness import Fitness, asks_for_speed
from hotlap.training.method import Progress
from hotlap.training.tasks import open_task
from hotlap.validation import Count

_MAX_WEIGHTS = 256  # The search's matrix grows with their square.
_STEP, _NEURON_STEP = 0.4, 0.12  # For a link from an input, and from a neuron.
_INPUT_POWER = 0.05  # Along a mix of the inputs with this mean square, the step starts to shrink.
_LOOKS, _TICKS_PER_LOOK = 200, 25
_FINALISTS, _LEADERS = 16, 8
_PATIENCE = 1.15  # Times the last generation's usual ticks.
_EPOCH = 100  # Generations that a checkpoint may have to tell the search again.
_STUCK_GENERATIONS, _LEAST_GAIN = 8, 0.02
_SLIGHT_DAMAGE = 100.0  # For each lap. On some tracks every fast car bottoms out.

Weight = Annotated[float, Field(ge=-1e7, le=1e7)]


@dataclass
class PolishState:
    leaders: list[Genome]  # The run's best, and those of any search that was given up.
    network: Genome  # Whose weights are searched.
    # The search as it stood when its epoch began, and the ranks that it has been told since.
    origin: list[Weight]
    spread: list[list[Weight]]
    ranks: list[list[Count]] = field(default_factory=list)
    mean: list[Weight] = field(default_factory=list)
    finalists: list[Genome] = field(default_factory=list)  # The newest first.
    laps_s: list[float | None] = field(default_factory=list)  # Each generation's best, if clean.
    ticks: list[Count] = field(default_factory=list)  # The most for a drive on each track.
    gets_round: bool = False
    stuck_costs_s: list[float] = field(default_factory=list)  # Since any network last got round.
    restarts: Count = 0
    simulated_s: float = 0.0

    @property
    def best_networks(self) -> list[Genome]:
        """Those that may be the champion, the most promising first."""
        return [*self.finalists, *self.leaders]


def _searched(genes: Array) -> Array:
    return np.flatnonzero(genes["enabled"])[:_MAX_WEIGHTS]


def _first_spread(config: RunConfig, scenario: Scenario, network: Genome, genes: Array) -> Array:
    """Steps in the weights of `genes` that change the driving about as much in every direction,
    on the inputs that `network` meets.

    Neighbouring beams rise and fall together, so a step of equal size in each weight would be far
    too bold along their sum, and far too timid along their differences.
    """
    sensors, seen = network.inputs + 1, []
    with scenario.open() as engine:
        batch = Batch(engine, [config.driver_with(network)], [scenario.car])
        for _ in range(_LOOKS):
            batch.run(Limits(_TICKS_PER_LOOK))
            seen.append(batch.network_of(0)[1][:sensors].astype(float))
    genes = genes[_searched(genes)]
    spread = _NEURON_STEP * np.eye(len(genes))
    for target in np.unique(genes["target"][genes["source"] < sensors]):
        links = np.flatnonzero((genes["target"] == target) & (genes["source"] < sensors))
        inputs = np.nan_to_num(seen)[:, genes["source"][links]]
        powers, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
        spread[np.ix_(links, links)] = _STEP * axes / np.sqrt(1 + powers / _INPUT_POWER) @ axes.T
    return spread


def first_state(
    config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, leaders: Sequence[Genome]
) -> PolishState:
    """A polish that starts from the best of a run's leaders."""
    scenarios = polishing_scenarios(scenarios)
    candidates = candidates_of(config, scenarios[0].traits, leaders)
    best = ranked(config, scenarios, fitness, candidates, quick=True)[:_LEADERS]
    genes = to_genes(best[0])
    weights = genes["weight"][_searched(genes)].tolist()
    return PolishState(
        best,
        best[0],
        weights,
        _first_spread(config, scenarios[0], best[0], genes).tolist(),
        mean=weights,
    )


class Polish(ExitStack):
    """It holds running engines, so use it in a `with`."""

    interruption = None

    def __init__(
        self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness, state: PolishState
    ) -> None:
        super().__init__()
        self.state, self._config, self._scenarios = state, config, polishing_scenarios(scenarios)
        self._check()
        self._take_network()
        with ExitStack() as on_failure:
            self._search = self._resumed_search()
            # Idle threads of NumPy's linear algebra would spin on the cores that the cars need.
            on_failure.enter_context(threadpool_limits(1))
            self._comparison = on_failure.enter_context(
                Comparison(config, self._scenarios, POLISH_POPULATION, margins=True)
            )
            self._task = None
            if not asks_for_speed(fitness):
                task = open_task(config, self._scenarios, fitness, POLISH_POPULATION)
                self._task = on_failure.enter_context(task)
            self.enter_context(on_failure.pop_all())

    def _take_network(self) -> None:
        self._genes = to_genes(self.state.network)
        self._limit = max(self._config.settings.neat.weight_limit, abs(self._genes["weight"]).max())

    def _check(self) -> None:
        state, own = self.state, self._config.driver.network
        shapes = {
            (each.inputs, each.outputs)
            for each in (state.network, *state.leaders, *state.finalists)
        }
        fits = bool(state.leaders and self._scenarios) and shapes == {(own.inputs, own.outputs)}
        sizes = {len(state.spread), *map(len, (state.origin, state.mean, *state.spread))}
        fits = fits and sizes == {len(_searched(to_genes(state.network)))}
        if not fits or {*map(len, state.ranks)} - {POLISH_POPULATION} or len(state.ranks) > _EPOCH:
            raise InputError("the checkpoint's polish does not match its run")

    def _resumed_search(self) -> CmaEs:
        """CMA-ES has no state that JSON can hold, so it is taken through its epoch again."""
        state = self.state
        first = len(state.laps_s) - len(state.ranks)
        random = np.random.default_rng([self._config.settings.seed or 0, max(first, 0)])
        origin = np.array(state.origin)
        search = CmaEs(
            origin, np.array(state.spread), np.ones(len(origin)), POLISH_POPULATION, random
        )
        for ranks in state.ranks:
            search.ask()
            search.tell(np.array(ranks))
        # Another machine may have drawn other candidates.
        search.mean = np.array(state.mean)
        return search

    @property
    def finished(self) -> bool:
        return len(self.state.laps_s) >= (self._config.settings.get("polish") or 0)

    def advance(self) -> list[list[float]]:
        """One generation. It adds no row to the run's table."""
        state, number = self.state, len(self.state.laps_s)
        wirings = list(map(self._wiring, self._search.ask()))
        # A network that knows only the grid may spin wherever else it has to pull away. But one
        # that cannot get round yet has enough to learn.
        scatter = number % 2 == 1 and state.gets_round
        # Giving up at the first mistake is the quickest way to a clean lap.
        laps = self._comparison.drive(
            wirings, number, ticks=state.ticks, gives_up=True, scatter=scatter
        )
        state.simulated_s += laps.simulated_s
        if self._task:
            found = self._task.score(wirings, number)
            order = laps.best_first(np.negative(found.scores))
            state.simulated_s += found.simulated_s
        else:
            order = laps.cost_s.argsort(kind="stable")
        state.ranks.append(order.argsort().tolist())
        self._search.tell(np.array(state.ranks[-1]))
        state.mean = self._search.mean.tolist()
        best = next((index for index in order if laps.clean[index]), order[0])
        self._note(laps, best, wirings[best])
        if not scatter:
            self._note_pace(laps)
        self._renew_if_due()
        return []

    def _wiring(self, weights: Array) -> Wiring:
        genes, network = self._genes.copy(), self._config.driver.network
        genes["weight"][_searched(genes)] = weights.clip(-self._limit, self._limit)
        return wire(genes, network.inputs, network.outputs)

    def _note(self, laps: Laps, best: int, wiring: Wiring) -> None:
        state, is_clean = self.state, laps.clean[best]
        # A generation with no clean network must not push out those of an earlier one.
        if is_clean or not any(state.laps_s):
            found = (self._wiring(self._search.mean), wiring)
            genomes = [to_genome(each.genes, each.inputs, each.outputs) for each in found]
            state.finalists = [*genomes, *state.finalists][:_FINALISTS]
        state.laps_s.append(float(laps.lap_s[best]) if is_clean else None)

    def _note_pace(self, laps: Laps) -> None:
        """From a generation that started on the grid."""
        state = self.state
        state.gets_round = bool((laps.finished & (laps.damage < _SLIGHT_DAMAGE)).any())
        least_s = float(laps.cost_s.min())
        state.stuck_costs_s = [] if state.gets_round else [*state.stuck_costs_s, least_s]
        state.ticks = []
        if laps.finished.any() and not (self._task or self._config.settings.get("target_lap")):
            usual = np.median(laps.ticks[laps.finished], axis=0)
            state.ticks = (_PATIENCE * usual).astype(int).tolist()

    def _renew_if_due(self) -> None:
        """Begin a new epoch, or begin again if no network gets round the lap or any nearer to it.

        A network that has learnt to turn or brake by the grass or a wall has no clean neighbours,
        so the search then starts from the smallest network, with no weights.
        """
        state = self.state
        costs_s = state.stuck_costs_s
        patience = _STUCK_GENERATIONS * (1 + state.restarts)
        earlier_s, recent_s = costs_s[:-patience], costs_s[-patience:]
        is_stuck = bool(earlier_s) and min(recent_s) > (1 - _LEAST_GAIN) * min(earlier_s)
        if is_stuck:
            state.restarts, state.stuck_costs_s = state.restarts + 1, []
            state.leaders = [*state.leaders, *state.finalists[:2]][: 2 * _LEADERS]
            state.network = minimal_genome(state.network.inputs, state.network.outputs)
            self._take_network()
            spread = _first_spread(self._config, self._scenarios[0], state.leaders[0], self._genes)
            state.mean, state.ticks = [0.0] * len(spread), []
        elif len(state.ranks) == _EPOCH:
            spread = self._search.spread
        else:
            return
        state.origin, state.spread, state.ranks = state.mean, spread.tolist(), []
        self._search = self._resumed_search()

    def progress(self, folder: Path) -> Progress:
        state, done = self.state, len(self.state.laps_s)
        return Progress(
            folder,
            done,
            self._config.settings.get("polish") or 0,
            "generation",
            done,
            state.simulated_s,
            last_lap_s=next(reversed(state.laps_s), None),
            engine=self._scenarios[0].engine,
            stage="polish",
        )
