"""Points, standings and lap charts, worked out by hand."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

import hotlap
from hotlap.championships.charts import places_by_lap
from hotlap.championships.runs import CarRecord, RunRecord
from hotlap.championships.scoring import ScoredRace, qualifier, rankings, scored
from hotlap.championships.settings import Rules
from hotlap.rollout.results import to_stint

TRACK, RULES = hotlap.load_track("hotlap-oval"), Rules(laps=3)


def car(name, *laps_s, **more):
    more = {"best_lap_s": min(laps_s, default=None), "lap_times_s": laps_s, **more}
    return CarRecord(driver=name, stint=replace(to_stint([0.0] * 6), **more))


def race(*cars, rules=RULES):
    return ScoredRace("oval", 1, scored(TRACK, RunRecord(cars=cars), rules), None)


def table(*races):
    names = sorted({finish.driver for each in races for finish in each.finishes})
    runs = (RunRecord(cars=[car(name)]) for name in names)
    qualifying = [qualifier("oval", k, run, None, RULES, None) for k, run in enumerate(runs, 1)]
    return [(each.driver, each.points) for each in rankings(qualifying, races)]


GRID = (
    car("A", 33, 29.5, 30.5, damage=400),  # 93 s
    car("B", 34, 29, 29, damage=900),  # 92 s
    car("C", 32, 28, damage=10_001, retired="wrecked", distance_m=4000),  # The fastest lap.
    car("D", 31, 30, 30, damage=120, penalty_s=2.5),  # 91 s, and 93.5 with its cuts.
    car("E", damage=0, retired="its program crashed", distance_m=50),  # Unharmed, but no finisher.
    car("F", 40, 27, 38, damage=120, best_lap_s=38),  # Its 27 s cut a corner. D is ahead of it.
    car("G", 41, 39, 39, damage=300),  # 119 s
    car("H", 42, 40, 40, damage=500),  # 122 s
)


def test_one_races_points():
    assert [(each.driver, each.points) for each in race(*GRID).finishes] == [
        ("B", 10),
        ("A", 8),
        ("D", 6 + 2),
        ("F", 5),
        ("G", 4),
        ("H", 3),
        ("C", 2 + 2),
        ("E", 1),
    ]


def test_each_number_is_a_setting():
    rules = Rules(laps=3, points="25,18,15", fastest_lap_points=1, least_damage_points=0)
    points = [each.points for each in race(*GRID, rules=rules).finishes]
    assert points == [25, 18, 15, 0, 0, 0, 1, 0]


def test_a_tie_in_points_goes_to_the_better_finish():
    assert table(race(*GRID))[1:6] == [("A", 8), ("D", 8), ("F", 5), ("G", 4), ("C", 4)]


def test_the_lap_chart_follows_the_order_at_the_line():
    places = places_by_lap(race(*GRID), 3)
    assert [places[name] for name in "ABCDE"] == [
        [1, 3, 3, 2],
        [2, 4, 4, 1],
        [3, 2, 1],
        [4, 1, 2, 3],
        [5],
    ]


@given(st.lists(st.tuples(st.floats(20, 99), st.integers(0, 3)), min_size=1, max_size=12))
def test_a_race_of_finishers_gives_each_place_and_bonus_once(results):
    cars = (car(str(k), *[lap_s] * 3, damage=harm) for k, (lap_s, harm) in enumerate(results))
    assert sum(points for _, points in table(race(*cars))) == sum(RULES.points[: len(results)]) + 4
