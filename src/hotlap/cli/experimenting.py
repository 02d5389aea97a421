"""`hotlap experiment`."""

from typing import Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.output import compile_notice, report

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
    arguments: dict[str, Any] = dict(locals())
    del arguments["as_json"]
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
