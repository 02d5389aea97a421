"""A whole client in snakeoil's manner: dictionaries in `S.d` and `R.d`, and a loop."""

import argparse
import math
import os
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

LEFT = [-45, -19, -12, -7, -4, -2.5, -1.7, -1, -0.5]
ANGLES = [*LEFT, 0, *(-angle for angle in reversed(LEFT))]


def drive_example(c, target_kmh=70):
    state, action = c.S.d, c.R.d
    action["steer"] = 10 * state["angle"] / math.pi - 0.3 * state["trackPos"]
    wanted_kmh = min(target_kmh, 30 + 1.2 * state["track"][9])
    action["accel"] += 0.02 if state["speedX"] < wanted_kmh else -0.1
    action["brake"] = 0.3 if state["speedX"] > wanted_kmh + 5 else 0
    action["gear"] = 1 + sum(state["speedX"] > kmh for kmh in (50, 80, 110, 140, 170))


def misbehave(how):
    print(f"now I {how}")
    if how == "hang":
        time.sleep(1000)
    sys.exit({"crash": 3, "quit": 0}[how])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=3001)
    parser.add_argument("--speed", type=float, default=70)
    parser.add_argument("--fail", choices=["crash", "quit", "hang", "restart", "skip"])
    parser.add_argument("--pids", help="start a detached child, and list both processes here")
    parser.add_argument("--pause", type=float, default=0)
    options = parser.parse_args()
    if options.pids:
        child = subprocess.Popen(["sleep", "1000"], start_new_session=True)
        with open(options.pids, "w") as file:  # noqa: PTH123
            print(os.getpid(), child.pid, file=file)
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    link.connect(("127.0.0.1", options.port))
    link.send(f"SCR(init {' '.join(map(str, ANGLES))})".encode())
    assert b"identified" in link.recv(1000)
    first = {"accel": 0.2, "brake": 0, "gear": 1, "steer": 0}
    c, ticks = SimpleNamespace(S=SimpleNamespace(d={}), R=SimpleNamespace(d=first)), 0
    while b"shutdown" not in (datagram := link.recv(1000)):
        for name, *words in map(str.split, datagram.decode().strip("()\0").split(")(")):
            c.S.d[name] = float(words[0]) if len(words) == 1 else list(map(float, words))
        drive_example(c, options.speed)
        c.R.d["accel"], ticks = min(max(c.R.d["accel"], 0), 1), ticks + 1
        if ticks == 200 and options.fail == "restart":
            c.R.d["meta"] = 1
        elif ticks == 200 and options.fail == "skip":
            continue
        elif ticks == 200 and options.fail:
            misbehave(options.fail)
        if options.pause:
            time.sleep(options.pause)
        link.send("".join(f"({name} {value})" for name, value in c.R.d.items()).encode())
    print("last lap", c.S.d["lastLapTime"])


if __name__ == "__main__":
    main()
