"""The track paper's Figures 5 to 7, with scripted raters."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import run, verdicts
from hotlap.experiments.statistics import spread

SCORING = {"like": "Like or dislike", "rank": "1 to 5"}


def measure(place):
    study = run("tracks", place)
    setups = study.rows.groupby(["mode", "scoring", "selection"], sort=False)
    rows = [(*key, x["first"].mean(), x["last"].mean(), spread(x["rise"])) for key, x in setups]
    return {"setups": rows, "trials": len(study.rows) // len(rows), "claims": study.claims}


def present(data):
    rows = [
        [mode.capitalize(), SCORING[scoring], f"`{selection}`", f"{first:.2f}", f"{last:.2f}", rise]
        for mode, scoring, selection, first, last, rise in data["setups"]
    ]
    method = f"These are the mean scores of a population, over {data['trials']} trials."
    head = "Raters", "Scoring", "Selection", "First generation", "Last generation", "Rise"
    return {"table": paragraphs(method, table(head, rows), verdicts(data["claims"]))}
