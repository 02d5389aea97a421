"""The transfer paper's Tables I to V and Figure 6: from TORCS to VDrift's car and tracks."""

from typing import Any

import numpy as np
import pandas as pd

from hotlap.engines.torcs.game import robot_laps_s
from hotlap.engines.torcs.program import StockRobot, require_program
from hotlap.errors import InputError
from hotlap.experiments.experiment import Claim
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Session, combinations, timed_piece
from hotlap.experiments.statistics import spread
from hotlap.experiments.store import Values
from hotlap.policies.catalogue import load_driver
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.storage import user_path
from hotlap.text import counted
from hotlap.training.fitness import transfer_fitness
from hotlap.training.trial import judged_lap

# The paper has 150 generations of 100, which take days.
GENERATIONS, POPULATION = 15, 40
CHAMPION, SCRIPTED, ROBOT = "driver", "brisk", StockRobot("inferno", 3)
COPIED, SCRATCH, ADAPTED = WAYS = "copied", "from scratch", "adapted"
# The longest come first, so that no worker is left with one at the end.
FOLDERS = {"Suzuka-2005": "suzuka2005", "Sepang": "sepang", "Ruudskogen": "ruudskogen"}
TRACKS = DIRT, *_ = "Dirt-3", "Ruudskogen", "Suzuka-2005", "Sepang"
IN_TORCS = {"Dirt-3": "dirt-3", "Ruudskogen": "ruudskogen", "Suzuka-2005": "wheel-2"}
# The paper's "competitive" drivers on Dirt-3 have 95% of the best fitness that it found there.
_GOOD_SHARE = 0.95

# By track, in that order. The paper also gives the copied champion's Suzuka lap as 227.47 s.
PAPER: dict[tuple[str, str], tuple[float, ...]] = {
    ("robot", "lap_s"): (65.5, 65.9, 114.6),
    (SCRIPTED, "overhead_percent"): (35, 29, 33),
    (SCRIPTED, "lap_s"): (100.87, 92.67, 170.15, 159.37),
    (COPIED, "lap_s"): (106.55, 117.50, 250.48, 271.47),
    (COPIED, "outside_s"): (7.39, 4.91, 28.38, 76.38),
    (COPIED, "speed_kmh"): (74.7, 97.8, 84.1, 73.6),
    (COPIED, "fitness"): (3711.16, 5269.72, 4172.36, 2379.44),
    (SCRATCH, "lap_s"): (111.96, 110.60, 256.92, 403.68),
    (SCRATCH, "outside_s"): (0.09, 0.0, 1.04, 0.22),
    (SCRATCH, "speed_kmh"): (71.1, 104.0, 82.0, 49.5),
    (SCRATCH, "fitness"): (4412.10, 5835.08, 8167.85, 7342.87),
    (SCRATCH, "raced_percent"): (100, 100, 100, 100),
    (SCRATCH, "good_at_generation"): (37,),
    (ADAPTED, "lap_s"): (112.64, 100.91, 189.0, 268.86),
    (ADAPTED, "outside_s"): (0.0, 0.17, 0.0, 2.27),
    (ADAPTED, "speed_kmh"): (70.7, 114.0, 111.5, 74.3),
    (ADAPTED, "fitness"): (4387.49, 6005.55, 8657.21, 7742.95),
    (ADAPTED, "improvement_percent"): (18, 14, 107, 225),
    (ADAPTED, "good_at_generation"): (4,),
}
_UNITS = {"lap_s": "lap (s)", "outside_s": "outside (s)", "speed_kmh": "speed (km/h)"}
_TABLES = {
    "Table I: the scripted driver on Bullet, and the robot inferno in TORCS": [
        (SCRIPTED, "lap_s"),
        ("robot", "lap_s"),
        (SCRIPTED, "overhead_percent"),
    ],
    "Table II: the copied champion": [(COPIED, "lap_s"), (SCRIPTED, "lap_s")],
    "Table III: evolution from scratch": [
        (SCRATCH, measure) for measure in ("lap_s", "fitness", "outside_s", "raced_percent")
    ],
    "Table IV: seeded evolution": [
        (COPIED, "fitness"),
        (ADAPTED, "fitness"),
        (ADAPTED, "improvement_percent"),
    ],
    **{f"Table V: {unit}": [(way, measure) for way in WAYS] for measure, unit in _UNITS.items()},
    "Generations to 95% of the best fitness": [(way, "good_at_generation") for way in WAYS[1:]],
}


def _test(scenario: Scenario, driver: Policy) -> Values:
    """Two laps from the grid. The fitness is the first's, and the rest the second's."""
    assert scenario.track
    with scenario.open() as engine:
        results = Batch(engine, [driver], [scenario.car]).run(Limits(laps=2))
    (whole,), (first,) = results.stints(), results.first_laps()
    second, finished = judged_lap(whole, first), len(whole.lap_times_s) == 2
    row = {
        "fitness": round(transfer_fitness(first if whole.lap_times_s else whole), 2),
        "raced_percent": round(min(100 * whole.distance_m / scenario.track.length_m, 100.0), 1),
        "lap_s": round(second.lap_times_s[0], 3) if finished else None,
        "outside_s": second.ticks_off_track * engine.tick_ms / 1000 if finished else None,
        "speed_kmh": round(3.6 * second.distance_m / second.time_s, 2) if finished else None,
    }
    return {"row": row, "simulated_s": whole.time_s}


def _time_robot(scenario: Scenario) -> Values:
    assert scenario.track
    laps_s = robot_laps_s(require_program(scenario.torcs_dir), scenario.track, ROBOT, 3)
    return {"row": {"lap_s": round(laps_s[1], 3)}, "simulated_s": sum(laps_s)}


def _scenarios(session: Session) -> dict[str, Scenario]:
    if session.vdrift_dir is None:
        raise InputError("vdrift_dir: name VDrift's data folder, which holds cars and tracks")
    data = user_path(session.vdrift_dir).absolute()
    for part in ("cars/360", *(f"tracks/{folder}" for folder in FOLDERS.values())):
        if not (data / part).is_dir():
            raise InputError(f"vdrift_dir: {data} has no folder {part}")
    require_program(session.torcs_dir)
    names = {track: str(data / "tracks" / folder) for track, folder in FOLDERS.items()}
    return {
        track: choose_scenario(engine="bullet", track=session.track(name), car=data / "cars/360")
        for track, name in (names | {DIRT: IN_TORCS[DIRT]}).items()
    }


def _evolved(session: Session, scenarios: dict[str, Scenario]) -> pd.DataFrame:
    cells = []
    for labels in combinations(track=list(scenarios), way=[ADAPTED, SCRATCH]):
        scenario = scenarios[labels["track"]]
        assert scenario.track
        settings: dict[str, Any] = {"engine": "bullet", "method": "offline"}
        settings |= {"generations": GENERATIONS, "population": POPULATION}
        settings |= {"track": scenario.track.reference, "car": scenario.car.reference}
        settings |= {"from_driver": CHAMPION} if labels["way"] == ADAPTED else {}
        cells.append((labels, settings))
    runs = session.evolve(cells, test=False)
    good = _GOOD_SHARE * runs["curve"].map(max).groupby(runs["track"]).transform("max")
    marked = zip(runs["curve"], good, strict=True)
    reached = (np.flatnonzero(curve >= mark) for curve, mark in marked)
    runs["good_at_generation"] = [each[0] + 1 if len(each) else np.nan for each in reached]
    return runs


def _results(session: Session) -> pd.DataFrame:
    """A row for each run, for each given driver on each track, and for TORCS's robot."""
    scenarios = _scenarios(session)
    tracks, torcs_dir = map(session.track, IN_TORCS.values()), session.torcs_dir
    in_torcs = (choose_scenario(engine="torcs", track=each, torcs_dir=torcs_dir) for each in tracks)
    pieces = [timed_piece(_time_robot, scenario) for scenario in in_torcs]
    found = zip(IN_TORCS, session.store.fetch("timing TORCS's robot", pieces), strict=True)
    robots = [{"track": track, "way": "robot"} | each["row"] for track, each in found]
    drivers = {COPIED: load_driver(CHAMPION), SCRIPTED: load_driver(SCRIPTED)}
    cells = combinations(track=TRACKS, way=list(drivers))
    given = [row | {"champion": drivers[row["way"]]} for row in cells]
    rows: list[dict[str, Any]] = [*_evolved(session, scenarios).to_dict("records"), *given]
    pieces = [timed_piece(_test, scenarios[row["track"]], row["champion"]) for row in rows]
    tests = session.store.fetch("testing", pieces)
    rows = [row | each["row"] for row, each in zip(rows, tests, strict=True)]
    return pd.DataFrame([*rows, *robots]).astype(dict.fromkeys(_UNITS, float))


def _with_ratios(tidy: pd.DataFrame) -> pd.DataFrame:
    """Add the scripted driver's overhead beside the robot, and each adapted run's gain."""

    def of_track(way: str, measure: str) -> pd.Series:
        return tidy["track"].map(tidy[tidy["way"] == way].set_index("track")[measure])

    overhead = 100 - 100 * of_track("robot", "lap_s") / tidy["lap_s"]
    gain = 100 * tidy["fitness"] / of_track(COPIED, "fitness") - 100
    return tidy.assign(
        overhead_percent=overhead.where(tidy["way"] == SCRIPTED).round(2),
        improvement_percent=gain.where(tidy["way"] == ADAPTED).round(2),
    )


def _table(tidy: pd.DataFrame, columns: list[tuple[str, str]]) -> pd.DataFrame:
    table = pd.DataFrame({"track": TRACKS})
    for way, measure in columns:
        digits = {"lap_s": 2, "outside_s": 2, "speed_kmh": 1}.get(measure, 0)
        own = tidy[tidy["way"] == way]
        verb = "got there" if measure == "good_at_generation" else "finished"
        cells = [spread(own.loc[own["track"] == each, measure], digits, verb) for each in TRACKS]
        for row, figure in enumerate(PAPER[way, measure]):
            cells[row] += f"; paper {figure:.{digits}f}"
        name = _UNITS.get(measure, measure.replace("_percent", " (%)").replace("_", " "))
        table[f"{way}: {name}"] = cells
    return table


def _claims(tidy: pd.DataFrame) -> list[Claim]:
    """Comparisons go by medians, in which a run that failed is the worst, and is not left out."""
    worst = dict.fromkeys(["lap_s", "good_at_generation"], np.inf)
    driven = tidy[tidy["way"].isin(WAYS)]
    medians = driven.fillna(worst).groupby(["way", "track"], sort=False)[list(worst)].median()
    fastest = medians["lap_s"].unstack("way").reindex(list(TRACKS)).idxmin(axis=1)
    adapted, scratch = (medians["good_at_generation"][way, DIRT] for way in (ADAPTED, SCRATCH))
    generations = ("never" if np.isinf(count) else f"{count:g}" for count in (adapted, scratch))
    gains = driven.groupby("track")["improvement_percent"].median().reindex(list(TRACKS))
    return [
        Claim(
            "All three ways get round every track",
            driven["lap_s"].notna().all(),
            f"{driven['lap_s'].count()} of {len(driven)} drivers did",
        ),
        Claim(
            "Adapting raises the champion's fitness on every track",
            (gains > 0).all(),
            ", ".join(f"{track} {gain:+.0f}%" for track, gain in gains.items()),
        ),
        Claim(
            "Adapting is fastest on at least three tracks of four",
            (fastest == ADAPTED).sum() >= 3,
            ", ".join(f"{track}: {way}" for track, way in fastest.items()),
        ),
        Claim(
            "On Dirt-3, adapting finds a good driver in fewer generations than from scratch",
            adapted < scratch,
            " against ".join(generations),
        ),
    ]


def transfer(session: Session) -> Report:
    tidy = _with_ratios(_results(session))
    tables = {title: _table(tidy, columns) for title, columns in _TABLES.items()}
    panels = {}
    for track in TRACKS:
        own = tidy[tidy["track"] == track]
        lines = {way: list(own.loc[own["way"] == way, "curve"]) for way in (SCRATCH, ADAPTED)}
        generations = len(lines[SCRATCH][0])
        (copied,) = own.loc[own["way"] == COPIED, "fitness"]
        panels[track] = lines | {COPIED: [np.full(generations, copied)]}
    figures = {"Figure 6, for every track": curves_figure(panels, online=False)}
    method = (
        f"Each run had {counted(generations, 'generation')}. The robot drove in TORCS, and all "
        "else on engine bullet in the 360. Fitness is that of a standing lap, and the rest is of "
        "the lap after it. Cells give the mean and standard deviation over the runs, and "
        "comparisons go by their median."
    )
    return Report("Transfer from TORCS to Bullet", tidy, _claims(tidy), tables, figures, method)
