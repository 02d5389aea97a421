"""A car as a run keeps it: one file that needs no other, and that `load_car` reads."""

from pathlib import Path

from hotlap.storage import Document, replacing
from hotlap.world.cars.setups import LOOKS
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.torcs_files.params import Section
from hotlap.world.torcs_files.writer import write_params

SUFFIX = ".car.json"


class KeptCar(Document):
    """The file of a `VDriftCar`."""

    NOUN = "kept car"

    car: VDriftCar


def read_kept_car(path: Path) -> VDriftCar:
    return KeptCar.load(path).car.model_copy(update={"reference": str(path.absolute())})


def write_kept_params(stock: Section, path: Path) -> None:
    """Write a TORCS car with its category's values and limits, and without its looks."""
    whole = Section(stock.name)
    for part in stock.changed({"Car/category": ""}).children:
        if part.name.lower() not in map(str.lower, LOOKS):
            whole.add(part)
    with replacing(path) as draft:
        write_params(whole, draft, path.stem, exact=True)
