"""Serving races until the clients are done."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hotlap.engines.engine import Wear
from hotlap.engines.scr.messages import RESTART, SHUTDOWN
from hotlap.racing.entrants import Racer, batch_of, enter, with_own_fuel
from hotlap.rollout.batch import Batch
from hotlap.rollout.drive import is_fuel_given
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.scr_server.ports import ClientPort, wait_until
from hotlap.scr_server.race import FINISHED, Entry, Race
from hotlap.scr_server.settings import ServeSettings
from hotlap.storage import StrPath
from hotlap.validation import validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import TORCS_CAR, AnyCar, list_cars
from hotlap.world.tracks.track import Track


@dataclass(frozen=True)
class ClientResult:
    """All but the counts of ticks and packets are of the last race."""

    port: int
    completed: bool
    stopped: str | None  # Why it was not completed.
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


def _start_race(settings: ServeSettings, scenario: Scenario, racers: Sequence[Racer]) -> Batch:
    wear = Wear(fuel=not settings.no_fuel, damage=not settings.no_damage)
    entrants = [racer.entrant for racer in racers]
    engine = scenario.open(entrants, len(racers), laps=settings.laps, wear=wear, countdown=True)
    return batch_of(engine, racers, scenario.car)


def _result(entry: Entry) -> ClientResult:
    port = entry.port
    return ClientResult(
        port=port.number,
        completed=entry.outcome == FINISHED,
        stopped=None if entry.outcome == FINISHED else entry.outcome or "interrupted",
        lap_times_s=tuple(entry.instruments.lap_times_s),
        distance_m=round(float(entry.distance_m), 2),
        damage=float(entry.damage),
        missed_ticks=port.missed_ticks,
        malformed_packets=port.malformed_packets,
    )


def _serve(
    start: Callable[[], Batch],
    car: AnyCar,
    ports: Sequence[ClientPort],
    settings: ServeSettings,
    ready: Callable[[list[int]], None] | None,
) -> tuple[Race, int, int]:
    """The last race, the number of restarts, and the ticks of all races."""
    noise = np.random.default_rng(settings.seed) if settings.noisy else None
    restarts = ticks = 0
    while True:
        batch = start()
        with batch.engine:
            race, again = Race(batch, car, ports, settings, noise), False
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

    Args:
        ready: It is called with the ports once they are listening.
        settings: Those of `docs/scr.md`; None means "not given". The rest is as for `drive`.

    Returns:
        Each client's laps, and why it stopped.

    Raises:
        InputError: A setting is not valid, or a port is taken.
        EngineError: The game failed.
    """
    chosen = validated(ServeSettings, {k: v for k, v in settings.items() if v is not None})
    if car is None and TORCS_CAR in list_cars(torcs_dir=torcs_dir):
        car = TORCS_CAR  # SCR clients are written for it.
    scenario = choose_scenario(
        engine=chosen.engine, track=track, car=car, setup=setup, fuel=fuel, torcs_dir=torcs_dir
    )
    racers = enter(chosen.opponent, scenario)
    if not is_fuel_given(fuel, car, torcs_dir):
        racers = with_own_fuel(racers, scenario.track, 1 if chosen.no_fuel else chosen.laps)
    first = chosen.grid_place - 1
    racers[first:first] = [Racer("client", None, scenario.car)] * chosen.clients
    with ExitStack() as stack:
        ports = []
        for index in range(chosen.clients):
            port = ClientPort(chosen.host, chosen.port and chosen.port + index)
            ports.append(stack.enter_context(closing(port)))
            stack.callback(port.send, SHUTDOWN)
        start = partial(_start_race, chosen, scenario, racers)
        race, restarts, ticks = _serve(start, scenario.car, ports, chosen, ready)
    clients = tuple(map(_result, race.entries))
    return ServeResult(
        clients, restarts, ticks, chosen.engine, scenario.track_name, scenario.car.name
    )
