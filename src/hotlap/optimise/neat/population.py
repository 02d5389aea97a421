"""What the generational and the real-time population share: genomes, species and saved state."""

from abc import ABC, abstractmethod
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Gene, Genome, Number, to_genes, to_genome
from hotlap.optimise.neat.operators import REMEMBERED, Breeder
from hotlap.optimise.neat.reproduction import (
    CLONED,
    REWEIGHTED,
    Parents,
    Pool,
    breed,
    find_oldest,
    group_by_species,
    move_rows,
    speciate,
)
from hotlap.optimise.neat.settings import MAX_POPULATION, NeatSettings
from hotlap.validation import Count, Model

_THRESHOLD_STEP, _MIN_THRESHOLD = 0.1, 0.3
_MAX_GENES = 20_000_000
_SPECIES = np.dtype([("age", np.int64), ("improved_age", np.int64), ("record", np.float64)])
_COUNTERS = ("random_state", "next_innovation", "next_node", "innovations", "threshold")


class PopulationState(Model):
    genomes: Annotated[list[Genome], Field(min_length=2, max_length=MAX_POPULATION)]
    serials: list[Count]
    species_of: list[int]
    species: list[tuple[Count, Count, float]]
    births: Count
    record: float
    stagnant_generations: Count
    random_state: Annotated[int, Field(ge=0, lt=2**64)]
    next_innovation: Number
    next_node: Number
    innovations: Number
    threshold: float
    innovation_records: Annotated[
        list[tuple[Number, Number, int, Number, Number]], Field(max_length=REMEMBERED)
    ]
    innovation_weights: Annotated[list[float], Field(max_length=REMEMBERED)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sizes = {len(self.genomes), len(self.serials), len(self.species_of)}
        shapes = {(genome.inputs, genome.outputs) for genome in self.genomes}
        species_fit = set(self.species_of) == set(range(len(self.species)))
        if len(sizes) > 1 or len(shapes) > 1 or not species_fit:
            raise ValueError("its genomes and species do not match")
        return self


class Population(ABC):
    """A fixed number of genomes in species. Subclasses say how `evolve` renews them.

    Each genome has a row, and a serial number that no other genome ever gets.
    """

    SPLIT_WEIGHT_SHARE = 1.0

    def __init__(self, start: Genome, size: int, settings: NeatSettings, seed: int) -> None:
        """Make `size` copies of `start`; then call `randomise`, `vary` or `restore`."""
        if len(start.links) > settings.max_links:
            raise InputError(f"max_links: the first genome alone has {len(start.links)} links")
        if size * settings.max_links > _MAX_GENES:
            raise InputError(f"population times max_links may be at most {_MAX_GENES}")
        self.size, self.settings = size, settings
        self.inputs, self.outputs = start.inputs, start.outputs
        self.serials = np.arange(size)
        self.births = size
        self.record, self.stagnant_generations = -float(np.finfo(float).max), 0
        self.species_of = np.zeros(size, np.intp)
        self.species = np.zeros(0, _SPECIES)

        genes = np.zeros((2 * size, settings.max_links), Gene.dtype())
        genes[:size, : len(start.links)] = to_genes(start)
        self.pool = Pool(genes, np.full(2 * size, len(start.links)), Breeder.zeros(1))
        self.breeder = breeder = self.pool.breeders[0]
        for name, value in settings:
            if name in (Breeder.dtype().names or ()):
                breeder[name] = value
        breeder["sensors"], breeder["outputs"] = start.inputs + 1, start.outputs
        breeder["split_weight_share"] = self.SPLIT_WEIGHT_SHARE
        breeder["random_state"] = seed
        breeder["next_innovation"] = start.links[-1].innovation + 1
        nodes = [node for link in start.links for node in (link.source, link.target)]
        breeder["next_node"] = max(start.inputs + start.outputs, *nodes) + 1

    def randomise(self, rng: np.random.Generator) -> None:
        """Start from nothing: every weight uniform in -1..1."""
        links = self.pool.sizes[0]
        self.pool.genes["weight"][: self.size, :links] = rng.uniform(-1, 1, (self.size, links))
        self._regroup()

    def vary(self) -> None:
        """Start from a good genome: one exact copy, and the rest with mutated weights."""
        first = np.zeros(1, np.intp)
        origins = np.where(np.arange(self.size) == 0, CLONED, REWEIGHTED)
        parents = Parents(np.zeros(self.size), first, first, first + 1)
        breed(self.pool, parents, self.species_of, origins)
        move_rows(self.pool, self.size, 0, self.size)
        self._regroup()

    @abstractmethod
    def evolve(self, fitness: Array, evaluated: Array) -> Array:
        """Replace genomes, by fitness that counts only where `evaluated`. Returns their rows."""

    def genes(self, row: int) -> Array:
        """A view of one genome, valid until the next `evolve`."""
        return self.pool.genes[row, : self.pool.sizes[row]]

    def genome(self, row: int) -> Genome:
        return to_genome(self.genes(row), self.inputs, self.outputs)

    def replace(self, row: int, genome: Genome) -> None:
        """Bring back one of this population's own genomes, whose innovation numbers still hold."""
        self._write(row, genome)
        self.species_of[row] = self._assign_species(np.array([row]), self._founders())[0]
        self._drop_empty_species()

    def _write(self, row: int, genome: Genome) -> None:
        self.pool.sizes[row] = len(genome.links)
        self.pool.genes[row, : len(genome.links)] = to_genes(genome)

    def _assign_species(self, rows: Array, founders: Array) -> Array:
        """Each row's species: a present one, each of which has an entry in `founders`, or a new."""
        room = np.concatenate([founders, np.zeros(len(rows), np.intp)])
        species = np.zeros(len(rows), np.intp)
        count = speciate(self.pool, rows, room, len(founders), species)
        if count > len(founders):
            newcomers = np.zeros(count - len(founders), _SPECIES)
            newcomers["age"], newcomers["record"] = 1, -np.finfo(float).max
            self.species = np.concatenate([self.species, newcomers])
        return species

    def _drop_empty_species(self) -> None:
        alive = np.bincount(self.species_of, minlength=len(self.species)) > 0
        if not alive.all():
            self.species = self.species[alive]
            self.species_of = (np.cumsum(alive) - 1)[self.species_of]

    def _founders(self) -> Array:
        """Each species' oldest member."""
        founders = np.empty(len(self.species), np.intp)
        find_oldest(self.serials, self.species_of, founders)
        return founders

    def _regroup(self) -> None:
        self.species_of = self._assign_species(np.arange(self.size), self._founders())
        self._drop_empty_species()

    def _steer_threshold(self) -> None:
        if self.settings.target_species is not None:
            step = _THRESHOLD_STEP * np.sign(len(self.species) - self.settings.target_species)
            self.breeder["threshold"] = max(self.breeder["threshold"] + step, _MIN_THRESHOLD)

    def _rank(self, fitness: Array, rows: Array) -> tuple[Array, Array, Array, Array]:
        """These rows' species, best first; the rows in that order; each species' start and size."""
        by_fitness = rows[(-fitness[rows]).argsort(kind="stable")]
        table, ranking = np.zeros((4, len(self.species)), np.intp), np.empty_like(by_fitness)
        count = group_by_species(by_fitness, self.species_of, table, ranking)
        return table[0, :count], ranking, table[1, :count], table[2, :count]

    def state(self) -> PopulationState:
        remembered = min(int(self.breeder["innovations"]), REMEMBERED)
        return PopulationState.model_construct(
            genomes=[self.genome(row) for row in range(self.size)],
            serials=self.serials.tolist(),
            species_of=self.species_of.tolist(),
            species=[tuple(row) for row in self.species.tolist()],  # type: ignore[misc]
            births=self.births,
            record=self.record,
            stagnant_generations=self.stagnant_generations,
            innovation_records=list(
                map(tuple, self.breeder["innovation_records"][:remembered].tolist())
            ),
            innovation_weights=self.breeder["innovation_weights"][:remembered].tolist(),
            **{name: self.breeder[name].item() for name in _COUNTERS},
        )

    def restore(self, state: PopulationState) -> None:
        for row, genome in enumerate(state.genomes):
            self._write(row, genome)
        self.serials, self.species_of = np.array(state.serials), np.array(state.species_of, np.intp)
        self.species = np.array(state.species, _SPECIES)
        self.births, self.record = state.births, state.record
        self.stagnant_generations = state.stagnant_generations
        for name in _COUNTERS:
            self.breeder[name] = getattr(state, name)
        records = np.reshape(state.innovation_records, (-1, 5))
        self.breeder["innovation_records"][: len(records)] = records
        self.breeder["innovation_weights"][: len(state.innovation_weights)] = (
            state.innovation_weights
        )
