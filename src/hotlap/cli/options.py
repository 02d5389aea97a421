"""Options that several commands take."""

from typing import Annotated, Any

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Track = Annotated[
    str | None,
    Option(
        "--track",
        metavar="TRACK",
        help="A name from `hotlap track list`, or a path. FILE.csv@10 scales a centre line.",
    ),
]
Tracks = Annotated[
    list[str] | None,
    Option("--track", metavar="TRACK", help="A name or a path. May be given several times."),
]
Driver = Annotated[
    str,
    Argument(metavar="DRIVER", help="A file, a run's folder, or a name from `hotlap driver list`."),
]
Pace = Annotated[
    float | None, Option(metavar="KMH", help="The overtaken car's top speed. Default: 50.")
]
RaceEngine = Annotated[
    str, Option(metavar="sim|torcs|bullet", help="The simulator, real TORCS, or Bullet.")
]
Car = Annotated[
    str | None,
    Option(
        "--car",
        metavar="CAR",
        help="A name or path. Default: hotlap-coupe on bullet, car1-trb1 on a TORCS track, else "
        "hotlap-gt.",
    ),
]
Setup = Annotated[str | None, Option(metavar="FILE", help="A TORCS setup file for the car.")]
Fuel = Annotated[
    float | None, Option(metavar="LITRES", help="Fuel at the start. Default: the car's own.")
]
Engine = Annotated[
    str | None,
    Option(
        metavar="sim|torcs|bullet|scr",
        help="Hotlap's simulator, real TORCS, VDrift's cars on Bullet, an SCR server, or your own "
        "module:Class. Default: sim.",
    ),
]
Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="The SCR server's. Default: 127.0.0.1.")
]
Port = Annotated[int | None, Option(metavar="N", help="The SCR server's. Default: 3001.")]
TorcsDir = Annotated[
    str | None,
    Option(metavar="DIR", help="Where TORCS is. Default: HOTLAP_TORCS_DIR, then the usual places."),
]


def passed(arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's `locals()` as the arguments of the function behind it."""
    return {name: value for name, value in arguments.items() if name != "as_json"}


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Like `passed`, without those left at None, so that the function's defaults apply."""
    return {name: value for name, value in passed(arguments).items() if value is not None}
