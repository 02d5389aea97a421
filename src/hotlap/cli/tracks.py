"""`hotlap track generate` and `hotlap track export`."""

from typing import Annotated, Any

from typer import Argument, Option

import hotlap
from hotlap.cli import options
from hotlap.cli.output import report

_Out = Annotated[str, Option(metavar="DIR", help="The folder to put it in.")]
_Format = Annotated[
    str,
    Option(
        "--format",
        metavar="torcs|vdrift|csv",
        help="A TORCS folder, VDrift's road files, or a centre line.",
    ),
]
_Name = Annotated[str | None, Option(metavar="TEXT", help="Its name in the game.")]
_Install = Annotated[bool, Option("--install", help="Also put it in the installed TORCS.")]


def _export(track: "str | hotlap.Track", out: str, as_json: bool, **how: Any) -> None:
    result = hotlap.export_track(track, out, **how)
    lines = [f"Track: {result.path} ({result.length_m:,.0f} m)"]
    report(result, lines + [f"Installed: {result.installed}"] * how["install"], as_json=as_json)


def generate(
    seed: Annotated[int | None, Option(metavar="N", help="Default: a random one.")] = None,
    out: _Out = ".",
    track_format: _Format = "torcs",
    name: _Name = None,
    install: _Install = False,
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Make a random circuit."""
    how = {"format": track_format, "name": name, "install": install, "torcs_dir": torcs_dir}
    _export(hotlap.generate_track(seed), out, as_json, **how)


def export(
    track: Annotated[str, Argument(metavar="TRACK", help="A name or a path.")],
    out: _Out = ".",
    track_format: _Format = "torcs",
    name: _Name = None,
    install: _Install = False,
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Write any track for TORCS or VDrift, or as a centre line."""
    _export(
        track, out, as_json, format=track_format, name=name, install=install, torcs_dir=torcs_dir
    )
