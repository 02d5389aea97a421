"""One request: what it must pass before a route sees it, who made it and how often they may, and
how an answer, a refusal or a fault is told.

A refusal or a fault is one sentence: in a page, or as JSON for a script.
"""

import functools
import logging
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import fastapi
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.requests import HTTPConnection
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from limits import parse
from markupsafe import Markup
from sqlalchemy.exc import IntegrityError, OperationalError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotlap.errors import EngineError, InputError, LimitError, NotFoundError
from hotlap.text import counted
from hotlap.web import drawing
from hotlap.web.live.library import Library
from hotlap.web.studio.studio import LOGIN_S, Identity, Studio
from hotlap.web.studio.tables import BredTrack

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
    "replays": parse("60 per minute"),
    "new games": parse("120 per minute"),
    "orders": parse("2000 per 10 seconds"),  # Each 1,000 characters count as one more.
}
Id = Annotated[int, fastapi.Path(ge=1, lt=2**31)]

MAX_BODY_BYTES = 16_384
_NO_PAGE = "There is no such page."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}

_log = logging.getLogger(__name__)


def _render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


@functools.lru_cache(512)
def _map(track: BredTrack) -> Markup:
    """A track's map, cached: maps are most of a page's work, and shared tracks recur."""
    return Markup(_render("map", drawn=drawing.track_map(track.outline)))


_TEMPLATES.globals.update(counted=counted, drawing=drawing, map=_map)


class Visit:
    def __init__(self, request: HTTPConnection) -> None:
        self.request = request
        self.studio: Studio = request.app.state.studio
        self.library: Library = request.app.state.library
        self.token = request.cookies.get(COOKIE, "")
        self.address = request.client.host if request.client else ""

    @property
    def identity(self) -> Identity | None:
        state = self.request.state
        if not hasattr(state, "identity"):
            state.identity = self.studio.accounts.identify(self.token) if self.token else None
        return state.identity

    @property
    def visitor_id(self) -> int:
        return self.identity.id if self.identity else NOBODY

    def admit(self) -> int:
        """The visitor's id. One who has none becomes a guest."""
        if self.identity is None:
            self.limit("new visitors", self.address)
            state = self.request.state
            state.identity, state.new_token = self.studio.accounts.admit_guest()
        return self.visitor_id

    def limit(self, action: str, *who: object, cost: int = 1) -> None:
        if not self.request.app.state.limiter.hit(RATES[action], action, *map(str, who), cost=cost):
            raise LimitError(f"Too many {action}: the limit is {RATES[action]}. Wait a little.")

    def orderer(self) -> int:
        """The visitor's id, once one more order is counted against them."""
        self.limit("new generations", self.visitor_id)
        return self.visitor_id

    def _with_cookie(self, response: Response, token: str | None = None) -> Response:
        """Set the cookie if there is a new token. An empty one ends the login."""
        token = getattr(self.request.state, "new_token", None) if token is None else token
        if token is not None:
            secure, age_s = self.request.app.state.is_https, LOGIN_S if token else 0
            response.set_cookie(COOKIE, token, age_s, secure=secure, httponly=True, samesite="lax")
        return response

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        values = {"path": self.request.url.path} | values
        if "identity" not in values:
            values["identity"] = self.identity
        return self._with_cookie(HTMLResponse(_render(template, **values), status))

    def go_to(self, path: str, token: str | None = None) -> Response:
        return self._with_cookie(RedirectResponse(path, 303), token)


async def _visit(request: Request) -> Visit:
    return Visit(request)


ThisVisit = Annotated[Visit, Depends(_visit)]


def _is_cross_site(headers: Headers, public_origin: str | None) -> bool:
    """Whether a browser says another site's page sent it. With neither header, no page did."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    own = (f"{scheme}://{headers.get('host')}" for scheme in ("http", "https"))
    return headers.get("origin") not in (None, public_origin, *own)


def _host_name(headers: Headers) -> str | None:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname
    except ValueError:
        return None


class Guard:
    """Refuses cross-site and oversized requests, and those for a host that is not in `hosts`."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], public_origin: str | None) -> None:
        self._app, self._hosts, self._public_origin = app, hosts, public_origin

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        if self._hosts and _host_name(headers) not in self._hosts:
            return PlainTextResponse("This studio has another address; see --public-url.", 400)
        # A WebSocket has no method, and any site's page may open one.
        if scope.get("method") in ("GET", "HEAD"):
            return None
        if _is_cross_site(headers, self._public_origin):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must give its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A request may have {MAX_BODY_BYTES:,} bytes.", 413)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        refusal = self._refusal(scope) if scope["type"] != "lifespan" else None
        await (refusal or self._app)(scope, receive, send_guarded)


def status_of(error: InputError) -> int:
    return {NotFoundError: 404, LimitError: 429}.get(type(error), 400)


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return status_of(error), str(error)
    if isinstance(error, HTTPException):
        return error.status_code, _NO_PAGE if error.status_code == 404 else error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["loc"][0] == "path":
            return 404, _NO_PAGE
        return 400, f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}"
    if isinstance(error, IntegrityError):
        return 409, "It has just been changed elsewhere. Load the page again."
    _log.warning("A request failed: %s", getattr(error, "orig", error))
    if isinstance(error, OperationalError):
        return 503, "The database does not answer. Try again in a moment."
    return 500, str(error) if isinstance(error, EngineError) else "The studio has a fault."


def _answer(request: Request, error: Exception) -> Response:
    status, message = _explained(error)
    if "application/json" in request.headers.get("accept", ""):
        return JSONResponse({"error": message}, status)
    nobody = {"identity": None} if status >= 500 else {}
    return Visit(request).page("failure", status, message=message, **nobody)


def explain_failures(app: FastAPI) -> None:
    refusals = InputError, HTTPException, RequestValidationError
    for kind in (*refusals, EngineError, IntegrityError, OperationalError, Exception):
        app.add_exception_handler(kind, _answer)
