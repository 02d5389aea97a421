"""`ace` in a batch as a ratio to TORCS, and how soon its exported client answers."""

import runpy
import sys
import time
from unittest.mock import patch

import numpy as np
from scr_clients import serving

import hotlap
from benchmarks.game import CAR, judged, torcs_rate
from benchmarks.markdown import number, paragraphs, table

TRACKS, VARIANTS = ("g-track-1", "wheel-1", "forza"), 1024


def batch_rate(driver, track):
    """Simulated seconds per CPU-second, for variants that each drive a lap."""
    changes = np.random.default_rng(0).normal(0, 0.01, (VARIANTS, len(driver.parameters)))
    start_s, where = time.process_time(), {"track": track, "car": CAR, "laps": 1, "workers": 1}
    results = hotlap.evaluate(driver, driver.parameters + changes, **where)
    return results.time_s.sum() / (time.process_time() - start_s)


def client(path, track):
    """Its second lap through the server, and how long each tick took from datagram to answer."""
    names, times_s = runpy.run_path(str(path))["main"].__globals__, []
    read, write = names["_read_state"], names["write_groups"]

    def timed_write(groups):
        datagram = write(groups)
        if times_s and times_s[-1] < 0:
            times_s[-1] += time.perf_counter()
        return datagram

    names["_read_state"] = lambda *given: (times_s.append(-time.perf_counter()), read(*given))
    names["write_groups"] = timed_write
    with serving("--engine", "torcs", "--laps", 2, "--car", CAR, "--track", track) as server:
        with patch.object(sys, "argv", ["client", "--port", str(server.ports[0])]):
            names["main"](names["DRIVER"], names["drive_dense"])
        lap_s = server.result()["clients"][0]["lap_times_s"][1]
    return lap_s, 1000 * np.array([each for each in times_s if each > 0])


def measure(place, tracks=TRACKS, driver="ace"):
    path, found = hotlap.export_driver(driver, place.scratch / "client.py", car=CAR), {}
    for track in tracks:
        loaded = hotlap.load_driver(driver), hotlap.load_track(track)
        lap_s, answers_ms = client(path, track)
        found[track] = {
            "ratio": max(batch_rate(*loaded) for _ in range(3)) / torcs_rate(track),
            "gap": abs(lap_s / judged(driver, track=track, car=CAR)["lap_s"] - 1),
            "answers_ms": np.percentile(answers_ms, [99, 99.9, 100]),
        }
    return found


def present(data):
    rows = [
        [f"`{track}`", f"{x['ratio']:.0f}", f"{x['gap']:.2%}", *map(number, x["answers_ms"])]
        for track, x in data.items()
    ]
    method = (
        f"The batch is {VARIANTS:,} variants of `ace` on one core. The exported Python client "
        "drives in real TORCS, and its lap is set beside that of `hotlap drive`."
    )
    head = "Batch, times TORCS", "Client's gap", "99% of answers (ms)", "99.9%", "Slowest"
    return {"table": paragraphs(method, table(["Track", *head], rows))}
