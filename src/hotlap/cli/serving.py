"""The commands that serve until Ctrl-C: `hotlap scr`, `hotlap web` and `hotlap worker`."""

from typing import Annotated

from typer import Option, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.output import compile_notice, report, say
from hotlap.errors import needs_extra
from hotlap.text import counted

scr_app = Typer(help="Speak the Simulated Car Racing protocol.")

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


@scr_app.command()
def serve(
    track: options.Track = None,
    car: Annotated[
        str | None,
        Option("--car", metavar="CAR", help="Default: car1-trb1, or hotlap-gt with no TORCS."),
    ] = None,
    setup: options.Setup = None,
    fuel: options.Fuel = None,
    engine: Annotated[
        str, Option(metavar="sim|torcs", help="The simulator, or real TORCS.")
    ] = "sim",
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The first client's port.")] = 3001,
    clients: Annotated[int, Option(metavar="N", help="Up to 10, on successive ports.")] = 1,
    opponent: Annotated[
        list[str] | None, Option(metavar="DRIVER", help="A driver, or torcs:bt/2. May be repeated.")
    ] = None,
    grid_place: Annotated[int, Option(metavar="N", help="The first client's.")] = 1,
    laps: Annotated[int | None, Option(metavar="N", help="Default: no end.")] = None,
    timeout: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="The wait for each action; 0 waits for ever. Default: 5, and far less for a "
            "client that skips replies.",
        ),
    ] = None,
    range: Annotated[int, Option(metavar="100|200", help="The sensors' range in metres.")] = 200,
    noisy: Annotated[bool, Option("--noisy", help="Add noise to the range finders.")] = False,
    seed: Annotated[int | None, Option(metavar="N", help="For the noise.")] = None,
    no_fuel: Annotated[bool, Option("--no-fuel", help="Burn no fuel.")] = False,
    no_damage: Annotated[bool, Option("--no-damage", help="Count damage, but do no harm.")] = False,
    no_lap_limit: Annotated[bool, Option("--no-lap-limit", help="Let slow cars race on.")] = False,
    torcs_dir: options.TorcsDir = None,
    as_json: options.Json = False,
) -> None:
    """Stand in for the patched TORCS, for SCR clients."""
    arguments = options.passed(locals())

    def announce(ports: list[int]) -> None:
        say(f"Listening on {', '.join(f'{host}:{each}' for each in ports)}. Ctrl-C stops it.")

    with compile_notice():
        result = hotlap.serve_scr(**arguments, ready=announce)
    restarts = counted(result.restarts, "restart")
    lines = [f"{result.track} in {result.car}, engine {result.engine}, {restarts}"]
    for client in result.clients:
        best = f", best {min(client.lap_times_s):.2f} s" if client.lap_times_s else ""
        driven = counted(len(client.lap_times_s), "lap")
        lines.append(
            f"Port {client.port}: {client.stopped or 'completed'} after {driven}{best}; "
            f"{client.missed_ticks} missed ticks, {client.malformed_packets} malformed packets"
        )
    report(result, lines, as_json=as_json)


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
        from hotlap.web.studio.database import StudioSettings
        from hotlap.web.studio.worker import run_worker
    with compile_notice():
        run_worker(validated(StudioSettings, given), lambda: say("Waiting for work, until Ctrl-C."))
