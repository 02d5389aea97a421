"""Running an experiment through to its report."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from hotlap.driving.drive import Laps
from hotlap.driving.stints import available_cores
from hotlap.engines.torcs.program import require_program
from hotlap.errors import InputError, did_you_mean, needs_extra
from hotlap.online.learner import PopulationSize
from hotlap.storage import Model, StrPath, check_output, held, validated
from hotlap.text import any_case, counted
from hotlap.training.settings import Generations, WorkerCount

with needs_extra("lab", "experiment"):
    from hotlap.lab.grid import Grid
    from hotlap.lab.report import MARK, Claim, Report, write_csv, write_html
    from hotlap.lab.session import MAX_RUNS, Session
    from hotlap.lab.store import OnProgress, Store
    from hotlap.lab.studies import online, peons, racing, tracks, transfer, variants
    from hotlap.lab.workers import Workers

STUDIES: dict[str, Callable[[Session], Report]] = {
    "scratch": online.scratch,
    "seeded": online.seeded,
    "generalisation": online.generalisation,
    "slot-length": variants.slot_length,
    "re-evaluations": variants.re_evaluations,
    "offline": variants.offline,
    "adaptive": variants.adaptive,
    "distances": racing.distances,
    "overtakes": racing.overtakes,
    "points": racing.points,
    "transfer": transfer.transfer,
    "tracks": tracks.tracks,
    "peons": peons.peons,
}
_PAPER_RUNS, _OWN_RUNS = 10, {"transfer": 1, "tracks": 20, "peons": 100}


class _Options(Model):
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None
    laps: Laps | None
    generations: Generations | None
    population: PopulationSize | None
    seed: Annotated[int, Field(ge=0, lt=2**62)]
    workers: WorkerCount | None
    test_engine: Annotated[Literal["sim", "torcs"], BeforeValidator(any_case)]


@dataclass(frozen=True)
class ExperimentResult:
    report: Path
    csv: Path
    claims: tuple[Claim, ...]
    # Of all the work in the report, some of which may have been kept from before.
    simulated_s: float
    cpu_s: float


def _find(name: StrPath) -> tuple[str, Callable[[Session], Report], int | None]:
    text = os.fspath(name)
    if isinstance(name, str) and (known := text.strip().lower()) in STUDIES:
        return known, STUDIES[known], _OWN_RUNS.get(known)
    path = Path(text).expanduser()
    if not (os.path.exists(path) or path.suffix or len(path.parts) > 1):  # noqa: PTH110
        hint = did_you_mean(text, STUDIES) or f"; use a TOML file, or {', '.join(STUDIES)}"
        raise InputError(f"unknown experiment {text!r:.80}{hint}")
    grid = Grid(path)
    return path.stem, grid.study, grid.file.runs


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
    progress: OnProgress | None = None,
) -> ExperimentResult:
    """Run a named experiment or a TOML grid. Work that `out` already holds is not done again.

    `progress` is told the stage, how many of its tasks are done, and how many there are.
    """
    sizes = {"laps": laps, "generations": generations, "population": population}
    given = sizes | {"runs": runs, "seed": seed, "workers": workers}
    options = validated(_Options, given | {"test_engine": test_engine})
    if cluster is not None and workers is not None:
        raise InputError("workers: a cluster brings its own")
    if options.test_engine == "torcs":
        require_program(torcs_dir)
    stem, study, own_runs = _find(name)
    folder, count = Path(out).expanduser(), options.runs or own_runs or _PAPER_RUNS
    page, table = folder / f"{stem}.html", folder / f"{stem}.csv"
    with held(folder), Workers(options.workers or available_cores(), cluster) as pool:
        check_output(page, "report", MARK.encode())
        if not page.exists():
            check_output(table, "out")
        store = Store(folder / "kept", pool, progress)
        how = options.model_dump(exclude={"runs", "workers"})
        report = study(Session(store, count, torcs_dir=torcs_dir, vdrift_dir=vdrift_dir, **how))
        size = "".join(f", {name} {value}" for name, value in sizes.items() if value)
        method = report.method or (
            f"Champions and named drivers were tested on engine {options.test_engine}, or in "
            "VDrift's cars on bullet. Cells give the mean and standard deviation, and differences "
            "are significant at 5%."
        )
        made = f"Hotlap {version('hotlap')}, {counted(count, 'run')} from seed {options.seed}"
        write_html(report, f"{made}{size}. {method}", page)
        write_csv(report, table)
    simulated_s, cpu_s = (round(sum(each), 3) for each in zip(*store.costs.values(), strict=True))
    return ExperimentResult(page, table, tuple(report.claims), simulated_s, cpu_s)
