"""A real studio's waits: for a generation of 20, and for 50 visitors who vote with no pause.

Run: python benchmarks/studio.py [more options of `hotlap web`]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier
from types import SimpleNamespace

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from studios import Visitor, scores_on, serving, tracks_on

VISITORS, GENERATIONS = 50, 10


def timed(work, *arguments):
    start_s = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start_s, result


def generation_waits_s(url):
    visitor = Visitor(url)
    path = visitor.start()
    for number in range(1, GENERATIONS + 1):
        for track in tracks_on(visitor.ready(path, number))[::3]:
            visitor.vote(track)
        asking_s, _ = timed(visitor.post, f"{path}/evolve")
        yield asking_s + timed(visitor.ready, path, number + 1)[0]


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


if __name__ == "__main__":
    with TemporaryDirectory() as data, serving("--data", data, *sys.argv[1:]) as server:
        Visitor(server.url).ready("/shared")
        waits_s = list(generation_waits_s(server.url))
        print(
            f"A generation of 20: median {np.median(waits_s):.2f} s, longest {max(waits_s):.2f} s"
        )
        _, files_s, _ = crowd(server.url, lambda each, _: each.ask("/static/icon.svg"))
        pages_s, votes_s, lost = crowd(
            server.url, lambda each, k: each.ask(f"/tracks/{k}/vote", "score=5")
        )
    file_ms, page_ms, vote_ms, all_ms = (
        np.percentile(each, 95) * 1000 for each in (files_s, pages_s, votes_s, [*pages_s, *votes_s])
    )
    print(f"{len(votes_s)} votes, {lost} lost. 95% of all requests: {all_ms:.0f} ms")
    print(f"Of votes: {vote_ms:.0f} ms, {vote_ms / file_ms:.1f} times a static file's")
    print(f"Of pages, all asked for at one instant: {page_ms:.0f} ms")
