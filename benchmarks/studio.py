"""A real studio's waits: for a generation of 20, and for 50 visitors who vote with no pause.

Run: python benchmarks/studio.py [more options of `hotlap web`]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier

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


def crowd(url, request):
    """Every request's wait, and how many votes are not as they were cast."""
    together = Barrier(VISITORS)

    def visit(_):
        visitor = Visitor(url)
        tracks = tracks_on(visitor.get("/shared"))
        together.wait()
        waits_s = [timed(request, visitor, track)[0] for track in tracks]
        together.wait()
        return waits_s, len(set(tracks) ^ set(scores_on(visitor.get("/favourites"))))

    with ThreadPoolExecutor(VISITORS) as pool:
        waits_s, wrong = zip(*pool.map(visit, range(VISITORS)), strict=True)
    return np.concatenate(waits_s), sum(wrong)


if __name__ == "__main__":
    with TemporaryDirectory() as data, serving("--data", data, *sys.argv[1:]) as server:
        Visitor(server.url).ready("/shared")
        waits_s = list(generation_waits_s(server.url))
        print(
            f"A generation of 20: median {np.median(waits_s):.2f} s, longest {max(waits_s):.2f} s"
        )
        files_s, _ = crowd(server.url, lambda visitor, _: visitor.get("/static/icon.svg"))
        votes_s, wrong = crowd(server.url, Visitor.vote)
        vote_s, file_s = np.percentile(votes_s, 95), np.percentile(files_s, 95)
        print(f"{len(votes_s)} votes, {wrong} lost: 95% within {1000 * vote_s:.0f} ms, ", end="")
        print(f"{vote_s / file_s:.1f} times a static file's wait")
