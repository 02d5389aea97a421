"""A driver as a Python program that speaks SCR and needs nothing installed."""

from collections.abc import Mapping
from typing import Any

from hotlap.compiled.lanes import Lanes
from hotlap.compiled.records import Record
from hotlap.engines.scr.remote import all_beams
from hotlap.exports.client import main
from hotlap.exports.gather import assignment, gather
from hotlap.exports.plain import STAND_INS
from hotlap.policies.aids import Aids, aid_values
from hotlap.policies.policy import Fit

_HEAD = (
    '"""An SCR client, exported by Hotlap. Run it with --help. '
    'The driver\'s numbers are at the end."""\n\n'
)


def _nested(record: Any) -> Any:
    names = record.dtype.names
    return {name: _nested(record[name]) for name in names} if names else record.tolist()


def _plain(record: type[Record], values: Mapping[str, Any]) -> dict[str, Any]:
    """One car's record with these values, as dictionaries."""
    car = Lanes(record.zeros(1), 1, 1)
    car.update(0, values)
    return _nested(car.blocks.view(record.dtype(0))[0])


def python_client(fit: Fit) -> str:
    program, spec = fit.policy.program, fit.policy.observation
    numbers = {
        "beam_angles_deg": list(all_beams(spec.beam_angles_deg)),
        "beam_range_m": spec.beam_range_m,
        "aids": _plain(Aids, aid_values(fit)),
        "own": {
            "params": _plain(program.params, {**fit.params, "rows": len(fit.table)}),
            "state": _plain(program.state, {}),
            "table": fit.table.tolist(),
            "memory": [[0.0] * sum(fit.table.shape)] * program.memory_rows,
        },
    }
    code = gather([program.act, main], STAND_INS)
    start = f'if __name__ == "__main__":\n    main({program.act.__name__}, DRIVER)\n'
    return f"{_HEAD}{code}\n\n{assignment('DRIVER', numbers)}\n\n{start}"
