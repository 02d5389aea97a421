"""The peon game's steps and views in a second on the clock, alone and beside four other games."""

import json
import sys
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from websockets.sync.client import connect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from studios import Visitor, serving

SECONDS = 20
# The heaviest of each kind.
OTHERS = (
    "watch?strategy=adaptive&laps=20000&speed=100000",
    "watch?algorithm=rtneat&laps=20000&speed=100000",
    "race?opponent=pacer&opponent=learner&opponent=mix&opponent=brisk",
    "peons?speed=16&enemy=scripted",
)


def start(stack, url, game):
    socket = stack.enter_context(connect(f"ws{url[4:]}/live/{game}", proxy=None, max_size=None))
    assert "scene" in json.loads(socket.recv())
    if game.startswith("race"):
        socket.send(json.dumps({"keys": ["up"]}))
    return socket


def drain(socket, stop):
    while not stop.is_set():
        socket.recv()


def measure(url, others):
    with ExitStack() as stack:
        stop = Event()
        for game in others:
            (thread := Thread(target=drain, args=(start(stack, url, game), stop))).start()
            stack.callback(thread.join)
            stack.callback(stop.set)
        socket, views = start(stack, url, "peons"), []
        while not views or views[-1][0] - views[0][0] < SECONDS:
            steps = json.loads(socket.recv())["view"]["steps"]
            views.append((time.monotonic(), steps))
    time_s = views[-1][0] - views[0][0]
    gap_s = max(b[0] - a[0] for a, b in pairwise(views))
    return (views[-1][1] - views[0][1]) / time_s, len(views) / time_s, gap_s


with TemporaryDirectory() as data, serving("--data", data) as server:
    Visitor(server.url).ready("/shared")
    alone, beside = measure(server.url, ()), measure(server.url, OTHERS)
for name, (steps, views, gap_s) in {"alone": alone, "beside four": beside}.items():
    print(f"{name}: {steps:.1f} steps and {views:.1f} views a second; longest gap {gap_s:.3f} s")
print(f"ratio of steps: {beside[0] / alone[0]:.3f}")
