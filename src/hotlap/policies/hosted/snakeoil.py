"""Functions that were written for snakeoil, the usual Python client of SCR."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from hotlap.engines.engine import Controls
from hotlap.engines.scr.instruments import NO_FOCUS_M
from hotlap.engines.scr.messages import STAGES
from hotlap.engines.scr.remote import SCALARS
from hotlap.errors import InputError
from hotlap.policies.hosted.python import Drive, PythonDriver
from hotlap.policies.hosted.sensors import Sensors
from hotlap.validation import listed

_LEFT_DEG = (-45, -19, -12, -7, -4, -2.5, -1.7, -1, -0.5)
SNAKEOIL_BEAMS_DEG = (*_LEFT_DEG, 0, *(-angle for angle in reversed(_LEFT_DEG)))
_FIRST_ACTION = {
    "accel": 0.2,
    "brake": 0,
    "clutch": 0,
    "gear": 1,
    "steer": 0,
    "focus": 0,
    "meta": 0,
}
_SCALARS = [(name, Sensors._fields.index(own), scale) for own, (name, scale) in SCALARS.items()]
_LOWEST = {"steer": -1, "accel": 0, "brake": 0, "clutch": 0}


class SnakeoilDriver(PythonDriver):
    """A function of snakeoil's client, or of its two dictionaries."""

    def __init__(self, code: Any, name: str = "", angles_deg: Sequence[float] = ()) -> None:
        if not callable(code) or isinstance(code, type):
            raise InputError(f"snakeoil: it takes a function, not {code!r:.60}")
        arguments = inspect.signature(code).parameters.values()
        needed = [a for a in arguments if a.default is a.empty and a.kind < a.VAR_POSITIONAL]
        self._takes_client = len(needed) < 2
        super().__init__(code, name, angles_deg or SNAKEOIL_BEAMS_DEG, 2 - self._takes_client)

    def start(self, constants: Mapping[str, Any]) -> Drive:
        state, action = SimpleNamespace(d={}), SimpleNamespace(d=dict(_FIRST_ACTION))
        client = SimpleNamespace(S=state, R=action, stage=STAGES.index(self.terms.stage))

        def drive(seen: Sensors) -> Controls:
            state.d |= {name: seen[index] * scale for name, index, scale in _SCALARS}  # type: ignore[operator]
            state.d |= {"track": list(seen.beams_m), "opponents": list(seen.opponents_m)}
            state.d |= {"wheelSpinVel": list(seen.spin_rad_s), "curLapTime": seen.lap_time_s}
            state.d["focus"] = list(NO_FOCUS_M)
            given = (client,) if self._takes_client else (state.d, action.d)
            returned, own = self.code(*given, **constants), action.d
            own |= returned if isinstance(returned, dict) else {}
            # Snakeoil clips them where they are, and its drivers count on that as they add to them.
            own |= {name: min(max(own[name], lowest), 1) for name, lowest in _LOWEST.items()}
            own["gear"] = own["gear"] if own["gear"] in range(-1, 7) else 0
            return Controls(own["steer"], own["accel"], own["brake"], own["gear"], own["clutch"])

        return drive


def snakeoil(
    function: Callable[..., Any], *, beam_angles_deg: Sequence[float] | None = None
) -> PythonDriver:
    """Make a driver of a function that reads and writes snakeoil's dictionaries.

    Args:
        function: `function(client)`, which uses `client.S.d` and `client.R.d`; or
            `function(state, action)`. Its keyword arguments that are numbers can be tuned.
        beam_angles_deg: By default, those that snakeoil asks for.

    Raises:
        InputError: It is no function, or the angles are not valid.
    """
    return SnakeoilDriver(function, angles_deg=listed(beam_angles_deg))
