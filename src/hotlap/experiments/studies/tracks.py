"""The track paper's Figures 5 to 7, with scripted raters in place of its five people."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hotlap.experiments.experiment import Claim
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Session, combinations, timed
from hotlap.experiments.statistics import anova, claim_alike, claim_lower, lines_by, spread
from hotlap.experiments.store import Values, WorkItem
from hotlap.fingerprint import digest
from hotlap.text import counted
from hotlap.world.breeding.algorithm import TASTES, Rater, trial

GENERATIONS, POPULATION = 10, 20
_SHARED = {"mode": "shared", "scoring": "like", "selection": "truncation"}


def _trial(row: dict[str, Any], size: int, generations: int, seed: int) -> Values:
    tastes = list(TASTES) if row["mode"] == "shared" else [row["taste"]]
    raters = [Rater(taste, row["scoring"]) for taste in tastes]
    rng = np.random.default_rng([seed, row["run"]])
    return {"curve": trial(raters, row["selection"], size, generations, rng), "simulated_s": 0.0}


def _trials(session: Session) -> pd.DataFrame:
    selections = "tournament", "truncation"
    setups = combinations(mode=["alone"], scoring=["like", "rank"], selection=selections)
    tastes = list(TASTES)
    rows = [
        setup | {"run": run, "taste": "all" if setup is _SHARED else tastes[run % len(tastes)]}
        for setup in (*setups, _SHARED)
        for run in range(session.runs)
    ]
    size = session.sizes.get("population") or POPULATION
    how = size, session.sizes.get("generations") or GENERATIONS, session.seed
    works = ((digest("tracks", row, how), partial(_trial, row, *how)) for row in rows)
    items = [WorkItem(key, timed, work) for key, work in works]
    curves = [np.array(each["curve"]) for each in session.store.fetch("breeding", items)]
    first, last = (np.array([curve[k] for curve in curves]).round(3) for k in (0, -1))
    rise = (last - first).round(3)
    return pd.DataFrame(rows).assign(curve=curves, first=first, last=last, rise=rise)


def tracks(session: Session) -> Report:
    tidy = _trials(session)
    alone, scores = tidy[tidy["mode"] == "alone"], ["first", "last", "rise"]
    setups = tidy.groupby(["mode", "scoring", "selection"], sort=False)
    rises = setups["rise"].mean()
    tests = {"rise": anova(alone, "rise", ["scoring", "selection"])}
    claims = [
        Claim(
            "The mean score rises by at least a point in every set-up",
            bool((rises >= 1).all()),
            "; ".join(f"{', '.join(key)}: {rise:+.2f}" for key, rise in rises.items()),
        ),
        claim_lower("Scores rise less by rank than by like", tests, "scoring", [("rank", "like")]),
        claim_alike("The kind of selection makes no difference", tests, "selection"),
    ]
    tables = {
        "Mean score, by set-up": setups[scores].agg(spread).reset_index(),
        "Mean score alone, by taste": alone.groupby("taste")[scores].agg(spread).reset_index(),
    }
    panels = {
        "Figure 5: scoring": lines_by(alone, ["scoring"]),
        "Figure 6: selection": lines_by(alone, ["selection"]),
        "Figure 7: a shared population": lines_by(tidy[tidy["mode"] == "shared"], ["selection"]),
    }
    figures = {"Figures 5 to 7": curves_figure(panels, online=False, measure="mean score")}
    method = (
        f"The raters are scripted; no person took part. Each likes a third of random tracks, by "
        f"one of {len(TASTES)} tastes, and changes one answer in ten at random. All of them rate a "
        f"shared population. A trial has {counted(len(tidy['curve'][0]), 'generation')}."
    )
    return Report("Interactive evolution of tracks", tidy, claims, tables, figures, method)
