"""`hotlap track`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.output import aligned, report

if TYPE_CHECKING:
    from hotlap.types import Track

track_app = Typer(help="Look at tracks, make them and export them.")

_Track = Annotated[str, Argument(metavar="TRACK", help="A name or a path.")]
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


@track_app.command("list")
def track_list(torcs_dir: options.TorcsDir = None, as_json: options.Json = False) -> None:
    """Name the built-in tracks and the installed TORCS's."""
    kinds = {
        name: (path, "built-in" if path.parent.name == "builtin" else path.parents[1].name)
        for name, path in hotlap.list_tracks(torcs_dir=torcs_dir).items()
    }
    rows = [{"name": name, "category": kind, "path": path} for name, (path, kind) in kinds.items()]
    report(
        {"tracks": rows},
        aligned({name: kind for name, (_, kind) in kinds.items()}),
        as_json=as_json,
    )


@track_app.command("info")
def track_info(
    track: _Track,
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Measure a track."""
    info = hotlap.track_info(track, torcs_dir=torcs_dir)
    report(info, aligned(info), as_json=as_json)


def _export(track: "str | Track", out: str, as_json: bool, **how: Any) -> None:
    result = hotlap.export_track(track, out, **how)
    lines = [f"Track: {result.path} ({result.length_m:,.0f} m)"]
    report(result, lines + [f"Installed: {result.installed}"] * how["install"], as_json=as_json)


@track_app.command()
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


@track_app.command()
def export(
    track: _Track,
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
