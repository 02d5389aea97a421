"""Putting the application together, and serving it."""

import gc
import ipaddress
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from anyio import CapacityLimiter
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from pydantic import Field, HttpUrl

from hotlap.errors import InputError
from hotlap.storage import user_path
from hotlap.validation import validated
from hotlap.web import (
    account_pages,
    circuit_pages,
    game_pages,
    game_sockets,
    result_pages,
    run_pages,
    studio_pages,
)
from hotlap.web.failures import explain_failures
from hotlap.web.guard import Guard
from hotlap.web.live.library import Library
from hotlap.web.live.registry import GameRegistry
from hotlap.web.queues import SlowQueue
from hotlap.web.studio.database import StudioSettings
from hotlap.web.studio.studio import Studio
from hotlap.web.studio.supervisor import supervised
from hotlap.world.torcs_files.install import find_torcs

_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
# More would only wait for Python's lock and the database, and out of turn.
_THREADS = 4
_LAST_REQUESTS_S = 5


class WebSettings(StudioSettings):
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    public_url: HttpUrl | None = None
    torcs_dir: str | None = None
    runs: str | None = None
    track: tuple[str, ...] = ()
    max_games: Annotated[int, Field(ge=1, le=1000)] = 12


def _run_folders(settings: WebSettings, *, is_private: bool) -> list[Path]:
    """The folders that all visitors see. A server that others can reach has none unless told."""
    if settings.runs is None:
        return [Path("runs").absolute(), Path.cwd()] if is_private else []
    folder = user_path(settings.runs).absolute()
    if not folder.is_dir():
        raise InputError(f"runs: {folder} is not a folder")
    return [folder]


def make_app(studio: Studio, settings: WebSettings, *, is_local: bool = True) -> FastAPI:
    app, public = FastAPI(openapi_url=None), settings.public_url
    app.state.studio, app.state.settings = studio, settings
    folders = _run_folders(settings, is_private=is_local and not public)
    app.state.library = Library(folders, settings.track, settings.torcs_dir)
    app.state.registry = GameRegistry(settings.max_games)
    app.state.limiter = MovingWindowRateLimiter(MemoryStorage())
    app.state.turns = CapacityLimiter(_THREADS)
    app.state.downloads = SlowQueue("downloads", max_waiting=20)
    app.state.replays = SlowQueue("replays", max_waiting=10)
    app.state.uploads = SlowQueue("uploads", max_waiting=5)
    app.state.is_https = public is not None and public.scheme == "https"
    studio_routes = studio_pages, account_pages, circuit_pages
    for module in (*studio_routes, game_pages, game_sockets, run_pages, result_pages):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    explain_failures(app)
    hosts = [*_LOCAL_NAMES, settings.host.lower()] if is_local or public else []
    hosts += [str(public.host).strip("[]")] if public else []
    public_origin = str(public).rstrip("/") if public else None
    app.add_middleware(Guard, hosts=hosts, public_origin=public_origin)
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).split(" (")[0]
        raise InputError(f"cannot listen on {host:.80}, port {port}: {reason}") from None
    # Connections inherit it. Without it, an answer's body waits 40 ms for its head to be heard.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(given: dict[str, Any], on_ready: Callable[[str], None]) -> None:
    """Serve the studio until Ctrl-C. `on_ready` is told the address."""
    settings = validated(WebSettings, given)
    if settings.public_url and settings.public_url.path != "/":
        raise InputError("public_url: the studio needs a host's root, not a path under it")
    find_torcs(settings.torcs_dir)
    own = StudioSettings(**{name: getattr(settings, name) for name in StudioSettings.model_fields})
    with _listen(settings.host, settings.port) as listener:
        address, port = listener.getsockname()[:2]
        studio = Studio(own)
        config = uvicorn.Config(
            make_app(studio, settings, is_local=ipaddress.ip_address(address).is_loopback),
            log_level="warning",
            access_log=False,
            proxy_headers=settings.public_url is not None,
            timeout_graceful_shutdown=_LAST_REQUESTS_S,
            ws_max_size=game_sockets.MAX_ORDER_BYTES,
            ws_per_message_deflate=False,
        )
        with closing(studio.database), supervised(studio, own), suppress(KeyboardInterrupt):
            on_ready(f"http://{f'[{address}]' if ':' in address else address}:{port}")
            # A full collection over all that is imported would stop every request for 0.2 s.
            gc.freeze()
            uvicorn.Server(config).run([listener])
