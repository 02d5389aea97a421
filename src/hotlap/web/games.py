"""The live games: their pages, starting one from a page's choices, and streaming each over a
WebSocket that takes its player's orders."""

import hashlib
import json
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

import anyio
from anyio import CapacityLimiter
from fastapi import APIRouter, Query, Response, WebSocket, WebSocketDisconnect

from hotlap.errors import InputError, LimitError, NotFoundError
from hotlap.exports.track import file_stem
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.peons.world import SCENARIOS
from hotlap.policies.catalogue import list_drivers
from hotlap.racing.race import distinct
from hotlap.rollout.scenario import choose_scenario
from hotlap.storage import replacing
from hotlap.validation import validated
from hotlap.web.live import race
from hotlap.web.live.game import LiveGame
from hotlap.web.live.learner import LEARNER, MAX_WATCHED_LAPS, PACER, Watch, WatchStart
from hotlap.web.live.library import RUN_PREFIX
from hotlap.web.live.peons import LivePeons, PeonStart
from hotlap.web.studio.cards import track_name
from hotlap.web.studio.tables import from_design
from hotlap.web.visit import ThisVisit, Visit
from hotlap.world.torcs_files.param_xml import write_params
from hotlap.world.tracks.catalogue import DEFAULT_TRACK, load_track
from hotlap.world.tracks.torcs_folder import track_params
from hotlap.world.tracks.track import Track

router = APIRouter()
_STUDIO_PREFIX = "studio:"
_Track = Annotated[str, Query(max_length=300)]

GRACE_S = 60.0

MAX_ORDER_BYTES = 200_000
_FRAME_S = 0.02
_MAX_CATCH_UP_S = 0.5
# Games that run ahead of the clock share this much of a frame, and leave Python to the rest.
_SHARED_BUDGET_S = 0.6 * _FRAME_S
# A page that is closed or left says so. A line that breaks cannot, which some servers give as 1005.
_GOODBYES = 1000, 1001
_Result = TypeVar("_Result")


_log = logging.getLogger(__name__)


def _studio_id(name: str) -> int | None:
    if not name.startswith(_STUDIO_PREFIX):
        return None
    number = name.removeprefix(_STUDIO_PREFIX)
    if not (number.isdecimal() and len(number) < 10):
        raise NotFoundError("track")
    return int(number)


def _track(visit: Visit, name: str) -> Track:
    """The track of this name. A bred one gets a file, by which a kept run finds it again."""
    if (track_id := _studio_id(name)) is None:
        return visit.library.track(name)
    design, title = visit.studio.track(visit.visitor_id, track_id)[0].design, track_name(track_id)
    # A deleted track's number may be given again.
    digest, stem = hashlib.sha256(json.dumps(design).encode()).hexdigest()[:16], file_stem(title)
    path = visit.request.app.state.settings.file("tracks") / digest / f"{stem}.xml"
    if not path.exists():
        with replacing(path) as draft:
            write_params(track_params(from_design(design).layout.track(stem, title)), draft, stem)
    return load_track(path, torcs_dir=visit.library.torcs_dir)


def _choices(visit: Visit) -> dict[str, Any]:
    """A form's fields, without the blank ones."""
    given = visit.request.query_params.items()
    return {name: value for name, value in given if value and name != "game"}


def _start_peons(visit: Visit) -> LiveGame:
    return LivePeons(validated(PeonStart, _choices(visit)))


def _track_and_car(visit: Visit, choices: dict[str, Any]) -> tuple[Track, str | None]:
    track = _track(visit, choices.pop("track", DEFAULT_TRACK))
    return track, visit.library.car(choices.pop("car", None))


def _start_watching(visit: Visit) -> LiveGame:
    track, car = _track_and_car(visit, choices := _choices(visit))
    return Watch(validated(WatchStart, choices), track, car, visit.library)


def _start_race(visit: Visit) -> LiveGame:
    track, car = _track_and_car(visit, choices := _choices(visit))
    library, listed = visit.library, visit.request.query_params.getlist("opponent")
    start = validated(race.RaceStart, choices | {"opponent": list(dict.fromkeys(listed))})
    # The learners keep their names, and the person's comes first.
    opponents = sorted(start.opponent, key=lambda name: name not in (LEARNER, PACER))
    names = distinct([race.PLAYER, *(name.removeprefix(RUN_PREFIX) for name in opponents)])[1:]
    drivers = [None if name in (LEARNER, PACER) else library.driver(name) for name in opponents]
    scenario = choose_scenario(track=track, car=car, torcs_dir=library.torcs_dir)
    return race.LiveRace(scenario, dict(zip(names, drivers, strict=True)), start.laps, library)


STARTERS = {"peons": _start_peons, "watch": _start_watching, "race": _start_race}


def _scenarios(visit: Visit, chosen: str) -> dict[str, Any]:
    studio, visitor_id = visit.studio, visit.visitor_id
    cards = [*studio.private.favourites(visitor_id, 1), *studio.shared.hall_of_fame()]
    ids = [card.track.id for card in cards]
    if (chosen_id := _studio_id(chosen)) is not None:
        ids.insert(0, studio.track(visitor_id, chosen_id)[0].id)
    groups = {
        "From the studio": {f"{_STUDIO_PREFIX}{each}": track_name(each) for each in ids},
        "Installed": {name: name for name in visit.library.track_names()},
    }
    if not any(chosen in group for group in groups.values()):
        raise NotFoundError("track")
    return {"tracks": groups, "track": chosen, "cars": visit.library.car_names()}


@router.get("/peons")
def peons_page(visit: ThisVisit) -> Response:
    return visit.page("peons", scenarios=SCENARIOS)


@router.get("/watch")
def watch_page(visit: ThisVisit, track: _Track = DEFAULT_TRACK) -> Response:
    scenarios = _scenarios(visit, track)
    return visit.page("watch", **scenarios, strategies=STRATEGIES, max_laps=MAX_WATCHED_LAPS)


@router.get("/race")
def race_page(
    visit: ThisVisit, track: _Track = DEFAULT_TRACK, opponent: _Track = PACER
) -> Response:
    drivers = {f"{RUN_PREFIX}{name}": name for name in visit.library.champions()}
    drivers |= {name: name for name in list_drivers()}
    limits = {"max_laps": race.MAX_LAPS, "max_opponents": race.MAX_OPPONENTS}
    scenarios = _scenarios(visit, track)
    return visit.page("race", **scenarios, drivers=drivers, opponent=opponent, **limits)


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
