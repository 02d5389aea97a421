"""`hotlap web` and `hotlap worker`."""

from typing import Annotated

from typer import Option

from hotlap.cli import options
from hotlap.cli.output import compile_notice, say
from hotlap.errors import needs_extra

_Data = Annotated[
    str | None,
    Option(metavar="DIR", help="For the database and the queue. Default: your data folder."),
]
_Database = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="HOTLAP_DATABASE",
        help="postgresql://USER@HOST/NAME. Default: SQLite, in the data folder.",
    ),
]
_Queue = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="HOTLAP_QUEUE",
        help="redis://HOST:PORT/NUMBER, which `hotlap worker` must then serve. Default: SQLite.",
    ),
]


def web(
    host: Annotated[str | None, Option(metavar="ADDRESS", help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(metavar="N", help="0 is any. Default: 8000.")] = None,
    data: _Data = None,
    database: _Database = None,
    queue: _Queue = None,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="Its address, when it is behind a proxy.")
    ] = None,
    shared_size: Annotated[
        int | None, Option(metavar="N", help="Tracks in the shared population. Default: 60.")
    ] = None,
    shared_votes: Annotated[
        int | None, Option(metavar="N", help="Votes that bring its next generation. Default: 60.")
    ] = None,
    runs: Annotated[
        str | None,
        Option(
            metavar="DIR",
            help="The runs and replays to show. Default: on loopback, those here and in runs.",
        ),
    ] = None,
    track: Annotated[
        list[str] | None,
        Option("--track", metavar="FILE", help="One more track to race on. May be repeated."),
    ] = None,
    max_games: Annotated[
        int | None, Option(metavar="N", help="Live games at a time. Default: 12.")
    ] = None,
    torcs_dir: options.TorcsDir = None,
) -> None:
    """Breed tracks, watch cars learn, race them and play the peon game, in a browser."""
    given = options.given(locals())
    with needs_extra("web", "web"):
        from hotlap.web.server import serve
    serve(given, lambda url: say(f"The studio is at {url} until Ctrl-C."))


def worker(data: _Data = None, database: _Database = None, queue: _Queue = None) -> None:
    """Breed and test-drive tracks for a studio, which may be on another machine."""
    given = options.given(locals())
    with needs_extra("web", "worker"):
        from hotlap.validation import validated
        from hotlap.web.studio.settings import StudioSettings
        from hotlap.web.studio.worker import run_worker
    with compile_notice():
        run_worker(validated(StudioSettings, given), lambda: say("Waiting for work, until Ctrl-C."))
