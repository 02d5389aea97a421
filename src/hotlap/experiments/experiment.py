"""Running an experiment through to its report. What it returns needs no extra, unlike the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hotlap.engines.catalogue import TorcsEngineName, require_engine
from hotlap.errors import needs_extra
from hotlap.optimise.online.learner import PopulationSize
from hotlap.rollout.batch import available_cores
from hotlap.rollout.drive import Laps
from hotlap.rollout.evaluate import WorkerCount
from hotlap.storage import StrPath, held, user_path
from hotlap.text import counted
from hotlap.training.settings import Generations
from hotlap.validation import Model, validated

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


class _Options(Model):
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None
    laps: Laps | None
    generations: Generations | None
    population: PopulationSize | None
    seed: Annotated[int, Field(ge=0, lt=2**62)]
    workers: WorkerCount | None
    test_engine: TorcsEngineName


def experiment(
    name: StrPath,
    *,
    runs: int | None = None,
    laps: int | None = None,
    generations: int | None = None,
    population: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    test_engine: str = "sim",
    out: StrPath = "experiments",
    torcs_dir: StrPath | None = None,
    vdrift_dir: StrPath | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> ExperimentResult:
    """Run a named experiment or a TOML grid. Work that `out` already holds is not done again.

    Args:
        runs, laps, generations, population: Sizes in place of the study's own.
        seed: That of each cell's first run.
        workers, cluster: How many processes to use, or the address of a Dask scheduler.
        test_engine: `sim` or `torcs`, on which champions are tested.
        progress: It is told the stage, how many of its tasks are done, and how many there are.

    Returns:
        The paths of the report and its table, and the claims that were tested.

    Raises:
        InputError: An argument or the grid is not valid.
        EngineError: A game or a worker failed.
    """
    with needs_extra("lab", "experiment"):
        from hotlap.experiments.catalogue import find_study
        from hotlap.experiments.report import check_report_paths, write_report
        from hotlap.experiments.session import Session
        from hotlap.experiments.store import Store
        from hotlap.workers import Workers, check_workers

    sizes = {"laps": laps, "generations": generations, "population": population}
    given = sizes | {"runs": runs, "seed": seed, "workers": workers}
    options = validated(_Options, given | {"test_engine": test_engine})
    check_workers(workers, cluster)
    require_engine(options.test_engine, torcs_dir)
    stem, study = find_study(name)
    folder, count = user_path(out), options.runs or study.runs
    page, table = folder / f"{stem}.html", folder / f"{stem}.csv"
    with held(folder), Workers(options.workers or available_cores(), cluster) as pool:
        check_report_paths(page, table)
        store = Store(folder / "kept", pool, progress)
        how = options.model_dump(exclude={"runs", "workers"})
        session = Session(store, count, torcs_dir=torcs_dir, vdrift_dir=vdrift_dir, **how)
        report = study.run(session)
        size = "".join(f", {name} {value}" for name, value in sizes.items() if value)
        method = report.method or (
            f"Champions and named drivers were tested on engine {options.test_engine}, or in "
            "VDrift's cars on bullet. Cells give the mean and standard deviation, and differences "
            "are significant at 5%."
        )
        made = f"Hotlap {version('hotlap')}, {counted(count, 'run')} from seed {options.seed}"
        write_report(report, f"{made}{size}. {method}", page, table)
    simulated_s, cpu_s = (round(sum(each), 3) for each in zip(*store.costs.values(), strict=True))
    return ExperimentResult(page, table, tuple(report.claims), simulated_s, cpu_s)
