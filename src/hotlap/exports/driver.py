"""Writing a driver for another program, and making one from a genome of the original NEAT."""

from pathlib import Path

from hotlap.errors import InputError
from hotlap.exports import c_file, python_client
from hotlap.exports.formats import chosen_format, write_sealed
from hotlap.exports.vdrift_driver import vdrift_header
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.text_format import read_genomes, write_genome
from hotlap.policies.catalogue import (
    DriverSource,
    is_gone,
    load_driver,
    load_network_driver,
)
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Policy
from hotlap.policies.senses import ALL_SENSES, OVERTAKING_SENSES, PAPER_SENSES
from hotlap.rollout.scenario import SetupSource, car_for
from hotlap.storage import StrPath, user_path
from hotlap.world.cars.catalogue import TORCS_CAR, AnyCar, scr_car

_SHAPES = {(8, 2): PAPER_SENSES, (16, 2): OVERTAKING_SENSES, (28, 3): ALL_SENSES}


def _car_for(
    driver: Policy, car: StrPath | AnyCar | None, setup: SetupSource | None, torcs: StrPath | None
) -> AnyCar:
    evolved = driver.evolved
    own = evolved.origin.car if evolved and evolved.origin else TORCS_CAR
    if car is None and is_gone(own):
        raise InputError(f"car: the driver's own, {own}, is gone; name one with --car")
    return car_for(driver, scr_car(own if car is None else car, setup, torcs), setup, None, torcs)


def _networks(driver: Policy, kind: str) -> dict[str, Driver]:
    if not driver.networks:
        raise InputError(
            f"format {kind}: this driver has no network of NEAT's; export it as python"
        )
    return driver.networks


def export_driver(
    driver: DriverSource,
    out: StrPath,
    *,
    format: str | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    torcs_dir: StrPath | None = None,
) -> Path:
    """Write a driver for another program, and return the file's path.

    Args:
        driver: As for `load_driver`.
        out: The file. An earlier export is replaced only if it has not been edited.
        format: `python`, `c`, `vdrift`, `neat` or `picture`. By default the suffix says which.
        car, setup: A program is made for one car's gears and wheels; by default the driver's own.

    Raises:
        InputError: An argument is not valid, or the format cannot hold this kind of driver.
    """
    if isinstance(driver, Genome):
        raise InputError("a genome alone is no driver; `hotlap.export_network` takes it")
    path, driver = user_path(out), load_driver(driver)
    if driver.IS_HOSTED:
        raise InputError(f"this driver cannot be exported: {driver.NATURE} already")
    kind = chosen_format(path, format)
    if kind == "python":
        text = python_client.python_client(driver.fit(_car_for(driver, car, setup, torcs_dir)))
    elif kind == "neat":
        text = ""
        for number, (role, part) in enumerate(_networks(driver, kind).items(), 1):
            text += f"/* Exported by Hotlap: the {role} */\n{write_genome(part.network, number)}"
    elif kind == "c":
        text = c_file.c_file(driver.fit(_car_for(driver, car, setup, torcs_dir)), path.stem)
    elif kind == "vdrift":
        text = vdrift_header(driver.fit(_car_for(driver, car, setup, torcs_dir)), path)
    else:
        # Matplotlib takes half a second to import.
        from hotlap.exports.diagram import diagram_of, draw_networks

        draw_networks({role: diagram_of(x) for role, x in _networks(driver, kind).items()}, path)
        return path
    write_sealed(path, text, kind)
    return path


def import_driver(
    path: StrPath,
    *,
    genome: int | None = None,
    like: StrPath | Driver | None = None,
    car: StrPath | AnyCar | None = None,
    torcs_dir: StrPath | None = None,
) -> Driver:
    """Make a driver from a file of the original NEAT package.

    Args:
        genome: Which of a population's, counting from 1.
        like: A driver whose senses, gears and recovery it takes. Otherwise the network's size
            chooses the senses, and its gears are planned for `car`.

    Raises:
        InputError: The file cannot be read, or its network does not fit a driver.
    """
    genomes = read_genomes(path)
    if genome is not None and not 1 <= genome <= len(genomes):
        raise InputError(f"{path}: it has no genome {genome}; they count from 1 to {len(genomes)}")
    network = genomes[(genome or 1) - 1]
    model = None if like is None else load_network_driver(like, "like")
    shapes = {(model.network.inputs, model.network.outputs): model.senses} if model else _SHAPES
    senses = shapes.get((network.inputs, network.outputs))
    if senses is None:
        fitting = ", or ".join(f"{inputs} and {outputs}" for inputs, outputs in shapes)
        raise InputError(
            f"{path}: its network does not fit a driver: besides the bias, its inputs and outputs "
            f"number {network.inputs} and {network.outputs}, where a driver has {fitting}"
        )
    if genome is None and len(genomes) > 1:
        raise InputError(f"{path}: it holds {len(genomes)} genomes; choose one with --genome")
    if model:
        return model.model_copy(update={"network": network, "origin": None})
    gearbox = plan_gearbox(scr_car(car, None, torcs_dir))
    return Driver(senses=senses, gearbox=gearbox, network=network)
