"""One race of a server, from the countdown to its end or a restart."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from hotlap.driving.crew import Crew
from hotlap.driving.loop import set_controls
from hotlap.driving.stints import NO_READINGS, lap_limit_s
from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import SHUTDOWN
from hotlap.errors import InputWarning
from hotlap.sensors.state import ELIMINATED, RETIREMENTS
from hotlap.serving.patience import FIRST_WAIT_S
from hotlap.serving.ports import ClientPort, wait_until
from hotlap.serving.readings import Instruments
from hotlap.serving.requests import Action
from hotlap.serving.settings import ServeSettings

FINISHED = "finished"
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


def _has_spoken(port: ClientPort) -> bool:
    return port.answered or port.changed_hands


def _warn(port: ClientPort, event: str) -> None:
    warnings.warn(f"the client on port {port.number} {event}", InputWarning, stacklevel=1)


class Race:
    def __init__(
        self,
        crew: Crew,
        ports: Sequence[ClientPort],
        settings: ServeSettings,
        noise: np.random.Generator | None,
    ) -> None:
        engine = crew.engine
        assert isinstance(engine, TrackEngine)
        self.crew, self.engine, self.settings, self.ticks = crew, engine, settings, 0
        # These load their kernels before any client waits.
        engine.sense()
        if settings.opponent:
            set_controls(engine.blocks[:0], *crew.cockpits, 0, 0, NO_READINGS)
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
                if entry.outcome:
                    entry.port.send(SHUTDOWN)
                    entry.port.start_over()
                self._apply(entry.car, _PARKED if entry.outcome else entry.port.action)
            if self.settings.opponent and self.engine.frames["time_s"][0] >= 0:
                set_controls(self.engine.blocks, *self.crew.cockpits, 0, 0, NO_READINGS)
            self.engine.step()
            self.ticks += 1
        return False

    def _send_states(self, racing: Sequence[Entry]) -> None:
        for entry in racing:
            entry.instruments.aim(entry.port.angles_deg, entry.port.action.focus)
        self.engine.sense()
        for entry in racing:
            entry.port.send_state(entry.instruments.message())
            entry.outcome = self._outcome(entry)

    def _outcome(self, entry: Entry) -> str | None:
        settings, instruments = self.settings, entry.instruments
        if settings.laps and len(instruments.lap_times_s) >= settings.laps:
            return FINISHED
        if not settings.no_lap_limit and instruments.lap_clock_s > lap_limit_s(
            self.engine.length_m
        ):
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
