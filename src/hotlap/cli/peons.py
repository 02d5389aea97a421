"""`hotlap peons`."""

from typing import Annotated

from typer import Option

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import at_work, report, say
from hotlap.text import counted

_GENERATIONS_PER_LINE = 25


def _note(generation: int) -> None:
    if generation % _GENERATIONS_PER_LINE == 0:
        say(f"Offline generation {generation}")


def _share(rate: float | None) -> str:
    return "none" if rate is None else f"{rate:.1%}"


def peons(
    scenario: Annotated[
        list[int] | None,
        Option(metavar="N", help="1 to 16, or the novel 17. Give it again to switch. Default: 1."),
    ] = None,
    method: str | None = option(
        "NAME", "Evolve online in the game, offline before it, both or none. Default: online."
    ),
    seconds: int | None = option(
        "N", "The time in each scenario. A second is 250 steps. Default: 300."
    ),
    generations: int | None = option("N", "The most offline. Default: until it stops improving."),
    from_population: str | None = option(
        "FILE", "A population, or `trained`. Default: random ones.", name="--from"
    ),
    seed: int | None = option("N", "The random seed. Default: a random one."),
    out: str | None = option("FILE", "Save the last population."),
    as_json: bool = options.JSON,
) -> None:
    """Play the peon game against a scripted enemy. To be the enemy, use `hotlap web`."""
    arguments = options.given(locals())
    with at_work():
        result = hotlap.play_peons(**arguments, progress=_note)
    trained = f" after {counted(result.generations, 'generation')} offline"
    lines = [
        f"Scenario {', then '.join(map(str, result.scenario))}, method {result.method}"
        f"{trained if result.generations else ''}, seed {result.seed}",
        f"Survival rate: {_share(result.survival_rate)}, and "
        f"{_share(result.survival_by_second[-1])} in the last second",
        f"Journeys: {result.mines_found:,} reached a mine, {result.caught:,} were caught, "
        f"{result.starved:,} starved",
        *([f"Population: {result.path}"] if result.path else []),
    ]
    report(result, lines, as_json=as_json)
