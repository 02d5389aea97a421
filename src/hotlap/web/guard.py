"""What every request must pass before a route sees it."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotlap.web.studio.uploads import MAX_UPLOAD_BYTES

MAX_BODY_BYTES = 16_384
_LARGER_BODIES = {"/circuits": MAX_UPLOAD_BYTES + MAX_BODY_BYTES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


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
        most = _LARGER_BODIES.get(scope["path"], MAX_BODY_BYTES)
        if int(headers.get("content-length", 0)) > most:
            return PlainTextResponse(f"A request may have {most:,} bytes.", 413)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        refusal = self._refusal(scope) if scope["type"] != "lifespan" else None
        # Only the newest FastAPI takes HEAD. The server keeps its own scope, and drops the body.
        asked = {**scope, "method": "GET"} if scope.get("method") == "HEAD" else scope
        await (refusal or self._app)(asked, receive, send_guarded)
