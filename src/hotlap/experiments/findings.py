"""What an experiment returns, and its limit. Unlike the rest of it, they need no extra."""

from dataclasses import dataclass
from pathlib import Path

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Claim:
    claim: str
    held: bool
    evidence: str

    def __post_init__(self) -> None:
        # Statistics compare to NumPy's booleans, which `json` and `is True` do not know.
        object.__setattr__(self, "held", bool(self.held))


@dataclass(frozen=True)
class ExperimentResult:
    """An experiment's report and CSV, the verdict on each of its claims, and its cost."""

    report: Path
    csv: Path
    claims: tuple[Claim, ...]
    # Of all the work in the report, some of which may have been kept from before.
    simulated_s: float
    cpu_s: float
