"""What every request must pass before a route sees it, and the headers of every answer."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 16_384
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _is_cross_site(headers: Headers, public_origin: str | None) -> bool:
    """Browsers set these headers themselves. A request with neither comes from no page."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin not in (
        None,
        public_origin,
        *(f"{s}://{headers.get('host')}" for s in ("http", "https")),
    )


def _host_name(headers: Headers) -> str | None:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname
    except ValueError:
        return None


class Guard:
    """With `hosts`, a page from a name that was made to point here is turned away."""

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
