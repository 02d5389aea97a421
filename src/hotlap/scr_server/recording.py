"""What a server keeps of its races: each client's telemetry, and a replay."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hotlap.compiled.records import Array
from hotlap.errors import InputError, warn_input
from hotlap.rollout.outputs import Outputs
from hotlap.rollout.replay import MAX_SAMPLES, RaceTrace, Recorder
from hotlap.rollout.telemetry import telemetry_file
from hotlap.storage import StrPath, user_path


def telemetry_paths(given: StrPath | None, clients: int) -> list[Path]:
    """A file for each client. Several are numbered from 1."""
    if given is None:
        return []
    path = user_path(given)
    numbered = (path.parent / f"{path.stem}-{k + 1}{path.suffix}" for k in range(clients))
    return [path] if clients == 1 else list(numbered)


class Recording:
    """It keeps every race, since a client often ends by asking for a restart."""

    def __init__(self, outputs: Outputs, tables: Sequence[Path]) -> None:
        self._appenders = [outputs.enter_context(telemetry_file(path)) for path in tables]
        self._headed_deg: dict[int, Sequence[float]] = {}
        self._recorder, self._has_room = Recorder(MAX_SAMPLES), outputs.needs_traces
        self.is_wanted = bool(tables) or self._has_room
        self.traces: list[RaceTrace] = []

    def take(self, readings: Array, beams_deg: Mapping[int, Sequence[float]]) -> None:
        """Keep some ticks, but for the countdown. `beams_deg` are the clients', by car."""
        readings = readings[readings["observation"]["time_s"][:, 0] >= 0]
        if not len(readings):
            return
        for append, (car, angles_deg) in zip(self._appenders, beams_deg.items(), strict=False):
            if self._headed_deg.setdefault(car, angles_deg) != angles_deg:
                warn_input("telemetry: a client changed its beams, whose columns keep their names")
            append(readings[:, car], self._headed_deg[car])
        try:
            if self._has_room:
                self._recorder(readings)
        except InputError:
            # A server has no end in view, and what it has recorded is worth keeping.
            warn_input(f"replay: it ends here, at its limit of {MAX_SAMPLES:,} samples")
            self._has_room = False

    def end_race(self, track: str, names: Sequence[str], laps_s: Sequence[Sequence[float]]) -> None:
        if not self._recorder.is_empty:
            self.traces.append(self._recorder.trace(track, names, laps_s))
        self._recorder = Recorder(self._recorder.room)
