"""Write the public names, and one of each thing that users keep, into tests/stored/VERSION.

Run it once for each release: PYTHONPATH=tests python scripts/store_samples.py
"""

import json
import sqlite3
from contextlib import closing, suppress
from importlib.metadata import version
from tempfile import TemporaryDirectory

from places import STORED
from run_folders import StopError, stop_after
from searches import counted_clock
from studios import Visitor, serving, tracks_on
from surface import surface

import hotlap
from hotlap.training import trainer

ACCOUNT = {"name": "sample", "password": "a sample's password"}
RUNS = {
    "neat": {"laps": 30, "population": 8},
    "rtneat": {"laps": 30, "population": 8, "algorithm": "rtneat", "strategy": "softmax"},
    "adaptive": {"laps": 60, "population": 8, "target_lap": 45, "from_driver": "driver"},
    "offline": {"method": "offline", "generations": 4, "population": 6},
    "overtaking": {"method": "overtaking", "generations": 4, "population": 4},
    "fastest": {"method": "fastest", "engine": "sim", "minutes": 0.1, "tune_setup": True},
}
STEPS = {"offline": 2, "overtaking": 2, "fastest": 2, "adaptive": 200}


def store_runs(folder):
    """Each is stopped part of the way, so that a later release has to carry it on."""
    trainer.CHECKPOINT_S, trainer._PROGRESS_S, trainer._CHECKPOINT_SHARE = 0, 0, 1e9
    for name, settings in RUNS.items():
        with suppress(StopError), counted_clock():
            stop = stop_after(STEPS.get(name, 40))
            hotlap.evolve("hotlap-oval", seed=1, out=folder / name, progress=stop, **settings)
        (folder / name / ".lock").unlink(missing_ok=True)


def store_drivers(folder):
    folder.mkdir()
    with TemporaryDirectory() as out, counted_clock():
        line = {"method": "fastest", "engine": "sim", "minutes": 0.1, "tune_setup": True}
        for name, settings in {"neural": {"laps": 150}, "line": line}.items():
            run = hotlap.evolve("hotlap-oval", seed=1, out=f"{out}/{name}", **settings)
            hotlap.load_driver(run.champion).save(folder / f"{name}.json")
    hotlap.mix_drivers(folder / "neural.json", "overtaker").save(folder / "mix.json")
    return {path.name: hotlap.drive(path).lap_times_s for path in sorted(folder.iterdir())}


def store_learner(path):
    learner = hotlap.Learner(2, 1, population=6, seed=1)
    for _ in range(20):
        ticket = learner.ask()
        learner.tell(ticket, float(ticket.network.step([0.2, 0.7])[0]))
    learner.save(path)
    return {"evaluations": learner.evaluations, "champion_score": learner.champion_score}


def store_studio(path):
    with TemporaryDirectory() as data:
        with serving("--data", data, "--shared-size", 4) as server, Visitor(server.url) as visitor:
            visitor.post("/register", data=ACCOUNT)
            shared = tracks_on(visitor.ready("/shared"))
            population = visitor.start(name="Hairpins", size=4, scoring="rank")
            first = tracks_on(visitor.ready(population))
            scores = {shared[0]: 5, first[0]: 4, first[1]: 2}
            for track, score in scores.items():
                visitor.vote(track, score)
            visitor.post(f"{population}/evolve", data={"after": 1})
            visitor.ready(population, 2)
        with closing(sqlite3.connect(f"{data}/studio.db")) as database:
            lengths_m = dict(database.execute("select id, length_m from tracks"))
            database.execute("vacuum into ?", [str(path)])
    return {"account": ACCOUNT, "population": population, "scores": scores, "lengths_m": lengths_m}


def main():
    folder = STORED / version("hotlap")
    folder.mkdir(parents=True)
    store_runs(folder / "stopped")
    race = hotlap.race(["brisk", "mix"], track="hotlap-oval", laps=1, replay=folder / "replay.json")
    hotlap.play_peons(seconds=20, seed=1, out=folder / "peons.json")
    peons = hotlap.play_peons(from_population=folder / "peons.json", method="none", seed=1)
    facts = {
        "lap_times_s": store_drivers(folder / "drivers"),
        "race_times_s": {each.driver: each.time_s for each in race.races[0].finishes},
        "survival_rate": peons.survival_rate,
        "learner": store_learner(folder / "learner.json"),
        "studio": store_studio(folder / "studio.db"),
    }
    for name, values in {"facts": facts, "surface": surface()}.items():
        (folder / f"{name}.json").write_text(json.dumps(values, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
