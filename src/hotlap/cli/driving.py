"""`hotlap drive`, `race`, `overtake` and `replay`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import aligned, at_work, note_missed_ticks, report, say, table
from hotlap.text import counted

if TYPE_CHECKING:
    from hotlap.types import RaceResult, ServeResult, Stint


def _warm_up_line(stint: "Stint") -> str:
    laps_s, ending = stint.lap_times_s, f", {stint.retired}" if stint.retired else ""
    change = f", from {laps_s[1]:.2f} s to {laps_s[-1]:.2f} s" if len(laps_s) > 2 else ""
    return f"Warm-up: {counted(len(laps_s), 'lap')}{change}, damage {stint.damage:.0f}{ending}"


def drive(
    driver: options.Driver,
    track: str | None = options.TRACK,
    car: str | None = options.CAR,
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = options.ENGINE,
    laps: int | None = option("N", "The laps to drive. Default: 2, unless --ticks is given."),
    ticks: int | None = option("N", "Stop after this many ticks."),
    noisy: bool = options.NOISY,
    seed: int | None = options.NOISE_SEED,
    warm_up: int = option("TICKS", "Let it learn the track first. SCR gives 100000.", default=0),
    out: str | None = option("FILE", "Keep the driver that results from the warm-up."),
    telemetry: str | None = options.TELEMETRY,
    replay: str | None = options.REPLAY,
    video: str | None = options.VIDEO,
    window: bool = options.WINDOW,
    torcs_dir: str | None = options.TORCS_DIR,
    host: str | None = options.HOST,
    port: int | None = options.PORT,
    as_json: bool = options.JSON,
) -> None:
    """Time a driver from a standing start."""
    arguments = options.passed(locals())
    with at_work():
        result = hotlap.drive(**arguments)
    outcome = "Completed" if result.completed else f"Not completed ({result.stopped})"
    lines = [
        f"{result.track} in {result.car}, engine {result.engine}{f', seed {result.seed}' * noisy}",
        *([_warm_up_line(result.warm_up)] if result.warm_up else []),
        *(f"Lap {number}: {time_s:.2f} s" for number, time_s in enumerate(result.lap_times_s, 1)),
        f"{outcome}: {result.distance_m:.0f} m, {result.ticks_off_track} ticks off the track, "
        f"damage {result.damage:.0f}",
        *[f"Log: {result.log}"] * bool(result.log),
        *[f"Driver: {result.driver}"] * bool(result.driver),
    ]
    note_missed_ticks(result.missed_ticks)
    report(result, lines, as_json=as_json)


def race_lines(result: "RaceResult | ServeResult") -> list[str]:
    """The order of one race or the standings of several, and the files that they left."""
    logs = {f.driver: f.log for race in result.races for f in race.finishes if f.log}
    files = [f"Log of {name}: {log}" for name, log in logs.items()]
    return _race_table(result) + files + [f"Replay: {result.replay}"] * bool(result.replay)


def _race_table(result: "RaceResult | ServeResult") -> list[str]:
    if len(result.races) == 1:
        rows: list[list[Any]] = [["", "driver", "grid", "time (s)", "best lap", "off track"]]
        rows[0] += ["damage", "points"]
        for f in result.races[0].finishes:
            time = f"{f.time_s:.2f}" if f.time_s else f"{f.stopped} after {counted(f.laps, 'lap')}"
            time += f" ({f.penalty_s:.2f} for cuts)" if f.time_s and f.penalty_s >= 0.005 else ""
            best = f"{f.best_lap_s:.2f}" if f.best_lap_s else "-"
            faults = f.ticks_off_track, f"{f.damage:.0f}"
            rows.append([f.position, f.driver, f.grid_place, time, best, *faults, f.points])
        return table(rows)
    tracks = [f"median on {track}" for track in result.standings[0].median_points]
    rows = [["", "driver", "points", "wins", "unfinished", *tracks]]
    for place, s in enumerate(result.standings, 1):
        rows.append([place, s.driver, s.points, s.wins, s.unfinished, *s.median_points.values()])
    return table(rows)


def race(
    drivers: Annotated[
        list[str],
        Argument(
            metavar="DRIVER...",
            help="The drivers in the grid's order, or robots such as torcs:inferno/3.",
        ),
    ],
    track: list[str] | None = options.TRACKS,
    car: str | None = options.CAR,
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = option(
        "sim|torcs|bullet", "Where they race. Default: sim, or torcs with --window."
    ),
    laps: int = option("N", "The laps of a race.", default=3),
    races: int = option("N", "The races on each track.", default=1),
    grid: str = option(
        "given|shuffled|shuffled-but-last", "The order at each start.", default="given"
    ),
    noisy: bool = options.NOISY,
    seed: int | None = option("N", "The seed of the shuffles and the noise."),
    replay: str | None = options.REPLAY,
    video: str | None = options.VIDEO,
    window: bool = options.WINDOW,
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Race drivers against each other, for points."""
    arguments = options.passed(locals())

    def show(done: int, total: int) -> None:
        if total > 1 and 10 * done // total > 10 * (done - 1) // total:
            say(f"race {done}/{total}")

    with at_work():
        result = hotlap.race(**arguments, progress=show)
    tracks = ", ".join(result.standings[0].median_points)
    head = f"{races} x {counted(laps, 'lap')} of {tracks}, engine {result.engine}"
    head += f", seed {result.seed}" * (noisy or grid != "given")
    report(result, [head, *race_lines(result)], as_json=as_json)


def replay(
    replay: Annotated[str, Argument(metavar="FILE", help="What --replay recorded.")],
    video: Annotated[str, Option(metavar="FILE", help="The new MP4 or GIF file.")],
    race: int | None = option("N", "Which race, from 1. Default: each in turn."),
    follow: str | None = option("NAME", "The driver to follow. Default: the one on pole."),
    as_json: bool = options.JSON,
) -> None:
    """Film a replay from above."""
    path = hotlap.film_replay(**options.passed(locals()))
    report({"path": path}, [f"Video: {path}"], as_json=as_json)


def overtake(
    driver: options.Driver,
    track: str | None = options.TRACK,
    car: str | None = options.CAR,
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str = option(
        "sim|torcs|bullet", "The simulator, real TORCS, or Bullet.", default="sim"
    ),
    trials: int = option("N", "How many tries, each from a random start.", default=1000),
    pace: float | None = options.PACE,
    seed: int = option("N", "The seed of the starts.", default=0),
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Test how a driver passes a slower car."""
    arguments = options.given(locals())
    with at_work():
        result = hotlap.overtake(**arguments)
    spreads = {
        "Ticks behind": result.ticks_behind,
        "Ticks in contact": result.ticks_in_contact,
        "Ticks off the track": result.ticks_off_track,
    }
    rows = {name: f"{each.mean:.1f} +- {each.deviation:.1f}" for name, each in spreads.items()}
    place = f"{result.track}, engine {result.engine}"
    head = f"{result.trials} overtakes of a car at up to {result.pace:g} km/h on {place}"
    rows = {"Success": f"{result.success_rate:.1%}"} | rows
    report(result, [head, *aligned(rows)], as_json=as_json)
