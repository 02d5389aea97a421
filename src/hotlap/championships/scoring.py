"""From the records of runs to the qualifying order, the points and the standings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hotlap.championships.incidents import Mishap
from hotlap.championships.runs import CarRecord, RunRecord
from hotlap.championships.settings import Rules
from hotlap.racing.standings import Finish, classify
from hotlap.text import counted
from hotlap.world.tracks.track import Track


@dataclass(frozen=True)
class Qualifier:
    """One entry's qualifying run on one track."""

    driver: str
    track: str
    position: int
    distance_m: float
    qualified: bool
    best_lap_s: float | None
    damage: float
    stopped: str | None
    missed_ticks: int
    warm_up_lap_times_s: tuple[float, ...]
    replay: Path | None


@dataclass(frozen=True, kw_only=True)
class ScoredFinish(Finish):
    """Its `points` include those for the fastest lap and the least damage."""

    fastest_lap: bool
    least_damage: bool
    missed_ticks: int
    lap_times_s: tuple[float, ...]


@dataclass(frozen=True)
class ScoredRace:
    track: str
    number: int
    finishes: tuple[ScoredFinish, ...]  # The winner is first. A void race has none.
    replay: Path | None


@dataclass(frozen=True)
class Incident:
    track: str
    stage: str
    race: int | None
    driver: str | None  # None if it befell them all.
    what: str
    is_serious: bool  # It was no mere mishap on the road.
    lap: int | None = None
    time_s: float | None = None
    station_m: float | None = None
    damage: float | None = None


@dataclass(frozen=True)
class Ranking:
    """An entry's line in the standings."""

    position: int
    driver: str
    points: int
    wins: int
    fastest_laps: int
    least_damage: int  # In so many races.
    races: int
    unfinished: int
    missed_ticks: int  # In qualifying and the races.
    points_by_track: dict[str, int]


@dataclass(frozen=True)
class ChampionshipResult:
    """A championship's tables, and where its files are."""

    title: str
    standings: tuple[Ranking, ...]
    qualifying: tuple[Qualifier, ...]
    races: tuple[ScoredRace, ...]
    incidents: tuple[Incident, ...]
    report: Path
    folder: Path
    engine: str
    car: str
    seed: int


def qualifying_order(runs: Sequence[RunRecord]) -> list[int]:
    """The entries' indices, by distance. A tie goes to the earlier entry."""
    return sorted(range(len(runs)), key=lambda entry: -runs[entry].cars[0].stint.distance_m)


def qualifier(
    track: str,
    position: int,
    run: RunRecord,
    warm_up: RunRecord | None,
    rules: Rules,
    replay: Path | None,
) -> Qualifier:
    (car,), warm_up_s = run.cars, warm_up.cars[0].stint.lap_times_s if warm_up else ()
    return Qualifier(
        driver=car.driver,
        track=track,
        position=position,
        distance_m=round(car.stint.distance_m, 2),
        qualified=position <= rules.finalists and not run.void,
        best_lap_s=min(_rounded(car.stint.lap_times_s), default=None),
        damage=car.stint.damage,
        stopped=run.void or car.stint.retired,
        missed_ticks=car.missed_ticks,
        warm_up_lap_times_s=_rounded(warm_up_s),
        replay=replay,
    )


def _rounded(times_s: Sequence[float]) -> tuple[float, ...]:
    return tuple(round(time_s, 3) for time_s in times_s)


def scored(track: Track, run: RunRecord, rules: Rules) -> tuple[ScoredFinish, ...]:
    """Only a finisher can have the least damage. A tie for either bonus goes to the car ahead."""
    if run.void:
        return ()
    names, stints = [car.driver for car in run.cars], [car.stint for car in run.cars]
    order = classify(track, names, stints, rules.laps).finishes
    lapped = [each for each in order if each.best_lap_s]
    fastest = min(lapped, key=lambda each: each.best_lap_s or 0.0, default=None)
    finishers = [each for each in order if not each.stopped]
    least = min(finishers, key=lambda each: each.damage, default=None)

    def with_points(finish: Finish) -> ScoredFinish:
        car, points = run.cars[finish.grid_place - 1], sum(rules.points[finish.position - 1 :][:1])
        points += rules.fastest_lap_points * (finish is fastest)
        points += rules.least_damage_points * (finish is least)
        return ScoredFinish(
            **vars(replace(finish, points=points)),
            fastest_lap=finish is fastest,
            least_damage=finish is least,
            missed_ticks=car.missed_ticks,
            lap_times_s=_rounded(car.stint.lap_times_s),
        )

    return tuple(map(with_points, order))


def rankings(qualifying: Sequence[Qualifier], races: Sequence[ScoredRace]) -> tuple[Ranking, ...]:
    """By points. A tie goes to more wins, then to more second places and so on, and then to the
    better qualifier."""
    tracks = list(dict.fromkeys(each.track for each in qualifying))
    runs: dict[str, list[Qualifier]] = {}
    for each in qualifying:
        runs.setdefault(each.driver, []).append(each)
    own: dict[str, list[tuple[str, ScoredFinish]]] = {name: [] for name in runs}
    for race in races:
        for finish in race.finishes:
            own[finish.driver].append((race.track, finish))

    def merit(name: str) -> tuple[int, list[int], int]:
        places = sorted(finish.position for _, finish in own[name])
        points = sum(finish.points for _, finish in own[name])
        return -points, [*places, len(runs) + 1], sum(each.position for each in runs[name])

    def ranking(position: int, name: str) -> Ranking:
        finishes = [finish for _, finish in own[name]]
        return Ranking(
            position=position,
            driver=name,
            points=sum(each.points for each in finishes),
            wins=sum(each.position == 1 for each in finishes),
            fastest_laps=sum(each.fastest_lap for each in finishes),
            least_damage=sum(each.least_damage for each in finishes),
            races=len(finishes),
            unfinished=sum(each.stopped is not None for each in finishes),
            missed_ticks=sum(x.missed_ticks for some in (finishes, runs[name]) for x in some),
            points_by_track={t: sum(f.points for at, f in own[name] if at == t) for t in tracks},
        )

    return tuple(ranking(*pair) for pair in enumerate(sorted(runs, key=merit), 1))


def incidents_of(run: RunRecord, track: str, stage: str, race: int | None) -> Iterator[Incident]:
    def serious(car: CarRecord, what: str) -> Incident:
        return Incident(track, stage, race, car.driver, what, is_serious=True)

    def minor(car: CarRecord, each: Mishap) -> Incident:
        what = each.kind + ("" if each.other is None else f" with {run.cars[each.other].driver}")
        place = each.lap, each.time_s, each.station_m
        return Incident(track, stage, race, car.driver, what, False, *place, each.damage or None)

    if run.void:
        alone = run.cars[0].driver if race is None else None
        yield Incident(track, stage, race, alone, f"void, as {run.void}", is_serious=True)
    for car in run.cars:
        if stint := car.stint.retired and car.stint:
            what = ": ".join(filter(None, [stint.retired, car.problem]))
            lap = len(stint.lap_times_s) + 1
            yield Incident(track, stage, race, car.driver, what, True, lap, round(stint.time_s, 2))
        elif car.problem:
            yield serious(car, car.problem)
        if car.missed_ticks:
            yield serious(car, f"answered too late in {counted(car.missed_ticks, 'tick')}")
    mishaps = (minor(car, each) for car in run.cars for each in car.mishaps)
    yield from sorted(mishaps, key=lambda each: each.time_s or 0.0)
