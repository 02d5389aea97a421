"""What every method of evolution offers to the job that sees it through."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from hotlap.driving.venue import Venue
from hotlap.training.champion import Trial
from hotlap.training.table import Table


@dataclass(frozen=True)
class Progress:
    folder: Path
    done: int
    total: int
    unit: str  # What those two count: "lap", "generation" or "second".
    generation: int
    simulated_s: float
    last_lap_s: float | None = None
    best_lap_s: float | None = None
    best_fitness: float | None = None
    engine: str | None = None  # That of the lap times, in a run that uses two.


class Totals(NamedTuple):
    laps: int = 0
    rescues: int = 0
    missed_ticks: int = 0


class Run(ExitStack, ABC):
    """It holds running engines, so use it in a `with`."""

    TABLE: ClassVar[str]  # The name of its CSV file.
    COLUMNS: ClassVar[Sequence[str]]
    STATE: ClassVar[str]  # Its key in a checkpoint.

    interruption: str | None = None  # Why it must be saved and stopped, if it must.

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
    def champion(self) -> Trial: ...

    def draw(self, path: Path, table: Table, champion: Trial, venue: Venue) -> None:
        # Matplotlib takes half a second to import, which a refused command should not wait for.
        from hotlap.training.picture import draw_run

        draw_run(path, table, champion, venue)
