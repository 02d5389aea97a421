"""SCR's datagrams: ASCII groups such as `(steer -.5)`."""

import re
from collections.abc import Iterable, Mapping

LOOPBACK, FIRST_PORT = "127.0.0.1", 3001
MAX_BYTES = 1000
BEAMS = 19
USUAL_BEAMS_DEG = tuple(float(angle) for angle in range(-90, 91, 10))
CLIENT_ID = b"SCR"
IDENTIFIED, RESTART, SHUTDOWN = b"***identified***", b"***restart***", b"***shutdown***"
# A championship's stages. SCR's clients know each by its index.
STAGES = WARM_UP, QUALIFYING, RACE, NO_STAGE = "warm-up", "qualifying", "race", "unknown"
KMH_PER_M_S = 3.6
RPM_PER_RAD_S = 10.0  # SCR's own factor, 4.7% above the true one.

_GROUP = re.compile(rb"\(\s*(\w+)([^()]*)\)")


def read_groups(datagram: bytes) -> dict[str, list[bytes]]:
    """Each group's words by its name. Of two with one name the first counts, as in the game."""
    return {name.decode(): words.split() for name, words in _GROUP.findall(datagram)[::-1]}


def write_groups(groups: Mapping[str, Iterable[float]]) -> bytes:
    """Numbers get six significant digits, as from the patched TORCS."""
    texts = {name: " ".join([f"{value:g}" for value in values]) for name, values in groups.items()}
    return "".join([f"({name} {text})" for name, text in texts.items()]).encode()
