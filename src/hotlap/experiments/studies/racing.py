"""The overtaking paper's Tables 3, 4 and 5, with the named drivers.

The paper has no driver like `ace`, so its claims are judged without it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hotlap.experiments.experiment import Claim
from hotlap.experiments.report import Report
from hotlap.experiments.session import Session, combinations, timed_piece
from hotlap.experiments.statistics import anova, claim_lower, tests_table
from hotlap.experiments.store import Values
from hotlap.policies.catalogue import load_driver
from hotlap.policies.policy import Policy
from hotlap.racing.overtaking import CLEAR_LEAD_M, USUAL_PACE_KMH, try_overtakes
from hotlap.racing.race import Racer, run_races
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits

TRACKS = ("c-speedway", "e-track-6", "wheel-2")
FIELD = ("turn-speeds", "free-distance", "rules", "sample-fast", "sample-slow", "sample")
# The paper's figures, for the drivers that ours are written after, where they are legible.
DISTANCES_M = {
    "driver": (15529, 7566, 8534),
    "turn-speeds": (14574, 5375, 6804),
    "all-senses": (12630, 6386, 2793),
    "free-distance": (12590, 5136, 6823),
    "rules": (5540, 4429, 4613),
    "longest-beam": (16722, 6820, 8823),
    "sample-fast": (),
    "sample": (7265, 4931),
    "sample-slow": (5711, 2932, 2355),
}
OVERTAKES = {
    "driver": (351.77, 109.03, 1.11, 55.2),
    "overtaker": (271.49, 47.10, 13.50, 86.7),
    "longest-beam": (296.65, 152.38, 7.36, 64.1),
    "all-senses": (397.76, 145.59, 0.0, 56.8),
    "ace": (),
}
POINTS = {
    "mix": (),
    "overtaker": (8, 4, 9, 21),
    "driver": (10, 3.5, 5, 18.5),
    "longest-beam": (5, 4, 4.5, 13.5),
    "all-senses": (7, 10, 4, 21),
    "ace": (),
}
_TICKS, _TRIALS_PER_RUN, _LAPS = 10_000, 100, 3


def _beside(ours: pd.DataFrame, paper: dict[str, Any], decimals: int) -> pd.DataFrame:
    table = ours.map(lambda value: f"{value:,.{decimals}f}")
    for driver, figures in paper.items():
        for column, figure in zip(table.columns, figures, strict=False):
            table.loc[driver, column] += f"; paper {figure:,g}"
    return table.rename_axis(columns=None).reset_index()


def _distance(scenario: Scenario, driver: Policy) -> Values:
    with scenario.open() as engine:
        (stint,) = Batch(engine, [driver], [scenario.car]).run(Limits(_TICKS)).stints()
    return {"distance_m": round(stint.distance_m, 2), "simulated_s": stint.time_s}


def distances(session: Session) -> Report:
    """Both engines are deterministic, so one run stands for the paper's median of ten."""
    rows = combinations(driver=list(DISTANCES_M), track=TRACKS)
    drives = ((session.test_scenario(row["track"]), load_driver(row["driver"])) for row in rows)
    pieces = [timed_piece(_distance, scenario, driver) for scenario, driver in drives]
    found = [each["distance_m"] for each in session.store.fetch("driving", pieces)]
    tidy = pd.DataFrame(rows).assign(distance_m=found)
    table = tidy.pivot_table("distance_m", "driver", "track", sort=False)
    best = table.loc[list(DISTANCES_M)[:5]].idxmax()
    share = (table.loc["driver"] / table.loc["longest-beam"]).min()
    least = f"{share:.0%} at least"
    claims = [
        Claim("The NEAT driver is the best evolved one", set(best) == {"driver"}, ", ".join(best)),
        Claim("It is almost as fast as the longest-beam driver", share > 0.9, least),
    ]
    tables = {"Table 3: metres in 10,000 ticks": _beside(table, DISTANCES_M, 0)}
    return Report("Distance raced alone", tidy, claims, tables)


def _overtakes(scenario: Scenario, driver: Policy, trials: int, seed: int) -> Values:
    ends = try_overtakes(scenario, driver, USUAL_PACE_KMH, trials, seed)
    counts = "ticks_behind", "ticks_in_contact", "ticks_off_track"
    columns = {name: [getattr(end.stint, name) for end in ends] for name in counts}
    columns["success_percent"] = [100 * (end.lead_m >= CLEAR_LEAD_M) for end in ends]
    return {"columns": columns, "simulated_s": sum(end.stint.time_s for end in ends)}


def overtakes(session: Session) -> Report:
    """A run is 100 trials."""
    scenario, trials = session.test_scenario("wheel-1"), _TRIALS_PER_RUN * session.runs
    drivers = map(load_driver, OVERTAKES)
    pieces = [timed_piece(_overtakes, scenario, each, trials, session.seed) for each in drivers]
    found = dict(zip(OVERTAKES, session.store.fetch("overtaking", pieces), strict=True))
    parts = {name: pd.DataFrame(each["columns"]) for name, each in found.items()}
    tidy = pd.concat(parts, names=["driver", "trial"]).reset_index()
    tests = {measure: anova(tidy, measure, ["driver"]) for measure in tidy.columns[2:5]}
    means = tidy.drop(columns="trial").groupby("driver", sort=False).mean()
    tables = {"Table 4: means": _beside(means, OVERTAKES, 1), "One-way ANOVA": tests_table(tests)}
    best = [("overtaker", other) for other in OVERTAKES if other not in ("overtaker", "ace")]
    texts = {
        "ticks_behind": ("passes soonest", best),
        "ticks_in_contact": ("has the least contact", best),
        "ticks_off_track": ("is off the track most", [(b, a) for a, b in best]),
    }
    claims = [
        claim_lower(f"The overtaker {text}", {measure: tests[measure]}, "driver", pairs)
        for measure, (text, pairs) in texts.items()
    ]
    return Report("Overtaking a slower car", tidy, claims, tables)


def _race(scenario: Scenario, grid: Sequence[tuple[str, Policy]], laps: int) -> Values:
    racers = [Racer(name, driver, scenario.car) for name, driver in grid]
    ((result, _, stints),) = run_races(scenario, [racers], laps)
    (own,) = (finish for finish in result.finishes if finish.grid_place == len(grid))
    row = {"position": own.position, "points": own.points, "finished": own.stopped is None}
    return {"row": row, "simulated_s": max(stint.time_s for stint in stints)}


def points(session: Session) -> Report:
    rows, pieces = combinations(driver=list(POINTS), track=TRACKS, run=range(session.runs)), []
    drivers = {name: load_driver(name) for name in (*FIELD, *POINTS)}
    scenarios = {track: session.test_scenario(track) for track in TRACKS}
    laps = min(session.laps or _LAPS, _LAPS)
    for row in rows:
        rng = np.random.default_rng([session.seed, TRACKS.index(row["track"]), row["run"]])
        grid = [(name, drivers[name]) for name in (*rng.permutation(FIELD).tolist(), row["driver"])]
        pieces.append(timed_piece(_race, scenarios[row["track"]], grid, laps))
    found = session.store.fetch("racing", pieces)
    tidy = pd.DataFrame([row | each["row"] for row, each in zip(rows, found, strict=True)])
    table = tidy.pivot_table("points", "driver", "track", "median", sort=False)
    totals = table["total"] = table.sum(axis=1)
    shown = _beside(table, POINTS, 1)
    shown["did not finish"] = list((~tidy["finished"]).groupby(tidy["driver"], sort=False).sum())
    scores = ", ".join(f"{name} {total:g}" for name, total in totals.items())
    beats_fast = totals["overtaker"] > totals[["driver", "longest-beam"]].max()
    claims = [
        Claim(
            "The mix scores most", bool(totals["mix"] > totals.drop(["mix", "ace"]).max()), scores
        ),
        Claim("The overtaker beats the fast drivers that see no cars", bool(beats_fast), scores),
    ]
    tables = {"Table 5: median points from last place": shown}
    return Report("Racing six opponents", tidy, claims, tables)
