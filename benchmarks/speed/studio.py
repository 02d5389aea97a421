"""A real studio's waits: for a generation of 20, and for 50 visitors who vote with no pause."""

import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from threading import Barrier
from types import SimpleNamespace

import numpy as np
from studios import Visitor, scores_on, serving, tracks_on

from benchmarks.markdown import number, paragraphs, table

VISITORS, GENERATIONS, RUNS = 50, 10, 5


def timed(work, *arguments):
    start_s = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start_s, result


def generation_waits_s(url):
    visitor = Visitor(url)
    path = visitor.start()
    for count in range(1, GENERATIONS + 1):
        for track in tracks_on(visitor.ready(path, count))[::3]:
            visitor.vote(track)
        asking_s, _ = timed(visitor.post, f"{path}/evolve")
        yield asking_s + timed(visitor.ready, path, count + 1)[0]


class LightVisitor(HTTPConnection):
    """With httpx, fifty visitors would take more CPU than the server."""

    def __init__(self, url):
        super().__init__(url.removeprefix("http://"))
        self.headers = {"Content-Type": "application/x-www-form-urlencoded"}
        self.waits_s = []

    def ask(self, path, form=None):
        start_s = time.perf_counter()
        self.request("POST" if form else "GET", path, form, self.headers)
        answer = self.getresponse()
        page = SimpleNamespace(text=answer.read().decode())
        self.waits_s.append(time.perf_counter() - start_s)
        assert answer.status < 300, page.text
        if cookie := answer.getheader("Set-Cookie"):
            self.headers["Cookie"] = cookie.partition(";")[0]
        return page


def crowd(url, request):
    """The waits for the page and for the requests after it, and how many votes are missing."""
    together = Barrier(VISITORS)

    def visit(_):
        visitor = LightVisitor(url)
        together.wait()
        tracks = tracks_on(visitor.ask("/shared"))
        together.wait()
        for track in tracks:
            request(visitor, track)
        together.wait()
        kept = scores_on(visitor.ask("/favourites"))
        return visitor.waits_s[0], visitor.waits_s[1:-1], len(set(tracks) ^ set(kept))

    with ThreadPoolExecutor(VISITORS) as pool:
        pages_s, waits_s, lost = zip(*pool.map(visit, range(VISITORS)), strict=True)
    return np.array(pages_s), np.concatenate(waits_s), sum(lost)


def waits(data):
    with serving("--data", data) as server:
        Visitor(server.url).ready("/shared")
        generation_s = np.median(list(generation_waits_s(server.url)))
        _, files_s, _ = crowd(server.url, lambda each, _: each.ask("/static/icon.svg"))
        pages_s, votes_s, lost = crowd(
            server.url, lambda each, k: each.ask(f"/tracks/{k}/vote", "score=5")
        )
    requests_s = [*pages_s, *votes_s], votes_s, files_s, pages_s
    return [generation_s, *(np.percentile(each, 95) for each in requests_s)], lost


def measure(place):
    found = [waits(place.scratch / f"studio-{run}") for run in range(RUNS)]
    waits_s, lost = zip(*found, strict=True)
    return {"waits_s": np.median(waits_s, axis=0), "lost": sum(lost)}


def present(data):
    titles = (
        "From Evolve until 20 tracks are bred, test-driven and served",
        "95% of all the visitors' requests",
        "95% of their votes",
        "95% of requests for a static file, under the same load",
        "95% of their page loads, which are all asked for at one instant",
    )
    rows = zip(titles, (number(1000 * wait_s, 0) for wait_s in data["waits_s"]), strict=True)
    method = (
        f"{VISITORS} visitors each load the shared page and vote 20 times with no pause, while a "
        f"generation breeds. They share the server's cores. These are the medians of {RUNS} runs "
        f"on SQLite, in which {data['lost'] or 'no'} votes were lost."
    )
    return {"table": paragraphs(method, table(["Wait", "Milliseconds"], rows))}
