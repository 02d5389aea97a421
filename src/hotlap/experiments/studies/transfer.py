"""The transfer paper's Tables I to V and Figure 6: from TORCS to VDrift's car and tracks."""

from typing import Any

import numpy as np
import pandas as pd

from hotlap.engines.torcs.baseline import robot_laps_s
from hotlap.engines.torcs.program import require_program
from hotlap.engines.torcs.stock import StockRobot
from hotlap.errors import InputError
from hotlap.experiments.findings import Claim
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Session, combinations, timed_piece
from hotlap.experiments.store import Values
from hotlap.policies.catalogue import load_driver
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.storage import user_path
from hotlap.text import counted
from hotlap.training.fitness import transfer_fitness
from hotlap.training.tasks import judged_lap

GENERATIONS = 30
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
        settings: dict[str, Any] = {
            "engine": "bullet",
            "method": "offline",
            "generations": GENERATIONS,
        }
        settings |= {"track": scenario.track.reference, "car": scenario.car.reference}
        cells.append(
            (labels, settings | ({"from_driver": CHAMPION} if labels["way"] == ADAPTED else {}))
        )
    runs = session.evolve(cells, test=False)
    good = _GOOD_SHARE * runs["curve"].map(max).groupby(runs["track"]).transform("max")
    reached = (
        np.flatnonzero(curve >= mark) for curve, mark in zip(runs["curve"], good, strict=True)
    )
    return runs.assign(
        good_at_generation=[each[0] + 1 if len(each) else np.nan for each in reached]
    )


def _results(session: Session) -> pd.DataFrame:
    """A row for each run, for each given driver on each track, and for TORCS's robot."""
    scenarios = _scenarios(session)
    in_torcs = (
        choose_scenario(engine="torcs", track=session.track(name), torcs_dir=session.torcs_dir)
        for name in IN_TORCS.values()
    )
    pieces = [timed_piece(_time_robot, scenario) for scenario in in_torcs]
    found = session.store.fetch("timing TORCS's robot", pieces)
    robots = [
        {"track": t, "way": "robot"} | each["row"] for t, each in zip(IN_TORCS, found, strict=True)
    ]
    drivers = {COPIED: load_driver(CHAMPION), SCRIPTED: load_driver(SCRIPTED)}
    given = [
        row | {"champion": drivers[row["way"]]}
        for row in combinations(track=TRACKS, way=list(drivers))
    ]
    rows: list[dict[str, Any]] = [*_evolved(session, scenarios).to_dict("records"), *given]
    pieces = [timed_piece(_test, scenarios[row["track"]], row["champion"]) for row in rows]
    tests = session.store.fetch("testing", pieces)
    tidy = pd.DataFrame(
        [*(row | each["row"] for row, each in zip(rows, tests, strict=True)), *robots]
    )
    return tidy.astype(dict.fromkeys(_UNITS, float))


def _means(tidy: pd.DataFrame) -> pd.DataFrame:
    """A row per track, and a column for each way and measure. One run that fails spoils a mean."""
    measures = [*_UNITS, "fitness", "raced_percent", "good_at_generation"]
    means = tidy.groupby(["track", "way"])[measures].agg(lambda values: values.mean(skipna=False))
    means = means.unstack().swaplevel(axis=1).reindex(list(TRACKS))
    means[SCRIPTED, "overhead_percent"] = (
        100 - 100 * means["robot", "lap_s"] / means[SCRIPTED, "lap_s"]
    )
    means[ADAPTED, "improvement_percent"] = (
        100 * means[ADAPTED, "fitness"] / means[COPIED, "fitness"] - 100
    )
    return means


def _table(means: pd.DataFrame, columns: list[tuple[str, str]]) -> pd.DataFrame:
    table = pd.DataFrame({"track": TRACKS})
    for way, measure in columns:
        digits = {"lap_s": 2, "outside_s": 2, "speed_kmh": 1}.get(measure, 0)
        cells = ["none" if np.isnan(x) else f"{x:.{digits}f}" for x in means[way, measure]]
        for row, figure in enumerate(PAPER[way, measure]):
            cells[row] += f"; paper {figure:.{digits}f}"
        name = _UNITS.get(measure, measure.replace("_percent", " (%)").replace("_", " "))
        table[f"{way}: {name}"] = cells
    return table


def _claims(means: pd.DataFrame) -> list[Claim]:
    laps_s = means.xs("lap_s", axis=1, level=1)[list(WAYS)]
    fastest, gains = laps_s.fillna(np.inf).idxmin(axis=1), means[ADAPTED, "improvement_percent"]
    adapted, scratch = (means[way, "good_at_generation"][DIRT] for way in (ADAPTED, SCRATCH))
    generations = ("never" if np.isnan(count) else f"{count:g}" for count in (adapted, scratch))
    return [
        Claim(
            "All three ways get round every track",
            bool(laps_s.notna().all(axis=None)),
            f"{laps_s.count().sum()} of {laps_s.size} did",
        ),
        Claim(
            "Adapting raises the champion's fitness on every track",
            bool((gains > 0).all()),
            ", ".join(f"{track} {gain:+.0f}%" for track, gain in gains.items()),
        ),
        Claim(
            "Adapting is fastest on at least three tracks of four",
            bool((fastest == ADAPTED).sum() >= 3),
            ", ".join(f"{track}: {way}" for track, way in fastest.items()),
        ),
        Claim(
            "On Dirt-3, adapting finds a good driver in fewer generations than from scratch",
            bool(not np.isnan(adapted) and not scratch <= adapted),
            " against ".join(generations),
        ),
    ]


def transfer(session: Session) -> Report:
    tidy = _results(session)
    means = _means(tidy)
    tables = {title: _table(means, columns) for title, columns in _TABLES.items()}
    panels = {}
    for track in TRACKS:
        own = tidy[tidy["track"] == track]
        lines = {way: list(own.loc[own["way"] == way, "curve"]) for way in (SCRATCH, ADAPTED)}
        generations = len(lines[SCRATCH][0])
        panels[track] = lines | {COPIED: [np.full(generations, means[COPIED, "fitness"][track])]}
    figures = {"Figure 6, for every track": curves_figure(panels, online=False)}
    method = (
        f"Each run had {counted(generations, 'generation')}. The robot drove in TORCS, and all "
        "else on engine bullet in the 360. Fitness is that of a standing lap, and the rest is of "
        "the lap after it. Cells give the mean over the runs."
    )
    return Report("Transfer from TORCS to Bullet", tidy, _claims(means), tables, figures, method)
