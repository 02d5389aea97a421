"""`hotlap track` and `hotlap car`."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import aligned, at_work, report, table

track_app = Typer(help="Look at tracks, make them and export them.")
car_app = Typer(help="Look at cars.")

_Track = Annotated[str, Argument(metavar="TRACK", help=options.TRACK_HELP)]
_OUT = option("DIR", "The folder to put it in.", default=".")
_FORMAT = option(
    "torcs|vdrift|csv",
    "A folder for TORCS or for VDrift, or a centre line.",
    name="--format",
    default="torcs",
)
_NAME = option("TEXT", "Its name in the game.")
_STYLE = ("width", "verge", "scale", "hills", "banking", "dirt", "spirals", "chicanes", "oval")
_INSTALL = Option(False, "--install", help="Also put it in the installed TORCS.")


@track_app.command("list")
def track_list(torcs_dir: str | None = options.TORCS_DIR, as_json: bool = options.JSON) -> None:
    """Name the built-in tracks and the installed TORCS's."""
    rows: list[dict[str, Any]] = []
    for name, path in hotlap.list_tracks(torcs_dir=torcs_dir).items():
        category = "built-in" if path.parent.name == "builtin" else path.parents[1].name
        rows.append({"name": name, "category": category, "path": path})
    report({"tracks": rows}, table([[r["name"], r["category"]] for r in rows]), as_json=as_json)


@track_app.command("info")
def track_info(
    track: _Track,
    picture: str | None = option("FILE", "Draw its map, start, direction and heights."),
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Measure a track, or draw it."""
    info = hotlap.track_info(track, picture=picture, torcs_dir=torcs_dir)
    report(info, aligned(info), as_json=as_json)


def _export(how: dict[str, Any], as_json: bool) -> None:
    result = hotlap.export_track(**how)
    lines = [f"Track: {result.path} ({result.length_m:,.0f} m)"]
    report(result, lines + [f"Installed: {result.installed}"] * how["install"], as_json=as_json)


@track_app.command()
def generate(
    seed: int | None = option("N", "The random seed. Default: a random one."),
    width: float | None = option("M", "The road's width. Default: 12."),
    verge: float | None = option("M", "The width of the grass before the barriers. Default: 5."),
    scale: float | None = option("X", "Multiplies the size of its plan. Default: 1."),
    hills: float | None = option("M", "The rise from the lowest point to the highest. Default: 0."),
    banking: float | None = option("DEG", "The steepest turn's banking. Default: 0."),
    dirt: float | None = option("SHARE", "How much of the lap is dirt, from 0 to 1."),
    spirals: bool = Option(False, "--spirals", help="Turns tighten and open out."),
    chicanes: bool = Option(False, "--chicanes", help="Give some straights a chicane."),
    oval: bool = Option(False, "--oval", help="Three or four turns to the left."),
    out: str = _OUT,
    format: str = _FORMAT,
    name: str | None = _NAME,
    install: bool = _INSTALL,
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Make a random circuit."""
    how = options.passed(locals())
    style = {key: value for key in _STYLE if (value := how.pop(key, None)) is not None}
    _export({"track": hotlap.generate_track(how.pop("seed"), **style)} | how, as_json)


@track_app.command()
def export(
    track: _Track,
    out: str = _OUT,
    format: str = _FORMAT,
    name: str | None = _NAME,
    install: bool = _INSTALL,
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Write any track for TORCS or VDrift, or as a centre line."""
    _export(options.passed(locals()), as_json)


@car_app.command("list")
def car_list(torcs_dir: str | None = options.TORCS_DIR, as_json: bool = options.JSON) -> None:
    """Name the built-in cars and the installed TORCS's."""
    cars = [
        {"name": name, "format": "VDrift" if path.suffix == ".car" else "TORCS", "path": path}
        for name, path in hotlap.list_cars(torcs_dir=torcs_dir).items()
    ]
    report({"cars": cars}, table([[car["name"], car["format"]] for car in cars]), as_json=as_json)


@car_app.command("measure")
def car_measure(
    car: Annotated[str, Argument(metavar="CAR", help="hotlap-coupe, a .car file or its folder.")],
    as_json: bool = options.JSON,
) -> None:
    """Road-test a car of VDrift's format on engine bullet."""
    with at_work():
        figures = hotlap.measure_car(car)
    rows = {name: "too slow" if x is None else x for name, x in asdict(figures).items()}
    report(figures, aligned(rows), as_json=as_json)
