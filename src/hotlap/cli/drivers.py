"""`hotlap driver`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.options import option
from hotlap.cli.output import aligned, at_work, report

if TYPE_CHECKING:
    from hotlap.storage import Document

driver_app = Typer(help="List, describe, mix, export and import drivers.")

Out = Annotated[str, Option(metavar="FILE", help="The new file.")]


def _flattened(info: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    rows: dict[str, Any] = {}
    for name, value in info.items():
        if isinstance(value, dict):
            rows |= _flattened(value, prefix if name == "origin" else f"{prefix}{name}: ")
        elif value is not None:
            rows[prefix + name] = value
    return rows


def _save(driver: "Document", out: str, as_json: bool) -> None:
    from hotlap.storage import check_output, user_path

    path = user_path(out)
    check_output(path, "out")
    driver.save(path)
    report({"path": path}, [f"Driver: {path}"], as_json=as_json)


@driver_app.command("list")
def driver_list(as_json: bool = options.JSON) -> None:
    """Name the shipped and scripted drivers."""
    infos = {name: hotlap.driver_info(name) for name in hotlap.list_drivers()}
    drivers = [{"name": name, "kind": info["kind"]} for name, info in infos.items()]
    rows = {name: info.get("description", info["kind"]) for name, info in infos.items()}
    report({"drivers": drivers}, aligned(rows), as_json=as_json)


@driver_app.command("info")
def driver_info(driver: options.Driver, as_json: bool = options.JSON) -> None:
    """Describe a driver, and where it came from."""
    with at_work():
        info = hotlap.driver_info(driver)
    report(info, aligned(_flattened(info)), as_json=as_json)


@driver_app.command("mix")
def driver_mix(
    driver: options.Driver,
    overtaker: Annotated[
        str,
        Argument(
            metavar="OVERTAKER",
            help="One that senses opponents, such as overtaker or, with a racing line, ace.",
        ),
    ],
    out: Out = "mix.json",
    within_m: float = option(
        "METRES", "How near a car must be for the overtaker to drive.", default=40.0
    ),
    as_json: bool = options.JSON,
) -> None:
    """Join a driver and an overtaker in one file."""
    _save(hotlap.mix_drivers(driver, overtaker, within_m=within_m), out, as_json)


@driver_app.command("export")
def driver_export(
    driver: options.Driver,
    out: Out,
    format: str | None = option(
        "python|c|vdrift|neat|picture", "What to write. Default: by the file's suffix."
    ),
    car: str | None = option(
        "CAR", "The car to plan its gears for. Default: the driver's own.", name="--car"
    ),
    setup: str | None = options.SETUP,
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Write an SCR client, a C file, an AI class for VDrift, NEAT's text or a picture."""
    arguments = options.passed(locals())
    with at_work():
        path = hotlap.export_driver(**arguments)
    report({"path": path}, [f"Written: {path}"], as_json=as_json)


@driver_app.command("import")
def driver_import(
    path: Annotated[str, Argument(metavar="FILE", help="A genome in the original NEAT's text.")],
    out: Out = "driver.json",
    genome: int | None = option("N", "Which of a population, from 1."),
    like: str | None = option("DRIVER", "Take its senses, gears and recovery."),
    car: str | None = option(
        "CAR", "The car to plan its gears for. Default: car1-trb1.", name="--car"
    ),
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Make a driver from a genome."""
    driver = hotlap.import_driver(path, genome=genome, like=like, car=car, torcs_dir=torcs_dir)
    _save(driver, out, as_json)
