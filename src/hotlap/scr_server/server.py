"""Serving races until the clients are done, and what came of them."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hotlap.engines.engine import Wear
from hotlap.engines.scr.messages import RESTART, SHUTDOWN
from hotlap.engines.scr.ports import ClientPort, wait_until
from hotlap.engines.sensors.noise import noise_keys
from hotlap.racing.race import Racer, batch_of, distinct, enter, load_field, with_own_fuel
from hotlap.racing.standings import Classification, Standing, classify, standings
from hotlap.rollout.drive import is_fuel_given
from hotlap.rollout.outputs import Outputs, engine_for, warn_if_failed
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.scr_server.race import FINISHED, ClientEntry, Race
from hotlap.scr_server.recording import Recording, telemetry_paths
from hotlap.scr_server.settings import ServeSettings
from hotlap.storage import StrPath
from hotlap.validation import validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import TORCS_CAR, has_torcs_car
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
    ticks_off_track: int


@dataclass(frozen=True)
class ServeResult:
    """What each SCR client did, and the standings of all the cars, in the last race."""

    clients: tuple[ClientResult, ...]
    restarts: int
    ticks: int
    engine: str
    track: str
    car: str
    # Of every car in the last race, as `race` gives them.
    standings: tuple[Standing, ...]
    races: tuple[Classification, ...]
    replay: Path | None


def _result(entry: ClientEntry, stint: Stint) -> ClientResult:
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
        ticks_off_track=stint.ticks_off_track,
    )


def _serve(
    scenario: Scenario,
    racers: Sequence[Racer],
    ports: Sequence[ClientPort],
    settings: ServeSettings,
    outputs: Outputs,
    recording: Recording,
    ready: Callable[[list[int]], None] | None,
) -> ServeResult:
    assert scenario.track
    names, entrants = distinct([r.name for r in racers]), [racer.entrant for racer in racers]
    wear = Wear(fuel=not settings.no_fuel, damage=not settings.no_damage)
    options = {"laps": settings.laps, "wear": wear, "countdown": True, **outputs.engine_options}
    restarts = ticks = 0
    last: list[Stint] = []
    try:
        while True:
            with scenario.open(entrants, len(racers), **options) as engine:
                if scenario.noise_seed is not None:
                    engine.set_noise(noise_keys(scenario.noise_seed, restarts))
                batch, again = batch_of(engine, racers, scenario.car), False
                race = Race(batch, scenario.car, ports, settings, recording)
                with suppress(KeyboardInterrupt):
                    if ready and not restarts:
                        ready([port.number for port in ports])
                    wait_until(ports, lambda port: port.client, None)
                    again = race.run()
                stints, ticks = race.stop(), ticks + race.ticks
                recording.end_race(scenario.track.name, names, [s.lap_times_s for s in stints])
                # A restart that no client came back for is no race to report.
                if race.ticks or not restarts:
                    entries, logs = race.entries, list(map(batch.log_of, range(len(names))))
                    last = stints
            if not again:
                break
            restarts += 1
            for port in ports:
                if not port.changed_hands:
                    port.send(RESTART)
                port.start_over()
    except KeyboardInterrupt:  # Between two races.
        if not last:
            raise
    for each in zip(names, last, logs, strict=True):
        warn_if_failed(*each)
    clients = tuple(_result(entry, last[entry.car]) for entry in entries)
    races = (classify(scenario.track, names, last, settings.laps or math.inf, logs),)
    place = scenario.engine, scenario.track_name, scenario.car.name
    replay = outputs.replay if recording.traces else None
    return ServeResult(clients, restarts, ticks, *place, standings(races), races, replay)


def serve_scr(
    track: StrPath | Track | None = None,
    *,
    car: StrPath | Car | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    telemetry: StrPath | None = None,
    replay: StrPath | None = None,
    video: StrPath | None = None,
    torcs_dir: StrPath | None = None,
    ready: Callable[[list[int]], None] | None = None,
    **settings: Any,
) -> ServeResult:
    """Serve SCR clients until each has finished or retired, or until Ctrl-C.

    Args:
        ready: It is called with the ports once they are listening.
        settings: The other flags of `hotlap scr serve`. None means "not given".

    Returns:
        Each client's laps and why it stopped, and the standings of all the cars.

    Raises:
        InputError: A setting is not valid, or a port is taken.
        EngineError: The game failed.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    given["engine"] = engine_for(given.get("engine"), window=bool(given.get("window")))
    chosen = validated(ServeSettings, given)
    if car is None and has_torcs_car(torcs_dir):
        car = TORCS_CAR  # SCR clients are written for it.
    scenario = choose_scenario(
        engine=chosen.engine, track=track, car=car, setup=setup, fuel=fuel, torcs_dir=torcs_dir
    )
    racers = enter(load_field(chosen.opponent), scenario)
    if not is_fuel_given(fuel, car, torcs_dir):
        racers = with_own_fuel(racers, scenario.track, 1 if chosen.no_fuel else chosen.laps)
    tables, first = telemetry_paths(telemetry, chosen.clients), chosen.grid_place - 1
    others = {f"telemetry {path.name}": path for path in tables}
    with Outputs(scenario, replay, video, chosen.window, **others) as outputs:
        recording, ports = Recording(outputs, tables), []
        for index in range(chosen.clients):
            port = ClientPort(chosen.host, chosen.port and chosen.port + index)
            ports.append(outputs.enter_context(closing(port)))
            outputs.callback(port.send, SHUTDOWN)
        racers[first:first] = [Racer(f"client {port.number}", None, scenario.car) for port in ports]
        result = _serve(chosen.applied(scenario), racers, ports, chosen, outputs, recording, ready)
    if recording.traces and scenario.track:
        outputs.save([scenario.track], recording.traces, follow=racers[first].name)
    return result
