"""Ask and tell: Algorithm 1 of the online paper, for NEAT and rtNEAT and for any task."""

import math
import operator
import secrets
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.errors import InputError
from hotlap.optimise.neat.algorithms import Generational, RealTime
from hotlap.optimise.neat.genome import MAX_INPUTS, MAX_OUTPUTS, Genome, minimal_genome
from hotlap.optimise.neat.network import Network, Wiring, wire
from hotlap.optimise.neat.population import PopulationState
from hotlap.optimise.neat.settings import MAX_POPULATION, NeatSettings
from hotlap.optimise.online.strategies import (
    SelectionSettings,
    Strategy,
    add_score,
    find_strategy,
    forget,
    no_scores,
)
from hotlap.plugins import UNNAMED
from hotlap.storage import MB, Document, StrPath
from hotlap.validation import Count, Model, validated

MAX_SCORE = 1e100
_KEPT_WINNERS = 32

Algorithm = Literal["neat", "rtneat"]
PopulationSize = Annotated[int, Field(ge=2, le=MAX_POPULATION)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
_Bits32 = Annotated[int, Field(ge=0, lt=2**32)]
_Bits128 = Annotated[int, Field(ge=0, lt=2**128)]


class LearnerSettings(Model):
    inputs: Annotated[int, Field(ge=1, le=MAX_INPUTS)]
    outputs: Annotated[int, Field(ge=1, le=MAX_OUTPUTS)]
    algorithm: Algorithm
    strategy: str
    population: PopulationSize
    seed: Seed
    neat: NeatSettings
    selection: SelectionSettings


class LearnerState(Document):
    NOUN = "learner"
    LIMIT_BYTES = 1000 * MB
    INDENT = None

    settings: LearnerSettings
    population: PopulationState
    # Each genome's mean (0 if it has none), evaluations and squares.
    scores: list[tuple[float, Count, float]]
    slots: Count
    evaluations: Count
    rng: tuple[_Bits128, _Bits128, Literal[0, 1], _Bits32]
    leader: Genome | None
    leader_score: float | None
    winners: list[Genome]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        settings, genomes = self.settings, self.population.genomes
        shapes = {(genome.inputs, genome.outputs) for genome in (genomes[0], *self.winners)}
        fits = shapes == {(settings.inputs, settings.outputs)}
        fits &= len(genomes) == len(self.scores) == settings.population
        if not fits or max(len(genome.links) for genome in genomes) > settings.neat.max_links:
            raise ValueError("its population does not match its settings")
        return self


@dataclass(eq=False)
class Ticket:
    """One evaluation of one genome. Run `network`, then pass the ticket to `Learner.tell`."""

    _wiring: Wiring = field(repr=False)
    _row: int = field(repr=False)
    _serial: int
    _learner: "Learner | None" = field(repr=False)

    @cached_property
    def network(self) -> Network:
        """This ticket's own copy, at rest."""
        return Network(self._wiring)


def wiring_of(ticket: Ticket) -> Wiring:
    return ticket._wiring


def is_first_try(ticket: Ticket) -> bool:
    return ticket._learner is not None and not ticket._learner._scores.evaluations[ticket._row]


def checked_score(score: float) -> float:
    if not (hasattr(score, "__float__") and math.fabs(score) <= MAX_SCORE):
        raise InputError(f"a score must be a finite number, not {score!r:.40}")
    return float(score)


class Learner:
    """Evolves networks from scores: `ask` for a ticket, run its network, `tell` its score.

    Many tickets may be out at once, and told in any order.

    Args:
        inputs: Of each network, up to 1,000. A bias is added.
        outputs: Of each network, up to 1,000.
        algorithm: `neat` replaces all genomes at once, and `rtneat` one at a time.
        strategy: Who is evaluated next: a built-in name, `module:object` or a `Strategy`. The
            default evaluates each genome once; the paper's strategies suit noisy scores.
        population: How many genomes there are, which never changes.
        seed: By default a random one.
        neat: NEAT's settings, by name.
        selection: The built-in strategies' settings, by name.
        start: A genome to fill the population with variants of. By default minimal networks.

    Raises:
        InputError: An argument is bad, or `start` has other numbers of inputs and outputs.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        algorithm: Algorithm = "neat",
        strategy: str | Strategy = "once",
        population: int = 150,
        seed: int | None = None,
        neat: NeatSettings | Mapping[str, Any] | None = None,
        selection: SelectionSettings | Mapping[str, Any] | None = None,
        start: Genome | None = None,
    ) -> None:
        values = {
            "inputs": inputs,
            "outputs": outputs,
            "algorithm": algorithm,
            "strategy": strategy if isinstance(strategy, str) else UNNAMED,
            "population": population,
            "seed": secrets.randbits(32) if seed is None else seed,
            "neat": neat or {},
            "selection": selection or {},
        }
        self._settings = settings = validated(LearnerSettings, values)
        if start is not None and (start.inputs, start.outputs) != (inputs, outputs):
            raise InputError(f"start: it has {start.inputs} inputs and {start.outputs} outputs")
        if (inputs + 1) * outputs > settings.neat.max_links:
            raise InputError(
                f"neat.max_links: the smallest network has {(inputs + 1) * outputs} links"
            )
        self._strategy = find_strategy(strategy, settings.selection)
        self._rng = np.random.Generator(np.random.PCG64(settings.seed))
        self._population = (RealTime if algorithm == "rtneat" else Generational)(
            start or minimal_genome(inputs, outputs),
            settings.population,
            settings.neat,
            int(self._rng.integers(2**63)),
        )
        if start is None:
            self._population.randomise(self._rng)
        else:
            self._population.vary()
        self._scores = no_scores(settings.population, real_time=algorithm == "rtneat")
        self._wirings: dict[int, Wiring] = {}
        self._evaluations = 0
        self._leader: tuple[Genome, float] | None = None
        self._winners = deque[Genome](maxlen=_KEPT_WINNERS)

    @property
    def evaluations(self) -> int:
        """How many scores have been told."""
        return self._evaluations

    @property
    def generation(self) -> int:
        """How many populations' worth of children have been bred."""
        return self._population.births // self._population.size - 1

    @property
    def species(self) -> int:
        """How many species the population has."""
        return len(self._population.species)

    @property
    def genomes(self) -> list[Genome]:
        """Copies of the present population, best first."""
        return [
            self._population.genome(row) for row in np.argsort(-self._scores.mean, kind="stable")
        ]

    @property
    def champion(self) -> Genome:
        """A copy of the genome with the best mean score, now or at the end of any generation.

        Raises:
            InputError: No score has been told yet.
        """
        return self._best_known()[0]

    @property
    def champion_score(self) -> float:
        """The champion's mean score, or minus infinity until a score has been told."""
        leader_score = self._leader[1] if self._leader else -math.inf
        return max(leader_score, float(self._scores.mean.max()))

    def _best_known(self) -> tuple[Genome, float]:
        best = self._scores.best
        if self._leader is not None and self._leader[1] >= self._scores.mean[best]:
            return self._leader
        if not self._scores.evaluations[best]:
            raise InputError("there is no champion until a score has been told")
        return self._population.genome(best), float(self._scores.mean[best])

    def ask(self) -> Ticket:
        """Return a ticket for the genome that the strategy would have evaluated next.

        Raises:
            InputError: A strategy of your own chose no genome of the population.
        """
        population, scores = self._population, self._scores
        # With several agents alive, rtNEAT may need several children between two scores.
        if scores.real_time and scores.pending.any() and self._strategy.finished(scores):
            self._breed()
        chosen = self._strategy.select(scores, self._rng)
        if not hasattr(chosen, "__index__") or not 0 <= chosen < population.size:
            raise InputError(
                f"strategy: `select` gave {chosen!r:.40}, not 0 to {population.size - 1}"
            )
        row = operator.index(chosen)
        scores.pending[row] += 1
        return Ticket(self._wiring(row), row, int(population.serials[row]), self)

    def _wiring(self, row: int) -> Wiring:
        if row not in self._wirings:
            population = self._population
            self._wirings[row] = wire(population.genes(row), population.inputs, population.outputs)
        return self._wirings[row]

    def tell(self, ticket: Ticket, score: float) -> None:
        """Record a score, and breed if the strategy says that it is time.

        Args:
            ticket: From `ask`. If its genome has been replaced, the score is counted and dropped.
            score: Higher is better, and it may be negative.

        Raises:
            InputError: The score is not finite, or the ticket is told already or another's.
        """
        if ticket._learner is not self:
            raise InputError("this ticket has been told already, or is another learner's")
        score = checked_score(score)
        ticket._learner = None
        self._evaluations += 1
        if self._population.serials[ticket._row] != ticket._serial:
            return
        self._scores.pending[ticket._row] -= 1
        add_score(self._scores, ticket._row, score)
        if self._strategy.finished(self._scores):
            self._breed()

    def _breed(self) -> None:
        scores, population = self._scores, self._population
        # Once a generation, which for rtNEAT is many births.
        if population.births % population.size == 0:
            self._winners.appendleft(population.genome(scores.best))
        # rtNEAT never removes its best genome, so only NEAT can lose it.
        if not scores.real_time:
            self._leader = self._best_known()
        self._forget(population.evolve(scores.mean, scores.evaluations > 0))

    def _forget(self, rows: np.ndarray) -> None:
        forget(self._scores, rows)
        for row in rows.tolist():
            self._wirings.pop(row, None)

    def save(self, path: StrPath) -> None:
        """Write a JSON file for `load`. The genomes of tickets that are out are asked again."""
        learner_state(self).save(path)

    @classmethod
    def load(cls, path: StrPath, *, strategy: Strategy | None = None) -> "Learner":
        """Return a learner that carries on exactly where `save` was called.

        Args:
            path: The file that `save` wrote.
            strategy: The strategy again, if the learner was given an object and not a name.

        Raises:
            InputError: The file is no learner's, or its strategy object is not given.
        """
        return restored_learner(LearnerState.load(path), strategy)


def scored_count(learner: Learner) -> int:
    """How many of the present population have a score."""
    return int(np.count_nonzero(learner._scores.evaluations))


def recent_winners(learner: Learner) -> list[Genome]:
    """The best genome of each of the last generations, newest first."""
    return list(learner._winners)


def learner_state(learner: Learner) -> LearnerState:
    scores, rng = learner._scores, learner._rng.bit_generator.state
    means = np.where(scores.evaluations > 0, scores.mean, 0.0)
    leader, leader_score = learner._leader or (None, None)
    return LearnerState.model_construct(
        settings=learner._settings,
        population=learner._population.state(),
        scores=list(
            zip(means.tolist(), scores.evaluations.tolist(), scores.squares.tolist(), strict=True)
        ),
        slots=scores.slots,
        evaluations=learner._evaluations,
        rng=(rng["state"]["state"], rng["state"]["inc"], rng["has_uint32"], rng["uinteger"]),
        leader=leader,
        leader_score=leader_score,
        winners=recent_winners(learner),
    )


def restored_learner(state: LearnerState, strategy: Strategy | None) -> Learner:
    options: dict[str, Any] = dict(state.settings)
    learner = Learner(**options if strategy is None else options | {"strategy": strategy})
    learner._population.restore(state.population)
    scores = learner._scores
    means, scores.evaluations[:], scores.squares[:] = zip(*state.scores, strict=True)
    scores.mean[:] = np.where(scores.evaluations > 0, means, -np.inf)
    scores.slots, learner._evaluations = state.slots, state.evaluations
    learner._rng.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {"state": state.rng[0], "inc": state.rng[1]},
        "has_uint32": state.rng[2],
        "uinteger": state.rng[3],
    }
    if state.leader is not None and state.leader_score is not None:
        learner._leader = state.leader, state.leader_score
    learner._winners.extend(state.winners)
    return learner
