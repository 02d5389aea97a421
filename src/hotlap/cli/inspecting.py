"""`hotlap track`, `hotlap car`, `hotlap bench` and `hotlap doctor`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Typer

import hotlap
from hotlap.cli import options, tracks
from hotlap.cli.output import aligned, compile_notice, report, say, table

track_app = Typer(help="Look at tracks, make them and export them.")
car_app = Typer(help="Look at cars.")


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
    track: Annotated[str, Argument(metavar="TRACK", help="A name or a path.")],
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Measure a track."""
    info = hotlap.track_info(track, torcs_dir=torcs_dir)
    report(info, aligned(info), as_json=as_json)


track_app.command()(tracks.generate)
track_app.command()(tracks.export)


@car_app.command("list")
def car_list(torcs_dir: options.TorcsDir = None, as_json: options.Json = False) -> None:
    """Name the built-in cars and the installed TORCS's."""
    cars = [
        {"name": name, "format": "VDrift" if path.suffix == ".car" else "TORCS", "path": path}
        for name, path in hotlap.list_cars(torcs_dir=torcs_dir).items()
    ]
    report({"cars": cars}, table([[car["name"], car["format"]] for car in cars]), as_json=as_json)


@car_app.command("measure")
def car_measure(
    car: Annotated[str, Argument(metavar="CAR", help="hotlap-coupe, a .car file or its folder.")],
    as_json: options.Json = False,
) -> None:
    """Road-test a car of VDrift's format on engine bullet."""
    with compile_notice():
        figures = hotlap.measure_car(car)
    rows = {name: "too slow" if x is None else x for name, x in asdict(figures).items()}
    report(figures, aligned(rows), as_json=as_json)


def bench(
    track: options.Track = None, torcs_dir: options.TorcsDir = None, as_json: options.Json = False
) -> None:
    """Measure the simulator's speed against real TORCS's."""
    with compile_notice():
        result = hotlap.bench(track, torcs_dir=torcs_dir, progress=say)

    def rate(per_cpu_s: float, ratio: float | None) -> str:
        return f"{per_cpu_s:9,.0f}" + (f"  {ratio:.1f} times TORCS" if ratio else "")

    no_torcs = "not measured: it needs TORCS"
    rows = {
        "TORCS with its robot bt": rate(result.torcs_rate, None) if result.torcs_rate else no_torcs,
        "One online run": rate(result.single_rate, result.single_vs_torcs),
        "A batch": rate(result.batch_rate, result.batch_vs_torcs),
    }
    lines = [
        f"Simulated seconds per CPU-second on {result.track}, in {result.car}:",
        *aligned(rows),
        f"On {result.cores} cores the batch is {result.cores_speedup:.2f} times as fast as on 1.",
    ]
    report(result, lines, as_json=as_json)


def doctor(torcs_dir: options.TorcsDir = None, as_json: options.Json = False) -> None:
    """Say what is installed, what is missing, and how to mend it."""
    checks = hotlap.doctor(torcs_dir=torcs_dir)
    rows = {
        f"{'ok     ' if check.ok else 'missing'} {check.name}": check.detail
        + (f". To mend: {check.fix}" if check.fix else "")
        for check in checks
    }
    report({"checks": checks}, aligned(rows), as_json=as_json)
