"""One race of a server, from the countdown to its end or a restart."""

import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import SHUTDOWN
from hotlap.engines.sensors.state import ELIMINATED, RETIREMENTS
from hotlap.errors import InputWarning
from hotlap.policies.field import SCRIPTED
from hotlap.rollout.batch import Batch, fit_driver
from hotlap.rollout.loop import set_controls
from hotlap.rollout.stints import NO_READINGS, lap_limit_s, race_limits
from hotlap.scr_server.patience import FIRST_WAIT_S
from hotlap.scr_server.ports import ClientPort, wait_until
from hotlap.scr_server.readings import Instruments
from hotlap.scr_server.requests import Action
from hotlap.scr_server.settings import ServeSettings
from hotlap.world.cars.catalogue import AnyCar

FINISHED = "finished"
_COOLING_DOWN = SCRIPTED["brisk"]
_PARKED = Action(brake=1.0, gear=0)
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
    warnings.warn(f"the client on port {port.number} {event}", InputWarning, stacklevel=1)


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
        self._longest_lap_s = math.inf if settings.no_lap_limit else lap_limit_s(engine.length_m)
        batch.seats["tally"] = race_limits(settings.laps, self._longest_lap_s).new_tally()
        self._car = car
        # These load their kernels before any client waits.
        engine.sense()
        if engine.count > 1:
            set_controls(engine.blocks[:0], *batch.cockpits, 0, 0, NO_READINGS)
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
            if self.engine.count > 1 and self.engine.frames["time_s"][0] >= 0:
                set_controls(self.engine.blocks, *self.batch.cockpits, 0, 0, NO_READINGS)
            self.engine.step()
            self.ticks += 1
        return False

    def _dismiss(self, entry: Entry) -> None:
        """Let a client go. Its car drives on if it has finished, and is otherwise towed away."""
        entry.port.send(SHUTDOWN)
        entry.port.start_over()
        blocks, car = self.engine.blocks, entry.car
        if entry.outcome == FINISHED:
            blocks["finished"].flat[car] = 1
            self.batch.set_driver(car, fit_driver(_COOLING_DOWN, self._car))
            self.engine.aim(car, *_COOLING_DOWN.sight)
        else:
            blocks["retired"].flat[car] = blocks["retired"].flat[car] or ELIMINATED
            self._apply(car, _PARKED)

    def _send_states(self, racing: Sequence[Entry]) -> None:
        for entry in racing:
            entry.instruments.aim(entry.port.angles_deg, entry.port.action.focus)
        self.engine.sense()
        for entry in racing:
            entry.port.send_state(entry.instruments.message())
            entry.outcome, frame = self._outcome(entry), self.engine.frames[entry.car]
            entry.distance_m, entry.damage = frame["distance_m"], frame["damage"]

    def _outcome(self, entry: Entry) -> str | None:
        settings, instruments = self.settings, entry.instruments
        if settings.laps and len(instruments.lap_times_s) >= settings.laps:
            return FINISHED
        if instruments.lap_clock_s > self._longest_lap_s:
            return RETIREMENTS[ELIMINATED]
        return RETIREMENTS.get(int(self.engine.blocks["retired"].flat[entry.car]))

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

    def _apply(self, car: int, action: Action) -> None:
        blocks = self.engine.blocks
        if blocks["time_ms"].flat[car] < 0 and self.engine.name == "sim":
            # TORCS holds its own cars during the countdown.
            action = action._replace(brake=1.0, gear=0)
        blocks["throttle"].flat[car], blocks["brake"].flat[car] = action.accel, action.brake
        blocks["steer"].flat[car], blocks["clutch"].flat[car] = action.steer, action.clutch
        blocks["wanted_gear"].flat[car] = action.gear
