"""Default champions over ten laps of real TORCS, beside `brisk` and two other settings."""

from statistics import fmean

import hotlap
from benchmarks.game import in_parallel, is_clean, judged
from benchmarks.markdown import number, paragraphs, span, table

TRACKS = "hotlap-fast", "a-speedway", "g-track-1", "ruudskogen", "wheel-1"
SEEDS, LAPS = 6, 10
SETTINGS = {
    "Default": {},
    "`--polish 0`": {"polish": 0},
    "`--strategy adaptive`": {"strategy": "adaptive"},
}


def evolved(job):
    track, title, seed, folder = job
    run = hotlap.evolve(track, seed=seed, workers=1, out=folder, **SETTINGS[title])
    return {"track": track, "settings": title} | judged(run.champion, laps=LAPS)


def measure(place, tracks=TRACKS):
    cells = [(track, title, n) for track in tracks for title in SETTINGS for n in range(SEEDS)]
    jobs = [(*cell, place.scratch / f"champion-{k}") for k, cell in enumerate(cells)]
    brisk_s = {track: judged("brisk", track=track)["lap_s"] for track in tracks}
    return {"drives": in_parallel(evolved, jobs), "brisk_s": brisk_s}


def present(data):
    def drives(title, track=None):
        own = (each for each in data["drives"] if each["settings"] == title)
        return [each for each in own if track in (None, each["track"])]

    def mean_s(*cell):
        return fmean(each["lap_s"] for each in drives(*cell) if each["lap_s"])

    rows = [
        [f"`{track}`", *(number(mean_s(title, track)) for title in SETTINGS), number(brisk_s)]
        for track, brisk_s in data["brisk_s"].items()
    ]
    counts = {
        title: f"{sum(map(is_clean, drives(title)))} of {len(drives(title))}" for title in SETTINGS
    }
    gains = [100 - 100 * mean_s("Default", track) / s for track, s in data["brisk_s"].items()]
    method = (
        f"Each champion evolves on the simulator, with a seed from 0 to {SEEDS - 1}, and then "
        f"drives {LAPS} laps of real TORCS. The table gives their mean second laps there, in "
        "seconds."
    )
    rows.append(["Champions that are clean", *counts.values(), ""])
    text = paragraphs(method, table(["Track", *SETTINGS, "`brisk`"], rows))
    return {"table": text, "clean": counts["Default"], "gain": span(gains)}
