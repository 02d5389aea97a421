"""Running one of `hotlap experiment`'s studies, and what its table in the manual shares."""

import base64
import re
from typing import NamedTuple

import pandas as pd

import hotlap
from benchmarks.markdown import number, table
from hotlap.experiments.statistics import paper_figures
from hotlap.experiments.studies.online import ALGORITHMS, TRACKS

COLUMNS = [(track, algorithm) for track in TRACKS for algorithm in ALGORITHMS]
HEAD = [title for track in TRACKS for title in (f"`{track}`: NEAT", "rtNEAT")]
MEASURES = {
    "first_100_s": "First 100 laps",
    "first_500_s": "First 500 laps",
    "last_100_s": "Last 100 laps",
    "champion_s": "Champion",
}


class Study(NamedTuple):
    rows: pd.DataFrame
    result: "hotlap.types.ExperimentResult"

    @property
    def claims(self):
        return [(each.claim, each.held, each.evidence) for each in self.result.claims]


def save_figure(report, path):
    """Keep the first picture of a report as a file."""
    path.write_bytes(base64.b64decode(re.search(r'base64,([^"]+)', report.read_text("utf-8"))[1]))


def run(name, place, **options):
    """The studies share one folder, as several of them start from the runs of `scratch`."""
    result = hotlap.experiment(name, out=place.scratch / "experiments", **options)
    return Study(pd.read_csv(result.csv), result)


def means(rows, keys, measure):
    """For each cell, its mean and how many values are missing from that, by its keys as text."""
    return {
        " ".join(map(str, key)): (values.mean(), int(values.isna().sum()))
        for key, values in rows.groupby(list(keys), sort=False)[measure]
    }


def mean_text(cell, digits=1):
    mean, missing = cell
    return number(mean, digits) + (r"\*" if missing else "")


def paper_cells(name):
    """One of the online paper's tables, with each cell's `mean` and how many of ten `finished`."""
    cells = paper_figures(name)
    text = cells["paper"].str
    finished = text.extract(r"\((\d+) of 10")[0].astype(float).fillna(10)
    mean = text.extract(r"^([\d.]+)")[0].astype(float)
    return cells.assign(mean=mean, finished=finished, marked=text.contains(r"\("))


def beside_paper(ours, paper, **keys):
    """A row of cells by track and algorithm, each with the paper's mean in brackets."""
    row = []
    for track, algorithm in COLUMNS:
        cell = keys | {"track": track, "algorithm": algorithm}
        own = ours.get(" ".join(cell.values()))
        theirs = paper[(paper[list(cell)] == pd.Series(cell)).all(axis=1)]
        figure = theirs["mean"].mean(), theirs["marked"].any()
        row.append(f"{mean_text(own)} ({mean_text(figure)})" if own else "")
    return row


def verdict(held):
    return "Held" if held else "**Did not hold**"


def verdicts(claims, *, evidence=False):
    rows = [[claim, verdict(held), why] for claim, held, why in claims]
    head = "The paper's finding", "Here", "Evidence"
    return table(head[: 2 + evidence], [row[: 2 + evidence] for row in rows])
