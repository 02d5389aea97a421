"""What every method of evolution offers to the `Trainer`, and the table that it fills."""

import csv
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.policies.catalogue import load_kind
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.storage import MB, read_text, replacing, writing
from hotlap.training.champion import candidates_of, champion_from_grid, champion_in_flight
from hotlap.training.config import RunConfig
from hotlap.training.fitness import Fitness
from hotlap.training.trial import Trajectory, long_test_laps, try_from_grid, try_in_flight
from hotlap.validation import Count

_LIMIT_BYTES = 1000 * MB

Trials = Sequence[Trajectory]  # A champion's test on each track.
PolishLaps = Sequence[float | None]  # The best clean lap of each generation of the polish.


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Sequence[str]

    @property
    def has_rows(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > len(",".join(self.columns)) + 2

    def check(self, count: int) -> list[str]:
        """The heading and that many rows, or an `InputError`. A spreadsheet may have saved it."""
        lines = read_text(self.path, _LIMIT_BYTES).splitlines() if count else []
        lines = [line.strip() for line in lines if line.strip(", \t")][: count + 1]
        if count and len(lines) <= count:
            raise InputError(f"{self.path}: rows are missing that the checkpoint counts on")
        heading, commas = ",".join(self.columns), len(self.columns) - 1
        if count and (lines[0] != heading or any(line.count(",") != commas for line in lines)):
            raise InputError(f"{self.path}: it has been changed; its columns must be {heading}")
        return lines

    def rewind(self, count: int) -> None:
        """Keep that many rows; the rest will be driven again."""
        lines = self.check(count)
        with replacing(self.path) as draft:
            draft.write_bytes("".join(f"{line}\n" for line in lines).encode())

    def append(self, rows: Sequence[Sequence[Any]]) -> None:
        """Put the rows safely on disk."""
        if not rows and self.has_rows:
            return
        with writing(self.path), self.path.open("a", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows(rows if file.tell() else [self.columns, *rows])
            file.flush()
            os.fsync(file.fileno())

    def column(self, name: str) -> Array:
        if not self.has_rows:
            return np.zeros(0)
        index = self.columns.index(name)
        try:
            return np.loadtxt(self.path, delimiter=",", skiprows=1, usecols=index, ndmin=1)
        except ValueError as error:
            raise InputError(f"{self.path}: it has been changed: {error}") from None


@dataclass(frozen=True)
class Progress:
    """How far a run has come, as a `progress` function is told it."""

    folder: Path
    done: int
    total: int
    unit: str  # What those two count: "lap", "generation" or "second".
    generation: int
    simulated_s: float
    last_lap_s: float | None = None
    best_lap_s: float | None = None
    best_fitness: float | None = None
    engine: str | None = None  # That of the lap times, in a run that may use two.
    stage: str = "learning"  # Then "polish". The method fastest has "rehearsal", then "game".
    # `tune` has only "tuning", and the methods general and adapt "general" and "adapting".
    # These two are of the method general's cars, which explore.
    speed_kmh: float | None = None  # The learning cars' mean, for the method general.
    faults_per_100_km: float | None = None


@dataclass
class SearchCounters:
    """Of a method that runs for a time."""

    searched_s: float = 0.0
    generations: Count = 0
    simulated_s: float = 0.0

    def progress(self, folder: Path, budget_s: float, is_finished: bool) -> Progress:
        total = max(round(budget_s), 1)
        done = total if is_finished else min(int(self.searched_s), total - 1)
        return Progress(folder, done, total, "second", self.generations, self.simulated_s)


class Totals(NamedTuple):
    laps: int = 0
    rescues: int = 0
    missed_ticks: int = 0


class Method(ExitStack, ABC):
    """It holds running engines, so use it in a `with`."""

    TABLE: ClassVar[str]  # The name of its CSV file.
    COLUMNS: ClassVar[Sequence[str]]
    STATE: ClassVar[str]  # Its key in a checkpoint.

    interruption: str | None = None  # Why it must be saved and stopped, if it must.
    tested: Sequence[Scenario] = ()  # Where its champion is tested, if not where it learnt.

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def advance(self) -> Sequence[Sequence[Any]]:
        """Do the least work after which it can be saved, and return the new rows of its table."""

    @abstractmethod
    def progress(self, folder: Path) -> Progress: ...

    @abstractmethod
    def totals(self) -> Totals: ...

    @abstractmethod
    def state(self) -> Any: ...

    @abstractmethod
    def champion(self, polished: Sequence[Genome] = (), /) -> list[Trajectory]:
        """Choose the champion, from any polished networks too. Returns its test on each track."""

    @abstractmethod
    def test(self, driver: Policy) -> list[Trajectory]:
        """Test a champion that has been chosen already."""

    @abstractmethod
    def draw(self, path: Path, table: Table, trials: Trials, polish_s: PolishLaps) -> None:
        """Write the run's picture."""


class NetworkMethod(Method):
    """A run that evolves networks."""

    def __init__(self, config: RunConfig, scenarios: Sequence[Scenario], fitness: Fitness) -> None:
        super().__init__()
        self.config, self.fitness = config, fitness
        self.scenarios, self.scenario = scenarios, scenarios[0]

    @abstractmethod
    def best_networks(self) -> list[Genome]:
        """Those that may be worth a test, the most promising first."""

    @abstractmethod
    def server_batch(self) -> Batch:
        """The car that an SCR server knows. It talks only to the client that it began with."""

    def champion(self, polished: Sequence[Genome] = (), /) -> list[Trajectory]:
        traits = self.scenario.traits
        candidates = candidates_of(self.config, traits, self.best_networks(), polished)
        if traits.is_remote:
            return champion_in_flight(self.config, self.server_batch(), self.fitness, candidates)
        return champion_from_grid(self.config, self.scenarios, self.fitness, candidates)

    def test(self, driver: Policy) -> list[Trajectory]:
        problem = "the run's champion does not have the run's senses"
        if (driver := load_kind(driver, Driver, problem)).senses != self.config.driver.senses:
            raise InputError(problem)
        if self.scenario.traits.is_remote:
            batch = self.server_batch()
            return [try_in_flight(driver, batch, long_test_laps(batch.engine.length_m))]
        return [try_from_grid(driver, scenario) for scenario in self.scenarios]

    def draw(self, path: Path, table: Table, trials: Trials, polish_s: PolishLaps) -> None:
        # Matplotlib takes half a second to import, which a refused command should not wait for.
        from hotlap.training.picture import draw_run

        target_s = self.config.settings.get("target_lap")
        draw_run(path, table, polish_s, trials, self.scenarios, target_s)
