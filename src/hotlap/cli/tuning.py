"""`hotlap tune` and `hotlap compare`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import at_work, report, table

if TYPE_CHECKING:
    from hotlap.types import CompareResult


def _lap(lap_s: float | None, clean: bool) -> str:
    return f"{lap_s:.2f} s, {'clean' if clean else 'not clean'}" if lap_s else "no lap"


def tune(
    driver: options.Driver,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LOW:HIGH",
            help="A constant and its range. May be repeated. Default: each from a third of its "
            "value to three times it.",
        ),
    ] = None,
    track: str | None = options.TRACK,
    car: str | None = options.CAR,
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = option(
        "sim|torcs|bullet", "Where the winner is tested. Default: torcs, if it is installed."
    ),
    minutes: float = option("N", "The search's time in all.", default=1.0),
    standing_start: bool = options.STANDING_START,
    noisy: bool = options.NOISY,
    seed: int | None = option("N", "The random seed. Default: a random one."),
    workers: int | None = option("N", "How many processes. Default: one for each core."),
    out: str | None = option("DIR", "Its folder; give it again to go on. Default: in runs."),
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Search a function's or a program's constants for its fastest clean lap."""
    arguments = options.passed(locals())
    from hotlap.cli.progress import live_progress

    with at_work(), live_progress("the same command and --out") as show:
        result = hotlap.tune(**arguments, progress=show)
    before_s, after_s = result.start_lap_time_s, result.lap_time_s
    change = f" ({after_s / before_s - 1:+.1%})" if before_s and after_s else ""
    is_same = (before_s, result.start_clean) == (after_s, result.clean)
    lines = [
        f"{result.track} in {result.car}, tested on engine {result.engine}",
        f"Before: {_lap(before_s, result.start_clean)}",
        f"After:  {_lap(after_s, result.clean)}{change}",
        *["No constants that are better than its own were found."] * is_same,
        *[f"At an end of its range: {', '.join(result.at_limit)}."] * bool(result.at_limit),
        f"It tried {result.candidates:,} candidates in {result.searched_s:.0f} s, with seed "
        f"{result.seed}. For more, add --out {result.folder} and more --minutes.",
        f"Paste:  {result.paste}",
    ]
    report(result, lines, as_json=as_json)


def _corner_table(result: "CompareResult") -> list[str]:
    def cost(lost_s: float | None, slowest_kmh: float | None) -> str:
        lost = "-" if lost_s is None else f"{lost_s:+.2f}"
        return "-" if slowest_kmh is None else f"{lost} ({slowest_kmh:.0f})"

    rows: list[list[Any]] = [["corner", "", "at (m)", "radius (m)", *result.drivers]]
    for c in result.corners:
        costs = map(cost, c.lost_s, c.slowest_kmh)
        rows.append([c.number, c.direction, f"{c.apex_m:.0f}", f"{c.radius_m:.0f}", *costs])
    return table([*rows, ["lap", "", "", "", *map(_lap, result.lap_times_s, result.clean)]])


def compare(
    drivers: Annotated[
        list[str],
        Argument(
            metavar="DRIVER DRIVER...", help="Two to ten drivers, or robots such as torcs:bt/2."
        ),
    ],
    track: str | None = options.TRACK,
    car: str | None = options.CAR,
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = option(
        "sim|torcs|bullet", "Where they drive. Default: sim, or torcs with a robot."
    ),
    standing_start: bool = options.STANDING_START,
    noisy: bool = options.NOISY,
    seed: int | None = options.NOISE_SEED,
    out: str | None = option("FILE", "The picture. Default: compare-N.png."),
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Show where drivers gain and lose time on one track."""
    arguments = options.passed(locals())
    with at_work():
        result = hotlap.compare(**arguments)
    lines = [
        f"{result.track} in {result.car}, engine {result.engine}",
        f"Seconds lost to {result.fastest} in each corner, and the lowest speed there (km/h):",
        *_corner_table(result),
        f"Picture: {result.picture}",
    ]
    report(result, lines, as_json=as_json)
