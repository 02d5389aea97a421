"""Wrecks and damage in the same seven-car races on the simulator and in real TORCS."""

import numpy as np

import hotlap
from benchmarks.markdown import paragraphs, table

FIELD = ["brisk", "driver", "free-distance", "sample-fast", "longest-beam", "turn-speeds", "rules"]
TRACK, RACES, LAPS = "e-track-6", 100, 2


def means_and_errors(engine):
    how = {"track": TRACK, "laps": LAPS, "races": RACES, "grid": "shuffled", "seed": 0}
    races = hotlap.race(FIELD, engine=engine, **how).races
    wrecks = [sum(each.stopped == "wrecked" for each in race.finishes) for race in races]
    damage = [np.mean([each.damage for each in race.finishes]) for race in races]
    return [(np.mean(each), np.std(each, ddof=1) / RACES**0.5) for each in (wrecks, damage)]


def measure(place):
    return {engine: means_and_errors(engine) for engine in ("sim", "torcs")}


def present(data):
    rows = [
        [f"`{engine}`", "{:.2f} ± {:.2f}".format(*wrecks), "{:,.0f} ± {:.0f}".format(*damage)]
        for engine, (wrecks, damage) in data.items()
    ]
    method = (
        f"{len(FIELD)} drivers hold {RACES} races of {LAPS} laps on `{TRACK}`, from shuffled "
        "grids. The table gives means and standard errors."
    )
    head = "Engine", "Wrecks in a race", "Damage to a car"
    return {"table": paragraphs(f"The same {method}", table(head, rows))}
