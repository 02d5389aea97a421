"""Serving races until the clients are done, each from its countdown to its end or a restart."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from hotlap.engines.catalogue import TorcsEngineName, traits_of
from hotlap.engines.engine import TrackEngine, Wear
from hotlap.engines.scr.messages import FIRST_PORT, RESTART, SHUTDOWN
from hotlap.engines.sensors.state import RETIREMENTS
from hotlap.engines.torcs.game import MAX_CARS, MAX_OWN_CARS
from hotlap.errors import warn_input
from hotlap.optimise.online.learner import Seed
from hotlap.policies.scripted import scripted
from hotlap.racing.race import Racer, batch_of, enter, with_own_fuel
from hotlap.rollout.batch import Batch
from hotlap.rollout.drive import Laps, is_fuel_given
from hotlap.rollout.scenario import LOOPBACK, Scenario, SetupSource, choose_scenario
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.scr_server.messages import ClientAction, Instruments
from hotlap.scr_server.ports import FIRST_WAIT_S, ClientPort, wait_until
from hotlap.storage import StrPath
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import TORCS_CAR, AnyCar, list_cars
from hotlap.world.tracks.track import Track

FINISHED = "finished"
_PARKED = ClientAction(brake=1.0, gear=0)
# A client may ask for a restart in answer to its last state, or may never answer it.
_LAST_WORD_S = 0.5


class ServeSettings(Model):
    """Their names are those of the command line's flags."""

    engine: TorcsEngineName = "sim"
    host: Annotated[str, Field(min_length=1)] = LOOPBACK
    port: Annotated[int, Field(ge=0, le=65536 - MAX_OWN_CARS)] = FIRST_PORT  # 0 takes free ones.
    clients: Annotated[int, Field(ge=1, le=MAX_OWN_CARS)] = 1
    opponent: Annotated[tuple[str | Path, ...], BeforeValidator(listed)] = ()
    grid_place: Annotated[int, Field(ge=1)] = 1  # The first client's.
    laps: Laps | None = None
    # Seconds. 0 is lock-step, and None is lock-step until a client is seen to skip replies.
    timeout: Annotated[float, Field(ge=0, le=3600)] | None = None
    range: Literal[100, 200] = 200  # Metres.
    noisy: bool = False
    seed: Seed | None = None
    no_fuel: bool = False
    no_damage: bool = False
    no_lap_limit: bool = False

    @model_validator(mode="after")
    def _possible(self) -> Self:
        count = len(self.opponent)
        if self.clients + count > MAX_CARS:
            raise ValueError(f"opponent: a race has at most {MAX_CARS} cars")
        if self.grid_place > count + 1:
            raise ValueError(f"grid_place: there are only {count} opponents to stand ahead")
        return self


@dataclass
class Entry:
    """A client and its car."""

    port: ClientPort
    car: int
    instruments: Instruments
    outcome: str | None = None
    # As its client last saw them.
    distance_m: float = 0.0
    damage: float = 0.0


def _has_spoken(port: ClientPort) -> bool:
    return port.answered or port.changed_hands


def _warn(port: ClientPort, event: str) -> None:
    warn_input(f"the client on port {port.number} {event}")


class Race:
    def __init__(
        self,
        batch: Batch,
        car: AnyCar,
        ports: Sequence[ClientPort],
        settings: ServeSettings,
        noise: np.random.Generator | None,
    ) -> None:
        engine = batch.engine
        assert isinstance(engine, TrackEngine)
        self.batch, self.engine, self.settings, self.ticks = batch, engine, settings, 0
        longest_lap_s = math.inf if settings.no_lap_limit else lap_limit_s(engine.length_m)
        for index in range(engine.count):
            batch.start(index, Limits(laps=settings.laps or math.inf, longest_lap_s=longest_lap_s))
        self._holds_grid = traits_of(settings.engine).is_game
        batch.advance(0)  # This loads the kernels before any client waits.
        self._cooling_down = scripted("brisk").fit(car)
        self.entries = [
            Entry(port, car, Instruments(engine, car, settings.range, noise))
            for car, port in enumerate(ports, settings.grid_place - 1)
        ]

    def run(self) -> bool:
        """Race until every client is done. Returns True if it ends early for a restart."""
        while racing := [entry for entry in self.entries if entry.outcome is None]:
            self._send_states(racing)
            self._await_actions(racing)
            if any(self._wants_restart(entry.port) for entry in racing):
                return True
            for entry in racing:
                self._apply(entry.car, entry.port.action)
                if entry.outcome:
                    self._dismiss(entry)
            while not self.batch.advance(1, is_sensed=True)[0]:
                continue  # A car's race has ended.
            self.ticks += 1
        return False

    def _dismiss(self, entry: Entry) -> None:
        """Let a client go. Its car drives on if it has finished, and is otherwise towed away."""
        entry.port.send(SHUTDOWN)
        entry.port.start_over()
        if entry.outcome != FINISHED:
            self._apply(entry.car, _PARKED)
        elif self.engine.count > 1:
            self.batch.assign([entry.car], self._cooling_down)

    def _send_states(self, racing: Sequence[Entry]) -> None:
        for entry in racing:
            entry.instruments.aim(entry.port.angles_deg, entry.port.action.focus)
        self.engine.sense()
        for entry in racing:
            entry.port.send_state(entry.instruments.message())
            entry.outcome, seen = self._outcome(entry), self.engine.observed[entry.car]
            entry.distance_m, entry.damage = seen["distance_m"], seen["damage"]

    def _outcome(self, entry: Entry) -> str | None:
        if self.engine["finished", entry.car]:
            return FINISHED
        return RETIREMENTS.get(int(self.engine["retired", entry.car]))

    def _await_actions(self, racing: Sequence[Entry]) -> None:
        driving = [entry.port for entry in racing if entry.outcome is None]
        if self.settings.timeout is None:
            self._wait_patiently(driving)
        elif self.settings.timeout:
            wait_until(driving, _has_spoken, self.settings.timeout)
        else:
            wait_until(driving, _has_spoken, FIRST_WAIT_S)
            for port in filterfalse(_has_spoken, driving):
                _warn(port, "has not answered, and with a timeout of 0 the race waits for it")
            wait_until(driving, _has_spoken, None)
        wait_until([entry.port for entry in racing if entry.outcome], _has_spoken, _LAST_WORD_S)
        for port in driving:
            port.missed_ticks += not _has_spoken(port)

    def _wait_patiently(self, driving: Sequence[ClientPort]) -> None:
        started_s, others = time.monotonic(), not all(port.patience.is_gone for port in driving)
        for port in driving:
            left_s = started_s + port.patience.wait_s(holds_others_up=others) - time.monotonic()
            wait_until([port], _has_spoken, left_s)
            if port.answered:
                port.catch_up()
            elif not (port.changed_hands or port.patience.skips or port.patience.owed > 1):
                _warn(port, "left a state unanswered, so the race goes on with its last action")

    def _wants_restart(self, port: ClientPort) -> bool:
        """A new client gets a new race if it is alone, and otherwise takes over the car."""
        port.changed_hands &= len(self.entries) == 1
        return port.changed_hands or port.action.meta == 1

    def _apply(self, car: int, action: ClientAction) -> None:
        accel, brake, gear, steer, clutch = action[:5]
        if self.engine.observed["time_s"][car] < 0 and not self._holds_grid:
            brake, gear = 1.0, 0
        self.batch.control(
            car, throttle=accel, brake=brake, steer=steer, clutch=clutch, wanted_gear=gear
        )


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
    place = chosen.engine, scenario.track_name, scenario.car.name
    return ServeResult(clients, restarts, ticks, *place)
