"""Streaming a live game over a WebSocket that takes its player's orders."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from hotlap.errors import InputError, LimitError
from hotlap.web.failures import explained, log_fault
from hotlap.web.game_pages import PLAYER_COOKIE, STARTERS
from hotlap.web.live.game import LiveGame
from hotlap.web.live.registry import GameRegistry, OpenGame, holder_of
from hotlap.web.visit import Visit

router = APIRouter()

MAX_ORDER_BYTES = 200_000
_FRAME_S = 0.02
_MAX_CATCH_UP_S = 0.5
# Games that run ahead of the clock share this much of a frame, and leave Python to the rest.
_SHARED_BUDGET_S = 0.6 * _FRAME_S
# A page that is closed or left says so. A line that breaks cannot, which some servers give as 1005.
_GOODBYES = 1000, 1001
_GOODBYE_S, _CLEARING_S = 1.0, 120.0
_Result = TypeVar("_Result")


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

    async def _listen(self, entry: OpenGame) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            text = message.get("text") or ""
            try:
                self._visit.limit("orders", self._name, cost=1 + len(text) // 1000)
            except InputError as error:
                await self._refuse(str(error))
                return
            self._orders.append(text)
        self._is_open, self._is_for_good = False, message["code"] in _GOODBYES
        if entry.player is self:
            entry.is_closing = True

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
        except Exception as error:
            log_fault(error)
            await self._refuse(explained(error)[1])

    async def _join(self, kind: str) -> OpenGame:
        if kind not in STARTERS:
            raise InputError("There is no such game.")
        if entry := self._registry.rejoin(kind, self._socket.query_params.get("game", ""), self):
            return entry
        self._visit.limit("new games", self._visit.address)
        cookie = self._socket.cookies.get(PLAYER_COOKIE, "")
        holder, asked_s = holder_of(cookie, self._visit.address), time.monotonic()
        while True:
            try:
                return self._registry.open(kind, self, holder)
            except LimitError:
                # A page that starts again may be here before its last game has gone.
                patience_s = _CLEARING_S if self._registry.is_clearing else _GOODBYE_S
                if time.monotonic() - asked_s > patience_s:
                    raise
                await anyio.sleep(_FRAME_S)

    async def run(self, kind: str) -> None:
        try:
            entry = await self._join(kind)
        except InputError as error:
            await self._refuse(str(error))
            return
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._listen, entry)
                await self._play(kind, entry)
        finally:
            self._registry.leave(entry, self, for_good=self._is_for_good)


@router.websocket("/live/{kind}")
async def live(socket: WebSocket, kind: str) -> None:
    await socket.accept()
    # The other end may go at any moment, such as during a refusal.
    with suppress(WebSocketDisconnect):
        await _Connection(socket).run(kind)
