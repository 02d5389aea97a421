"""`hotlap drive`."""

from typing import Annotated, Any

from typer import Option

import hotlap
from hotlap.cli import options
from hotlap.cli.output import compile_notice, note_missed_ticks, report


def drive(
    driver: options.Driver,
    track: options.Track = None,
    car: options.Car = None,
    setup: options.Setup = None,
    fuel: options.Fuel = None,
    engine: options.Engine = None,
    laps: Annotated[
        int | None, Option(metavar="N", help="Default: 2, unless --ticks is given.")
    ] = None,
    ticks: Annotated[int | None, Option(metavar="N", help="Stop after this many ticks.")] = None,
    telemetry: Annotated[
        str | None, Option(metavar="FILE", help="Write every tick to a CSV file.")
    ] = None,
    replay: Annotated[
        str | None, Option(metavar="FILE", help="Record it, for `hotlap web` to show.")
    ] = None,
    window: Annotated[bool, Option("--window", help="Watch it in the 3D game.")] = False,
    torcs_dir: options.TorcsDir = None,
    host: options.Host = None,
    port: options.Port = None,
    as_json: options.Json = False,
) -> None:
    """Time a driver from a standing start."""
    arguments: dict[str, Any] = dict(locals())
    del arguments["as_json"]
    with compile_notice():
        result = hotlap.drive(**arguments)
    outcome = "Completed" if result.completed else f"Not completed ({result.stopped})"
    lines = [
        f"{result.track} in {result.car}, engine {result.engine}",
        *(f"Lap {number}: {time_s:.2f} s" for number, time_s in enumerate(result.lap_times_s, 1)),
        f"{outcome}: {result.distance_m:.0f} m, {result.ticks_off_track} ticks off the track, "
        f"damage {result.damage:.0f}",
    ]
    note_missed_ticks(result.missed_ticks)
    report(result, lines, as_json=as_json)
