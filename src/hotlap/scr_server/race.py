"""One race with SCR clients in it, from its countdown to its end or a restart."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

from hotlap.engines.catalogue import traits_of
from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.instruments import Instruments
from hotlap.engines.scr.messages import SHUTDOWN
from hotlap.engines.scr.ports import FIRST_WAIT_S, ClientPort, has_spoken, wait_until
from hotlap.engines.scr.requests import CAR_CONTROLS, ClientAction
from hotlap.engines.sensors.state import RETIREMENTS
from hotlap.errors import warn_input
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch, new_readings
from hotlap.rollout.results import Stint
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.scr_server.recording import Recording
from hotlap.scr_server.settings import ServeSettings
from hotlap.world.cars.catalogue import AnyCar

FINISHED = "finished"
_PARKED = ClientAction(brake=1.0, gear=0)
# A client may ask for a restart in answer to its last state, or may never answer it.
_LAST_WORD_S = 0.5
_CHUNK_TICKS = 500
_CELLS = *CAR_CONTROLS, "finished", "retired"


@dataclass
class ClientEntry:
    """A client and its car."""

    port: ClientPort
    car: int
    instruments: Instruments
    cells: dict[str, Any]  # The car's controls, and whether it has finished or retired.
    outcome: str | None = None
    # As its client last saw them.
    distance_m: float = 0.0
    damage: float = 0.0


def _warn(port: ClientPort, event: str) -> None:
    warn_input(f"the client on port {port.number} {event}")


class Race:
    def __init__(
        self,
        batch: Batch,
        car: AnyCar,
        ports: Sequence[ClientPort],
        settings: ServeSettings,
        recording: Recording,
    ) -> None:
        engine = batch.engine
        assert isinstance(engine, TrackEngine)
        self.batch, self.engine, self.settings, self.ticks = batch, engine, settings, 0
        longest_lap_s = math.inf if settings.no_lap_limit else lap_limit_s(engine.length_m)
        for index in range(engine.count):
            batch.start(index, Limits(laps=settings.laps or math.inf, longest_lap_s=longest_lap_s))
        self._stints: dict[int, Stint] = {}
        self._recording, self._unrecorded = recording, 0
        self._readings = new_readings(_CHUNK_TICKS, engine.count)
        self._holds_grid = traits_of(settings.engine).is_game
        batch.advance(0)  # This loads the kernels before any client waits.
        self._cooling_down = scripted("brisk").fit(car)
        self.entries = [
            ClientEntry(
                port,
                car,
                Instruments(engine, car, settings.range),
                {n: engine.cell(n, car) for n in _CELLS},
            )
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
                self._apply(entry, entry.port.action)
                if entry.outcome:
                    self._dismiss(entry)
            while not self._advance(1):
                continue  # A car's race has ended.
            self.ticks += 1
        has_winner = any(entry.outcome == FINISHED for entry in self.entries)
        while has_winner and len(self._stints) < self.engine.count:
            self._advance(_CHUNK_TICKS - self._unrecorded)
        return False

    def _advance(self, ticks: int) -> int:
        room = self._readings[self._unrecorded :] if self._recording.is_wanted else None
        driven, ended = self.batch.advance(ticks, room, is_sensed=True)
        self._stints |= ended
        self._unrecorded += driven * self._recording.is_wanted
        if self._unrecorded == _CHUNK_TICKS:
            self._record()
        return driven

    def _record(self) -> None:
        ticks, self._unrecorded = self._unrecorded, 0
        beams_deg = {entry.car: entry.port.angles_deg for entry in self.entries}
        self._recording.take(self._readings[:ticks], beams_deg)

    def stop(self) -> list[Stint]:
        """End it where it stands, and return each car's stint."""
        self._record()
        self._stints |= self.batch.stop()
        return [self._stints[car] for car in range(self.engine.count)]

    def _dismiss(self, entry: ClientEntry) -> None:
        """Let a client go. Its car drives on if it has finished, and is otherwise towed away."""
        entry.port.send(SHUTDOWN)
        entry.port.start_over()
        if entry.outcome != FINISHED:
            self._apply(entry, _PARKED)
        elif self.engine.count > 1:
            self.batch.assign([entry.car], self._cooling_down)

    def _send_states(self, racing: Sequence[ClientEntry]) -> None:
        moved = [
            each.instruments.aim(each.port.angles_deg, each.port.action.focus) for each in racing
        ]
        if any(moved):
            self.engine.sense()
        for entry in racing:
            entry.port.send_state(entry.instruments.message())
            entry.outcome, seen = self._outcome(entry), self.engine.observed[entry.car]
            entry.distance_m, entry.damage = seen["distance_m"], seen["damage"]

    def _outcome(self, entry: ClientEntry) -> str | None:
        if entry.cells["finished"][0]:
            return FINISHED
        return RETIREMENTS.get(int(entry.cells["retired"][0]))

    def _await_actions(self, racing: Sequence[ClientEntry]) -> None:
        driving = [entry.port for entry in racing if entry.outcome is None]
        if self.settings.timeout is None:
            self._wait_patiently(driving)
        elif self.settings.timeout:
            wait_until(driving, has_spoken, self.settings.timeout)
        else:
            wait_until(driving, has_spoken, FIRST_WAIT_S)
            for port in filterfalse(has_spoken, driving):
                _warn(port, "has not answered, and with a timeout of 0 the race waits for it")
            wait_until(driving, has_spoken, None)
        wait_until([entry.port for entry in racing if entry.outcome], has_spoken, _LAST_WORD_S)
        for port in driving:
            port.missed_ticks += not has_spoken(port)

    def _wait_patiently(self, driving: Sequence[ClientPort]) -> None:
        started_s, others = time.monotonic(), not all(port.patience.is_gone for port in driving)
        for port in driving:
            left_s = started_s + port.patience.wait_s(holds_others_up=others) - time.monotonic()
            wait_until([port], has_spoken, left_s)
            if port.answered:
                port.catch_up()
            elif not (port.changed_hands or port.patience.skips or port.patience.owed > 1):
                _warn(port, "left a state unanswered, so the race goes on with its last action")

    def _wants_restart(self, port: ClientPort) -> bool:
        """A new client gets a new race if it is alone, and otherwise takes over the car."""
        port.changed_hands &= len(self.entries) == 1
        return port.changed_hands or port.action.meta == 1

    def _apply(self, entry: ClientEntry, action: ClientAction) -> None:
        if self.engine.observed["time_s"][entry.car] < 0 and not self._holds_grid:
            action = action._replace(brake=1.0, gear=0)
        for name, value in zip(CAR_CONTROLS, action, strict=False):
            entry.cells[name][0] = value
