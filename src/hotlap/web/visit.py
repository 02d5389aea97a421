"""One request: who made it, how often they may, and how it is answered."""

import functools
import hashlib
import inspect
import secrets
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.requests import HTTPConnection
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from limits import parse
from markupsafe import Markup

from hotlap.errors import LimitError
from hotlap.text import counted
from hotlap.web import drawing
from hotlap.web.live.library import Library
from hotlap.web.studio.accounts import LOGIN_S, Identity
from hotlap.web.studio.studio import Studio
from hotlap.web.studio.tables import BredTrack, UploadedCircuit

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)

COOKIE = "hotlap"
NOBODY = 0  # No visitor has this id.
# Those by address leave room for a class behind one router.
RATES = {
    "new visitors": parse("300 per hour"),
    "logins": parse("100 per 5 minutes"),
    "tries at this name": parse("10 per 5 minutes"),
    "logins to this name": parse("100 per hour"),
    "votes": parse("600 per minute"),
    "new generations": parse("60 per minute"),
    "downloads": parse("60 per minute"),
    "uploads": parse("60 per hour"),
    "replays": parse("60 per minute"),
    "new games": parse("120 per minute"),
    "orders": parse("2000 per 10 seconds"),  # Each 1,000 characters count as one more.
}
Id = Annotated[int, fastapi.Path(ge=1, lt=2**31)]
# A random word that a page puts in a form, by which the form counts once however often it is sent.
Once = Annotated[str | None, Form(min_length=22, max_length=100)]
PageNumber = Annotated[int, fastapi.Query(ge=1, le=10**6)]


class _PageRoute(APIRoute):
    """Pages that work in a thread take turns among themselves, so that they leave threads for
    static files however long the database takes."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def in_turn(request: Request) -> Response:
            await request.body()  # Or a slow sender would hold a turn.
            async with request.app.state.turns:
                return await handle(request)

        return handle if inspect.iscoroutinefunction(self.endpoint) else in_turn


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute)


def receipt_of(once: str | None, *choices: object) -> str | None:
    return once and hashlib.sha256(repr((once, choices)).encode()).hexdigest()[:32]


def _render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


@functools.lru_cache(512)
def _profile(track: BredTrack | UploadedCircuit) -> Markup:
    return Markup(_render("profile", outline=track.outline))


@functools.lru_cache(512)
def _map(track: BredTrack | UploadedCircuit) -> Markup:
    """A track's map, cached: maps are most of a page's work, and shared tracks recur."""
    return Markup(_render("map", drawn=drawing.track_map(track.outline)))


_TEMPLATES.globals.update(
    counted=counted,
    drawing=drawing,
    map=_map,
    profile=_profile,
    now_s=time.time,
    secret=secrets.token_urlsafe,
)


class Visit:
    def __init__(self, request: HTTPConnection) -> None:
        self.request = request
        self.studio: Studio = request.app.state.studio
        self.library: Library = request.app.state.library
        self.token = request.cookies.get(COOKIE, "")
        self.address = request.client.host if request.client else ""

    @property
    def wants_json(self) -> bool:
        return "application/json" in self.request.headers.get("accept", "")

    @property
    def identity(self) -> Identity | None:
        state = self.request.state
        if not hasattr(state, "identity"):
            state.identity = self.studio.accounts.identify(self.token) if self.token else None
        return state.identity

    @property
    def visitor_id(self) -> int:
        return self.identity.id if self.identity else NOBODY

    def admit(self, once: str | None = None) -> int:
        """The visitor's id. One who has none becomes a guest."""
        if self.identity is None:
            self.limit("new visitors", self.address)
            state = self.request.state
            state.identity, state.new_token = self.studio.accounts.admit_guest(once)
        return self.visitor_id

    def limit(self, action: str, *who: object, cost: int = 1) -> None:
        if not self.request.app.state.limiter.hit(RATES[action], action, *map(str, who), cost=cost):
            raise LimitError(f"Too many {action}: the limit is {RATES[action]}. Wait a little.")

    def orderer(self) -> int:
        """The visitor's id, once one more order is counted against them."""
        self.limit("new generations", self.visitor_id)
        return self.visitor_id

    def set_cookie(self, response: Response, name: str, value: str, age_s: int | None) -> None:
        secure = self.request.app.state.is_https
        response.set_cookie(name, value, age_s, secure=secure, httponly=True, samesite="lax")

    def _with_cookie(self, response: Response, token: str | None = None) -> Response:
        """Set the cookie if there is a new token. An empty one ends the login."""
        token = getattr(self.request.state, "new_token", None) if token is None else token
        if token is not None:
            self.set_cookie(response, COOKIE, token, LOGIN_S if token else 0)
        return response

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        values = {"path": self.request.url.path} | values
        if "identity" not in values:
            values["identity"] = self.identity
        return self._with_cookie(HTMLResponse(_render(template, **values), status))

    def json(self, values: dict[str, Any]) -> Response:
        return self._with_cookie(JSONResponse(values))

    def go_to(self, path: str, token: str | None = None) -> Response:
        return self._with_cookie(RedirectResponse(path, 303), token)


async def _visit(request: Request) -> Visit:
    return Visit(request)


ThisVisit = Annotated[Visit, Depends(_visit)]
