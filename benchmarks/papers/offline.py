"""The online paper's Table III: offline evolution, with the online runs' simulated time."""

import json

import pandas as pd

from benchmarks.markdown import listed, paragraphs, table
from benchmarks.papers._study import (
    COLUMNS,
    HEAD,
    beside_paper,
    mean_text,
    means,
    paper_cells,
    run,
    verdicts,
)
from hotlap.experiments.studies.online import ALGORITHMS, UNVARIED
from hotlap.training.settings import ONLINE_NEAT

# These show how much of the outcome is due to the set-up.
OTHERS = {
    "Second lap alone, and poor cars stopped early": ONLINE_NEAT,
    "The same with `evolve`'s offline NEAT settings": {},
}


def other_runs(place, neat, budgets_s):
    parts = []
    for track, budget_s in budgets_s.items():
        settings = {"method": "offline", "track": track, "generations": 1_000_000} | UNVARIED
        settings |= {"max_simulated_s": budget_s} | {f"neat.{k}": v for k, v in neat.items()}
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        grid = place.scratch / "offline-grid.toml"
        grid.write_text("\n".join([f"grid.algorithm = {list(ALGORITHMS)}", "[settings]", *lines]))
        parts.append(run(grid, place).rows.assign(track=track))
    return means(pd.concat(parts), ["track", "algorithm"], "champion_s")


def measure(place):
    study = run("offline", place)
    is_offline = study.rows["strategy"] == "offline"
    times_s = [
        study.rows[x].groupby("track")["simulated_s"].mean() for x in (~is_offline, is_offline)
    ]
    budgets_s = times_s[0].round(-2)
    return {
        "champions": means(study.rows, ["strategy", "track", "algorithm"], "champion_s"),
        "simulated_s": [list(each) for each in times_s],
        "claims": study.claims,
        "others": {title: other_runs(place, neat, budgets_s) for title, neat in OTHERS.items()},
    }


def present(data):
    own = beside_paper(data["champions"], paper_cells("III"), strategy="offline")
    rows = [["As in the paper", *own]] + [
        [title, *(mean_text(cells[" ".join(column)]) for column in COLUMNS)]
        for title, cells in data["others"].items()
    ]
    online, offline = (listed([f"{round(s, -3):,.0f}" for s in x]) for x in data["simulated_s"])
    parts = (
        "These are the offline champions, to set beside Table I(d).",
        table(["Offline runs", *HEAD], rows),
        f"On the three tracks an online run drives for {online} simulated seconds on average. An "
        f"offline one ends with the generation that passes that, in the first row after {offline}. "
        "The findings are judged by that row.",
    )
    return {"table": paragraphs(*parts, verdicts(data["claims"]))}
