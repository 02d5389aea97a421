"""`hotlap drive`, `hotlap race` and `hotlap overtake`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.output import aligned, compile_notice, note_missed_ticks, report, say, table
from hotlap.text import counted

if TYPE_CHECKING:
    from hotlap.types import RaceResult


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
    arguments = options.passed(locals())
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


def _race_lines(result: "RaceResult") -> list[str]:
    if len(result.races) == 1:
        rows: list[list[Any]] = [["", "driver", "grid", "time (s)", "best lap", "damage", "points"]]
        for f in result.races[0].finishes:
            time = f"{f.time_s:.2f}" if f.time_s else f"{f.stopped} after {counted(f.laps, 'lap')}"
            time += f" ({f.penalty_s:.2f} for cuts)" if f.time_s and f.penalty_s >= 0.005 else ""
            best = f"{f.best_lap_s:.2f}" if f.best_lap_s else "-"
            rows.append(
                [f.position, f.driver, f.grid_place, time, best, f"{f.damage:.0f}", f.points]
            )
        return table(rows)
    tracks = [f"median on {track}" for track in result.standings[0].median_points]
    rows = [["", "driver", "points", "wins", "unfinished", *tracks]]
    for place, s in enumerate(result.standings, 1):
        rows.append([place, s.driver, s.points, s.wins, s.unfinished, *s.median_points.values()])
    return table(rows)


def race(
    drivers: Annotated[
        list[str],
        Argument(metavar="DRIVER...", help="In the grid's order. On torcs, also torcs:inferno/3."),
    ],
    track: options.Tracks = None,
    car: options.Car = None,
    setup: options.Setup = None,
    fuel: options.Fuel = None,
    engine: options.RaceEngine = "sim",
    laps: Annotated[int, Option(metavar="N", help="In each race.")] = 3,
    races: Annotated[int, Option(metavar="N", help="On each track.")] = 1,
    grid: Annotated[
        str, Option(metavar="given|shuffled|shuffled-but-last", help="The order at each start.")
    ] = "given",
    seed: Annotated[int | None, Option(metavar="N", help="For the shuffles.")] = None,
    replay: Annotated[str | None, Option(metavar="FILE", help="Record the races.")] = None,
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Race drivers against each other, for points."""
    arguments = options.passed(locals())

    def show(done: int, total: int) -> None:
        if total > 1 and 10 * done // total > 10 * (done - 1) // total:
            say(f"race {done}/{total}")

    with compile_notice():
        result = hotlap.race(**arguments, progress=show)
    tracks = ", ".join(result.standings[0].median_points)
    head = f"{races} x {counted(laps, 'lap')} of {tracks}, engine {result.engine}"
    lines = [head if grid == "given" else f"{head}, seed {result.seed}", *_race_lines(result)]
    report(result, lines + [f"Replay: {result.replay}"] * bool(replay), as_json=as_json)


def overtake(
    driver: options.Driver,
    track: options.Track = None,
    car: options.Car = None,
    setup: options.Setup = None,
    fuel: options.Fuel = None,
    engine: options.RaceEngine = "sim",
    trials: Annotated[int, Option(metavar="N", help="Each from a random start.")] = 1000,
    pace: options.Pace = None,
    seed: Annotated[int, Option(metavar="N", help="For the starts.")] = 0,
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Test how a driver passes a slower car."""
    arguments = options.given(locals())
    with compile_notice():
        result = hotlap.overtake(**arguments)
    spreads = {
        "Ticks behind": result.ticks_behind,
        "Ticks in contact": result.ticks_in_contact,
        "Ticks off the track": result.ticks_off_track,
    }
    rows = {name: f"{each.mean:.1f} +- {each.deviation:.1f}" for name, each in spreads.items()}
    head = (
        f"{result.trials} overtakes of a car at up to {result.pace:g} km/h on {result.track}, "
        f"engine {result.engine}"
    )
    rows = {"Success": f"{result.success_rate:.1%}"} | rows
    report(result, [head, *aligned(rows)], as_json=as_json)
