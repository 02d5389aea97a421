"""The peon game's steps and views in a second on the clock, alone and beside four other games."""

import json
import time
from contextlib import ExitStack
from itertools import pairwise
from threading import Event, Thread

from studios import Visitor, serving
from websockets.sync.client import connect

from benchmarks.markdown import number, paragraphs, table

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


def pace(url, others):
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


def measure(place):
    with serving("--data", place.scratch / "games") as server:
        Visitor(server.url).ready("/shared")
        return {"Alone": pace(server.url, ()), "Beside four others": pace(server.url, OTHERS)}


def present(data):
    rows = [
        [name, number(steps, 1), number(views, 1), number(1000 * gap_s, 0)]
        for name, (steps, views, gap_s) in data.items()
    ]
    method = (
        f"The peon game is watched for {SECONDS} s. The other games are two runs that are watched "
        "flat out, a race against both learning opponents, and a peon game at 16 times."
    )
    head = "The peon game", "Steps a second", "Views a second", "Longest gap (ms)"
    return {"table": paragraphs(method, table(head, rows))}
