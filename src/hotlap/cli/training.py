"""`hotlap evolve` and `hotlap resume`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.output import compile_notice, note_missed_ticks, report
from hotlap.text import counted

if TYPE_CHECKING:
    from hotlap.types import EvolveResult, TrackResult


def _test_line(test: "TrackResult", result: "EvolveResult") -> str:
    place = f"{test.track} ({result.car}, engine {result.engine})"
    laps = counted(len(test.lap_times_s), "lap")
    if test.clean:
        return f"The champion laps in {test.lap_time_s:.2f} s on {place}, and is clean for {laps}."
    pace = f"laps in {test.lap_time_s:.2f} s" if test.lap_time_s else "set no time"
    return (
        f"The champion {pace} on {place}, and {'drove' if test.completed else 'stopped after'} "
        f"{laps} with {counted(test.ticks_off_track, 'tick')} off the track and {test.damage:.0f} "
        "damage."
    )


def _target_line(result: "EvolveResult") -> str:
    laps_s, outcome = result.tracks[0].lap_times_s[1:], "holds" if result.on_target else "missed"
    pace = f": its flying laps take {min(laps_s):.2f} to {max(laps_s):.2f} s" if laps_s else ""
    return f"It {outcome} the target of {result.target_lap:g} s{pace}."


def _train(start: Callable[..., "EvolveResult"], arguments: dict[str, Any], as_json: bool) -> None:
    from hotlap.cli.progress import live_progress

    with compile_notice(), live_progress() as show:
        result = start(**arguments, progress=show)
    length = counted(result.laps or result.generations, "lap" if result.laps else "generation")
    polish = f", then {counted(result.polish, 'generation')} of polish" if result.polish else ""
    lines = [
        *(_test_line(test, result) for test in result.tracks),
        *([] if result.clean else ["No clean driver was found; this is the best of the others."]),
        *([_target_line(result)] if result.target_lap else []),
        f"It took {length} in {result.simulated_s / 3600:.1f} simulated hours{polish}: "
        f"{result.cpu_s:.1f} s of CPU, with seed {result.seed}.",
        f"Driver:  {result.champion}",
        f"Picture: {result.picture}",
        *([f"Setup:   {result.setup}"] if result.setup else []),
        f"Next:    {result.next_command}",
    ]
    note_missed_ticks(result.missed_ticks)
    report(result, lines, as_json=as_json)


def evolve(
    track: options.Tracks = None,
    car: options.Car = None,
    setup: options.Setup = None,
    fuel: options.Fuel = None,
    engine: options.Engine = None,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="online, offline or overtaking, for a network; or fastest, for a racing line, "
            "which finishes in TORCS if that is installed. Default: online.",
        ),
    ] = None,
    algorithm: Annotated[str | None, Option(metavar="neat|rtneat", help="Default: neat.")] = None,
    strategy: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Who drives next: epsilon-greedy, epsilon-greedy-improved, softmax, interval, "
            "adaptive, once, or your own module:object. Default: epsilon-greedy-improved.",
        ),
    ] = None,
    fitness: Annotated[
        str | None, Option(metavar="NAME", help="paper, or your own module:object. Default: paper.")
    ] = None,
    laps: Annotated[
        int | None, Option(metavar="N", help="Of an online run. Default: 2000.")
    ] = None,
    target_lap: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Evolve online towards this lap time, not the fastest."),
    ] = None,
    generations: Annotated[
        int | None, Option(metavar="N", help="Of offline and overtaking. Default: 150.")
    ] = None,
    polish: Annotated[
        int | None,
        Option(
            metavar="GENERATIONS",
            help="After online or offline, make the best network fast and clean on whole laps. "
            "0 turns it off. Default: 70.",
        ),
    ] = None,
    max_simulated_s: Annotated[
        float | None,
        Option(metavar="SECONDS", help="End sooner, after this much driving. Not for fastest."),
    ] = None,
    minutes: Annotated[
        float | None, Option(metavar="N", help="The search's time, for fastest. Default: 2.")
    ] = None,
    game_share: Annotated[
        float | None,
        Option(metavar="SHARE", help="How much of that time is spent in the game. Default: 0.25."),
    ] = None,
    standing_start: Annotated[
        bool | None, Option("--standing-start", help="Make the first lap fastest, not the second.")
    ] = None,
    tune_setup: Annotated[
        bool | None, Option("--tune-setup", help="With fastest, evolve the car's setup too.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="DRIVER", help="For fastest's picture. Default: --from, or brisk."),
    ] = None,
    pace: options.Pace = None,
    slot: Annotated[
        int | None, Option(metavar="TICKS", help="Each network's turn. Default: 1000.")
    ] = None,
    handover: Annotated[
        int | None,
        Option(metavar="TICKS", help="Blend the controls at each change of network. Default: 0."),
    ] = None,
    vary_grip: Annotated[
        float | None,
        Option(metavar="SHARE", help="On sim, vary grip by this. Default: 0.03; fastest: 0.01."),
    ] = None,
    vary_delay: Annotated[
        float | None,
        Option(metavar="TICKS", help="On sim, delay controls by up to this. Default: 0.3."),
    ] = None,
    population: Annotated[int | None, Option(metavar="N", help="Default: 100.")] = None,
    from_driver: Annotated[
        str | None, Option("--from", metavar="DRIVER", help="A driver to start from.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Default: a random one.")] = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="For generations and the polish. Default: one for each core."),
    ] = None,
    config: Annotated[
        str | None, Option(metavar="FILE", help="Settings in TOML; flags override them.")
    ] = None,
    out: Annotated[
        str | None, Option(metavar="DIR", help="The run's folder. Default: runs/TRACK-N.")
    ] = None,
    torcs_dir: options.TorcsDir = None,
    host: options.Host = None,
    port: options.Port = None,
    as_json: options.Json = False,
) -> None:
    """Evolve a driver, and leave it in a run folder."""
    _train(hotlap.evolve, options.passed(locals()), as_json)


def resume(
    folder: Annotated[str, Argument(metavar="DIR", help="The run's folder.")],
    minutes: Annotated[
        float | None, Option(metavar="N", help="For method fastest: search this much more.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Carry a stopped run on from its checkpoint."""
    _train(hotlap.resume, {"folder": folder, "minutes": minutes}, as_json)
