"""What an exported SCR client runs: the vectors' functions for one lane, and the main program.

Its functions may use only Python's own library.
"""

import argparse
import json
import math
import os
import socket
import struct
import sys
from collections.abc import Callable, Sequence
from operator import mul
from types import SimpleNamespace
from typing import Any

from hotlap.engines.scr.messages import (
    CLIENT_ID,
    FIRST_PORT,
    IDENTIFIED,
    NO_STAGE,
    RESTART,
    SHUTDOWN,
    STAGES,
    WARM_UP,
    read_groups,
    write_groups,
)
from hotlap.engines.scr.remote import CONNECT_S, NO_FOCUS, SCALARS, START_S
from hotlap.engines.sensors.observation import SECTORS
from hotlap.policies.aids import IDLE, assist, watch_for_trouble
from hotlap.policies.gearbox import choose_gear
from hotlap.text import file_word
from hotlap.world.tracks.track import SAME_LENGTH_M

_PACKED: dict[tuple[int, ...], tuple[list[int], int, float]] = {}


def where(condition: bool, yes: float, no: float) -> float:
    return yes if condition else no


def minimum(a: float, b: float) -> float:
    return a if a < b else b


def maximum(a: float, b: float) -> float:
    return a if a > b else b


def floor(x: float) -> float:
    return x - x % 1


def row(field: list[float], index: int) -> float:
    return field[index]


def set_row(field: list[float], index: int, value: float) -> None:
    field[index] = value


def _pack(weights: Sequence[Sequence[float]], count: int) -> tuple[list[int], int, float]:
    """Each column as one integer with 64 bits for each row, their sign bits, and their unit."""
    unit = (max(abs(each) for own in weights for each in own) + 1) / 2**32
    columns = [
        sum(round(own[column] / unit) << 64 * index for index, own in enumerate(weights))
        for column in range(count)
    ]
    return columns, sum(2**63 << 64 * index for index in range(len(weights))), unit


def weighted_sums(
    weights: Sequence[Sequence[float]], values: list[float], first: int, count: int, to: int
) -> None:
    """One product of Python's long integers serves every row, at under half the cost of floats.
    The rows must last as long as the program, since they are known by their ids."""
    key, inputs, rows = (count, *map(id, weights)), values[first : first + count], len(weights)
    if key not in _PACKED:
        _PACKED[key] = _pack(weights, count)
    columns, signs, unit = _PACKED[key]
    step = (sum(map(abs, inputs)) + 1) / 2**30
    steps = [int(each / step) for each in inputs] if math.isfinite(step) else []
    # With its sign bit added, no row is negative, and so none borrows from the next.
    total, unit = sum(map(mul, columns, steps), signs) ^ signs, unit * step
    sums = struct.unpack(f"<{rows}q", total.to_bytes(8 * rows, "little"))
    values[to : to + rows] = [each * unit for each in sums]


def pick(table: list[list[float]], index: float, column: int) -> float:
    return table[int(minimum(maximum(index, 0), len(table) - 1))][column]


def same(x: Any) -> Any:
    return x


STAND_INS = {
    **{function.__name__: function for function in (where, minimum, maximum, floor, row, pick)},
    **{function.__name__: function for function in (set_row, weighted_sums)},
    **dict.fromkeys(("any_lane", "precise", "rounded", "quarters"), same),
    "sqrt": math.sqrt,
    "copysign": math.copysign,
}


def _as_record(values: Any) -> Any:
    if isinstance(values, dict):
        return SimpleNamespace(**{name: _as_record(value) for name, value in values.items()})
    return list(map(_as_record, values)) if isinstance(values, list) else values


def _read_state(datagram: bytes, seen: Any, range_m: float) -> None:
    state = {name: list(map(float, words)) for name, words in read_groups(datagram).items()}
    for field, (name, scale) in SCALARS.items():
        setattr(seen, field, state[name][0] / scale)
    seen.beams_m = [min(reach_m, range_m) for reach_m in state["track"]]
    seen.spin_rad_s, seen.opponents_m = state["wheelSpinVel"], state["opponents"]
    if state["curLapTime"][0] < seen.time_s - seen.lap_start_s - 1 and seen.last_lap_s > 0:
        seen.laps += 1
        seen.lap_start_s += seen.last_lap_s
        print(f"Lap {seen.laps}: {seen.last_lap_s:.3f} s", flush=True)
    seen.time_s = seen.lap_start_s + state["curLapTime"][0]


def _receive(link: socket.socket) -> bytes:
    try:
        return link.recv(4096).rstrip(b"\0")
    except ConnectionError:
        # The port is closed, and the server may yet start. This waits out the timeout.
        return _receive(link)


def _identify(link: socket.socket, angles_deg: list[float]) -> None:
    link.settimeout(1)
    for _ in range(int(CONNECT_S)):
        try:
            link.send(CLIENT_ID + write_groups({"init": angles_deg}))
            while _receive(link) != IDENTIFIED:
                continue
        except (socket.timeout, ConnectionError):  # noqa: UP041 - for older Pythons
            continue
        link.settimeout(START_S)
        return
    sys.exit("error: no SCR server answered; start a race, and check --host and --port")


def _decide(act: Callable[..., None], own: Any, aids: Any, seen: Any) -> None:
    """Set `aids.action` for this tick."""
    watch_for_trouble(aids.recovery, seen)
    own.state.is_driving, gear = aids.recovery.mode == IDLE, choose_gear(aids.chassis, seen)
    aids.action.clutch, aids.action.gear = 0.0, gear
    act(own, aids.chassis, seen, aids.action)
    assist(aids, seen, gear, aids.handover.ticks)


def _rehearse(act: Callable[..., None], driver: dict[str, Any]) -> None:
    """Decide once for a spare car, since the first decision packs the weights and is slow."""
    seen = _as_record(dict.fromkeys([*SCALARS, "time_s", "laps"], 1.0))
    seen.beams_m = seen.spin_rad_s = seen.opponents_m = [1.0] * SECTORS
    _decide(act, _as_record(driver["own"]), _as_record(driver["aids"]), seen)


def _fit(own: Any, params: dict[str, float], table: list[list[float]]) -> None:
    own.table = table
    vars(own.params).update(params, rows=len(table))


class Notebook:
    """What a driver learns in a warm-up, which a file carries to the later stages."""

    def __init__(self, new_student: Any, stage: str, track: str) -> None:
        self._path = f"{file_word(track)}.notes.json"
        self._columns = new_student.COLUMNS
        self._student = new_student() if stage == WARM_UP else None
        self._kept = None if self._student else self._read()
        self._place_m = 0.0, 0.0  # The last station and distance.

    def _read(self) -> Any:
        try:
            with open(self._path, encoding="utf-8-sig") as file:  # noqa: PTH123
                kept = json.load(file)
            params = {name: float(value) for name, value in kept["params"].items()}
            table = [[float(value) for value in each] for each in kept["table"]]
            if {*map(len, table)} != {self._columns} or not math.isfinite(
                sum(map(sum, [params.values(), *table]))
            ):
                raise ValueError("its numbers are not those of notes")
            return float(kept["length_m"]), params, table
        except (OSError, ValueError, TypeError, LookupError, AttributeError) as error:
            print(f"Driving without {self._path}: {error}", file=sys.stderr)
            return None

    def watch(self, own: Any, seen: Any, wheels_rad: float) -> None:
        """Learn; or take up the kept notes at the start line, if the lap is of their length."""
        student, (station_m, distance_m) = self._student, self._place_m
        self._place_m = seen.station_m, seen.distance_m
        if student:
            if student.watch(seen, wheels_rad) or not own.table:
                _fit(own, student.params, student.table)
        elif self._kept and own.table is not self._kept[2]:
            length_m = station_m + seen.distance_m - distance_m - seen.station_m
            if abs(length_m - self._kept[0]) <= 2 * SAME_LENGTH_M:
                _fit(own, *self._kept[1:])

    def save(self) -> None:
        learnt = self._student and self._student.learnt()
        try:
            if learnt:
                with open(f"{self._path}.draft", "w", encoding="utf-8") as file:  # noqa: PTH123
                    file.write(json.dumps(learnt))
                os.replace(f"{self._path}.draft", self._path)  # noqa: PTH105
        except OSError as error:
            print(f"Cannot save {self._path}: {error}", file=sys.stderr)


def _race(
    link: socket.socket, act: Callable[..., None], driver: dict[str, Any], laps: float, notes: Any
) -> bool:
    """Drive one race. Returns whether the server restarts it."""
    own, aids = _as_record(driver["own"]), _as_record(driver["aids"])
    seen, saved_laps = _as_record({"time_s": 0.0, "lap_start_s": 0.0, "laps": 0}), 0
    _identify(link, driver["beam_angles_deg"])
    while seen.laps < laps:
        datagram = _receive(link)
        if datagram in (RESTART, SHUTDOWN):
            return datagram == RESTART
        if not datagram.startswith(b"("):
            continue
        _read_state(datagram, seen, driver["beam_range_m"])
        controls = {"accel": 0.0, "brake": 1.0, "gear": 0, "focus": NO_FOCUS}
        if seen.time_s >= 0:
            _decide(act, own, aids, seen)
            action = aids.action
            controls.update(accel=max(action.pedal, 0.0), brake=max(-action.pedal, 0.0))
            controls.update(gear=action.gear, steer=action.steer, clutch=action.clutch)
        link.send(write_groups({name: [value] for name, value in controls.items()}))
        if notes and seen.time_s >= 0:  # After the answer, which so never waits for it.
            notes.watch(own, seen, aids.action.steer * aids.chassis.steer_lock_rad)
            if seen.laps > saved_laps:  # A server may end without a word.
                saved_laps = seen.laps
                notes.save()
    return False


def _stage(word: str) -> str:
    """A stage by its name, or by SCR's number for it."""
    return dict(zip("0123", STAGES)).get(word, word.lower())  # noqa: B905 (for older Pythons)


def main(driver: dict[str, Any], act: Callable[..., None], new_student: Any = None) -> None:
    parser = argparse.ArgumentParser(description="Drive a car on an SCR server.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=FIRST_PORT)
    parser.add_argument("--laps", type=int, help="stop after this many")
    parser.add_argument("--stage", type=_stage, choices=STAGES, default=NO_STAGE, help="or 0 to 3")
    parser.add_argument("--track", default="track", help="names the file of what a warm-up learns")
    options = parser.parse_args()
    learns = new_student and options.stage != NO_STAGE
    notes = Notebook(new_student, options.stage, options.track) if learns else None
    if driver["own"]["shared"]:
        _rehearse(act, driver)
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
            link.connect((options.host, options.port))
            while _race(link, act, driver, options.laps or math.inf, notes):
                continue
    except (OSError, OverflowError) as error:
        sys.exit(f"error: the SCR server at {options.host}:{options.port}: {error}")
    except KeyboardInterrupt:
        sys.exit(1)
    finally:
        if notes:
            notes.save()
