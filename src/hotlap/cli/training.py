"""`hotlap evolve` and `hotlap resume`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import at_work, note_missed_ticks, report
from hotlap.text import counted

if TYPE_CHECKING:
    from hotlap.types import EvolveResult, TrackResult

_HOLD_OUT = option("TRACK", "Test general's driver here; repeatable. Default: 8 generated tracks.")


def _test_line(test: "TrackResult", result: "EvolveResult") -> str:
    place = f"{test.track} ({result.car}, engine {result.engine})"
    laps = counted(len(test.lap_times_s), "lap")
    if test.clean:
        return f"The champion laps in {test.lap_time_s:.2f} s on {place}, and is clean for {laps}."
    pace = f"laps in {test.lap_time_s:.2f} s" if test.lap_time_s else "set no time"
    ending = "drove" if test.completed else "stopped after"
    faults = f"{counted(test.ticks_off_track, 'tick')} off the track and {test.damage:.0f} damage"
    return f"The champion {pace} on {place}, and {ending} {laps} with {faults}."


def _target_line(result: "EvolveResult") -> str:
    laps_s, outcome = result.tracks[0].lap_times_s[1:], "holds" if result.on_target else "missed"
    pace = f": its flying laps take {min(laps_s):.2f} to {max(laps_s):.2f} s" if laps_s else ""
    return f"It {outcome} the target of {result.target_lap:g} s{pace}."


def _verdict(result: "EvolveResult") -> list[str]:
    if result.method == "general":
        clean, tracks = sum(test.clean for test in result.tracks), len(result.tracks)
        return [f"It is clean on {clean} of {counted(tracks, 'track')} that it never learnt on."]
    return [] if result.clean else ["No clean driver was found; this is the best of the others."]


def _train(start: Callable[..., "EvolveResult"], arguments: dict[str, Any], as_json: bool) -> None:
    from hotlap.cli.progress import live_progress

    with at_work(), live_progress() as show:
        result = start(**arguments, progress=show)
    unit = "lap" if result.laps else "round" if result.method == "general" else "generation"
    length = counted(result.laps or result.generations, unit)
    polish = f", then {counted(result.polish, 'generation')} of polish" if result.polish else ""
    lines = [
        *(_test_line(test, result) for test in result.tracks),
        *_verdict(result),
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
    track: list[str] | None = options.TRACKS,
    car: str | None = options.CAR,
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = options.ENGINE,
    method: str | None = option(
        "NAME",
        "online, offline or overtaking, for a NEAT network; fastest, for a racing line; general, "
        "for a dense network that drives any track; or adapt, to fit such a one to one track. "
        "Default: online, or adapt with --from a dense driver.",
    ),
    algorithm: str | None = option(
        "neat|rtneat", "Breed a generation, or one network, at a time. Default: neat."
    ),
    strategy: str | None = option(
        "NAME",
        "Who drives next: epsilon-greedy, epsilon-greedy-improved, softmax, interval, "
        "adaptive, once, or your own module:object. Default: epsilon-greedy-improved.",
    ),
    fitness: str | None = option(
        "NAME", "What scores a network: paper, or your own module:object. Default: paper."
    ),
    laps: int | None = option("N", "The length of an online run. Default: 2000."),
    target_lap: float | None = option(
        "SECONDS", "For online and adapt: aim at this lap time, not the fastest."
    ),
    generations: int | None = option(
        "N", "The length of an offline or overtaking run. Default: 150."
    ),
    both_laps: bool | None = Option(
        None, "--both-laps", help="With offline, score both laps and give up on no car."
    ),
    polish: int | None = option(
        "GENERATIONS",
        "After online or offline, make the best network fast and clean on whole laps. "
        "0 turns it off. Default: 70.",
    ),
    max_simulated_s: float | None = option(
        "SECONDS", "End sooner, after this much driving. For the NEAT methods."
    ),
    minutes: float | None = option(
        "N", "The time to search for. Default: 2 for fastest and adapt, 10 for general."
    ),
    generated: int | None = option("N", "How many tracks general makes to learn on. Default: 500."),
    hold_out: list[str] | None = _HOLD_OUT,
    game_share: float | None = option(
        "SHARE", "How much of its time fastest spends in the game. Default: 0.25."
    ),
    standing_start: bool | None = Option(
        None, "--standing-start", help="Make the first lap fastest, not the second."
    ),
    tune_setup: bool | None = Option(
        None, "--tune-setup", help="With fastest, evolve the car's setup too."
    ),
    against: str | None = option(
        "DRIVER", "The other driver in fastest's picture. Default: --from, or brisk."
    ),
    pace: float | None = options.PACE,
    slot: int | None = option("TICKS", "Each network's turn. Default: 1000."),
    handover: int | None = option(
        "TICKS", "Blend the controls at each change of network. Default: 0."
    ),
    vary_grip: float | None = option(
        "SHARE", "On sim, vary grip by this. Default: 0.03; fastest: 0.01; adapt: 0.015."
    ),
    vary_delay: float | None = option(
        "TICKS", "On sim, delay controls by up to this. Default: 0.3."
    ),
    population: int | None = option("N", "How many networks there are. Default: 100."),
    senses: str | None = option("FILE", "The networks' inputs, in TOML or JSON."),
    noisy: bool | None = Option(None, "--noisy", help="Add SCR's noise to the range finders."),
    from_driver: str | None = option("DRIVER", "A driver to start from.", name="--from"),
    seed: int | None = option("N", "The random seed. Default: a random one."),
    workers: int | None = option(
        "N", "Cores to use, except in online learning and fastest. Default: all."
    ),
    config: str | None = option("FILE", "Settings in TOML; flags override them."),
    out: str | None = option("DIR", "The run's folder. Default: runs/TRACK-N."),
    torcs_dir: str | None = options.TORCS_DIR,
    host: str | None = options.HOST,
    port: int | None = options.PORT,
    as_json: bool = options.JSON,
) -> None:
    """Evolve a driver, and leave it in a run folder."""
    _train(hotlap.evolve, options.passed(locals()), as_json)


def resume(
    folder: Annotated[str, Argument(metavar="DIR", help="The run's folder.")],
    minutes: float | None = option(
        "N", "For fastest, general and adapt: go on for this much more."
    ),
    as_json: bool = options.JSON,
) -> None:
    """Carry a stopped run on from its checkpoint."""
    _train(hotlap.resume, {"folder": folder, "minutes": minutes}, as_json)
