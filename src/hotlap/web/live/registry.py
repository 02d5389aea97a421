"""The games that are open: a limited number, each kept a while for a connection that dropped."""

import secrets
import time
from dataclasses import dataclass, field

from anyio import CapacityLimiter

from hotlap.errors import LimitError
from hotlap.web.live.game import LiveGame

GRACE_S = 60.0


@dataclass(eq=False)
class Table:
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
        self._tables: dict[str, Table] = {}

    def __len__(self) -> int:
        return len(self._tables)

    def _vacant(self) -> list[Table]:
        vacant = (table for table in self._tables.values() if table.player is None)
        return sorted(vacant, key=lambda table: table.left_s)

    def _sweep(self) -> None:
        for table in self._vacant():
            if time.monotonic() - table.left_s >= GRACE_S:
                del self._tables[table.token]

    def rejoin(self, kind: str, token: str, player: object) -> Table | None:
        """A player may be back before the old connection is known to be dead."""
        self._sweep()
        table = self._tables.get(token)
        if table is None or table.game is None or table.kind != kind:
            return None
        table.player = player
        return table

    def open(self, kind: str, player: object) -> Table:
        """A game that nobody is playing gives way to a new one."""
        if len(self) >= self.max_games:
            if not (vacant := self._vacant()):
                raise LimitError(
                    f"This server is running its limit of {self.max_games} games. "
                    "Close a tab that has one, or try again later."
                )
            del self._tables[vacant[0].token]
        table = Table(kind, player=player)
        self._tables[table.token] = table
        return table

    def leave(self, table: Table, player: object, *, for_good: bool) -> None:
        if table.player is player:
            table.player, table.left_s = None, time.monotonic()
            if for_good or table.game is None:
                del self._tables[table.token]
