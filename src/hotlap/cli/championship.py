"""`hotlap championship`."""

from typing import Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import at_work, report, table
from hotlap.text import counted


def championship(
    drivers: Annotated[
        list[str],
        Argument(
            metavar="DRIVER...",
            help="The entries, as for `race`, or one TOML file that names them.",
        ),
    ],
    track: list[str] | None = options.TRACKS,
    generated: int | None = option("N", "So many more tracks, made from the seed."),
    car: str | None = option(
        "CAR", "Every entry's car. Default: car1-trb1, or without TORCS hotlap-gt.", name="--car"
    ),
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = option(
        "sim|torcs|bullet", "Where they drive. Default: sim, or torcs with a robot."
    ),
    warm_up: int | None = option("TICKS", "Each driver's time to learn a track. Default: 100000."),
    qualifying: int | None = option("TICKS", "The length of a qualifying run. Default: 10000."),
    finalists: int | None = option("N", "How many of the best qualifiers race. Default: 8."),
    races: int | None = option("N", "The races on each track. Default: 8."),
    laps: int | None = option("N", "The laps of a race. Default: 5."),
    points: str | None = option("N,N,...", "The points for each place. Default: 10,8,6,5,4,3,2,1."),
    fastest_lap_points: int | None = option("N", "The bonus for a race's fastest lap. Default: 2."),
    least_damage_points: int | None = option(
        "N", "The bonus for a race's least damage. Default: 2."
    ),
    timeout: float | None = option(
        "SECONDS", "The time allowed for each answer. SCR's is 0.01. Default: none."
    ),
    noisy: bool | None = Option(None, "--noisy/--exact", help="SCR's noise on the range finders."),
    seed: int | None = option("N", "The seed of the noise and generated tracks. Default: 0."),
    title: str | None = option("TEXT", "The report's heading."),
    workers: int | None = option("N", "How many processes. Default: one for each core."),
    cluster: str | None = option("ADDRESS", "A Dask scheduler."),
    out: str | None = option(
        "DIR", "The results' folder. Default: one in runs, which the entries and rules name."
    ),
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Hold a championship: warm-ups, qualifying and races. Entries run with your rights."""
    arguments = options.passed(locals())
    from hotlap.cli.progress import stage_progress

    with at_work(), stage_progress() as show:
        result = hotlap.championship(**arguments, progress=show)
    tracks = list(result.standings[0].points_by_track)
    rows: list[list[Any]] = [["", "driver", "points", "wins", "unfinished", *tracks]]
    for each in result.standings:
        counts = each.points, each.wins, each.unfinished, *each.points_by_track.values()
        rows.append([each.position, each.driver, *counts])
    serious = sum(each.is_serious for each in result.incidents)
    held = counted(len(result.races), "race")
    lines = [
        f"{result.title}: {held} in {result.car}, engine {result.engine}",
        *table(rows),
        *[f"Retirements and failures: {serious}, which the report lists"] * bool(serious),
        f"Report: {result.report}",
    ]
    report(result, lines, as_json=as_json)
