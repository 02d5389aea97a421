"""`hotlap car`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.output import aligned, compile_notice, report, table

car_app = Typer(help="Look at cars.")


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
