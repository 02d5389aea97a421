"""The games that are open, and who may open one more."""

import ipaddress
import secrets
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from anyio import CapacityLimiter

from hotlap.errors import LimitError
from hotlap.text import counted
from hotlap.web.live.game import LiveGame

GRACE_S = 60.0
# Of all the games. Anyone can clear a cookie, and a whole class may be behind one router.
_BROWSER_SHARE, _NETWORK_SHARE = 0.5, 0.75


class Holder(NamedTuple):
    browser: str
    network: str | None  # None on the server's own machine.


def holder_of(cookie: str, address: str) -> Holder:
    """Programs that send no cookie count as one browser for each network."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return Holder(cookie or address, None)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    # One household has a whole /64 of IPv6's addresses.
    network = str(ipaddress.ip_network((parsed, 32 if parsed.version == 4 else 64), strict=False))
    return Holder(cookie or network, None if parsed.is_loopback else network)


@dataclass(eq=False)
class OpenGame:
    kind: str
    holder: Holder
    token: str = field(default_factory=secrets.token_urlsafe)
    game: LiveGame | None = None  # Until it has started.
    player: object = None  # The connection that plays it.
    left_s: float = 0.0
    is_closing: bool = False  # Its page has gone, and its thread has yet to stop.
    thread: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))


class GameRegistry:
    """A limited number of games, each kept a while for a dropped connection. For one thread."""

    def __init__(self, max_games: int) -> None:
        self.max_games = max_games
        self._games: dict[str, OpenGame] = {}

    def __len__(self) -> int:
        return len(self._games)

    @property
    def is_clearing(self) -> bool:
        return any(entry.is_closing for entry in self._games.values())

    def _vacant(self) -> list[OpenGame]:
        vacant = (entry for entry in self._games.values() if entry.player is None)
        return sorted(vacant, key=lambda entry: entry.left_s)

    def _sweep(self) -> None:
        for entry in self._vacant():
            if time.monotonic() - entry.left_s >= GRACE_S:
                del self._games[entry.token]

    def rejoin(self, kind: str, token: str, player: object) -> OpenGame | None:
        """Give a player their game back, even before the old connection is known to be dead."""
        self._sweep()
        entry = self._games.get(token)
        if entry is None or entry.game is None or entry.kind != kind:
            return None
        entry.player, entry.is_closing = player, False
        return entry

    def _make_room(self, among: list[OpenGame], most: int, refusal: str) -> None:
        if len(among) >= most:
            if not (vacant := [entry for entry in self._vacant() if entry in among]):
                advice = "Close a tab that has one, or try again later."
                raise LimitError(f"{refusal.format(counted(most, 'game'))} {advice}")
            del self._games[vacant[0].token]

    def open(self, kind: str, player: object, holder: Holder) -> OpenGame:
        """Register a new game. One that nobody is playing gives way to it."""
        games = self._games.values()
        own = [entry for entry in games if entry.holder.browser == holder.browser]
        most = max(int(_BROWSER_SHARE * self.max_games), 1)
        self._make_room(own, most, "You are at your limit of {} on this server.")
        near = [e for e in games if holder.network and e.holder.network == holder.network]
        most = max(int(_NETWORK_SHARE * self.max_games), 1)
        self._make_room(near, most, "Your network is at its limit of {} on this server.")
        self._make_room(list(games), self.max_games, "This server is running its limit of {}.")
        entry = OpenGame(kind, holder, player=player)
        self._games[entry.token] = entry
        return entry

    def leave(self, entry: OpenGame, player: object, *, for_good: bool) -> None:
        if entry.player is player:
            entry.player, entry.left_s, entry.is_closing = None, time.monotonic(), False
            if for_good or entry.game is None:
                del self._games[entry.token]
