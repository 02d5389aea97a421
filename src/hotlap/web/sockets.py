"""The open games, and streaming each over a WebSocket that takes its player's orders."""

import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio
from anyio import CapacityLimiter
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from hotlap.errors import InputError, LimitError
from hotlap.web.games import STARTERS
from hotlap.web.live.game import LiveGame
from hotlap.web.visit import Visit

GRACE_S = 60.0

MAX_ORDER_BYTES = 200_000
_FRAME_S = 0.02
_MAX_CATCH_UP_S = 0.5
# Games that run ahead of the clock share this much of a frame, and leave Python to the rest.
_SHARED_BUDGET_S = 0.6 * _FRAME_S
# A page that is closed or left says so. A line that breaks cannot, which some servers give as 1005.
_GOODBYES = 1000, 1001
_Result = TypeVar("_Result")

router = APIRouter()
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class OpenGame:
    kind: str
    token: str = field(default_factory=secrets.token_urlsafe)
    game: LiveGame | None = None  # Until it has started.
    player: object = None  # The connection that plays it.
    left_s: float = 0.0
    thread: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))


class GameRegistry:
    """A limited number of games, each kept a while for a dropped connection. For one thread."""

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
        """Give a player their game back, even before the old connection is known to be dead."""
        self._sweep()
        entry = self._games.get(token)
        if entry is None or entry.game is None or entry.kind != kind:
            return None
        entry.player = player
        return entry

    def open(self, kind: str, player: object) -> OpenGame:
        """Register a new game. One that nobody is playing gives way to it."""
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


class _Connection:
    def __init__(self, socket: WebSocket) -> None:
        self._socket, self._visit = socket, Visit(socket)
        self._registry: GameRegistry = socket.app.state.registry
        self._name = secrets.token_hex()
        self._orders: list[str] = []
        self._is_open, self._is_for_good = True, True

    async def _in_thread(
        self, entry: OpenGame, work: Callable[..., _Result], *given: Any
    ) -> _Result:
        """Run work in the game's own thread, so that it holds up no other game or page."""
        return await anyio.to_thread.run_sync(work, *given, limiter=entry.thread)

    async def _listen(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            text = message.get("text") or ""
            try:
                self._visit.limit("orders", self._name, cost=1 + len(text) // 1000)
            except InputError as error:
                await self._refuse(str(error))
                return
            self._orders.append(text)
        self._is_open, self._is_for_good = False, message["code"] in _GOODBYES

    async def _refuse(self, message: str) -> None:
        if self._is_open:
            self._is_open = False
            await self._socket.send_json({"error": message})
            await self._socket.close()

    async def _stream(self, entry: OpenGame, game: LiveGame) -> None:
        last_s = due_s = time.monotonic()
        while self._is_open and entry.player is self:
            orders, self._orders, now_s = self._orders, [], time.monotonic()
            times_s = min(now_s - last_s, _MAX_CATCH_UP_S), _SHARED_BUDGET_S / len(self._registry)
            for message in await self._in_thread(entry, game.frame, orders, *times_s):
                if self._is_open:
                    await self._socket.send_json(message)
            last_s, due_s = now_s, max(due_s + _FRAME_S, time.monotonic())
            await anyio.sleep(max(due_s - time.monotonic(), 0))

    async def _play(self, kind: str, entry: OpenGame) -> None:
        try:
            is_new = entry.game is None
            game = entry.game or await self._in_thread(entry, STARTERS[kind], self._visit)
            entry.game, scene = game, await self._in_thread(entry, game.scene)
            if self._is_open:
                await self._socket.send_json({"scene": scene, "game": entry.token, "new": is_new})
            await self._stream(entry, game)
            await self._refuse("This game has been taken up elsewhere.")
        except WebSocketDisconnect:
            pass
        except InputError as error:
            await self._refuse(str(error))
        except Exception:
            _log.exception("A game failed")
            await self._refuse("The game has a fault.")

    def _join(self, kind: str) -> OpenGame:
        if kind not in STARTERS:
            raise InputError("There is no such game.")
        if entry := self._registry.rejoin(kind, self._socket.query_params.get("game", ""), self):
            return entry
        self._visit.limit("new games", self._visit.address)
        return self._registry.open(kind, self)

    async def run(self, kind: str) -> None:
        try:
            entry = self._join(kind)
        except InputError as error:
            await self._refuse(str(error))
            return
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._listen)
                await self._play(kind, entry)
        finally:
            self._registry.leave(entry, self, for_good=self._is_for_good)


@router.websocket("/live/{kind}")
async def live(socket: WebSocket, kind: str) -> None:
    await socket.accept()
    # The other end may go at any moment, such as during a refusal.
    with suppress(WebSocketDisconnect):
        await _Connection(socket).run(kind)
