"""The commands that measure: `hotlap experiment`, `bench` and `doctor`."""

from typing import Annotated

from typer import Argument

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import aligned, at_work, report, say

_NAMES = (
    "A TOML grid, or scratch, seeded, generalisation, slot-length, re-evaluations, offline, "
    "adaptive, distances, overtakes, points, transfer, tracks or peons."
)


def experiment(
    name: Annotated[str, Argument(metavar="NAME|FILE", help=_NAMES)],
    runs: int | None = option("N", "The runs of each cell. Default: the study's own, usually 10."),
    laps: int | None = option("N", "Shorten every online run."),
    generations: int | None = option("N", "The length of every offline run."),
    population: int | None = option("N", "The population of every run."),
    seed: int = option("N", "The seed of each cell's first run.", default=0),
    workers: int | None = option("N", "How many processes. Default: one for each core."),
    cluster: str | None = option("ADDRESS", "A Dask scheduler."),
    test_engine: str = option("sim|torcs", "Where champions are tested.", default="sim"),
    out: str = option("DIR", "The folder for reports and finished runs.", default="experiments"),
    torcs_dir: str | None = options.TORCS_DIR,
    vdrift_dir: str | None = option("DIR", "VDrift's data folder, for transfer."),
    as_json: bool = options.JSON,
) -> None:
    """Rerun a paper's study, or a grid of your own, and write its report."""
    arguments = options.passed(locals())
    from hotlap.cli.progress import stage_progress

    with at_work(), stage_progress() as show:
        result = hotlap.experiment(**arguments, progress=show)
    lines = [f"{'Held' if c.held else 'Did not hold'}: {c.claim}" for c in result.claims]
    lines += [
        f"{result.simulated_s / 3600:,.1f} simulated hours took {result.cpu_s:,.1f} s of CPU.",
        f"Report: {result.report}",
        f"CSV:    {result.csv}",
    ]
    report(result, lines, as_json=as_json)


def bench(
    track: str | None = options.TRACK,
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Measure the simulator's speed against real TORCS's."""
    from hotlap.experiments.bench import bench

    with at_work():
        result = bench(track, torcs_dir=torcs_dir, progress=say)

    def rate(per_cpu_s: float, ratio: float | None) -> str:
        return f"{per_cpu_s:9,.0f}" + (f"  {ratio:.1f} times TORCS" if ratio else "")

    no_torcs = "not measured: it needs TORCS"
    rows = {
        "TORCS with its robot bt": rate(result.torcs_rate, None) if result.torcs_rate else no_torcs,
        "One online run": rate(result.single_rate, result.single_vs_torcs),
        "A batch": rate(result.batch_rate, result.batch_vs_torcs),
    }
    lines = [
        f"Simulated seconds per CPU-second on {result.track}, in {result.car}:",
        *aligned(rows),
        f"On {result.cores} cores the batch is {result.cores_speedup:.2f} times as fast as on 1.",
    ]
    report(result, lines, as_json=as_json)


def doctor(torcs_dir: str | None = options.TORCS_DIR, as_json: bool = options.JSON) -> None:
    """Say what is installed, what is missing, and how to mend it."""
    from hotlap.experiments.doctor import doctor

    checks = doctor(torcs_dir=torcs_dir)
    rows = {}
    for check in checks:
        fix = f". To mend: {check.fix}" if check.fix else ""
        rows[f"{'ok     ' if check.ok else 'missing'} {check.name}"] = check.detail + fix
    report({"checks": checks}, aligned(rows), as_json=as_json)
