"""The online paper's main studies: from scratch, seeded, and on unseen tracks."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from hotlap.experiments.findings import Claim
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Session, combinations
from hotlap.experiments.statistics import Anova, anova
from hotlap.experiments.tables import (
    MEASURES,
    claim_alike,
    claim_lower,
    panels_by,
    paper_figures,
    summary,
    tests_table,
)

TRACKS = ("a-speedway", "g-track-1", "ruudskogen")
ALGORITHMS = ("neat", "rtneat")
STRATEGIES = ("epsilon-greedy", "epsilon-greedy-improved", "softmax", "interval")
UNSEEN = (
    *("alpine-1", "alpine-2", "e-track-1", "e-track-2", "e-track-3", "e-track-4", "e-track-6"),
    *("forza", "g-track-1", "g-track-2", "g-track-3", "ole-road-1", "ruudskogen"),
    *("wheel-1", "wheel-2"),
)
UNVARIED = {"vary_grip": 0, "vary_delay": 0}
COLUMNS = ("track", "algorithm")
_FACTORS = ("algorithm", "strategy")
_GREEDY_WORST = [(other, STRATEGIES[0]) for other in STRATEGIES[1:]]


def evolve_grid(session: Session, **factors: Sequence[Any]) -> pd.DataFrame:
    return session.evolve([(cell, cell | UNVARIED) for cell in combinations(**factors)])


def scratch_runs(session: Session) -> pd.DataFrame:
    return evolve_grid(session, track=TRACKS, algorithm=ALGORITHMS, strategy=STRATEGIES)


def by_track(runs: pd.DataFrame, measure: str, factors: Sequence[str]) -> dict[str, Anova]:
    groups = runs.groupby("track", sort=False)
    return {str(track): anova(part, measure, factors) for track, part in groups}


def scratch(session: Session) -> Report:
    runs = scratch_runs(session)
    report = Report("Learning from scratch", runs)
    tests = {measure: by_track(runs, measure, _FACTORS) for measure in MEASURES}
    for letter, (measure, meaning) in zip("abcd", MEASURES.items(), strict=True):
        table = summary(runs, measure, ["strategy"], COLUMNS, paper_figures(f"I{letter}"))
        report.tables[f"Table I({letter}): {meaning}"] = table
    report.tables["Two-way ANOVA"] = tests_table(
        {f"{track}, {measure}": test for measure in tests for track, test in tests[measure].items()}
    )
    early = runs.pivot_table("first_100_s", ["track", "strategy"], "algorithm")
    quicker, finished = (early["rtneat"] < early["neat"]).sum(), runs["champion_s"].count()
    worst = "epsilon-greedy is worse than the other three on every track"
    report.claims = [
        Claim(
            "In the first 100 laps rtNEAT is usually quicker than NEAT",
            quicker > len(early) / 2,
            f"in {quicker} of {len(early)} cases",
        ),
        claim_alike("That difference is not significant", tests["first_100_s"], "algorithm"),
        claim_lower(f"Over 500 laps, {worst}", tests["first_500_s"], "strategy", _GREEDY_WORST),
        claim_lower(f"At the end, {worst}", tests["last_100_s"], "strategy", _GREEDY_WORST),
        claim_alike("NEAT's and rtNEAT's champions are alike", tests["champion_s"], "algorithm"),
        Claim(
            "Nearly all champions can drive the whole track",
            finished >= 0.9 * len(runs),
            f"{finished} of {len(runs)} finished two laps",
        ),
    ]
    panels = panels_by(runs, ["algorithm", "track"], ["strategy"])
    report.figures["Learning curves, with standard errors"] = curves_figure(panels)
    return report


def seeded(session: Session) -> Report:
    """Each run starts from the champion of the same run and configuration on another track."""
    first, cells = scratch_runs(session).assign(source="scratch"), []
    for track in TRACKS:
        for row in first[first["track"] != track].to_dict("records"):
            settings = {"track": track, **{name: row[name] for name in _FACTORS}}
            labels = settings | {"source": row["track"], "run": row["run"]}
            cells.append((labels, settings | UNVARIED | {"from_driver": row["champion"]}))
    runs = session.evolve(cells)
    both = pd.concat([first, runs], ignore_index=True)
    both["start"] = both["source"].where(both["source"] == "scratch", "seeded")
    report, tests = Report("Seeded evolution", both), by_track(runs, "champion_s", _FACTORS)
    report.tables[f"Table II: {MEASURES['champion_s']}"] = summary(
        runs, "champion_s", ["source", "strategy"], COLUMNS, paper_figures("II")
    )
    report.tables["Two-way ANOVA of the champions"] = tests_table(tests)
    ends = both.pivot_table("last_100_s", "track", "start")
    middle = both[both["track"] == TRACKS[1]]
    report.claims = [
        claim_lower(
            "Seeding speeds up the first 100 laps",
            by_track(both, "first_100_s", ["start"]),
            "start",
            [("seeded", "scratch")],
        ),
        Claim(
            "A seeded run ends at least as well as one from scratch",
            bool((ends["seeded"] <= ends["scratch"]).all()),
            "; ".join(
                f"{t}: {r['seeded']:.1f} s, {r['scratch']:.1f} s" for t, r in ends.iterrows()
            ),
        ),
        claim_alike("NEAT's and rtNEAT's champions are alike", tests, "algorithm"),
        claim_alike("The strategies' champions are alike", tests, "strategy"),
        claim_lower(
            f"On {TRACKS[1]}, a seed from the harder track is better than one from the oval",
            by_track(middle, "champion_s", ["source"]),
            "source",
            [(TRACKS[2], TRACKS[0])],
        ),
    ]
    panels = panels_by(middle[middle["strategy"] == "softmax"], ["algorithm"], ["source"])
    report.figures[f"Figure 2: softmax on {TRACKS[1]}, by seed"] = curves_figure(panels)
    return report


def generalisation(session: Session) -> Report:
    champions = scratch_runs(session)[["track", *_FACTORS, "run", "champion"]]
    tests = champions.merge(pd.DataFrame({"test_track": UNSEEN}), how="cross")
    scenarios = {name: session.test_scenario(name) for name in UNSEEN}
    tests["lap_s"] = session.test(
        list(tests["champion"]), [scenarios[n] for n in tests["test_track"]]
    )
    tests["unfinished"] = tests["lap_s"].isna().astype(float)
    # Tracks differ in length, so a lap is measured against the mean on its track.
    tests["relative_lap"] = tests["lap_s"] / tests.groupby("test_track")["lap_s"].transform("mean")
    unseen = tests[tests["track"] != tests["test_track"]]
    # One champion's laps are not independent, so each champion gives one value.
    each = unseen.groupby(["track", *_FACTORS, "run"], sort=False)[["relative_lap", "unfinished"]]
    means = each.mean().reset_index()
    laps, failures = (by_track(means, name, _FACTORS) for name in ("relative_lap", "unfinished"))
    overall = {"all": anova(means, "unfinished", ["algorithm", "track"])}

    report = Report("Generalisation", tests)
    for name, meaning in (("relative_lap", "Lap over the mean"), ("unfinished", "Unfinished")):
        report.tables[f"{meaning}, on unseen tracks"] = summary(means, name, ["strategy"], COLUMNS)
    report.tables["Table IV: second laps"] = summary(
        tests, "lap_s", ["test_track", "strategy"], COLUMNS, paper_figures("IV")
    )
    report.tables["Two-way ANOVA of laps"] = tests_table(laps)
    report.tables["Two-way ANOVA of unfinished tests"] = tests_table(failures | overall)
    neat_first, oval_last = [ALGORITHMS], [(track, TRACKS[0]) for track in TRACKS[1:]]
    report.claims = [
        claim_lower("NEAT's champions are faster than rtNEAT's", laps, "algorithm", neat_first),
        claim_lower("epsilon-greedy's champions are the slowest", laps, "strategy", _GREEDY_WORST),
        claim_lower("NEAT's champions fail less often", overall, "algorithm", neat_first),
        claim_lower("The oval's champions fail most often", overall, "track", oval_last),
    ]
    return report
