"""Serving races until the clients are done."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hotlap.cars.car import Car
from hotlap.cars.catalogue import TORCS_CAR, list_cars
from hotlap.driving.venue import SetupSource, track_and_car
from hotlap.engines.engine import TrackEngine, Wear
from hotlap.engines.scr.messages import RESTART, SHUTDOWN
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.torcs.game import Torcs
from hotlap.engines.torcs.program import require_program
from hotlap.engines.torcs.stage import Entrant
from hotlap.engines.torcs.stock import find_robot
from hotlap.serving.ports import ClientPort, wait_until
from hotlap.serving.race import Entry, Race
from hotlap.serving.settings import ServeSettings
from hotlap.storage import StrPath, validated
from hotlap.tracks.track import Track

_COUNTDOWN_MS = 980


@dataclass(frozen=True)
class ClientResult:
    """Laps, distance, damage and outcome are those of the last race."""

    port: int
    outcome: str
    lap_times_s: tuple[float, ...]
    distance_m: float
    damage: float
    missed_ticks: int
    malformed_packets: int


@dataclass(frozen=True)
class ServeResult:
    clients: tuple[ClientResult, ...]
    restarts: int
    ticks: int
    engine: str
    track: str
    car: str


def _start_engine(
    settings: ServeSettings, track: Track, car: Car, torcs_dir: StrPath | None
) -> TrackEngine:
    wear = Wear(fuel=not settings.no_fuel, damage=not settings.no_damage)
    if settings.engine == "sim":
        sim = Simulator(track, [car], wear=wear)
        # A step loads its kernel now, and not while a client waits.
        sim.step()
        sim["time_ms"] = -_COUNTDOWN_MS
        return sim
    program = require_program(torcs_dir)
    entrants: list[Entrant] = [find_robot(name, program) for name in settings.opponents]
    entrants[settings.grid - 1 : settings.grid - 1] = [car] * settings.clients
    return Torcs(program, track, entrants, laps=settings.laps, wear=wear, countdown=True)


def _result(entry: Entry, engine: TrackEngine) -> ClientResult:
    frame, port = engine.frames[entry.car], entry.port
    return ClientResult(
        port=port.number,
        outcome=entry.outcome or "stopped",
        lap_times_s=tuple(entry.instruments.lap_times_s),
        distance_m=round(float(frame["distance_m"]), 2),
        damage=float(frame["damage"]),
        missed_ticks=port.missed_ticks,
        malformed_packets=port.malformed_packets,
    )


def _serve(
    start: Callable[[], TrackEngine],
    ports: Sequence[ClientPort],
    settings: ServeSettings,
    ready: Callable[[list[int]], None] | None,
) -> tuple[Race, int, int]:
    """The last race, the number of restarts, and the ticks of all races."""
    noise = np.random.default_rng(settings.seed) if settings.noisy else None
    restarts = ticks = 0
    while True:
        with start() as engine:
            engine.sense()
            race, again = Race(engine, ports, settings, noise), False
            with suppress(KeyboardInterrupt):
                if ready and not restarts:
                    ready([port.number for port in ports])
                wait_until(ports, lambda port: port.client, None)
                again = race.run()
        ticks += race.ticks
        if not again:
            return race, restarts, ticks
        restarts += 1
        for port in ports:
            if not port.changed_hands:
                port.send(RESTART)
            port.start_over()


def serve_scr(
    track: StrPath | Track | None = None,
    *,
    car: StrPath | Car | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    torcs_dir: StrPath | None = None,
    ready: Callable[[list[int]], None] | None = None,
    **settings: Any,
) -> ServeResult:
    """Serve SCR clients until each has finished or retired, or until Ctrl-C.

    `settings` are those of `docs/scr.md`, and None means "not given". `ready` is called with the
    ports once they are listening.
    """
    chosen = validated(ServeSettings, {k: v for k, v in settings.items() if v is not None})
    if car is None and TORCS_CAR in list_cars(torcs_dir=torcs_dir):
        car = TORCS_CAR  # SCR clients are written for it.
    track, car = track_and_car(None, track, car, setup, fuel, torcs_dir)
    with ExitStack() as stack:
        ports = []
        for index in range(chosen.clients):
            port = ClientPort(chosen.host, chosen.port and chosen.port + index)
            ports.append(stack.enter_context(closing(port)))
            stack.callback(port.send, SHUTDOWN)
        start = partial(_start_engine, chosen, track, car, torcs_dir)
        race, restarts, ticks = _serve(start, ports, chosen, ready)
    clients = tuple(_result(entry, race.engine) for entry in race.entries)
    return ServeResult(clients, restarts, ticks, chosen.engine, track.name, car.name)
