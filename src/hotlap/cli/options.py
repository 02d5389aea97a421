"""Options that several commands take."""

from typing import Annotated, Any

from typer import Argument, Option


def option(metavar: str, help: str, *, default: Any = None, name: str | None = None) -> Any:
    """The default of a parameter that is an option, and takes a value."""
    return Option(default, *([name] if name else []), metavar=metavar, help=help)


JSON = Option(False, "--json", help="Print one JSON object and nothing else.")
TRACK_HELP = (
    "A name from `hotlap track list`, or a path. A file of points takes options, as in "
    "FILE.npy@20 for a scale, or FILE.gpx@width=9,reverse."
)
TRACK = option("TRACK", TRACK_HELP, name="--track")
TRACKS = option("TRACK", "A name or a path. May be given several times.", name="--track")
Driver = Annotated[
    str,
    Argument(
        metavar="DRIVER",
        help="A file, a run's folder, a name from `hotlap driver list`, a function as "
        'file.py:name, or an SCR client as "scr:COMMAND" with {port} in it.',
    ),
]
PACE = option("KMH", "The overtaken car's top speed. Default: 50.")
CAR = option(
    "CAR",
    "A name or path. Default: hotlap-coupe on bullet, car1-trb1 on a TORCS track, else hotlap-gt.",
    name="--car",
)
SETUP = option("FILE", "A TORCS setup file for the car.")
FUEL = option("LITRES", "Fuel at the start. Default: the car's own.")
ENGINE = option(
    "sim|torcs|bullet|scr",
    "Hotlap's simulator, real TORCS, VDrift's cars on Bullet, an SCR server, or your own "
    "module:Class. Default: sim.",
)
NOISY = Option(False, "--noisy", help="Add SCR's noise to the range finders.")
NOISE_SEED = option("N", "The seed of the noise. Default: a random one.")
STANDING_START = Option(False, "--standing-start", help="Time the first lap, not the second.")
TELEMETRY = option("FILE", "Write every tick to a CSV file.")
REPLAY = option("FILE", "Record it, for `hotlap web` to show or `hotlap replay` to film.")
VIDEO = option("FILE", "Film it as MP4 or GIF: from above, or with --window in 3D.")
WINDOW = Option(False, "--window", help="Watch it in the 3D game.")
HOST = option("ADDRESS", "The SCR server's address. Default: 127.0.0.1.")
PORT = option("N", "The SCR server's port. Default: 3001.")
TORCS_DIR = option("DIR", "Where TORCS is. Default: HOTLAP_TORCS_DIR, then the usual places.")


def passed(arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's `locals()` as the arguments of the function behind it."""
    return {name: value for name, value in arguments.items() if name != "as_json"}


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Like `passed`, without those left at None, so that the function's defaults apply."""
    return {name: value for name, value in passed(arguments).items() if value is not None}
