"""Writing a driver in a form that another program can use."""

from functools import partial
from pathlib import Path

from hotlap.errors import InputError
from hotlap.exports import c_file, python_client
from hotlap.optimise.neat.text_format import write_genome
from hotlap.outputs import check_output, is_sealed, sealed
from hotlap.policies.catalogue import AnyDriver, load_driver, main_driver
from hotlap.policies.copies import is_gone
from hotlap.policies.driver import Driver, MixedDriver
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
    driver: AnyDriver,
    car: StrPath | AnyCar | None,
    setup: SetupSource | None,
    torcs: StrPath | None,
) -> AnyCar:
    evolved = main_driver(driver)
    own = evolved.origin.car if evolved and evolved.origin else TORCS_CAR
    if car is None and is_gone(own):
        raise InputError(f"car: the driver's own, {own}, is gone; name one with --car")
    return car_for(driver, scr_car(own if car is None else car, setup, torcs), setup, None, torcs)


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
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    torcs_dir: StrPath | None = None,
) -> Path:
    """Write `out` as `python`, `c`, `neat` or `picture`; by default its suffix says which.

    A program is made for one car's gears and wheels: `car`, or else the driver's own. An
    earlier export is replaced only if it has not been edited.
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
        text = python_client.python_client(driver, _car_for(driver, car, setup, torcs_dir))
    elif kind == "neat":
        parts = enumerate(_networks(driver, kind).items(), 1)
        text = "".join(
            f"/* Exported by Hotlap: the {n} */\n{write_genome(d.network, k)}"
            for k, (n, d) in parts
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
        draft.write_text(sealed(text, comment), encoding="utf-8")
    return path
