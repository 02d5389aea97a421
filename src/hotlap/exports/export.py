"""Writing a driver in a form that another program can use."""

from functools import partial
from pathlib import Path

from hotlap.errors import InputError
from hotlap.exports import c_file, python_client
from hotlap.optimise.neat.text_format import write_genome
from hotlap.outputs import check_output, is_sealed, sealed
from hotlap.policies.catalogue import load_driver
from hotlap.policies.copies import is_gone
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Policy
from hotlap.rollout.scenario import SetupSource, car_for
from hotlap.storage import StrPath, replacing, user_path
from hotlap.text import any_case
from hotlap.world.cars.catalogue import TORCS_CAR, AnyCar
from hotlap.world.cars.scr_car import scr_car

_COMMENTS = {"python": "# {}", "c": "/* {} */", "neat": "/* {} */", "picture": ""}
_PICTURES = (".png", ".svg", ".pdf")
_SUFFIXES = {".py": "python", ".c": "c", ".txt": "neat", ".genome": "neat", ".pop": "neat"}
_SUFFIXES |= dict.fromkeys(_PICTURES, "picture")


def _car_for(
    driver: Policy,
    car: StrPath | AnyCar | None,
    setup: SetupSource | None,
    torcs: StrPath | None,
) -> AnyCar:
    evolved = driver.evolved
    own = evolved.origin.car if evolved and evolved.origin else TORCS_CAR
    if car is None and is_gone(own):
        raise InputError(f"car: the driver's own, {own}, is gone; name one with --car")
    return car_for(driver, scr_car(own if car is None else car, setup, torcs), setup, None, torcs)


def _networks(driver: Policy, kind: str) -> dict[str, Driver]:
    if not driver.networks:
        raise InputError(f"format {kind}: this driver has no network; export it as python")
    return driver.networks


def export_driver(
    driver: StrPath | Policy,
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
        format: `python`, `c`, `neat` or `picture`. By default the file's suffix says which.
        car, setup: A program is made for one car's gears and wheels; by default the driver's own.

    Raises:
        InputError: An argument is not valid, or the format cannot hold this kind of driver.
    """
    path, driver = user_path(out), load_driver(driver)
    suffix = path.suffix.lower()
    kind = _SUFFIXES.get(suffix) if format is None else any_case(format)
    if kind not in _COMMENTS:
        raise InputError(
            f"format: choose {', '.join(_COMMENTS)}, or end the name with {', '.join(_SUFFIXES)}"
        )
    comment = _COMMENTS[kind]
    check_output(path, "export", partial(is_sealed, comment=comment) if comment else None)
    if kind == "python":
        text = python_client.python_client(driver.fit(_car_for(driver, car, setup, torcs_dir)))
    elif kind == "neat":
        parts = enumerate(_networks(driver, kind).items(), 1)
        text = "".join(
            f"/* Exported by Hotlap: the {n} */\n{write_genome(d.network, k)}"
            for k, (n, d) in parts
        )
    elif kind == "c":
        _networks(driver, kind)
        text = c_file.c_file(driver.fit(_car_for(driver, car, setup, torcs_dir)), path.stem)
    else:
        # Matplotlib takes half a second to import.
        from hotlap.exports.diagram import draw_networks

        draw_networks(_networks(driver, kind), path, suffix[1:] if suffix in _PICTURES else "png")
        return path
    with replacing(path) as draft:
        draft.write_text(sealed(text, comment), encoding="utf-8")
    return path
