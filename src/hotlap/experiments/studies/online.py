"""The online paper's studies, its future work on k, and the strategy `adaptive`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from hotlap.experiments.experiment import Claim
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Session, combinations
from hotlap.experiments.statistics import (
    MEASURES,
    Anova,
    anova,
    claim_alike,
    claim_lower,
    differing,
    evidence,
    panels_by,
    paper_figures,
    summary,
    tests_table,
)
from hotlap.training.settings import ONLINE_NEAT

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

# Section IX's slots, in ticks. The longest lasts about two laps of its track.
SLOTS, TWO_LAPS = (500, 1000, 2000), dict(zip(TRACKS, (3000, 6000, 12_000), strict=True))
_SHORT, _USUAL, _DOUBLE, _LONG = LENGTHS = (*(f"{ticks:,} ticks" for ticks in SLOTS), "two laps")
# The paper's k is 300 for NEAT and 5 for rtNEAT.
ROUNDS = {"neat": (100, 150, 300, 600), "rtneat": (1, 2, 5, 10)}
JUDGING_TRACKS = ("aalborg", "e-track-1", "g-track-3", "michigan", "wheel-1")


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
    named = {f"{track}, {name}": test for name in tests for track, test in tests[name].items()}
    report.tables["Two-way ANOVA"] = tests_table(named)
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
    """Start each run from the champion of the same run and configuration on another track."""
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
    table = summary(runs, "champion_s", ["source", "strategy"], COLUMNS, paper_figures("II"))
    report.tables[f"Table II: {MEASURES['champion_s']}"] = table
    report.tables["Two-way ANOVA of the champions"] = tests_table(tests)
    ends = both.pivot_table("last_100_s", "track", "start")
    middle = both[both["track"] == TRACKS[1]]
    starts, seeded_first = by_track(both, "first_100_s", ["start"]), [("seeded", "scratch")]
    gaps = (f"{track}: {s['seeded']:.1f} s, {s['scratch']:.1f} s" for track, s in ends.iterrows())
    report.claims = [
        claim_lower("Seeding speeds up the first 100 laps", starts, "start", seeded_first),
        Claim(
            "A seeded run ends at least as well as one from scratch",
            bool((ends["seeded"] <= ends["scratch"]).all()),
            "; ".join(gaps),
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
    places = [scenarios[name] for name in tests["test_track"]]
    tests["lap_s"] = session.test(list(tests["champion"]), places)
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
    table = summary(tests, "lap_s", ["test_track", "strategy"], COLUMNS, paper_figures("IV"))
    report.tables["Table IV: second laps"] = table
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


def _measured(title: str, runs: pd.DataFrame, rows: list[str], columns: list[str]) -> Report:
    tables = {text.capitalize(): summary(runs, m, rows, columns) for m, text in MEASURES.items()}
    return Report(title, runs, tables=tables)


def slot_length(session: Session) -> Report:
    """Repeat Table I's runs with each length of slot."""
    cells = []
    for cell in combinations(track=TRACKS, algorithm=ALGORITHMS, strategy=STRATEGIES):
        for length, ticks in zip(LENGTHS, (*SLOTS, TWO_LAPS[cell["track"]]), strict=True):
            settings = cell | {"slot": ticks}
            cells.append((settings | {"length": length}, settings | UNVARIED))
    runs = session.evolve(cells)
    report = _measured("The length of a slot", runs, ["length"], list(COLUMNS))
    start, end = (by_track(runs, m, [*_FACTORS, "length"]) for m in ("first_100_s", "last_100_s"))
    for title, tests in (("first", start), ("last", end)):
        report.tables[f"Three-way ANOVA of the {title} 100 laps"] = tests_table(tests)
    pairs = {(_USUAL, _DOUBLE), (_DOUBLE, _USUAL)}
    apart = any(pairs & differing(test, "length", "Tukey") for test in end.values())
    report.claims = [
        claim_lower("Short slots learn faster at first", start, "length", [(_SHORT, _USUAL)]),
        claim_lower("Short slots end worse", end, "length", [(_USUAL, _SHORT)]),
        claim_lower("Two-lap slots end worse", end, "length", [(_USUAL, _LONG)]),
        Claim("1,000 and 2,000 ticks end alike", not apart, evidence(end, "length")),
    ]
    panels = panels_by(runs[runs["strategy"] == "softmax"], ["algorithm", "track"], ["length"])
    report.figures["Figure 3, for every track: softmax, by slot"] = curves_figure(panels)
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
    """Compare online runs with offline ones that get their mean simulated time on the track."""
    online = scratch_runs(session)
    budgets_s, cells = online.groupby("track")["simulated_s"].mean().round(-2), []
    for cell in combinations(track=TRACKS, algorithm=ALGORITHMS):
        length = {"generations": 1_000_000, "max_simulated_s": budgets_s[cell["track"]]}
        # The paper has one set of NEAT's settings and one fitness, online and offline.
        method = {"method": "offline", "both_laps": True, "neat": ONLINE_NEAT}
        settings = cell | UNVARIED | length | method
        cells.append((cell | {"strategy": "offline"}, settings))
    runs = pd.concat([online, session.evolve(cells)], ignore_index=True)
    report = Report("Online against offline, at equal simulated time", runs)
    paper = pd.concat([paper_figures("Id"), paper_figures("III")])
    table = summary(runs, "champion_s", ["strategy"], COLUMNS, paper)
    report.tables[f"Table III: {MEASURES['champion_s']}"] = table
    report.tables["Simulated seconds of a run"] = budgets_s.reset_index()
    tests = by_track(runs, "champion_s", ["algorithm", "strategy"])
    report.tables["Two-way ANOVA"] = tests_table(tests)
    beaten = {
        "offline beats every online strategy": [("offline", other) for other in STRATEGIES],
        "offline beats epsilon-greedy": [("offline", STRATEGIES[0])],
        "improved epsilon-greedy beats offline": [(STRATEGIES[1], "offline")],
    }
    report.claims = [
        claim_lower(f"On {track}, {text}", {track: tests[track]}, "strategy", pairs)
        for track, (text, pairs) in zip(TRACKS, beaten.items(), strict=True)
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
