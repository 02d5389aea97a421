"""The commands that serve until Ctrl-C: `scr`, `web` and `worker`, and a studio's upkeep."""

from typing import Annotated

from typer import Argument, Option, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.driving import race_lines
from hotlap.cli.options import option
from hotlap.cli.output import at_work, report, say
from hotlap.errors import needs_extra
from hotlap.text import counted

scr_app = Typer(help="Speak the Simulated Car Racing protocol.")

_DATA = option("DIR", "The database's folder. Default: your data folder.")
_DATABASE = Option(
    None,
    metavar="URL",
    envvar="HOTLAP_DATABASE",
    help="postgresql://USER@HOST/NAME. Default: SQLite, in the data folder.",
)
_QUEUE = Option(
    None,
    metavar="URL",
    envvar="HOTLAP_QUEUE",
    help="redis://HOST:PORT/NUMBER, to wake each `hotlap worker`. Default: its own worker.",
)


@scr_app.command()
def serve(
    track: str | None = options.TRACK,
    car: str | None = option(
        "CAR", "The clients' car. Default: car1-trb1, or hotlap-gt with no TORCS.", name="--car"
    ),
    setup: str | None = options.SETUP,
    fuel: float | None = options.FUEL,
    engine: str | None = option(
        "sim|torcs", "Where they race. Default: sim, or torcs with --window."
    ),
    host: str = option("ADDRESS", "Where to listen.", default="127.0.0.1"),
    port: int = option("N", "The first client's port.", default=3001),
    clients: int = option("N", "How many clients: up to 10, on successive ports.", default=1),
    opponent: Annotated[
        list[str] | None, Option(metavar="DRIVER", help="A driver, or torcs:bt/2. May be repeated.")
    ] = None,
    grid_place: int = option("N", "The first client's place on the grid.", default=1),
    laps: int | None = option("N", "The laps of the race. Default: no end."),
    timeout: float | None = option(
        "SECONDS",
        "The wait for each action; 0 waits for ever. Default: 5, and far less for a "
        "client that skips replies.",
    ),
    range: int = option("100|200", "The sensors' range in metres.", default=200),
    noisy: bool = options.NOISY,
    seed: int | None = options.NOISE_SEED,
    no_fuel: bool = Option(False, "--no-fuel", help="Burn no fuel."),
    no_damage: bool = Option(False, "--no-damage", help="Count damage, but do no harm."),
    no_lap_limit: bool = Option(False, "--no-lap-limit", help="Let slow cars race on."),
    telemetry: str | None = options.TELEMETRY,
    replay: str | None = options.REPLAY,
    video: str | None = options.VIDEO,
    window: bool = options.WINDOW,
    torcs_dir: str | None = options.TORCS_DIR,
    as_json: bool = options.JSON,
) -> None:
    """Stand in for the patched TORCS, for SCR clients."""
    arguments = options.passed(locals())

    def announce(ports: list[int]) -> None:
        say(f"Listening on {', '.join(f'{host}:{each}' for each in ports)}. Ctrl-C stops it.")

    with at_work():
        result = hotlap.serve_scr(**arguments, ready=announce)
    restarts = counted(result.restarts, "restart")
    lines = [f"{result.track} in {result.car}, engine {result.engine}, {restarts}"]
    for client in result.clients:
        best = f", best {min(client.lap_times_s):.2f} s" if client.lap_times_s else ""
        driven = counted(len(client.lap_times_s), "lap")
        lines.append(
            f"Port {client.port}: {client.stopped or 'completed'} after {driven}{best}; "
            f"{client.ticks_off_track} ticks off the track, "
            f"{client.missed_ticks} missed ticks, {client.malformed_packets} malformed packets"
        )
    report(result, lines + race_lines(result), as_json=as_json)


def web(
    host: str | None = option("ADDRESS", "Where to listen. Default: 127.0.0.1."),
    port: int | None = option("N", "The port, or 0 for any free one. Default: 8000."),
    data: str | None = _DATA,
    database: str | None = _DATABASE,
    queue: str | None = _QUEUE,
    public_url: str | None = option("URL", "Its address, when it is behind a proxy."),
    shared_size: int | None = option("N", "Tracks in the shared population. Default: 60."),
    shared_votes: int | None = option("N", "Votes that bring its next generation. Default: 60."),
    runs: str | None = option(
        "DIR", "The runs and replays to show. Default: on loopback, those here and in runs."
    ),
    track: Annotated[
        list[str] | None,
        Option("--track", metavar="FILE", help="One more track to race on. May be repeated."),
    ] = None,
    max_games: int | None = option("N", "Live games at a time. Default: 12."),
    torcs_dir: str | None = options.TORCS_DIR,
) -> None:
    """Breed tracks, watch cars learn, race them and play the peon game, in a browser."""
    given = options.given(locals())
    with needs_extra("web", "web"):
        from hotlap.web.server import serve
    serve(given, lambda url: say(f"The studio is at {url} until Ctrl-C."))


def worker(
    data: str | None = _DATA, database: str | None = _DATABASE, queue: str | None = _QUEUE
) -> None:
    """Breed and test-drive tracks for a studio, which may be on another machine."""
    given = options.given(locals())
    with needs_extra("web", "worker"):
        from hotlap.validation import validated
        from hotlap.web.studio.database import StudioSettings
        from hotlap.web.studio.worker import run_worker
    with at_work():
        settings = validated(StudioSettings, given)
        run_worker(settings, lambda name: say(f"Waiting for work in {name} until Ctrl-C."))


def reset_password(
    name: Annotated[str, Argument(metavar="NAME", help="The account's name.")],
    data: str | None = _DATA,
    database: str | None = _DATABASE,
    as_json: bool = options.JSON,
) -> None:
    """Give a studio's account a new, random password, and log it out everywhere."""
    with needs_extra("web", "reset-password"):
        from hotlap.web.studio import accounts
        from hotlap.web.studio.database import StudioSettings, existing_database
    with existing_database(StudioSettings(data=data, database=database)) as opened:
        name, password = accounts.reset_password(opened, name)
    lines = [f"The password of {name} is now {password}", "They can change it once logged in."]
    report({"name": name, "password": password}, lines, as_json=as_json)
