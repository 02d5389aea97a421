"""The games that are open: a limited number, each kept a while for a connection that dropped."""

import secrets
import time
from dataclasses import dataclass, field

from anyio import CapacityLimiter

from hotlap.errors import LimitError
from hotlap.web.live.game import LiveGame

GRACE_S = 60.0


@dataclass(eq=False)
class OpenGame:
    kind: str
    token: str = field(default_factory=secrets.token_urlsafe)
    game: LiveGame | None = None  # Until it has started.
    player: object = None  # The connection that plays it.
    left_s: float = 0.0
    thread: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))


class GameRegistry:
    """For one thread."""

    def __init__(self, max_games: int) -> None:
        self.max_games = max_games
        self._games: dict[str, OpenGame] = {}

    def __len__(self) -> int:
        return len(self._games)

    def _vacant(self) -> list[OpenGame]:
        vacant = (entry for entry in self._games.values() if entry.player is None)
        return sorted(vacant, key=lambda entry: entry.left_s)

    def _sweep(self) -> None:
        for entry in self._vacant():
            if time.monotonic() - entry.left_s >= GRACE_S:
                del self._games[entry.token]

    def rejoin(self, kind: str, token: str, player: object) -> OpenGame | None:
        """A player may be back before the old connection is known to be dead."""
        self._sweep()
        entry = self._games.get(token)
        if entry is None or entry.game is None or entry.kind != kind:
            return None
        entry.player = player
        return entry

    def open(self, kind: str, player: object) -> OpenGame:
        """A game that nobody is playing gives way to a new one."""
        if len(self) >= self.max_games:
            if not (vacant := self._vacant()):
                raise LimitError(
                    f"This server is running its limit of {self.max_games} games. "
                    "Close a tab that has one, or try again later."
                )
            del self._games[vacant[0].token]
        entry = OpenGame(kind, player=player)
        self._games[entry.token] = entry
        return entry

    def leave(self, entry: OpenGame, player: object, *, for_good: bool) -> None:
        if entry.player is player:
            entry.player, entry.left_s = None, time.monotonic()
            if for_good or entry.game is None:
                del self._games[entry.token]
