"""The main program of an exported SCR client. It may use only Python's own library."""

import argparse
import math
import socket
import sys
from array import array
from types import SimpleNamespace
from typing import Any

from hotlap.compiled.vectors import WIDTH
from hotlap.engines.scr.connection import CONNECT_S, START_S
from hotlap.engines.scr.messages import (
    CLIENT_ID,
    FIRST_PORT,
    IDENTIFIED,
    RESTART,
    SHUTDOWN,
    read_groups,
    write_groups,
)
from hotlap.engines.scr.remote import NO_FOCUS, SCALARS
from hotlap.optimise.neat.network import STEEPNESS
from hotlap.policies.seat import decide


def plain_activate(weights: Any, values: Any, sensors: int, neurons: int) -> None:
    """Every neuron sums the old values, and then all take their new ones."""
    sources, totals = sensors + neurons, []
    for neuron in range(neurons):
        first = (neuron - neuron % WIDTH) * sources + neuron % WIDTH
        totals.append(sum(weights[first + k * WIDTH] * values[k] for k in range(sources)))
    for neuron, total in enumerate(totals):
        values[sensors + neuron] = 0.5 + 0.5 * math.tanh(0.5 * STEEPNESS * total)


def _as_record(values: Any) -> Any:
    if isinstance(values, dict):
        return SimpleNamespace(**{name: _as_record(value) for name, value in values.items()})
    return list(values) if isinstance(values, list) else values


def _read_frame(datagram: bytes, frame: Any, range_m: float) -> None:
    state = {name: list(map(float, words)) for name, words in read_groups(datagram).items()}
    for field, (name, scale) in SCALARS.items():
        setattr(frame, field, state[name][0] / scale)
    frame.gear = int(frame.gear)
    frame.beams_m = [min(reach_m, range_m) for reach_m in state["track"]]
    frame.spin_rad_s, frame.opponents_m = state["wheelSpinVel"], state["opponents"]
    if state["curLapTime"][0] < frame.time_s - frame.lap_start_s - 1 and frame.last_lap_s > 0:
        frame.laps += 1
        frame.lap_start_s += frame.last_lap_s
        print(f"Lap {frame.laps}: {frame.last_lap_s:.3f} s", flush=True)
    frame.time_s = frame.lap_start_s + state["curLapTime"][0]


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


def _race(link: socket.socket, driver: dict[str, Any], laps: float) -> bool:
    """Drive one race. Returns whether the server restarts it."""
    seat = _as_record(driver["seat"])
    frame = _as_record({"time_s": 0.0, "lap_start_s": 0.0, "laps": 0})
    weights: Any = memoryview(array("f", driver["weights"]))
    values: Any = memoryview(array("f", [0.0] * driver["value_count"]))
    _identify(link, driver["beam_angles_deg"])
    while frame.laps < laps:
        datagram = _receive(link)
        if datagram in (RESTART, SHUTDOWN):
            return datagram == RESTART
        if not datagram.startswith(b"("):
            continue
        _read_frame(datagram, frame, driver["beam_range_m"])
        counting_down = frame.time_s < 0
        pedal, steer, clutch, gear = (
            (-1.0, 0.0, 0.0, 0) if counting_down else decide(seat, frame, weights, values)
        )
        controls = {"accel": max(pedal, 0.0), "brake": max(-pedal, 0.0), "gear": gear}
        controls.update(steer=steer, clutch=clutch, focus=NO_FOCUS)
        link.send(write_groups({name: [value] for name, value in controls.items()}))
    return False


def main(driver: dict[str, Any]) -> None:
    parser = argparse.ArgumentParser(description="Drive a car on an SCR server.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=FIRST_PORT)
    parser.add_argument("--laps", type=int, help="stop after this many")
    options = parser.parse_args()
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
            link.connect((options.host, options.port))
            while _race(link, driver, options.laps or math.inf):
                continue
    except (OSError, OverflowError) as error:
        sys.exit(f"error: the SCR server at {options.host}:{options.port}: {error}")
    except KeyboardInterrupt:
        sys.exit(1)
