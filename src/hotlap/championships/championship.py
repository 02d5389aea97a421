"""A whole championship, from its entries to its report."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hotlap.championships.entries import load_entry
from hotlap.championships.folder import ChampionshipFolder
from hotlap.championships.report import REPORT, report_page
from hotlap.championships.runs import Starter
from hotlap.championships.scoring import ChampionshipResult, rankings
from hotlap.championships.settings import Application, Arrangements, Rules, read_request
from hotlap.championships.stages import Season
from hotlap.championships.tables import TABLES, csv_tables
from hotlap.engines.catalogue import GAME, SIMULATOR, traits_of
from hotlap.engines.torcs.game import MAX_OWN_CARS
from hotlap.errors import InputError, naming
from hotlap.fingerprint import digest
from hotlap.policies.catalogue import DriverSource, is_robot
from hotlap.racing.race import check_grid, distinct, enter
from hotlap.rollout.batch import available_cores
from hotlap.rollout.drive import is_fuel_given
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenarios, track_digest
from hotlap.storage import StrPath, user_path
from hotlap.text import file_word, readable
from hotlap.validation import listed
from hotlap.workers import OnProgress, Workers, check_workers
from hotlap.world.breeding.styles import TrackStyle, styled_track
from hotlap.world.cars.catalogue import TORCS_CAR, AnyCar, has_torcs_car
from hotlap.world.tracks import kept
from hotlap.world.tracks.track import Track

_RUNS = Path("runs")


def _generated(seed: int, number: int) -> Track:
    """An asphalt road circuit of about the size of TORCS's own."""
    rng = np.random.default_rng([seed, number, *b"championship"])
    sizes = {
        "width": rng.uniform(11, 15),
        "scale": rng.uniform(1, 1.8),
        "hills": rng.uniform(0, 25),
    }
    style = TrackStyle(**sizes, spirals=True, chicanes=rng.random() < 0.5)
    return styled_track(rng, style, f"generated-{number}", f"Generated {number}")


def _scenarios(chosen: Arrangements, seed: int, has_robots: bool) -> list[Scenario]:
    """No entry has a say in the car, which is SCR's own where that is installed."""
    engine = chosen.engine or (GAME if has_robots else SIMULATOR)
    traits, car = traits_of(engine), chosen.car
    if not traits.holds_races:
        raise InputError(f"engine: a championship runs on sim, torcs or bullet, not {engine!r:.60}")
    if car is None and traits.is_like_torcs and has_torcs_car(chosen.torcs_dir):
        car = TORCS_CAR
    tracks = listed(chosen.track) + [_generated(seed, k + 1) for k in range(chosen.generated)]
    choices = {"setup": chosen.setup, "fuel": chosen.fuel, "torcs_dir": chosen.torcs_dir}
    scenarios = choose_scenarios(None, tracks, engine=engine, car=car, **choices)
    names = distinct([each.track_name for each in scenarios])
    return [
        replace(each, track=each.track and replace(each.track, name=name))
        for each, name in zip(scenarios, names, strict=True)
    ]


def _starters(
    forms: Sequence[Application], scenarios: Sequence[Scenario], rules: Rules, out: Path | None
) -> list[Starter]:
    """Load the entries, and refuse now what would stop a run later."""
    first, size = scenarios[0], min(len(forms), rules.finalists)
    entries = [load_entry(form, (out or _RUNS).resolve()) for form in forms]
    field = [
        (e.name if e.driver else f.driver, e.driver) for e, f in zip(entries, forms, strict=True)
    ]
    racers = enter(field, first)
    robots = [racer.entrant for racer in racers if not racer.driver]
    if len(set(robots)) < len(robots):
        raise InputError("one of TORCS's robots can be entered only once")
    if first.traits.is_game and min(size, len(racers) - len(robots)) > MAX_OWN_CARS:
        raise InputError(f"finalists: a race in TORCS has up to {MAX_OWN_CARS} of Hotlap's cars")
    names = distinct([form.name or racer.name for form, racer in zip(forms, racers, strict=True)])
    drivers = {name: each.driver for name, each in zip(names, entries, strict=True) if each.driver}
    for track in (each.track for each in scenarios if each.track):
        check_grid(track, size)
        for name, driver in drivers.items():
            with naming(name):
                driver.check_track(track)
    for driver in (entry.driver for entry in entries if entry.driver and entry.files):
        driver.fit(first.car)
    return [
        Starter(entry._replace(name=name), racer.entrant, f"{number}-{file_word(name)}")
        for number, (entry, racer, name) in enumerate(zip(entries, racers, names, strict=True), 1)
    ]


def _terms(
    forms: Sequence[Application],
    starters: Sequence[Starter],
    scenarios: Sequence[Scenario],
    rules: Rules,
) -> dict[str, Any]:
    words = [form.driver if isinstance(form.driver, str) else None for form in forms]
    first = scenarios[0]
    return rules.model_dump() | {
        "entries": [[each.entry.name, own] for each, own in zip(starters, words, strict=True)],
        "engine": first.engine,
        "car": [first.car.name, digest(first.car.model_dump(exclude={"reference"}))],
        "track": [[each.track_name, track_digest(each.track)] for each in scenarios if each.track],
    }


def championship(
    drivers: Sequence[DriverSource] | Mapping[str, Any] | StrPath,
    *,
    track: StrPath | Track | Sequence[StrPath | Track] | None = None,
    generated: int | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str | None = None,
    warm_up: int | None = None,
    qualifying: int | None = None,
    finalists: int | None = None,
    races: int | None = None,
    laps: int | None = None,
    points: Sequence[int] | str | None = None,
    fastest_lap_points: int | None = None,
    least_damage_points: int | None = None,
    timeout: float | None = None,
    noisy: bool | None = None,
    seed: int | None = None,
    title: str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: StrPath | None = None,
    torcs_dir: StrPath | None = None,
    progress: OnProgress | None = None,
) -> ChampionshipResult:
    """Hold a championship by the rules of Simulated Car Racing, and write its report.

    Entries are code, and run with your rights. A setting that is None is the file's, or else the
    default that is given here.

    Arguments that are not listed here are as for `drive`.

    Args:
        drivers: A list as for `race`, a dictionary of them by name, or a TOML file's path.
        track, generated: One track or several, and how many more to generate from the seed.
        engine: `sim`, or with one of TORCS's robots `torcs`, unless another is named.
        warm_up, qualifying: The ticks of each, 100,000 and 10,000.
        finalists, races, laps: On each track the best 8 hold 8 races of 5 laps.
        points: For each place: 10, 8, 6, 5, 4, 3, 2, 1.
        fastest_lap_points, least_damage_points: 2 each, in every race.
        timeout: The seconds in which a user's driver must answer. SCR's server gives 0.01.
        noisy, seed: Whether the range finders have SCR's noise, and a seed, which is 0.
        workers, cluster: How many processes to use, or the address of a Dask scheduler.
        out: A folder. If it holds this same championship, that carries on.
        progress: It is told the stage, how many of its runs are done, and how many there are.

    Returns:
        The standings, the qualifying, the races, the incidents and the report's path.

    Raises:
        InputError: An argument, the file or an entry is not valid.
        EngineError: The game or a worker failed.
    """
    given = {name: x for name, x in locals().items() if name not in ("drivers", "progress")}
    forms, rules, chosen = read_request(drivers, given)
    check_workers(chosen.workers, chosen.cluster)
    scenarios = _scenarios(chosen, rules.seed, any(is_robot(form.driver) for form in forms))
    path = chosen.out and user_path(chosen.out)
    starters = _starters(forms, scenarios, rules, path)
    terms = _terms(forms, starters, scenarios, rules)
    folder = ChampionshipFolder(path or _RUNS / f"championship-{digest(terms)[:8]}", terms)
    has_fuel = is_fuel_given(chosen.fuel, chosen.car, chosen.torcs_dir)
    tracks = [each.track for each in scenarios if each.track]
    pool = Workers(chosen.workers or available_cores(), chosen.cluster)
    with pool, folder.opened(), closing(pool):  # The workers must have gone before their files do.
        folder.check_results((REPORT, *TABLES))
        scratch = None if chosen.cluster else folder.scratch
        season = Season(scenarios, starters, rules, has_fuel, folder, pool, scratch, progress)
        qualifiers, held, incidents = season.play()
        result = ChampionshipResult(
            title=chosen.title,
            standings=rankings(qualifiers, held),
            qualifying=tuple(qualifiers),
            races=tuple(held),
            incidents=tuple(incidents),
            report=folder.path / REPORT,
            folder=folder.path,
            engine=scenarios[0].engine,
            car=scenarios[0].car.name,
            seed=rules.seed,
        )
        made = tracks[len(tracks) - chosen.generated :]
        files = {each.name + kept.SUFFIX: kept.kept_track(each).as_json() for each in made}
        files |= {REPORT: report_page(result, rules, tracks), **csv_tables(result)}
        folder.publish({name: readable(text).encode() for name, text in files.items()})
    return result
