"""What every request must pass before a route sees it, and how a refusal or a fault is told.

That is one sentence: in a page, or as JSON for a script.
"""

import logging
from collections.abc import Collection
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, OperationalError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotlap.errors import EngineError, InputError, LimitError, NotFoundError
from hotlap.web.visit import Visit

MAX_BODY_BYTES = 16_384
_NO_PAGE = "There is no such page."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}

_log = logging.getLogger(__name__)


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
