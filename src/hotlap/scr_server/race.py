"""One race of a server, from the countdown to its end or a restart."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from hotlap.engines.catalogue import traits_of
from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import SHUTDOWN
from hotlap.engines.sensors.state import RETIREMENTS
from hotlap.errors import warn_input
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.scr_server.patience import FIRST_WAIT_S
from hotlap.scr_server.ports import ClientPort, wait_until
from hotlap.scr_server.readings import Instruments
from hotlap.scr_server.requests import ClientAction
from hotlap.scr_server.settings import ServeSettings
from hotlap.world.cars.catalogue import AnyCar

FINISHED = "finished"
_PARKED = ClientAction(brake=1.0, gear=0)
# A client may ask for a restart in answer to its last state, or may never answer it.
_LAST_WORD_S = 0.5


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
