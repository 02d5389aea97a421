"""`hotlap scr`."""

from typing import Annotated, Any

from typer import Option, Typer

import hotlap
from hotlap.cli import options
from hotlap.cli.output import compile_notice, report, say
from hotlap.text import counted

scr_app = Typer(help="Speak the Simulated Car Racing protocol.")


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
        list[str] | None,
        Option(metavar="DRIVER", help="A driver, or torcs:bt/2. May be repeated."),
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
    arguments: dict[str, Any] = dict(locals())
    del arguments["as_json"]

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
