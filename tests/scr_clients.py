"""Hotlap's SCR server as a process, and a bare client that shares no code with Hotlap's."""

import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from places import SHARED

from hotlap import export_driver

CONTROLS = ("accel", "brake", "gear", "steer", "clutch", "focus")


class Server:
    def __init__(self, process):
        self.process = process
        for line in process.stderr:
            if line.startswith("Listening"):
                self.ports = [int(port) for port in re.findall(r":(\d+)", line)]
                return
        raise AssertionError(f"the server did not start: {line}")

    def result(self, interrupt=False):
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        return json.loads(self.process.communicate(timeout=60)[0])


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "hotlap", "scr", "serve", "--port", "0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *map(str, options)], **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


def client_laps_s(name, path, *options):
    export_driver(name, path, car=options[options.index("--car") + 1])
    with serving(*options, "--laps", 2) as server:
        # Isolated, and with no site-packages: there is no Hotlap to import.
        command = [sys.executable, "-I", "-S", path, "--port", str(server.ports[0])]
        printed = subprocess.check_output(command, text=True, timeout=120)
    return [float(time_s) for time_s in re.findall(r"Lap \d: ([\d.]+)", printed)]


def parse(datagram):
    groups = (group.split() for group in datagram.decode().strip("()\0").split(")("))
    return {name: np.array(words, float) for name, *words in groups}


class Client:
    def __init__(self, port, init=b"SCR(init)"):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.settimeout(30)
        self.address = "127.0.0.1", port
        if init:
            self.send(init)
            assert self.receive() == b"***identified***\0"

    def send(self, datagram):
        self.socket.sendto(datagram, self.address)

    def receive(self):
        return self.socket.recv(1000)

    def state(self):
        return parse(self.receive())

    def act(self, **controls):
        self.send("".join(f"({name} {value})" for name, value in controls.items()).encode())

    def tick(self, count=1, **controls):
        for _ in range(count):
            self.act(**controls)
            state = self.state()
        return state


def traction_lap_s(*options):
    """The first lap of a beginner's client, which cuts its throttle when the rear wheels spin."""
    with serving(*options, "--laps", 1, "--timeout", 0) as server:
        client, throttle = Client(server.ports[0]), 0.2
        while not (state := client.state())["lastLapTime"][0]:
            speed_kmh, spin = state["speedX"][0], state["wheelSpinVel"]
            steer = 10 / np.pi * state["angle"][0] - 0.1 * state["trackPos"][0]
            throttle += 0.01 if speed_kmh < 100 - 50 * steer else -0.01
            throttle += 1 / (speed_kmh + 0.1) if speed_kmh < 10 else 0
            throttle -= 0.2 if spin[2:].sum() - spin[:2].sum() > 5 else 0
            throttle = min(max(throttle, 0), 1)
            gear = 1 + np.searchsorted([50, 80, 110, 140, 170], speed_kmh)
            client.act(accel=throttle, steer=steer, gear=gear)
    return state["lastLapTime"][0]


def replay_trace(name, ticks=None):
    """Each sensor's values as served on engine torcs and as recorded, under recorded controls."""
    rows = np.genfromtxt(SHARED / f"data/traces/{name}.csv.gz", delimiter=",", names=True)[:ticks]
    options = ["--engine", "torcs", "--track", name.removesuffix("-opponents")]
    if name.endswith("-opponents"):
        options += ["--opponent", "torcs:bt/2", "--opponent", "torcs:berniw/3", "--grid-place", 2]
    with serving(*options) as server:
        client, states = Client(server.ports[0]), []
        for row in rows:
            states.append(client.state())
            client.act(
                **{key: row[f"cmd_{key}"] for key in CONTROLS if f"cmd_{key}" in row.dtype.names}
            )
    served = {key: np.array([state[key] for state in states]) for key in states[0]}
    columns = {
        key: [f"{key}{k}" for k in range(values.shape[1])] if values.shape[1] > 1 else [key]
        for key, values in served.items()
    }
    return {
        key: (served[key], np.column_stack([rows[column] for column in names]))
        for key, names in columns.items()
        if names[0] in rows.dtype.names
    }
