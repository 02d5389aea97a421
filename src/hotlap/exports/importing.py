"""A driver from a genome of the original NEAT package."""

from hotlap.errors import InputError
from hotlap.optimise.neat.text_format import read_genomes
from hotlap.policies.catalogue import load_network_driver
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.neat import Driver
from hotlap.policies.senses import ALL_SENSES, OVERTAKING_SENSES, PAPER_SENSES
from hotlap.storage import StrPath
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.cars.scr_car import scr_car

_SHAPES = {(8, 2): PAPER_SENSES, (16, 2): OVERTAKING_SENSES, (28, 3): ALL_SENSES}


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
    return Driver(
        senses=senses, gearbox=plan_gearbox(scr_car(car, None, torcs_dir)), network=network
    )
