"""`hotlap experiment`, `hotlap bench` and `hotlap doctor`."""

from typing import Annotated

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.output import aligned, compile_notice, report, say

_NAMES = (
    "A TOML grid, or scratch, seeded, generalisation, slot-length, re-evaluations, offline, "
    "adaptive, distances, overtakes, points, transfer, tracks or peons."
)


def experiment(
    name: Annotated[str, Argument(metavar="NAME|FILE", help=_NAMES)],
    runs: Annotated[
        int | None, Option(metavar="N", help="Of each cell. Default: its paper's, or 10.")
    ] = None,
    laps: Annotated[int | None, Option(metavar="N", help="Shorten every online run.")] = None,
    generations: Annotated[int | None, Option(metavar="N", help="Of every offline run.")] = None,
    population: Annotated[int | None, Option(metavar="N", help="Of every run.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The first run's.")] = 0,
    workers: Annotated[int | None, Option(metavar="N", help="Default: one for each core.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    test_engine: Annotated[
        str, Option(metavar="sim|torcs", help="Where champions are tested.")
    ] = "sim",
    out: Annotated[
        str, Option(metavar="DIR", help="For reports and finished runs.")
    ] = "experiments",
    torcs_dir: options.TorcsDir = None,
    vdrift_dir: Annotated[
        str | None, Option(metavar="DIR", help="VDrift's data folder, for transfer.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Rerun a paper's study, or a grid of your own, and write its report."""
    arguments = options.passed(locals())
    from hotlap.cli.progress import stage_progress

    with compile_notice(), stage_progress() as show:
        result = hotlap.experiment(**arguments, progress=show)
    lines = [f"{'Held' if c.held else 'Did not hold'}: {c.claim}" for c in result.claims]
    lines += [
        f"{result.simulated_s / 3600:,.1f} simulated hours took {result.cpu_s:,.1f} s of CPU.",
        f"Report: {result.report}",
        f"CSV:    {result.csv}",
    ]
    report(result, lines, as_json=as_json)


def bench(
    track: options.Track = None, torcs_dir: options.TorcsDir = None, as_json: options.Json = False
) -> None:
    """Measure the simulator's speed against real TORCS's."""
    from hotlap.experiments.bench import bench

    with compile_notice():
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


def doctor(torcs_dir: options.TorcsDir = None, as_json: options.Json = False) -> None:
    """Say what is installed, what is missing, and how to mend it."""
    from hotlap.experiments.doctor import doctor

    checks = doctor(torcs_dir=torcs_dir)
    rows = {
        f"{'ok     ' if check.ok else 'missing'} {check.name}": check.detail
        + (f". To mend: {check.fix}" if check.fix else "")
        for check in checks
    }
    report({"checks": checks}, aligned(rows), as_json=as_json)
