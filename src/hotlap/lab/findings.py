"""What an experiment returns, and its limit. Unlike the rest of it, they need no extra."""

from dataclasses import dataclass
from pathlib import Path

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Claim:
    claim: str
    held: bool
    evidence: str


@dataclass(frozen=True)
class ExperimentResult:
    report: Path
    csv: Path
    claims: tuple[Claim, ...]
    # Of all the work in the report, some of which may have been kept from before.
    simulated_s: float
    cpu_s: float
