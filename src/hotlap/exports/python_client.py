"""A driver as a Python program that speaks SCR and needs nothing installed."""

from typing import Any

from hotlap.engines.scr.remote import all_beams
from hotlap.exports.client import main, plain_activate
from hotlap.exports.gather import assignment, gather
from hotlap.optimise.neat.network import activate
from hotlap.policies.catalogue import AnyDriver
from hotlap.rollout.batch import fit_driver
from hotlap.world.cars.catalogue import AnyCar

_HEAD = (
    '"""An SCR client, exported by Hotlap. Run it with --help. '
    'The driver\'s numbers are at the end."""\n\n'
)
_STARTING_AT_ZERO = ("tally", "handover", "sample", "follower_memory")


def _plain(record: Any) -> dict[str, Any]:
    """A seat as dictionaries, without the parts that its kind of driver does not use."""
    values: dict[str, Any] = {}
    for name in record.dtype.names:
        field = record[name]
        if field.dtype.names is None:
            values[name] = field.tolist()
        elif name in _STARTING_AT_ZERO or any(field.tobytes()):
            values[name] = _plain(field)
    return values


def python_client(driver: AnyDriver, car: AnyCar) -> str:
    fitting = fit_driver(driver, car)
    seat = _plain(fitting.seat)
    del seat["lap_times_s"]
    numbers = {
        "beam_angles_deg": list(all_beams(driver.sight.beam_angles_deg)),
        "beam_range_m": driver.sight.beam_range_m,
        "seat": seat,
        "weights": fitting.weights.tolist(),
        "value_count": fitting.value_count,
    }
    code, start = gather(main, {activate: plain_activate}), "    main(DRIVER)\n"
    return (
        f'{_HEAD}{code}\n\n{assignment("DRIVER", numbers)}\n\nif __name__ == "__main__":\n{start}'
    )
