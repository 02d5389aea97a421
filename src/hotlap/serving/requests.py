"""What clients send: an `init`, or an action."""

import math
from typing import NamedTuple

from hotlap.engines.scr.messages import BEAMS, CLIENT_ID, MAX_BYTES, USUAL_BEAMS_DEG, read_groups


class Init(NamedTuple):
    angles_deg: tuple[float, ...]


class Action(NamedTuple):
    """The names are SCR's. A missing field takes its default, not its last value."""

    accel: float = 0.0
    brake: float = 0.0
    gear: float = 1.0
    steer: float = 0.0
    clutch: float = 0.0
    focus: float = 0.0
    meta: float = 0.0


_WHOLE_NUMBERS = ("gear", "focus", "meta")
_LARGEST = 1e6


def _control(name: str, word: bytes) -> float:
    value = float(word)
    value = min(max(value, -_LARGEST), _LARGEST) if math.isfinite(value) else 0.0
    return math.trunc(value) if name in _WHOLE_NUMBERS else value


def _init(words: list[bytes]) -> Init:
    angles_deg = tuple(float(word) for word in words[:BEAMS])
    usable = len(angles_deg) == BEAMS and all(map(math.isfinite, angles_deg))
    return Init(angles_deg if usable else USUAL_BEAMS_DEG)


def read_request(datagram: bytes) -> Init | Action | None:
    """The request, or None if it is malformed."""
    if len(datagram) > MAX_BYTES:
        return None
    # A client in C may send its whole buffer.
    text = datagram.partition(b"\0")[0]
    groups = read_groups(text)
    if text.count(b"(") != text.count(b")") or not text.isascii():
        return None
    try:
        if text.startswith(CLIENT_ID):
            return _init(groups.get("init", []))
        known = {name: _control(name, groups[name][0]) for name in Action._fields if name in groups}
    except (ValueError, IndexError):
        return None
    return Action(**known) if groups and "init" not in groups else None
