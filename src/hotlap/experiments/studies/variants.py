"""The online paper's other studies, its future work on k, and the strategy `adaptive`."""

import pandas as pd

from hotlap.experiments.findings import Claim
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Session, combinations
from hotlap.experiments.statistics import differing
from hotlap.experiments.studies.online import (
    ALGORITHMS,
    COLUMNS,
    STRATEGIES,
    TRACKS,
    UNVARIED,
    by_track,
    evolve_grid,
    scratch_runs,
)
from hotlap.experiments.tables import (
    MEASURES,
    claim_lower,
    evidence,
    panels_by,
    paper_figures,
    summary,
    tests_table,
)

SLOTS = (500, 1000, 2000, 6000)
# The paper's k is 300 for NEAT and 5 for rtNEAT.
ROUNDS = {"neat": (100, 150, 300, 600), "rtneat": (1, 2, 5, 10)}
JUDGING_TRACKS = ("aalborg", "e-track-1", "g-track-3", "michigan", "wheel-1")


def _measured(title: str, runs: pd.DataFrame, rows: list[str], columns: list[str]) -> Report:
    tables = {text.capitalize(): summary(runs, m, rows, columns) for m, text in MEASURES.items()}
    return Report(title, runs, tables=tables)


def slot_length(session: Session) -> Report:
    runs = evolve_grid(
        session, track=TRACKS[1:2], algorithm=ALGORITHMS, strategy=["softmax"], slot=SLOTS
    )
    report = _measured("The length of a slot", runs, ["slot"], list(COLUMNS))
    start, end = (by_track(runs, m, ["algorithm", "slot"]) for m in ("first_100_s", "last_100_s"))
    (first,), (last,) = start.values(), end.values()
    report.tables["Two-way ANOVA"] = tests_table({"first 100 laps": first, "last 100 laps": last})
    short, usual, double, long = SLOTS
    apart = {(usual, double), (double, usual)} & differing(last, "slot", "Tukey")
    report.claims = [
        claim_lower("Short slots learn faster at first", start, "slot", [(short, usual)]),
        claim_lower("Short slots end worse", end, "slot", [(usual, short)]),
        claim_lower("Two-lap slots end worse", end, "slot", [(usual, long)]),
        Claim("1,000 and 2,000 ticks end alike", not apart, evidence(end, "slot")),
    ]
    panels = panels_by(runs, ["algorithm"], ["slot"])
    report.figures[f"Figure 3: softmax on {TRACKS[1]}, by slot"] = curves_figure(panels)
    return report


def re_evaluations(session: Session) -> Report:
    cells = []
    for cell in combinations(track=TRACKS, algorithm=ALGORITHMS, strategy=["softmax"]):
        for k in ROUNDS[cell["algorithm"]]:
            # The paper's own k is left unset, so that these are Table I's runs.
            selection = {} if k == ROUNDS[cell["algorithm"]][2] else {"slots_per_round": k}
            cells.append((cell | {"k": k}, cell | UNVARIED | {"selection": selection}))
    runs = session.evolve(cells)
    report = _measured("The number of evaluations in a round", runs, ["algorithm", "k"], ["track"])
    tests = {
        f"{track}, {algorithm}, {measure}": test
        for algorithm, part in runs.groupby("algorithm")
        for measure in ("first_500_s", "champion_s")
        for track, test in by_track(part, measure, ["k"]).items()
    }
    report.tables["One-way ANOVA"] = tests_table(tests)
    panels = panels_by(runs, ["algorithm", "track"], ["k"])
    report.figures["Softmax, by k"] = curves_figure(panels)
    return report


def offline(session: Session) -> Report:
    """Offline runs get the mean simulated time of the online runs on their track."""
    online = scratch_runs(session)
    budgets_s, cells = online.groupby("track")["simulated_s"].mean().round(-2), []
    for cell in combinations(track=TRACKS, algorithm=ALGORITHMS):
        length = {"generations": 1_000_000, "max_simulated_s": budgets_s[cell["track"]]}
        settings = cell | UNVARIED | length | {"method": "offline"}
        cells.append((cell | {"strategy": "offline"}, settings))
    runs = pd.concat([online, session.evolve(cells)], ignore_index=True)
    report = Report("Online against offline, at equal simulated time", runs)
    paper = pd.concat([paper_figures("Id"), paper_figures("III")])
    report.tables[f"Table III: {MEASURES['champion_s']}"] = summary(
        runs, "champion_s", ["strategy"], COLUMNS, paper
    )
    report.tables["Simulated seconds of a run"] = budgets_s.reset_index()
    tests = by_track(runs, "champion_s", ["algorithm", "strategy"])
    report.tables["Two-way ANOVA"] = tests_table(tests)
    beaten = {TRACKS[0]: [("offline", other) for other in STRATEGIES]}
    beaten |= {TRACKS[1]: [("offline", STRATEGIES[0])], TRACKS[2]: [(STRATEGIES[1], "offline")]}
    texts = (
        "offline beats every online strategy",
        "offline beats epsilon-greedy",
        "improved epsilon-greedy beats offline",
    )
    report.claims = [
        claim_lower(f"On {track}, {text}", {track: tests[track]}, "strategy", beaten[track])
        for track, text in zip(TRACKS, texts, strict=True)
    ]
    return report


def adaptive(session: Session) -> Report:
    strategies = (*STRATEGIES, "adaptive")
    runs = evolve_grid(session, track=JUDGING_TRACKS, strategy=strategies)
    rows = ["strategy"]
    report = _measured("The strategy adaptive, on five new tracks", runs, rows, ["track"])
    by_cell = runs.groupby([*rows, "track"], sort=False)[list(MEASURES)].mean()
    means = by_cell.groupby(rows, sort=False).mean()
    means["did not finish"] = runs["champion_s"].isna().groupby(runs["strategy"]).sum()
    report.tables = {"Means over the tracks": means.round(2).reset_index()} | report.tables
    goals = (
        ("first_500_s", 0.75, "Over 500 laps, adaptive is 25% faster than the best of the four"),
        ("champion_s", 1.0, "Its champions are no slower than the best of the four's"),
    )
    for measure, share, text in goals:
        own_s, best_s = means.loc["adaptive", measure], means[measure].drop("adaptive").min()
        found = f"{own_s:.1f} s against {best_s:.1f} s"
        report.claims.append(Claim(text, bool(own_s <= share * best_s), found))
    panels = panels_by(runs, ["track"], ["strategy"])
    report.figures["Learning curves, with standard errors"] = curves_figure(panels)
    return report
