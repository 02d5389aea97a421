"""What clients send to a server: an `init`, or an action."""

import math
import re
from typing import NamedTuple

from hotlap.engines.scr.messages import BEAMS, CLIENT_ID, MAX_BYTES, USUAL_BEAMS_DEG, read_groups


class Init(NamedTuple):
    angles_deg: tuple[float, ...]


class ClientAction(NamedTuple):
    """The names are SCR's. A missing field takes its default, not its last value."""

    accel: float = 0.0
    brake: float = 0.0
    gear: float = 1.0
    steer: float = 0.0
    clutch: float = 0.0
    focus: float = 0.0
    meta: float = 0.0


# The fields of a car that a `ClientAction` sets, in its order.
CAR_CONTROLS = "throttle", "brake", "wanted_gear", "steer", "clutch"


class Request(NamedTuple):
    content: Init | ClientAction | None  # None if nothing in it could be read.
    is_malformed: bool


_CLIENT_IDS = CLIENT_ID, b"championship2010", b"championship2011"
_WHOLE_NUMBERS = ("gear", "focus", "meta")
_LARGEST = 1e6
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)


def _control(name: str, words: list[bytes]) -> float:
    """The game reads as far as a number goes, so to it `0,5` is 0."""
    leading = _NUMBER.match(b"".join(words[:1]))
    if leading is None:
        return ClientAction._field_defaults[name]
    value = float(leading[0])
    value = min(max(value, -_LARGEST), _LARGEST) if math.isfinite(value) else 0.0
    return math.trunc(value) if name in _WHOLE_NUMBERS else value


def _init(words: list[bytes]) -> Request:
    angles_deg = tuple(float(word) for word in words if _NUMBER.fullmatch(word))
    usable = len(angles_deg) == BEAMS and all(map(math.isfinite, angles_deg))
    return Request(Init(angles_deg if usable else USUAL_BEAMS_DEG), len(angles_deg) < len(words))


def read_request(datagram: bytes) -> Request:
    """What a datagram asks for. A field that cannot be read leaves the others in force."""
    if len(datagram) > MAX_BYTES:
        return Request(None, True)
    # A client in C may send its whole buffer.
    text = datagram.partition(b"\0")[0]
    groups = read_groups(text)
    if text.startswith(_CLIENT_IDS):
        return _init(groups.get("init", [])[:BEAMS])
    if not groups or "init" in groups:
        return Request(None, True)
    known = {name: groups[name] for name in ClientAction._fields if name in groups}
    is_whole = all(words and _NUMBER.fullmatch(words[0]) for words in known.values())
    action = ClientAction(**{name: _control(name, words) for name, words in known.items()})
    return Request(action, not is_whole or text.count(b"(") != text.count(b")"))
