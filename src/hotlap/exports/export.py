"""Writing a driver in a form that another program can use."""

from pathlib import Path

from hotlap.cars.car import Car
from hotlap.cars.catalogue import TORCS_CAR, vdrift_file
from hotlap.cars.scr_car import scr_car
from hotlap.driving.catalogue import AnyDriver, load_driver, main_driver
from hotlap.driving.driver import Driver, MixedDriver
from hotlap.driving.venue import SetupSource
from hotlap.errors import InputError
from hotlap.exports import c_file, python_client
from hotlap.neat.text_format import write_genome
from hotlap.storage import StrPath, check_output, replacing
from hotlap.text import any_case

_NEAT_MARK = "/* Exported by Hotlap"
_MARKS = {"python": python_client.MARK, "c": c_file.MARK, "neat": _NEAT_MARK, "picture": ""}
_PICTURES = (".png", ".svg", ".pdf")
_SUFFIXES = {".py": "python", ".c": "c", ".txt": "neat", ".genome": "neat", ".pop": "neat"}
_SUFFIXES |= dict.fromkeys(_PICTURES, "picture")


def _car_for(
    driver: AnyDriver, car: StrPath | Car | None, setup: SetupSource | None, torcs: StrPath | None
) -> Car:
    evolved = main_driver(driver)
    own = evolved.origin.car if evolved and evolved.origin else TORCS_CAR
    if vdrift_file(own):  # An SCR server has none of those.
        own = TORCS_CAR
    if evolved and setup is None and car in (None, own):
        setup = evolved.setup or None
    return scr_car(own if car is None else car, setup, torcs)


def _networks(driver: AnyDriver, kind: str) -> dict[str, Driver]:
    if isinstance(driver, MixedDriver):
        return {"driver": driver.driver, "overtaker": driver.overtaker}
    if not isinstance(driver, Driver):
        raise InputError(f"format {kind}: this driver has no network; export it as python")
    return {"driver": driver}


def export_driver(
    driver: StrPath | AnyDriver,
    out: StrPath,
    *,
    format: str | None = None,
    car: StrPath | Car | None = None,
    setup: SetupSource | None = None,
    torcs_dir: StrPath | None = None,
) -> Path:
    """Write `out` as `python`, `c`, `neat` or `picture`; by default its suffix says which.

    A program is made for one car's gears and wheels: `car`, or else the driver's own.
    """
    path, driver = Path(out).expanduser(), load_driver(driver)
    suffix = path.suffix.lower()
    kind = _SUFFIXES.get(suffix) if format is None else any_case(format)
    if kind not in _MARKS:
        raise InputError(
            f"format: choose {', '.join(_MARKS)}, or end the name with {', '.join(_SUFFIXES)}"
        )
    check_output(path, "export", _MARKS[kind].encode() or None)
    if kind == "python":
        text = python_client.python_client(driver, _car_for(driver, car, setup, torcs_dir))
    elif kind == "neat":
        parts = enumerate(_networks(driver, kind).items(), 1)
        text = "".join(
            f"{_NEAT_MARK}: the {n} */\n{write_genome(d.network, k)}" for k, (n, d) in parts
        )
    elif kind == "c":
        _networks(driver, kind)
        assert isinstance(driver, Driver | MixedDriver)
        text = c_file.c_file(driver, _car_for(driver, car, setup, torcs_dir), path.stem)
    else:
        # Matplotlib takes half a second to import.
        from hotlap.exports.diagram import draw_networks

        draw_networks(_networks(driver, kind), path, suffix[1:] if suffix in _PICTURES else "png")
        return path
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return path
